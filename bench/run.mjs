// `npm run bench`: measures the gate beside its peers, and prints a Markdown table. See docs/performance.md.
import { cpus } from "node:os";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { createSandbox } from "../__test__/pi/rig/index.mjs";
import { table } from "./figures.mjs";
import { growth } from "./rows/growth.mjs";
import { loss } from "./rows/loss.mjs";
import { delay, settled, siblings } from "./rows/pi.mjs";
import { cli, rules, start } from "./rows/rules.mjs";
import { readTraffic, SAMPLE } from "./traffic.mjs";

const GROUPS = { rules, start, delay, siblings, settled, loss, growth, cli };
const USAGE = `Usage: npm run bench -- [TRAFFIC.jsonl] [--only ${Object.keys(GROUPS).join(",")}]
Each line of the traffic is {"command": "...", "cwd": "/..."}. No command is run.`;

/**
 * @typedef {object} Bench
 * @property {import("./traffic.mjs").Recorded[]} traffic
 * @property {ReturnType<typeof createSandbox>} sandbox a scratch home, of this group alone
 */

function readArguments() {
  const options = { only: { type: "string" }, help: { type: "boolean", short: "h" } };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const names = values.only?.split(",") ?? Object.keys(GROUPS);
  if (values.help || positionals.length > 1 || !names.every((name) => Object.hasOwn(GROUPS, name))) {
    console.error(USAGE);
    process.exit(values.help ? 0 : 2);
  }
  // npm runs a script in the package's folder.
  return { names, file: positionals.length ? resolve(process.env.INIT_CWD ?? "", positionals[0]) : SAMPLE };
}

try {
  const { names, file } = readArguments();
  const traffic = readTraffic(file);
  const rows = [];
  for (const name of names) {
    const [sandbox, started] = [createSandbox(), performance.now()];
    console.error(`Measuring ${name}`);
    try {
      rows.push(...(await GROUPS[name]({ traffic, sandbox })));
    } finally {
      sandbox.remove();
    }
    console.error(`  took ${Math.round((performance.now() - started) / 1000)} s`);
  }
  const source = file === SAMPLE ? "the built-in sample" : "recorded traffic";
  const machine = `${cpus().length} cores of ${cpus()[0].model.trim()}, ${process.platform}-${process.arch}`;
  console.log(`\n${traffic.length.toLocaleString("en")} calls of ${source}, on ${machine}, Node ${process.version}.\n`);
  console.log(table(rows));
} catch (error) {
  console.error(error.message);
  process.exit(1);
}
