// Finds the programs that the tests need, and installs conda-forge's build into .cache/ where one is missing.
import { spawnSync } from "node:child_process";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

const CACHE = fileURLToPath(new URL("../.cache", import.meta.url));

/** @type {Record<"node" | "shfmt" | "tmux", {need: string, conda: string, flag: string, least: [number, number]}>} */
const TOOLS = {
  node: { need: "Node 22.19 or later, to run pi", conda: "nodejs>=22.19,<23", flag: "--version", least: [22, 19] },
  shfmt: { need: "shfmt 3.6 or later, to check the parser", conda: "go-shfmt", flag: "--version", least: [3, 6] },
  tmux: { need: "tmux 3.2 or later, to drive the dialog", conda: "tmux", flag: "-V", least: [3, 2] },
};

/**
 * Gives a `PATH` on which each of the programs is recent enough.
 * @param {...keyof typeof TOOLS} names
 * @returns {string}
 */
export function pathWith(...names) {
  return names.reduce(provide, process.env.PATH ?? "");
}

/**
 * @param {string} path
 * @param {keyof typeof TOOLS} name
 * @returns {string}
 */
function provide(path, name) {
  if (isUsable(path, name)) return path;
  const prefix = join(CACHE, name);
  const extended = join(prefix, "bin") + delimiter + path;
  if (isUsable(extended, name)) return extended;

  const { need, conda } = TOOLS[name];
  console.error(`The tests need ${need}. Installing conda-forge's into ${prefix}`);
  const args = ["create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "-c", "conda-forge", conda];
  const { error } = spawnSync("micromamba", args, { stdio: ["ignore", "ignore", "inherit"] });
  if (isUsable(extended, name)) return extended;
  const cause = error ? "micromamba is not on PATH" : "micromamba could not install it";
  throw new Error(`The tests need ${need}, and ${cause}. Put one of the two on PATH and try again.`);
}

/**
 * @param {string} path
 * @param {keyof typeof TOOLS} name
 * @returns {boolean}
 */
function isUsable(path, name) {
  const { flag, least } = TOOLS[name];
  const { stdout } = spawnSync(name, [flag], { env: { ...process.env, PATH: path }, encoding: "utf8" });
  const [, major = 0, minor = 0] = (/(\d+)\.(\d+)/.exec(stdout ?? "") ?? []).map(Number);
  return major > least[0] || (major === least[0] && minor >= least[1]);
}
