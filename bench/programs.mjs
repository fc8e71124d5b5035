// Builds the peers into .cache/, apart from the package's dependencies, and runs each contestant in a fresh process.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { PI } from "../__test__/pi/rig/index.mjs";
import { ROOT } from "../scripts/cargo.mjs";

const CC_SAFETY_NET = "cc-safety-net@2.4.5";
const LOUD = { stdio: ["ignore", process.stderr, process.stderr] };

/** @returns {string} a program that times safe-chains */
export function buildSafeChains() {
  const [manifest, target] = [join(ROOT, "bench/safe-chains/Cargo.toml"), join(ROOT, ".cache/safe-chains")];
  execFileSync("cargo", ["build", "--release", "--locked", "--manifest-path", manifest, "--target-dir", target], LOUD);
  return join(target, "release/time-safe-chains");
}

/** @returns {string} the module with its `checkCommand` */
export function installSafetyNet() {
  const prefix = join(ROOT, ".cache", CC_SAFETY_NET);
  const api = join(prefix, "node_modules/cc-safety-net/dist/api.js");
  if (!existsSync(api)) npm(prefix, "install", "--no-save", CC_SAFETY_NET);
  return api;
}

export function installPi() {
  if (!existsSync(PI)) npm(ROOT, "ci", "--include=dev");
}

/** @type {(prefix: string, ...args: string[]) => void} */
function npm(prefix, ...args) {
  execFileSync("npm", [...args, "--prefix", prefix, "--ignore-scripts", "--no-audit", "--no-fund"], LOUD);
}

/**
 * Runs a program in the sandbox, and gives the JSON that it prints.
 * @type {(sandbox: import("./run.mjs").Bench["sandbox"], program: string, ...args: string[]) => any}
 */
export function run({ cwd, env }, program, ...args) {
  return JSON.parse(execFileSync(program, args, { cwd, env, maxBuffer: Infinity }));
}

/** @type {typeof run} */
export function probe(sandbox, name, ...args) {
  return run(sandbox, process.execPath, "--expose-gc", join(ROOT, "bench/probes", name), ...args);
}
