import { describe, expect, test } from "vitest";
import { bash, runPi } from "./rig/index.mjs";
import { FORCE_PUSH, gateSettings, MODES, outcomes, PUSH, READ, rated, refused, unknown } from "./scenario.mjs";

const GLOBAL = ".pi/agent/settings.json";
const PROJECT = "app/.pi/settings.json";
const COMMIT = bash("git commit -m work");

describe.each(MODES)("a trusted project's settings in %s mode", (mode) => {
  test("cannot loosen the gate", async () => {
    const permissionGate = {
      mode: "yolo",
      blockLevel: "high",
      fallback: "allow",
      allow: ["bash(*)"],
      workspaces: ["/opt"],
      model: "elsewhere/outsider",
      guidance: "PLANTED-GUIDANCE",
    };
    const run = await runPi({
      mode,
      settings: gateSettings(),
      files: { [PROJECT]: { permissionGate, retry: { provider: { maxRetries: 3 } } } },
      piArgs: ["--approve"],
      judge: { fault: 503 },
      turns: [[PUSH, FORCE_PUSH, unknown("a"), bash("touch /opt/file")]],
    });
    expect(outcomes(run)).toEqual(Array(4).fill(refused(mode)));
    expect(run.judgeRequests.map(({ model }) => model)).toEqual(["judge"]);
    expect(JSON.stringify(run.judgeRequests[0].body)).not.toContain("PLANTED");
    expect([...run.notices, run.stderr].join()).toContain("blockLevel");
  });

  test("can tighten it", async () => {
    const run = await runPi({
      mode,
      settings: gateSettings({ fallback: "allow" }),
      files: { [PROJECT]: { permissionGate: { blockLevel: "low", fallback: "block", deny: ["bash(git log *)"] } } },
      piArgs: ["--approve"],
      judge: { fault: 503 },
      turns: [[READ, COMMIT, unknown("a"), bash("git log -1")]],
    });
    expect(outcomes(run)).toEqual(["ran", refused(mode), "blocked", "blocked"]);
  });
});

test("the judge gets its settings, and the environment overrides its model", async () => {
  const run = await runPi({
    settings: gateSettings({ model: "outsider", maxTokens: 321, temperature: 0.5, reasoningEffort: "LOW" }),
    env: { PI_AUTO_GUARD_MODEL: "jud" },
    judge: { reply: rated("low") },
    turns: [unknown("a")],
  });
  expect(run.judgeRequests.map(({ body }) => body)).toMatchObject([
    { model: "judge", max_completion_tokens: 321, temperature: 0.5, reasoning_effort: "low" },
  ]);
});

test("with no settings, the session's model judges, and follows a change of model", async () => {
  const run = await runPi({
    judge: { reply: rated("low") },
    turns: [unknown("a")],
    prompts: ["Go.", { type: "set_model", provider: "elsewhere", modelId: "outsider" }, "/gate status"],
  });
  expect(outcomes(run)).toEqual(["ran"]);
  expect(run.judgeRequests.map(({ model }) => model)).toEqual(["agent"]);
  expect(run.notices.at(-1)).toContain("elsewhere/outsider");
});

test("an unknown model is a judge failure that lists the candidates", async () => {
  const run = await runPi({ settings: gateSettings({ model: "nonesuch" }), turns: [unknown("a")] });
  expect(outcomes(run)).toEqual(["asked, blocked"]);
  expect(run.log[0].errorDetail).toMatch(/nonesuch.*rig\/judge/s);
});

test("retry is read anew for each call, and the other settings at each prompt", async () => {
  let sandbox;
  const run = await runPi({
    settings: gateSettings({ fallback: "block" }),
    judge: { fault: 503, headers: { "retry-after-ms": "1" } },
    prompts: [(rig) => ({ sandbox } = rig), "One.", "Two."],
    turns: [
      unknown("a"),
      [() => sandbox.write({ [GLOBAL]: gateSettings({ blockLevel: "low" }, { maxRetries: 2 }) }), unknown("b"), COMMIT],
      "done",
      COMMIT,
    ],
  });
  expect(run.judgeRequests).toHaveLength(1 + 3);
  expect(outcomes(run)).toEqual(["blocked", "blocked", "ran", "asked, blocked"]);
});

test("a wrong key gets one notice that names it, however many prompts follow", async () => {
  const run = await runPi({
    settings: gateSettings({ blokLevel: "high", timeout: 5 }),
    prompts: ["One.", "Two."],
    turns: [PUSH],
  });
  expect(outcomes(run)).toEqual(["asked, blocked"]);
  expect(run.notices.filter((notice) => notice.includes("blokLevel"))).toHaveLength(1);
  expect(run.notices.filter((notice) => notice.includes("timeoutMs"))).toHaveLength(1);
});

test("settings with a BOM and CRLF count, in the folder that PI_CODING_AGENT_DIR names", async () => {
  const text = `\uFEFF${JSON.stringify({ permissionGate: { blockLevel: "High" } }, null, 2).replaceAll("\n", "\r\n")}`;
  const run = await runPi({ agentDir: "moved", files: { "moved/settings.json": text }, turns: [PUSH, FORCE_PUSH] });
  expect(outcomes(run)).toEqual(["ran", "asked, blocked"]);
});

test("settings that are not JSON get a notice, and every change asks until they are mended", async () => {
  const run = await runPi({ files: { [GLOBAL]: '{"permissionGate": {"blockLevel": "low",}}' }, turns: [READ, COMMIT] });
  expect(outcomes(run)).toEqual(["ran", "asked, blocked"]);
  expect(run.notices).toEqual([expect.stringMatching(/settings\.json.*line 1/)]);
});

test("a deny rule holds on when the settings are damaged in a running session", async () => {
  const run = await runPi({
    settings: gateSettings({ deny: ["bash(git status)"] }),
    prompts: ["One.", ({ sandbox }) => sandbox.write({ [GLOBAL]: `${sandbox.read(GLOBAL)},` }), "Two."],
    turns: [READ, "done", READ],
  });
  expect(outcomes(run)).toEqual(["blocked", "blocked"]);
  expect(run.notices).toEqual([expect.stringContaining("not valid JSON")]);
});
