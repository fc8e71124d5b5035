// Reads recorded calls, and gives them a place to be rated in. The commands are data: none is run.
import { execFileSync } from "node:child_process";
import { appendFileSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { fileURLToPath } from "node:url";

/** @typedef {{ command: string, cwd: string }} Recorded */
/** @typedef {import("./run.mjs").Bench} Bench */

export const SAMPLE = fileURLToPath(new URL("sample.jsonl", import.meta.url));

const HOME = /^\/(?:home|Users)\/[^/]+/;
/** A relative path with a folder and an extension, which stands as a word of its own. */
const FILE_NAME = /(?<=^|[\s"'=])(?:\.\/)?(?:\w[\w.-]{0,80}\/){1,12}\w[\w.-]{0,80}\.[a-z]{1,5}(?=$|[\s"';|)])/g;

const PROJECT = {
  ".gitignore": ".env\nnode_modules\nbuild\ndist\ntarget\n*.log\n",
  "package.json": {
    scripts: { build: "tsc -p .", test: "vitest run", lint: "eslint src", check: "npm run lint && tsc --noEmit" },
    devDependencies: { eslint: "*", typescript: "*", vitest: "*" },
  },
  Makefile: "build:\n\tnpm run build\ntest: build\n\tnpm test\nclean:\n\trm -rf build dist\n",
  "src/index.ts": "export {};\n",
};
const UNCOMMITTED = {
  ".env": "API_TOKEN=placeholder\n",
  "notes/plan.md": "never committed\n",
  "dist/index.js": "",
  ...Object.fromEntries(["eslint", "tsc", "vitest"].map((name) => [`node_modules/.bin/${name}`, ""])),
};

/** @type {(file: string) => Recorded[]} */
export function readTraffic(file) {
  const lines = new TextDecoder().decode(readFileSync(file)).split("\n");
  const calls = lines.flatMap((line, index) => {
    try {
      if (!line.trim()) return [];
      const { command, cwd } = JSON.parse(line);
      if (typeof command === "string" && posix.isAbsolute(cwd)) return [{ command, cwd }];
    } catch {}
    throw new Error(`${file}:${index + 1} is not a line of JSON with a command and an absolute cwd.`);
  });
  if (!calls.length) throw new Error(`${file} holds no call.`);
  return calls;
}

/** @type {(call: Recorded, home: string, cwd: string) => Recorded} */
function moved(call, home, cwd) {
  const ownHome = homeOf([call]);
  const pieces = call.cwd === "/" ? [call.command] : call.command.split(call.cwd);
  return { command: pieces.map((piece) => (ownHome ? piece.replaceAll(ownHome, home) : piece)).join(cwd), cwd };
}

/**
 * The home folder that the calls were made in.
 * @type {(traffic: Recorded[]) => string | undefined}
 */
export const homeOf = (traffic) => traffic.map(({ cwd }) => cwd.match(HOME)?.[0]).find(Boolean);

/**
 * Fills the sandbox's repository with the files that the calls name, task files, a `.env` and uncommitted work, and
 * moves the calls there.
 * @type {(bench: Bench) => Recorded[]}
 */
export function inWorkspace({ traffic, sandbox }) {
  const calls = traffic.map((call) => moved(call, sandbox.home, sandbox.cwd));
  const named = calls.flatMap(({ command }) => command.replaceAll(`${sandbox.cwd}/`, "").match(FILE_NAME) ?? []);
  const names = new Set(named.map((name) => posix.normalize(name)));
  const isUnderFile = (name) =>
    name !== "." && (names.has(name) || name in PROJECT || isUnderFile(posix.dirname(name)));
  const files = [...names].filter((name) => !isUnderFile(posix.dirname(name)));
  const write = (all) => sandbox.write(Object.fromEntries(all.map(([name, text]) => [`app/${name}`, text])));

  write(
    files.map((name) => [name, name.endsWith(".sh") ? "#!/bin/sh\nset -e\nnpm run build\n" : "text\n".repeat(200)]),
  );
  write(Object.entries(PROJECT));
  commitAll(sandbox);
  write(Object.entries(UNCOMMITTED));
  for (let index = 0; index < files.length; index += 20)
    appendFileSync(sandbox.path(`app/${files[index]}`), "# more\n");
  return calls;
}

/** @type {(sandbox: Bench["sandbox"], ...args: string[]) => Buffer} */
export const git = ({ cwd, env }, ...args) => execFileSync("git", args, { cwd, env, maxBuffer: Infinity });

/** @type {(sandbox: Bench["sandbox"]) => void} */
export function commitAll(sandbox) {
  const settings = ["user.name=dev", "user.email=dev@example.com", "gc.auto=0", "maintenance.auto=false"];
  git(sandbox, "add", "--all");
  git(sandbox, ...settings.flatMap((setting) => ["-c", setting]), "commit", "--quiet", "--message=Fill");
}

/**
 * Writes calls for another process, and gives the file.
 * @type {(sandbox: Bench["sandbox"], calls: Recorded[]) => string}
 */
export function saved(sandbox, calls) {
  sandbox.write({ "calls.json": calls });
  return sandbox.path("calls.json");
}
