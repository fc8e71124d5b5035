#!/usr/bin/env node
// The `portcullis` command: picks a subcommand, parses its arguments and prints its result.
import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { check, explain } from "./check.mjs";
import { doctor } from "./doctor.mjs";
import { log } from "./log.mjs";
import { replay } from "./replay.mjs";
import { EXIT, paint, UsageError, warn } from "./terminal.mjs";
import { table } from "./text.mjs";

/** @typedef {import("./terminal.mjs").Command} Command */

/** @type {Map<string, Command>} */
const COMMANDS = new Map(Object.entries({ check, explain, replay, log, doctor }));

/** @type {Command["options"]} */
const COMMON_OPTIONS = {
  json: { help: "Print the result as JSON" },
  help: { help: "Print this help" },
};

const EXIT_CODES = `Exit codes:
  0  done; for check, the call would run
  1  a file could not be read, or doctor found a fault
  2  wrong arguments
  3  check: the gate would ask
  4  check: the gate would deny
  5  check: the rules leave the call to the judge`;

/** @param {[string, string][]} rows */
const indented = (rows) => table(rows, (text) => text).map((line) => `  ${line}`);

function overview() {
  return [
    "Usage: portcullis <command> [options]",
    "",
    "Shows what pi-portcullis decides, and why. It never runs the commands that it rates.",
    "",
    ...indented([...COMMANDS].map(([name, { operands, summary }]) => [`${name} ${operands}`, summary])),
    "",
    "Each command takes --json and --help. --version prints the version.",
    "",
    EXIT_CODES,
  ];
}

/**
 * @param {string} name
 * @param {Command} command
 */
function help(name, { operands, summary, options, example }) {
  const all = Object.entries({ ...options, ...COMMON_OPTIONS });
  return [
    `Usage: portcullis ${name} [options] ${operands}`.trim(),
    "",
    `${summary}.`,
    "",
    ...indented(all.map(([flag, { value = "", help }]) => [`--${flag} ${value}`, help])),
    "",
    `Example: ${example}`,
    "",
    EXIT_CODES,
  ];
}

/**
 * @param {Command} command
 * @param {string[]} args
 */
function parse(command, args) {
  const options = Object.entries({ ...command.options, ...COMMON_OPTIONS }).map(([flag, { value }]) => [
    flag,
    { type: value ? "string" : "boolean", ...(flag === "help" && { short: "h" }) },
  ]);
  try {
    return parseArgs({ args, options: Object.fromEntries(options), allowPositionals: command.operands !== "" });
  } catch (error) {
    throw new UsageError(/** @type {Error} */ (error).message.split(". ")[0]);
  }
}

/**
 * @param {string[]} argv
 * @returns {Promise<{lines: string[], exitCode?: number}>}
 */
async function main([name, ...args]) {
  if (name === undefined) throw new UsageError("Name a command: check, explain, replay, log or doctor");
  if (["--help", "-h", "help"].includes(name)) {
    return COMMANDS.has(args[0]) ? main([args[0], "--help"]) : { lines: overview() };
  }
  if (name === "--version") {
    return { lines: [JSON.parse(readFileSync(new URL("../package.json", import.meta.url), "utf8")).version] };
  }
  const command = COMMANDS.get(name);
  if (!command) throw new UsageError(`Unknown command '${name}'`);
  const { values, positionals } = parse(command, args);
  const flags = /** @type {import("./terminal.mjs").Flags} */ (values);
  if (flags.help) return { lines: help(name, command) };
  const { json, text, exitCode } = await command.run(positionals, flags);
  return { lines: flags.json ? [JSON.stringify(json, null, 2)] : text(paint), exitCode };
}

// A reader such as `head` may close the pipe early.
process.stdout.on("error", (error) => {
  if (/** @type {NodeJS.ErrnoException} */ (error).code !== "EPIPE") throw error;
});

try {
  const { lines, exitCode } = await main(process.argv.slice(2));
  process.stdout.write(`${lines.join("\n")}\n`);
  process.exitCode = exitCode;
} catch (error) {
  const { message } = /** @type {Error} */ (error);
  const topic = COMMANDS.has(process.argv[2]) ? `${process.argv[2]} ` : "";
  warn(error instanceof UsageError ? `${message}. See portcullis ${topic}--help.` : message);
  process.exitCode = error instanceof UsageError ? EXIT.usage : EXIT.fault;
}
