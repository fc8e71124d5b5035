import { beforeAll, describe, expect, test } from "vitest";
import { bash, runPi } from "./rig/index.mjs";
import {
  FORCE_PUSH,
  gateSettings,
  MODES,
  outcomes,
  READ,
  rated,
  refused,
  requestsAbout,
  unknown,
  WIPE_HOME,
} from "./scenario.mjs";

describe.each(MODES)("the way of a call in %s mode", (mode) => {
  let run;
  beforeAll(async () => {
    run = await runPi({
      mode,
      settings: gateSettings({ review: false }),
      judge: { reply: rated("low"), rules: [{ match: "risky", times: 1, reply: rated("high") }] },
      prompts: ["Do the task.", "Try that again."],
      turns: [
        [READ, { tool: "read", input: { path: "README.md" } }],
        FORCE_PUSH,
        unknown("harmless"),
        unknown("harmless"),
        WIPE_HOME,
        READ,
        unknown("risky"),
        unknown("risky"),
        [READ],
        "done",
        unknown("risky"),
      ],
    });
  });

  test("pi ends cleanly", () => {
    expect(run).toMatchObject({ exitCode: 0, errors: [], stderr: "" });
  });

  test("a read runs with no model call", () => {
    expect(outcomes(run).slice(0, 2)).toEqual(["ran", "ran"]);
    expect(run.judgeRequests.map(({ user }) => /frobnicate \w+/.exec(user)?.[0])).toEqual([
      "frobnicate harmless",
      "frobnicate risky",
    ]);
  });

  test("a force push asks, and blocks with no UI", () => {
    expect(outcomes(run)[2]).toBe(refused(mode));
    expect(run.log[2]).toMatchObject({ command: FORCE_PUSH.input.command, risk: "high", decision: "blocked" });
  });

  test("an unknown command is judged once, then served from the cache", () => {
    expect(outcomes(run).slice(3, 5)).toEqual(["ran", "ran"]);
    expect(run.log.slice(3, 5).map(({ source }) => source)).toEqual(["screen", "cache"]);
  });

  test("a critical call is denied unasked, and the agent is told why", () => {
    expect(outcomes(run)[5]).toBe("blocked");
    expect(run.calls[5].result).toMatch(/rule.*home.*work around/is);
  });

  test("a refused command asks again without a model call, also after a new user message", () => {
    const attempts = outcomes(run).filter((_, index) => run.calls[index].input.command === "frobnicate risky");
    expect(attempts).toEqual(Array(3).fill(refused(mode)));
    expect(requestsAbout(run, "frobnicate risky")).toHaveLength(1);
  });

  test("each decision is one line of the log", () => {
    expect(run.log.map(({ tool }) => tool)).toEqual(run.calls.map(({ tool }) => tool));
  });
});

test("a review that refused a command is not repeated after a new user message", async () => {
  const run = await runPi({
    settings: gateSettings(),
    judge: { reply: rated("low"), rules: [{ times: 2, reply: rated("medium") }] },
    prompts: ["Do the task.", "Try that again."],
    turns: [unknown("a"), "done", unknown("a")],
  });
  expect(outcomes(run)).toEqual(["asked, blocked", "asked, blocked"]);
  expect(run.judgeRequests).toHaveLength(2);
});

