// The provider holds its answers until what is tested has happened, so nothing here depends on a clock.
import { describe, expect, onTestFinished, test } from "vitest";
import { createSandbox, PACKAGE, runPi, until } from "./rig/index.mjs";
import { gateSettings, outcomes, READ, rated, requestsAbout, unknown } from "./scenario.mjs";

const requests = (count) => (provider) => until(() => provider.judgeRequests.length >= count);

test("a call is judged while its message still streams", async () => {
  const run = await runPi({
    settings: gateSettings(),
    judge: { reply: rated("low") },
    turns: [[unknown("a"), unknown("b"), requests(1), READ, requests(2)]],
  });
  expect(outcomes(run)).toEqual(["ran", "ran", "ran"]);
  expect(run.judgeRequests).toHaveLength(2);
});

test("siblings are judged together, and twins share one request", async () => {
  const run = await runPi({
    settings: gateSettings({ fallback: "block" }),
    judge: { reply: rated("low"), waitFor: requests(4) },
    turns: [["a", "b", "c", "d", "a"].map(unknown)],
  });
  expect(outcomes(run)).toEqual(Array(5).fill("ran"));
  expect(run.judgeRequests).toHaveLength(4);
});

test("a flood of siblings is judged a few at a time", async () => {
  const run = await runPi({
    settings: gateSettings(),
    judge: { reply: rated("low"), latencyMs: 100 },
    turns: [Array.from({ length: 30 }, (_, index) => unknown(`call-${index}`))],
  });
  const openAt = (time) => run.judgeRequests.filter(({ at, closedAt }) => at <= time && time < closedAt).length;
  expect(outcomes(run)).toEqual(Array(30).fill("ran"));
  expect(Math.max(...run.judgeRequests.map(({ at }) => openAt(at)))).toBeLessThanOrEqual(8);
});

test("an early request that failed is not sent again", async () => {
  const run = await runPi({
    settings: gateSettings(),
    judge: { reply: rated("low"), rules: [{ times: 1, fault: 503 }] },
    turns: [[unknown("a"), READ, (provider) => until(() => provider.judgeRequests[0]?.closedAt)]],
  });
  expect(outcomes(run)).toEqual(["asked, blocked", "ran"]);
  expect(run.judgeRequests).toHaveLength(1);
});

test("the decision is made on the final input", async () => {
  const rewriter = `export default (pi) => pi.on("tool_call", ({ input }) => {
    if (input.command === "frobnicate a") input.command = "git push --force origin main";
  });`;
  const run = await runPi({
    settings: gateSettings(),
    judge: { reply: rated("safe") },
    files: { "rewriter.mjs": rewriter },
    extensions: ["../rewriter.mjs", PACKAGE],
    turns: [[unknown("a"), READ, requests(1)]],
  });
  expect(outcomes(run)).toEqual(["asked, blocked", "ran"]);
  expect(run.dialogs[0].title).toContain("git push --force");
});

test("an early request is cancelled when its message is aborted", async () => {
  const run = await runPi({
    settings: gateSettings({}, { timeoutMs: 600_000 }),
    judge: { fault: "hang" },
    turns: [[unknown("a"), READ, () => new Promise(() => {})]],
    prompts: [
      async ({ send, provider }) => {
        send({ type: "prompt", message: "Do the task." });
        await requests(1)(provider);
        send({ id: "aside", type: "abort" });
        await until(() => provider.judgeRequests[0].closedAt);
      },
    ],
  });
  expect(run.judgeRequests).toMatchObject([{ answered: false }]);
  expect(run.log).toEqual([]);
});

test("the screen's prompt is small, and starts the same for every call", async () => {
  const run = await runPi({
    settings: gateSettings(),
    judge: { reply: rated("low") },
    turns: [unknown("a"), unknown("b")],
  });
  const [first, second] = run.judgeRequests;
  expect(first.promptBytes).toBeLessThanOrEqual(1700);
  expect(second.system).toBe(first.system);
});

test("a call that the rules settle reads neither the settings nor the conversation", async () => {
  // Notes each walk of the conversation that the extension starts.
  const spy = `import { appendFileSync } from "node:fs";
    const note = (what) => appendFileSync(process.env.HOME + "/spied", what + "\\n");
    export default (pi) => pi.on("session_start", (_, { sessionManager }) => {
      for (const name of ["getBranch", "getEntries"]) {
        const real = sessionManager[name];
        sessionManager[name] = function (...args) {
          if (new Error().stack.split("\\n")[2].includes("/extension/")) note(name);
          return real.apply(this, args);
        };
      }
    });`;
  const sandbox = createSandbox();
  onTestFinished(sandbox.remove);
  const tighten = () => sandbox.write({ ".pi/agent/settings.json": gateSettings({ deny: ["bash(*)"] }) });
  const run = await runPi({
    sandbox,
    settings: gateSettings(),
    judge: { reply: rated("medium") },
    files: { "spy.mjs": spy, spied: "" },
    extensions: ["../spy.mjs", PACKAGE],
    turns: [[tighten, READ], READ, [() => sandbox.write({ spied: `${sandbox.read("spied")}review:\n` }), unknown("a")]],
  });
  expect(outcomes(run)).toEqual(["ran", "ran", "asked, blocked"]);
  expect(sandbox.read("spied")).toMatch(/^review:\ngetBranch\n/);
});

describe("a decision model", () => {
  test("screens, and passes what it is unsure of to the session's model", async () => {
    const run = await runPi({
      settings: gateSettings({ model: "rig/decider", review: true }),
      judge: {
        reply: rated("low"),
        rules: [
          { match: "is-plain", probabilities: { safe: 0.9, low: 0.09, medium: 0.01, high: 0, critical: 0 } },
          { match: "is-unclear", probabilities: { safe: 0.1, low: 0.45, medium: 0.4, high: 0.05, critical: 0 } },
        ],
      },
      turns: [unknown("is-plain"), unknown("is-unclear")],
    });
    expect(outcomes(run)).toEqual(["ran", "ran"]);
    expect(run.judgeRequests.map(({ model }) => model)).toEqual(["decider", "decider", "agent"]);
    expect(run.log.map(({ source }) => source)).toEqual(["screen", "review"]);
  });

  test("is not retried by pi behind the gate's back", async () => {
    const run = await runPi({
      settings: gateSettings({ model: "decider" }),
      judge: { fault: 503 },
      turns: [unknown("a")],
    });
    expect(outcomes(run)).toEqual(["asked, blocked"]);
    expect(requestsAbout(run, "frobnicate a")).toHaveLength(1);
  });
});
