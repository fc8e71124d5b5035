// Runs the `portcullis` command in a scratch home and project.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { afterEach, beforeEach } from "vitest";
import { createSandbox, PACKAGE } from "../pi/rig/index.mjs";

export const BIN = join(PACKAGE, "bin/portcullis.mjs");

export let sandbox;
beforeEach(() => {
  sandbox = createSandbox();
});
afterEach(() => sandbox.remove());

export function portcullis(args, { bin = BIN, env, input } = {}) {
  const options = { cwd: sandbox.cwd, env: { ...sandbox.env, ...env }, input, encoding: "utf8" };
  const { status, stdout, stderr } = spawnSync(process.execPath, [bin, ...args], options);
  return { status, stdout, stderr };
}

export const json = (args, options) => JSON.parse(portcullis([...args, "--json"], options).stdout);

export const jsonLines = (lines) =>
  lines.map((line) => `${typeof line === "string" ? line : JSON.stringify(line)}\n`).join("");

/** The same text as Windows' editors save it. */
export const withBomAndCrlf = (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;

export const TOKEN = ["ghp", "A1b2C3d4E5f6G7h8I9j0K1l2M3n4O5p6Q7r8"].join("_");
