// What the subcommands share: their shape, exit codes, colour, and the way to the addon.
import { statSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";

/** @typedef {Record<string, string | undefined>} Flags A flag that takes no value is only tested for truth. */
/** @typedef {{json: unknown, text: (paint: import("./text.mjs").Paint) => string[], exitCode?: number}} Result */
/**
 * @typedef {object} Command
 * @property {string} operands
 * @property {string} summary
 * @property {string} example
 * @property {Record<string, {value?: string, help: string}>} options
 * @property {(operands: string[], flags: Flags) => Result | Promise<Result>} run
 */

export const EXIT = { allow: 0, fault: 1, usage: 2, ask: 3, deny: 4, judge: 5 };

export class UsageError extends Error {}

const ANSI = { success: 32, warning: 33, error: 31, muted: 2, accent: 36 };
const coloured = process.stdout.isTTY && process.stdout.hasColors();

/** @type {import("./text.mjs").Paint} */
export const paint = (text, colour) => (coloured ? `\x1b[${ANSI[colour]}m${text}\x1b[0m` : text);

/** @param {string} message */
export function warn(message) {
  process.stderr.write(`portcullis: ${message}\n`);
}

/**
 * Loaded on need, so that help and `doctor` work without the binary.
 * @returns {typeof import("../index.js")}
 */
export const loadAddon = () => createRequire(import.meta.url)("../index.js");

/**
 * The folder that `--cwd` names.
 * @param {Flags} flags
 */
export function folderOf({ cwd = "." }) {
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) throw new UsageError(`--cwd ${cwd} is not a folder`);
  return resolve(cwd);
}

/**
 * The value of a flag that takes one of a few words, in any letter case.
 * @template {string} T
 * @param {Flags} flags
 * @param {string} flag
 * @param {readonly T[]} words
 * @returns {T | undefined}
 */
export function oneOf(flags, flag, words) {
  const word = words.find((word) => word === flags[flag]?.toLowerCase());
  if (flags[flag] === undefined || word) return word;
  throw new UsageError(`--${flag} takes ${words.join(", ")}, not '${flags[flag]}'`);
}
