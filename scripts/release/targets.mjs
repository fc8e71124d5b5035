// The platforms that get a prebuilt package under npm/.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { binaryName } from "../binary.mjs";
import { ROOT } from "../cargo.mjs";

/**
 * Each platform's Rust target. A suffix is the oldest glibc that cargo-zigbuild links against.
 * @type {Record<string, string>}
 */
export const TARGETS = {
  "linux-x64-gnu": "x86_64-unknown-linux-gnu.2.17",
  "linux-arm64-gnu": "aarch64-unknown-linux-gnu.2.17",
  "linux-x64-musl": "x86_64-unknown-linux-musl",
  "linux-arm64-musl": "aarch64-unknown-linux-musl",
  "darwin-x64": "x86_64-apple-darwin",
  "darwin-arm64": "aarch64-apple-darwin",
  "win32-x64-msvc": "x86_64-pc-windows-msvc",
};

/** @param {string} platform */
export const releaseBinary = (platform) => join(ROOT, "npm", platform, binaryName(platform));

/**
 * @param {string} message
 * @returns {never}
 */
export function fail(message) {
  console.error(message);
  process.exit(1);
}

/** @param {string[]} names */
export function requirePlatforms(names) {
  if (names.length === 0 || !names.every((name) => Object.hasOwn(TARGETS, name))) {
    fail(`Name a platform: ${Object.keys(TARGETS).join(", ")}.`);
  }
}

/** @param {string[]} names */
export function requireBuilt(names) {
  requirePlatforms(names);
  const missing = names.filter((name) => !existsSync(releaseBinary(name)));
  if (missing.length > 0) fail(`A binary is missing. Run: npm run release:build -- ${missing.join(" ")}`);
}
