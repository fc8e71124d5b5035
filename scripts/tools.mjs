// Finds the programs that the tests need, and installs conda-forge's build into .cache/ where one is missing.
import { spawnSync } from "node:child_process";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

const CACHE = fileURLToPath(new URL("../.cache", import.meta.url));

/** Each `probe` is arguments that only a version recent enough exits 0 on. */
const TOOLS = {
  node: {
    need: "Node 22.19 or later, to run pi",
    conda: "nodejs>=22.19,<23",
    probe: ["-e", 'process.exit(Number(process.version.localeCompare("v22.19", "en", { numeric: true }) < 0))'],
  },
  bash: {
    need: "bash 5.2 or later, to check the parser",
    conda: "bash>=5.2",
    probe: ["-c", "(( BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 502 ))"],
  },
  shfmt: { need: "shfmt 3.6 or later, to check the parser", conda: "go-shfmt", probe: ["--to-json"] },
  tmux: { need: "tmux, to drive the dialog", conda: "tmux", probe: ["-V"] },
  "llama-server": { need: "llama.cpp's server, to run a real model", conda: "llama.cpp=*=cpu*", probe: ["--version"] },
  python3: {
    need: "Python 3.10 to 3.13 with venv, for the model's converter and the proxy",
    conda: "python>=3.10,<3.14",
    probe: ["-c", "import ensurepip, sys; sys.exit(not 10 <= sys.version_info.minor < 14)"],
  },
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
  return spawnSync(name, TOOLS[name].probe, { env: { ...process.env, PATH: path }, stdio: "ignore" }).status === 0;
}
