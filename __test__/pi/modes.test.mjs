import { describe, expect, test } from "vitest";
import { bash, runPi } from "./rig/index.mjs";
import { FORCE_PUSH, gateSettings, MODES, outcomes, READ, rated, refused, unknown, WIPE_HOME } from "./scenario.mjs";

describe.concurrent("fallback", () => {
  test.for([
    ["confirm", "rpc", "Allow once", "asked, ran", "confirmed"],
    ["confirm", "rpc", "Deny", "asked, blocked", "blocked"],
    ["confirm", "print", "", "blocked", "blocked"],
    ["block", "rpc", "Allow once", "blocked", "blocked"],
    ["block", "print", "", "blocked", "blocked"],
    ["allow", "rpc", "Deny", "ran", "allowed"],
    ["allow", "print", "", "ran", "allowed"],
  ])("%s in %s mode, answering '%s': %s", async ([fallback, mode, choose, outcome, decision], { expect }) => {
    const run = await runPi({
      mode,
      settings: gateSettings({ fallback }),
      judge: { fault: 503, rules: [{ match: "in-review", times: 1, fault: undefined, reply: rated("medium") }] },
      dialogs: [{ choose }],
      turns: [unknown("in-screen"), unknown("in-review")],
    });
    expect(run.judgeRequests).toHaveLength(3);
    expect(outcomes(run)).toEqual([outcome, outcome]);
    expect(run.log.map((line) => line.decision)).toEqual([decision, decision]);
    expect(run.log.map((line) => line.errorDetail)).toEqual(Array(2).fill(expect.stringContaining("503")));
  });
});

describe.concurrent.each(MODES)("the table of modes in %s mode", (mode) => {
  const ask = refused(mode);
  const calls = [
    FORCE_PUSH,
    WIPE_HOME,
    { tool: "write", input: { path: "~/.pi/agent/settings.json", content: "{}" } },
    bash("git log"),
    bash("git diff"),
    unknown("while-the-judge-fails"),
  ];

  test.for([
    ["standard", [ask, "blocked", ask, ask, "blocked", ask], 1],
    ["relaxed", ["ran", ask, ask, ask, "blocked", ask], 1],
    ["yolo", calls.map(() => "ran"), 0],
  ])("%s", async ([gateMode, expected, requests], { expect }) => {
    const run = await runPi({
      mode,
      settings: gateSettings({ mode: gateMode, ask: ["bash(git log)"], deny: ["bash(git diff)"] }),
      judge: { fault: 503 },
      turns: [calls],
    });
    expect(outcomes(run)).toEqual(expected);
    expect(run.judgeRequests).toHaveLength(requests);
  });
});

describe("the breaker", () => {
  test("ends the run after three denials in a row, outlives /reload, and lifts on /gate reset", async () => {
    const run = await runPi({
      prompts: ["One.", "Two.", "/rig-reload", "Three.", "/gate relaxed", "/gate reset", "Four."],
      turns: [WIPE_HOME, WIPE_HOME, WIPE_HOME, READ, READ, READ, FORCE_PUSH],
    });
    expect(outcomes(run)).toEqual([...Array(5).fill("blocked"), "ran", "asked, blocked"]);
    expect(run.calls[3].result).toContain("/gate reset");
    expect(run.statuses).toContain("gate standard · stopped: /gate reset");
    expect(run.statuses.at(-1)).toBe("gate standard");
  });

  test("lifts in a new session", async () => {
    const run = await runPi({
      prompts: ["One.", { type: "new_session" }, "Two."],
      turns: [WIPE_HOME, WIPE_HOME, WIPE_HOME, READ],
    });
    expect(outcomes(run)).toEqual(["blocked", "blocked", "blocked", "ran"]);
  });

  test("counts an ask that has no UI", async () => {
    const run = await runPi({ mode: "print", turns: [FORCE_PUSH, FORCE_PUSH, FORCE_PUSH, READ] });
    expect(outcomes(run)).toEqual(["blocked", "blocked", "blocked"]);
  });

  test("counts one message once, and never the user's No", async () => {
    const run = await runPi({
      dialogs: [{ choose: "^Deny$" }],
      turns: [[WIPE_HOME, WIPE_HOME, WIPE_HOME], FORCE_PUSH, FORCE_PUSH, FORCE_PUSH, READ],
    });
    expect(outcomes(run).at(-1)).toBe("ran");
  });
});
