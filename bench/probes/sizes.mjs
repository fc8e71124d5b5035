// Times work at one size and at ten times that. usage: sizes.mjs CALLS.json
import { readFileSync, writeFileSync } from "node:fs";
import { evaluatePolicy, Gate, readLog } from "../../index.js";
import { inTurns, median } from "../figures.mjs";

const cwd = process.cwd();
const bash = (command) => ({ tool: "bash", input: { command }, cwd });
const lines = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join("");

/** The processor time of all threads, which other programs disturb less than the clock's. */
async function timed(job) {
  const start = process.cpuUsage();
  await job();
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1000;
}

/** The median times of `jobAt(size)` and `jobAt(10 * size)`. The small one runs ten times, to meet as much noise. */
async function tenfold(size, jobAt) {
  const [small, large] = [jobAt(size), jobAt(10 * size)];
  const [ten, one] = await inTurns(7, [() => timed(() => inTurns(10, [small])), () => timed(large)]);
  return [median(ten) / 10, median(one)];
}

const rating = (commandOf) => (size) => {
  const call = bash(commandOf(size));
  return async () => {
    const { risk, reason } = await evaluatePolicy(call);
    if (risk !== "safe" && risk !== "low") throw new Error(`A long command was not rated in full: ${reason}`);
  };
};

const calls = JSON.parse(readFileSync(process.argv[2], "utf8"));
const checking = (count) => async () => {
  const gate = new Gate({ judge: () => '{"risk": "low"}' });
  for (let index = 0; index < count; index++) {
    // The same 500 calls at both sizes, spread over the traffic.
    const { command, cwd } = calls[Math.floor(((index % 500) * calls.length) / 500)];
    const call = { ...bash(`${command}\n# ${index}`), cwd };
    if ((await gate.check(call, { confirm: () => true })).terminate) gate.reset();
  }
};

const gate = new Gate();
await gate.check(bash("git status --short"));
const logLine = readFileSync(gate.status().logPath, "utf8");
const readingLog = (count) => {
  const file = `${cwd}/${count}.jsonl`;
  writeFileSync(file, logLine.repeat(count));
  return () => readLog({ file });
};

const list = (size) => lines(size, (index) => `grep -n word src/${index}.ts | head -5\n`);
const words = (size) => `wc -l${lines(size, (index) => ` src/${index}.ts`)}`;
const heredoc = (size) => `cat > new.txt <<'EOF'\n${"some text\n".repeat(size)}EOF`;
const results = {
  "a list of 10,000 pipelines": await tenfold(1000, rating(list)),
  "a command with 20,000 paths": await tenfold(2000, rating(words)),
  "a heredoc of 1 MB": await tenfold(10_000, rating(heredoc)),
  "5,000 checks": await tenfold(500, checking),
  "reading a log of 50,000 lines": await tenfold(5000, readingLog),
};
console.log(JSON.stringify(results));
