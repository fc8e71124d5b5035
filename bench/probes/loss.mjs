// Times what would be lost, and `git status` for the same path. usage: loss.mjs COMMAND PATH
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { evaluatePolicy } from "../../index.js";
import { inTurns, median, timed } from "../figures.mjs";

const [command, path] = process.argv.slice(2);

async function rate() {
  const { findings, reason } = await evaluatePolicy({ tool: "bash", input: { command }, cwd: process.cwd() });
  // A look that gave up would be fast, and worth nothing.
  const found = findings.some(({ rule, reason }) => rule === "loss.uncommitted" && reason.includes("edited.ts"));
  if (!found) throw new Error(`${command} did not find the edited file: ${reason}`);
}

const status = () => promisify(execFile)("git", ["status", "--porcelain", "--", path]);

/** The time that a job takes, and how much of that the event loop is busy. */
async function watched(job) {
  const before = performance.eventLoopUtilization();
  return { ms: await timed(job), busy: performance.eventLoopUtilization(before).active };
}

// The loop's clock starts with its first turn.
await status();
const turns = await inTurns(9, [() => watched(rate), () => watched(status)]);
const medianOf = (runs, key) => median(runs.map((run) => run[key]));
const [ours, git] = turns.map((runs) => ({ ms: medianOf(runs, "ms"), busy: medianOf(runs, "busy") }));
console.log(JSON.stringify({ ours, git }));
