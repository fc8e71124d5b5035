// Names a platform's binary and puts one where index.js looks first.
import { copyFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./cargo.mjs";

/** @param {string} platform */
export const binaryName = (platform) => `pi-portcullis.${platform}.node`;

/**
 * @param {string} library
 * @param {string} platform
 */
export function useInCheckout(library, platform) {
  // Writing over a library crashes the processes that have it loaded, so replace it whole.
  const draft = join(ROOT, `draft-${process.pid}.node`);
  copyFileSync(library, draft);
  renameSync(draft, join(ROOT, binaryName(platform)));
}
