import { expect, test } from "vitest";
import { bash, runPi, until } from "./rig/index.mjs";
import { FORCE_PUSH, gateSettings, outcomes, PUSH, READ, rated, unknown } from "./scenario.mjs";

test("/gate status and why report the session, and pi's cost counts the judge", async () => {
  const run = await runPi({
    settings: gateSettings(),
    judge: { reply: rated("low") },
    prompts: ["/gate why", "Go.", "/gate status", "/gate why", { type: "get_session_stats" }],
    turns: [READ, unknown("a"), unknown("a"), FORCE_PUSH],
  });
  const [nothingYet, status, why] = run.notices;
  expect(nothingYet).toContain("no decision");
  expect(status).toMatch(/^Mode +standard · blockLevel medium · fallback confirm\nJudge +rig\/judge · review on\n/);
  expect(status).toMatch(/Decisions +allowed 3, blocked 1\nDecided by +.*screen 1/);
  expect(status).toMatch(/Cost +\$0\.1100 · 1 request · 110 tokens/);
  expect(why).toMatch(/allowed +safe +git status\n.*frobnicate a\n +screen: the judge says low\n/);
  expect(why).toMatch(/blocked +high +git push --force origin main\n.*history/);
  expect(run.responses[0].cost).toBeCloseTo(0.11);
});

test("the footer shows the mode, and when the gate is judging or waiting", async () => {
  const run = await runPi({ settings: gateSettings(), judge: { reply: rated("high") }, turns: [unknown("a")] });
  expect([...new Set(run.statuses)]).toEqual([
    "gate standard",
    "gate standard · judging…",
    "gate standard · waiting for you",
  ]);
  expect(run.statuses.at(-1)).toBe("gate standard");
});

test("/gate explain rates a command part by part, and neither runs nor logs it", async () => {
  const run = await runPi({
    files: { "app/plan.md": "never committed\n" },
    prompts: ["/gate explain ls && rm plan.md", "/gate explain frobnicate", "/gate explain"],
  });
  expect(run.notices).toEqual([
    expect.stringMatching(/^ask · high risk.*safe +ls.*high +rm plan\.md\n +deletes .*plan\.md\n +loss\./s),
    expect.stringMatching(/^judge · .*open +frobnicate/s),
    "Usage: /gate explain <command>",
  ]);
  expect(run).toMatchObject({ log: [], judgeRequests: [], calls: [] });
});

test("the picker, /gate and /auto-guard each set the mode", async () => {
  const run = await runPi({
    dialogs: [{ match: "^Gate mode", choose: "^relaxed" }],
    prompts: ["/gate", "One.", "/auto-guard YOLO", "/gate nonsense", "Two.", "/gate standard", "Three."],
    turns: [PUSH, "done", { tool: "read", input: { path: "~/.pi/agent/auth.json" } }, "done", PUSH],
  });
  expect(outcomes(run)).toEqual(["ran", "ran", "asked, blocked"]);
  expect(run.statuses).toEqual(expect.arrayContaining(["gate relaxed", "gate yolo · nothing is checked"]));
  expect(run.notices[2]).toMatch(/^Usage:.*\/gate approvals/s);
});

test("/gate approvals revokes by id or all, and names an id that it does not know", async () => {
  const revokeListed = ({ seen, send }) => {
    send({ id: "aside", type: "prompt", message: `/gate approvals revoke ${seen.notices.at(-1).split(" ")[0]}` });
    return until(() => seen.notices.at(-1).startsWith("Revoked"));
  };
  const run = await runPi({
    dialogs: [{ times: 1, choose: "Always" }, { choose: "this session" }],
    prompts: [
      "Go.",
      "/gate approvals revoke nope",
      "/gate approvals list",
      revokeListed,
      "/gate approvals revoke all",
      "/gate approvals",
    ],
    turns: [PUSH, bash("npm publish")],
  });
  expect(run.notices).toEqual([
    "This project has no approval nope.",
    expect.stringMatching(/^(?=.*always .*git push)(?=.*session .*npm publish)/s),
    expect.stringMatching(/^Revoked 1 approval\./),
    expect.stringMatching(/^Revoked 1 approval\./),
    "You have approved nothing in this project.",
  ]);
});

test("with no UI, /gate reports on stderr", async () => {
  const run = await runPi({ mode: "print", prompts: ["/gate"] });
  expect(run.stderr).toMatch(/^Mode +standard/);
});
