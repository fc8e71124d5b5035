// Whether pi would load the gate. pi itself has the last word; its settings say why not, and stand in without it.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";

/** @typedef {import("./doctor.mjs").Check} Check */
/** @typedef {{source: string, extensions?: string[], autoload?: boolean}} Package */

const NAME = "pi-portcullis";
const REPLACED = /pi-permission-gate|pi-auto-guard/;
const START_TIMEOUT_MS = 60_000;

/**
 * @param {string} cwd
 * @returns {Check[]}
 */
export function checkPi(cwd) {
  const { faults, advice } = readPackages(cwd);
  const started = startPi(cwd);
  // Where pi loads the gate all the same, a fault of the settings lies in wait: for trust in the project, say.
  const status = started.status === "ok" ? "warn" : "fail";
  /** @type {Check[]} */
  const listing = faults.map((detail) => ({ name: "package", status, detail }));
  if (!faults.length) listing.push({ name: "package", status: "ok", detail: `pi's settings list ${NAME}` });
  for (const detail of advice) listing.push({ name: "package", status: "warn", detail });
  return [...listing, started];
}

/**
 * Starts pi offline with no prompt, and reads the gate's line of the footer.
 * @param {string} cwd
 * @returns {Check}
 */
function startPi(cwd) {
  const { stdout, stderr, error } = spawnSync("pi", ["--mode", "rpc", "--no-session"], {
    cwd,
    env: { ...process.env, PI_OFFLINE: "1" },
    input: '{"type":"get_commands"}\n',
    encoding: "utf8",
    timeout: START_TIMEOUT_MS,
    maxBuffer: Number.POSITIVE_INFINITY,
    shell: process.platform === "win32",
  });
  const messages = (stdout ?? "").split("\n").flatMap((line) => (line.startsWith('{"') ? [JSON.parse(line)] : []));
  /** @type {{name: string, sourceInfo: {path: string}}[] | undefined} */
  const commands = messages.find((message) => message.command === "get_commands")?.data?.commands;
  if (!commands) {
    const cause = error?.message.includes("ENOENT") ? "it is not on PATH" : (error?.message ?? errorLine(stderr));
    return { name: "pi", status: "warn", detail: `could not start pi to ask it (${cause})` };
  }
  const footer = messages.findLast((message) => message.statusKey === "portcullis")?.statusText;
  if (!footer)
    return { name: "pi", status: "fail", detail: `pi does NOT load the gate in ${cwd}: calls run unchecked` };
  // Notices about settings start with the name and a colon, and other checks report those.
  const failure = messages.find((message) => message.method === "notify" && message.message.startsWith(`${NAME} `));
  if (failure) return { name: "pi", status: "fail", detail: failure.message.replaceAll("\n", " ") };
  const path = commands.find(({ name }) => name.split(":")[0] === "gate")?.sourceInfo.path;
  return { name: "pi", status: "ok", detail: `pi loads ${path}, and its footer says "${footer}"` };
}

/** @param {string} stderr */
const errorLine = (stderr) => /^\w*Error.*/m.exec(stderr)?.[0] ?? (stderr.trim().split("\n")[0] || "it gave no answer");

/** @param {string} path */
const withHome = (path) => path.replace(/^~(?=$|[/\\])/, homedir);

/** @param {string} path */
const readJson = (path) => (existsSync(path) ? JSON.parse(new TextDecoder().decode(readFileSync(path)) || "{}") : {});

/** @param {string} cwd */
function readPackages(cwd) {
  const agentDir = withHome(process.env.PI_CODING_AGENT_DIR || "~/.pi/agent");
  /** @type {string[]} */
  const faults = [];
  /** @type {string[]} */
  const advice = [];
  let listed = false;
  for (const folder of [agentDir, join(cwd, ".pi")]) {
    const file = join(folder, "settings.json");
    /** @type {Package[]} */
    let packages;
    try {
      /** @type {(string | Package)[]} */
      const entries = readJson(file).packages ?? [];
      packages = entries.map((entry) => (typeof entry === "string" ? { source: entry } : entry));
    } catch {
      faults.push(`${file} is not valid, so pi loads none of the packages in it`);
      listed ||= folder === agentDir;
      continue;
    }
    for (const { source } of packages.filter(({ source }) => REPLACED.test(source))) {
      advice.push(`${source} is installed too, so calls are checked twice. Run: pi remove ${source}`);
    }
    const gate = packages.find(({ source }) => isGate(source, folder));
    if (!gate) continue;
    listed = true;
    const when = folder === agentDir ? "" : " once the project is trusted";
    if (isFilteredOut(gate)) faults.push(`${file} switches the gate off${when}. Remove its "extensions" filter`);
    else if (!isInstalled(gate.source, folder)) faults.push(`${file} lists ${gate.source}, which is not installed`);
  }
  if (!listed) faults.push(`pi's settings do not list ${NAME}. Add it with: pi install <source>`);
  return { faults, advice };
}

/**
 * @param {string} source
 * @param {string} folder
 */
function isGate(source, folder) {
  if (new RegExp(`[:/]${NAME}(\\.git)?([@#].*|/)?$`).test(source)) return true;
  const manifest = resolve(folder, withHome(source), "package.json");
  return existsSync(manifest) && readJson(manifest).name === NAME;
}

/**
 * The package has one extension, so any exclusion is taken to mean it.
 * @param {Package} entry
 */
function isFilteredOut({ extensions, autoload }) {
  if (!extensions) return false;
  return extensions.length ? extensions.some((pattern) => /^[!-]/.test(pattern)) : autoload !== false;
}

/**
 * Only pi knows where it keeps a git source.
 * @param {string} source
 * @param {string} folder
 */
function isInstalled(source, folder) {
  if (source.startsWith("npm:")) return existsSync(join(folder, "npm", "node_modules", NAME));
  return /^\w{2,}[:@]/.test(source) || existsSync(resolve(folder, withHome(source)));
}
