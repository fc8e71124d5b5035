// Under Node 20, npm silently installs a pi that lacks what the judge and the dialog use.
import { type ExtensionContext, VERSION } from "@earendil-works/pi-coding-agent";
import { notify } from "./status.ts";

const OLDEST_PI = "1.11";

export function warnOfOldPi(ctx: ExtensionContext): void {
  if (VERSION.localeCompare(OLDEST_PI, "en", { numeric: true }) >= 0) return;
  const advice = "The rules still apply, but the judge and the dialog may fail. Update pi, on Node 22.19 or later.";
  notify(ctx, `pi-portcullis needs pi ${OLDEST_PI} or later, not ${VERSION}. ${advice}`, "warning");
}
