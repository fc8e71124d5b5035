// Loads the native addon: a local build first, else the prebuilt package for this platform.
"use strict";

const { accessSync, existsSync, readFileSync } = require("node:fs");
const { join } = require("node:path");
const { platforms } = require("./platform.js");

// `require` would give the cached manifest after an update and pi's /reload.
/** @type {string} */
const version = JSON.parse(readFileSync(join(__dirname, "package.json"), "utf8")).version;

/** @typedef {import("./index.js").Risk} Risk */
/** @typedef {[Risk | "unknown", boolean, string, string, [string, Risk, string, number, number][]]} Rated */
/** @typedef {{ rate(...callAndValues: unknown[]): string | Promise<string>, hostVariables(): string[] }} Internals */

/** @returns {typeof import("./index.js") & Internals} */
function load() {
  const problems = [];
  for (const platform of platforms()) {
    const local = join(__dirname, `pi-portcullis.${platform}.node`);
    const source = existsSync(local) ? local : `pi-portcullis-${platform}`;
    try {
      // After /reload, Node would hand out a binary from its cache though the file is gone.
      accessSync(require.resolve(source));
      const addon = require(source);
      if (addon.version === version) return addon;
      problems.push(`${source} is version ${addon.version}, not ${version}`);
      break;
    } catch (error) {
      problems.push(String(error instanceof Error ? error.message : error).split("\n")[0]);
    }
  }
  throw new Error(
    `pi-portcullis ${version} cannot load its native binary: ${problems.join("; ")}. ` +
      "Install the package again with its optional dependencies, " +
      `or run "npm run build" in ${__dirname} (it needs Rust). Then restart: a running process keeps its old binary.`,
  );
}

const addon = load();
const [HOME, AGENT_DIR, TEMP] = addon.hostVariables();

// One assignment each, so that `import` finds the names.
/** @type {typeof import("./index.js").evaluatePolicy} */
exports.evaluatePolicy = async (call) => {
  const { env } = process;
  const json = addon.rate(call?.tool, call?.input, call?.cwd, env[HOME], env[AGENT_DIR], env[TEMP]);
  /** @type {Rated} */
  const rated = JSON.parse(typeof json === "string" ? json : await json);
  const findings = rated[4].map((one) => ({
    rule: one[0],
    risk: one[1],
    reason: one[2],
    span: { start: one[3], end: one[4] },
  }));
  return { risk: rated[0], open: rated[1], reason: rated[2], category: rated[3], findings };
};
exports.Gate = addon.Gate;
exports.readLog = addon.readLog;
exports.readSettings = addon.readSettings;
exports.replay = addon.replay;
exports.version = addon.version;
