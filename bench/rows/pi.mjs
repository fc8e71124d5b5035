// The gate in real pi, with a scripted agent and judge on loopback. pi's tools are stubs, so no command is run.
import { join } from "node:path";
import { bash, PACKAGE, runPi } from "../../__test__/pi/rig/index.mjs";
import { evaluatePolicy } from "../../index.js";
import { compared, mean, median, percent, time } from "../figures.mjs";
import { installPi } from "../programs.mjs";
import { inWorkspace } from "../traffic.mjs";

/** @typedef {import("./rules.mjs").Group} Group */

const GATES = { ours: [PACKAGE], baseline: [join(PACKAGE, "bench/extensions/baseline.mjs")], none: [] };
const JUDGE_MS = 400;
const SAMPLED_CALLS = 300;
const LONG_SESSION = 5000;
const SETTINGS = { permissionGate: { model: "rig/judge" }, compaction: { enabled: false } };
const LOW = { risk: "low", reason: "It is harmless." };
/** The first turn pays for loading pi's client, under any gate. */
const WARM_UP = bash("pwd");

/** Plays the turns after a warm-up, with a user who allows each call at once. */
async function play(sandbox, turns, scenario) {
  installPi();
  const run = await runPi({
    sandbox,
    turns: [WARM_UP, ...turns],
    settings: SETTINGS,
    dialogs: [{ choose: /once/i }],
    timeoutMs: 900_000,
    ...scenario,
  });
  const ended = run.calls.slice(1).filter(({ outcome }) => outcome === "ran" || outcome === "blocked");
  if (ended.length !== turns.flat().length || run.errors.length) {
    throw new Error(`pi ended ${ended.length} of ${turns.flat().length} calls. ${run.errors.join(" ")} ${run.stderr}`);
  }
  return { ...run, calls: ended };
}

/** Every nth call, for about `SAMPLED_CALLS` in all. */
function sampled(calls) {
  const stride = Math.max(1, Math.floor(calls.length / SAMPLED_CALLS));
  return calls.filter((_, index) => index % stride === 0);
}

function judgeFlaggingOneInTen() {
  let screens = 0;
  const match = ({ user }) => !("userMessages" in JSON.parse(user)) && screens++ % 10 === 4;
  return { latencyMs: JUDGE_MS, reply: LOW, rules: [{ match, reply: { risk: "medium", reason: "It is unclear." } }] };
}

/** @type {Group} */
export async function delay(bench) {
  const turns = sampled(inWorkspace(bench)).map(({ command }) => bash(command));
  const under = (extensions) => play(bench.sandbox, turns, { extensions, judge: judgeFlaggingOneInTen() });
  const [none, ours, baseline] = [await under(GATES.none), await under(GATES.ours), await under(GATES.baseline)];
  const meanDelay = ({ calls }) => mean(calls.map(({ delayMs }) => delayMs));
  const added = (run) => meanDelay(run) - meanDelay(none);
  const requests = ({ judgeRequests }) => percent(judgeRequests.length, turns.length + 1);
  return [
    compared(`mean delay added in pi, over ${turns.length} calls`, added(ours), ["baseline", added(baseline)], 0.1),
    { measure: "judge requests per call", ours: requests(ours), against: `baseline: ${requests(baseline)}` },
  ];
}

/** @type {Group} */
export async function siblings({ sandbox }) {
  const sizes = [1, 4, 1, 4, 1, 4, 1, 4, 1, 4];
  const turns = sizes.map((size, turn) =>
    Array.from({ length: size }, (_, call) => bash(`frobnicate ${turn} ${call}`)),
  );
  async function delays(extensions) {
    const { calls } = await play(sandbox, turns, { extensions, judge: { latencyMs: JUDGE_MS, reply: LOW } });
    const slowest = sizes.map((size) => Math.max(...calls.splice(0, size).map(({ delayMs }) => delayMs)));
    return [1, 4].map((size) => median(slowest.filter((_, turn) => sizes[turn] === size)));
  }
  const [[one, four], [, baseline]] = [await delays(GATES.ours), await delays(GATES.baseline)];
  const measure = "four judged calls in one message";
  return [compared(measure, four, ["one call", one], 1.25), compared(measure, four, ["baseline", baseline])];
}

/** A session file in which the user and the agent have taken turns. */
function sessionOf(length, cwd) {
  const timestamp = new Date().toISOString();
  const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: 0 };
  const usage = { ...cost, totalTokens: 0, cost };
  const agent = { role: "assistant", api: "openai-completions", provider: "rig", model: "agent", stopReason: "stop" };
  const entries = Array.from({ length }, (_, index) => {
    const said = { content: [{ type: "text", text: `Message ${index}.` }], timestamp: Date.now() };
    const message = index % 2 ? { ...agent, usage, ...said } : { role: "user", ...said };
    return { type: "message", id: `m${index}`, parentId: index ? `m${index - 1}` : null, timestamp, message };
  });
  const lines = [{ type: "session", version: 3, id: crypto.randomUUID(), timestamp, cwd }, ...entries];
  return lines.map((line) => `${JSON.stringify(line)}\n`).join("");
}

/** @type {Group} */
export async function settled(bench) {
  const { sandbox } = bench;
  const turns = [];
  for (const { command, cwd } of sampled(inWorkspace(bench))) {
    const { open, risk } = await evaluatePolicy({ ...bash(command), cwd });
    if (!open && (risk === "safe" || risk === "low") && turns.length < 150) turns.push(bash(command));
  }
  async function spentAfter(length) {
    const { events } = await play(sandbox, turns, {
      extensions: [join(PACKAGE, "bench/extensions/timed.ts")],
      files: { "session.jsonl": sessionOf(length, sandbox.cwd) },
      session: ["--session", sandbox.path("session.jsonl")],
    });
    const spent = events.filter(({ type }) => type === "spent").slice(1, -1);
    if (spent[0].entries < length) throw new Error("pi did not load the long session.");
    return median(spent.map(({ ms }) => ms));
  }
  const row = (measure, ms) => ({ measure, ours: time(ms), target: "≤ 1 ms", isMet: ms <= 1 });
  return [
    row("a call that the rules settle, in pi, log included", await spentAfter(0)),
    row("the same after 5,000 messages", await spentAfter(LONG_SESSION)),
  ];
}
