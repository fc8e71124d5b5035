// Waits for a condition instead of a time, so that tests pass on a loaded machine.
import { setTimeout as sleep } from "node:timers/promises";

const PATIENCE_MS = 60_000;

/** Resolves with the first truthy value of `probe`. `describe` words the error if none comes. */
export async function until(probe, describe = () => String(probe)) {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(25)) {
    const value = probe();
    if (value) return value;
  }
  throw new Error(`Gave up waiting for ${describe()}`);
}
