// `npm test`: installs what is missing, builds the addon, and runs the Rust tests and vitest.
import { spawnSync } from "node:child_process";
import { statSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { pathWith } from "./tools.mjs";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

/** @param {string} path */
const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

/**
 * @param {string} program
 * @param {string[]} args
 * @param {string} [path]
 */
function run(program, args, path = process.env.PATH) {
  const { status, error } = spawnSync(program, args, { stdio: "inherit", env: { ...process.env, PATH: path } });
  if (error) throw new Error(`Cannot run ${program}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

try {
  // Looked for before the long build. vitest stays on the Node at hand, and only pi gets the newer one.
  pathWith("node", "tmux");
  const withShells = pathWith("bash", "shfmt");
  if (changedAt("node_modules/.package-lock.json") < changedAt("package-lock.json")) {
    run("npm", ["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]);
  }
  run(process.execPath, ["scripts/build.mjs"]);
  run("cargo", ["test", "--locked"], withShells);
  run(process.execPath, ["node_modules/vitest/vitest.mjs", "run", ...process.argv.slice(2)]);
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exit(1);
}
