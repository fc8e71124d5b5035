// Times what would be lost, and `git status` for the same path. usage: loss.mjs COMMAND PATH
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { evaluatePolicy } from "../../index.js";
import { inTurns, median, timed } from "../figures.mjs";

const [command, path] = process.argv.slice(2);
const stalls = [];

async function rate() {
  let [lastTick, longest] = [performance.now(), 0];
  const tick = () => {
    longest = Math.max(longest, performance.now() - lastTick);
    lastTick = performance.now();
  };
  const timer = setInterval(tick, 1);
  const { findings, reason } = await evaluatePolicy({ tool: "bash", input: { command }, cwd: process.cwd() });
  tick();
  clearInterval(timer);
  stalls.push(longest);
  // A look that gave up would be fast, and worth nothing.
  const found = findings.some((finding) => finding.rule === "loss.uncommitted" && finding.reason.includes("edited.ts"));
  if (!found) throw new Error(`${command} did not find the edited file: ${reason}`);
}

const status = () => promisify(execFile)("git", ["status", "--porcelain", "--", path]);
const [ours, git] = await inTurns(9, [() => timed(rate), () => timed(status)]);
console.log(JSON.stringify({ ours: median(ours), git: median(git), stall: median(stalls) }));
