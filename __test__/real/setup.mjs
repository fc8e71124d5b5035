// Gets llama.cpp, the proxies and the model. They stay in .cache/ for the next run.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { ROOT } from "../../scripts/cargo.mjs";
import { pathWith } from "../../scripts/tools.mjs";

const VENV = join(ROOT, ".cache/real");
const MODEL = join(VENV, "SmolLM2-135M-Instruct.gguf");

export default function setup({ provide }) {
  const path = join(VENV, "bin") + delimiter + pathWith("python3", "llama-server");
  const python = (...args) =>
    execFileSync("python3", args, { cwd: ROOT, env: { ...process.env, PATH: path }, stdio: "inherit" });

  if (!existsSync(join(VENV, "bin/pip"))) python("-m", "venv", VENV);
  python("-m", "pip", "install", "--quiet", "--require-virtualenv", "--requirement", "__test__/real/requirements.txt");
  if (!existsSync(MODEL)) python("__test__/real/fetch_model.py", MODEL);
  provide("path", path);
  provide("model", MODEL);
}