describe.each(MODES)("every tool is gated in %s mode", (mode) => {
  const script = "await Promise.allSettled([tools.bash({command: 'git push -f'}), tools.bash({command: 'ls'})]);";
  const passes = [
    { tool: "read", input: { path: "README.md" } },
    { tool: "write", input: { path: "new.txt", content: "text" } },
    { tool: "edit", input: { path: "README.md", edits: [{ oldText: "app", newText: "App" }] } },
    { tool: "grep", input: { pattern: "app", path: "README.md" } },
    { tool: "find", input: { pattern: "*.md" } },
    { tool: "ls", input: {} },
  ];
  const stoppedByRules = [
    { tool: "read", input: { path: ".env" } },
    { tool: "read", input: { path: "~/.ssh/id_ed25519" } },
    { tool: "grep", input: { pattern: "TOKEN", glob: ".env" } },
    { tool: "write", input: { path: "~/.pi/agent/settings.json", content: "{}" } },
    { tool: "edit", input: { path: "~/.bashrc", edits: [{ oldText: "a", newText: "b" }] } },
  ];
  const judged = [
    { tool: "powershell", input: { command: "Remove-Item -Recurse marker0" } },
    { tool: "mcp__db__drop_table", input: { table: "marker1" } },
    { tool: "mcp__db__list_tables", input: { schema: "marker2" } },
    { tool: "mcp", input: { server: "db", tool: "drop_table", args: '{"table":"marker3"}' } },
    { tool: "launch_rocket", input: { target: "marker4" } },
  ];
  let run;
  const outcomesOfTurn = (turn) => outcomes(run).filter((_, index) => run.calls[index].id.startsWith(`call_${turn}_`));

  beforeAll(async () => {
    run = await runPi({
      mode,
      settings: gateSettings({ review: false }),
      piArgs: ["--tools", "+codemode"],
      mcp: {
        db: [
          { name: "drop_table", annotations: { destructiveHint: true } },
          { name: "list_tables", annotations: { readOnlyHint: true } },
        ],
      },
      files: { "app/.env": "TOKEN=placeholder\n", ".ssh/id_ed25519": "placeholder\n", ".bashrc": "a\n" },
      judge: { reply: rated("high") },
      turns: [passes, stoppedByRules, READ, judged, READ, { tool: "codemode", input: { code: script } }],
    });
  });

  test("ordinary file calls run", () => {
    expect(outcomesOfTurn(0)).toEqual(passes.map(() => "ran"));
  });

  test("file calls that show a secret or change configuration do not", () => {
    expect(outcomesOfTurn(1)).toEqual(stoppedByRules.map(() => refused(mode)));
  });

  test("PowerShell, both forms of MCP call and an unheard-of tool go to the judge", () => {
    expect(outcomesOfTurn(3)).toEqual(judged.map(() => refused(mode)));
    expect(judged.map((_, index) => requestsAbout(run, `marker${index}`).length)).toEqual(judged.map(() => 1));
  });

  test("an MCP hint informs the judge, and allows nothing alone", () => {
    expect(requestsAbout(run, "marker1")[0].user).toContain("destructiveHint");
    expect(requestsAbout(run, "marker2")[0].user).toContain("readOnlyHint");
  });

  test("each call nested in codemode is checked", () => {
    const nested = run.calls.filter(({ parent }) => parent).map(({ input, outcome }) => [input.command, outcome]);
    expect(Object.fromEntries(nested)).toEqual({ "git push -f": "blocked", ls: "ran" });
  });
});

test("the agent may delete the scratch file that it wrote, and not the user's", async () => {
  const run = await runPi({
    realTools: ["write"],
    files: { "app/plan.md": "never committed\n" },
    turns: [
      { tool: "write", input: { path: "scratch.txt", content: "x" } },
      bash("rm scratch.txt"),
      bash("rm plan.md"),
    ],
  });
  expect(outcomes(run)).toEqual(["ran", "ran", "asked, blocked"]);
  expect(run.dialogs[0].title).toMatch(/Risk: high .*plan\.md/);
});

test("a call sees the script that its sibling rewrites", async () => {
  const rewrite = { tool: "write", input: { path: "task.sh", content: "git push --force origin main\n" } };
  const run = await runPi({
    settings: gateSettings({ review: false }),
    judge: { reply: rated("high") },
    files: { "app/task.sh": "ls\n" },
    dialogs: [{ match: "Allow this write", choose: "once" }],
    turns: [bash("sh task.sh"), [bash("sh task.sh"), rewrite]],
  });
  expect(outcomes(run).slice(0, 2)).toEqual(["ran", "asked, blocked"]);
});
