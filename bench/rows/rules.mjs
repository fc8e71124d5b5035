// The rules alone: for each call, from a cold start, and through the command line.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { ROOT } from "../../scripts/cargo.mjs";
import { compared, inTurns, median, megabytes, percent, quantile, time, timed } from "../figures.mjs";
import { buildSafeChains, installSafetyNet, probe, run } from "../programs.mjs";
import { homeOf, inWorkspace, saved } from "../traffic.mjs";

/** @typedef {(bench: import("../run.mjs").Bench) => Promise<import("../figures.mjs").Row[]>} Group */

const FIRST_COMMAND = "git status --short && grep -n export README.md | head -20";
const LEAST_CALLS = 5000;
const SHARES = { median: 0.5, p99: 0.99 };
const TARGETS = { median: 0.5, p99: 0.1 };

/** @type {Group} */
export async function rules({ traffic: once, sandbox }) {
  // A short list would time only the start, which has rows of its own.
  const traffic = Array(Math.ceil(LEAST_CALLS / once.length))
    .fill(once)
    .flat();
  const [safeChains, safetyNet] = [buildSafeChains(), installSafetyNet()];
  const at = (runs, name) => median(runs.map(({ times }) => quantile(times, SHARES[name])));
  const race = (place, file) => inTurns(5, [() => probe(place, "rate.mjs", file), () => run(place, safeChains, file)]);
  const rows = (place, ours, peer, theirs, targets = {}) =>
    Object.keys(SHARES).map((name) =>
      compared(`\`evaluatePolicy\`${place}, ${name}`, at(ours, name), [peer, at(theirs, name)], targets[name]),
    );

  // Neither writes anything, so both can have the recorded home.
  const asRecorded = { ...sandbox, env: { ...sandbox.env, HOME: homeOf(traffic) ?? sandbox.home } };
  const [ours, chains] = await race(asRecorded, saved(sandbox, traffic));
  const file = saved(sandbox, inWorkspace({ traffic, sandbox }));
  const [oursThere, chainsThere] = await race(sandbox, file);
  // It refuses a cwd that does not exist.
  const net = [probe(sandbox, "rate.mjs", file, safetyNet)];
  const open = ([first]) => percent(first.open, traffic.length);
  return [
    ...rows("", ours, "safe-chains", chains, TARGETS),
    ...rows(" in a workspace", oursThere, "safe-chains", chainsThere),
    ...rows(" in a workspace", oursThere, "cc-safety-net", net),
    { measure: "calls left open in a workspace", ours: open(oursThere), against: `safe-chains: ${open(chainsThere)}` },
  ];
}

/** @type {Group} */
export async function start({ sandbox }) {
  const [safeChains, file] = [buildSafeChains(), saved(sandbox, [{ command: FIRST_COMMAND, cwd: sandbox.cwd }])];
  const [rated, checked, chains] = await inTurns(21, [
    () => probe(sandbox, "start.cjs", "evaluatePolicy", FIRST_COMMAND),
    () => probe(sandbox, "start.cjs", "check", FIRST_COMMAND),
    () => ({ ms: run(sandbox, safeChains, file).times[0] }),
  ]);
  const of = (runs, key) => median(runs.map((result) => result[key]));
  const first = ["safe-chains' first call", of(chains, "ms")];
  const bytes = of(checked, "bytes");
  return [
    compared("`require` and a first `evaluatePolicy`", of(rated, "ms"), first, 0.1),
    compared("`require` and a first `check`, log included", of(checked, "ms"), first, 0.1),
    { measure: "memory added by that", ours: megabytes(bytes), target: "≤ 10 MB", isMet: bytes <= 10e6 },
  ];
}

/** @type {Group} */
export async function cli(bench) {
  const { sandbox } = bench;
  const calls = inWorkspace(bench);
  sandbox.write({ "calls.jsonl": calls.map((call) => `${JSON.stringify(call)}\n`).join("") });
  const node = (...args) =>
    timed(() => {
      const { status, stderr } = spawnSync(process.execPath, args, { cwd: sandbox.cwd, env: sandbox.env });
      if (status !== 0) throw new Error(`node ${args.join(" ")} failed: ${stderr}`);
    });
  const portcullis = join(ROOT, "bin/portcullis.mjs");
  const [check, bare] = await inTurns(15, [() => node(portcullis, "check", FIRST_COMMAND), () => node("-e", "")]);
  const [replay] = await inTurns(3, [() => node(portcullis, "replay", sandbox.path("calls.jsonl"))]);
  return [
    compared("`portcullis check`, the whole process", median(check), ["Node with no script", median(bare)]),
    { measure: "`portcullis replay` of all calls in a workspace", ours: time(median(replay)) },
  ];
}
