import { readdirSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { bash, createSandbox, runPi, until } from "./rig/index.mjs";
import { FORCE_PUSH, outcomes, PUSH, READ, unknown } from "./scenario.mjs";

function keptSandbox() {
  const sandbox = createSandbox();
  onTestFinished(sandbox.remove);
  return sandbox;
}

describe("the choices over RPC", () => {
  test("are the dialog's, under the risky part, the call, the reason and the pattern", async () => {
    const run = await runPi({ turns: [bash("git status && git push origin topic; ls"), FORCE_PUSH] });
    expect(run.dialogs[0].options).toEqual([
      "Allow once",
      "Allow for this session",
      "Always in this project",
      "Deny",
      "Deny and tell the agent why",
    ]);
    expect(run.dialogs[0].title.split("\n")).toEqual([
      "Allow this bash call?",
      "Risky: git push origin topic",
      "Full call: git status && »git push origin topic«; ls",
      expect.stringMatching(/^Risk: medium · Pushes/),
      expect.stringMatching(/^Remembers: .*git push/),
    ]);
    expect(run.dialogs[1].options[0]).toBe("Deny");
    expect(run.blockedEvents).toEqual(
      ["medium", "high"].flatMap((risk) => [{ active: true, label: expect.stringContaining(risk) }, { active: false }]),
    );
  });

  test("say what an approval of a loss, or of a long call, would cover", async () => {
    const words = "word ".repeat(20).trim();
    const run = await runPi({
      files: { "app/plan.md": "never committed\n" },
      judge: { fault: 503 },
      turns: [bash("rm plan.md"), unknown(words), { tool: "launch_rocket", input: { words } }],
    });
    expect(run.dialogs[0].title).toMatch(/\nRemembers: this risk, only for plan\.md$/);
    expect(run.dialogs[1].title.split("\n").slice(1)).toEqual([
      expect.stringMatching(/^Not rated: frobnicate word/),
      expect.stringMatching(/^Risk: unknown · .*HTTP 503: (?!503)/),
      "Remembers: exactly this call",
    ]);
    expect(run.dialogs[2].title).toMatch(/\nRemembers: exactly this call$/);
  });

  test("allow once, deny, deny with a reason and a dismissal each hold for one call", async () => {
    const run = await runPi({
      dialogs: [
        { match: "^Allow", times: 1, choose: "Allow once" },
        { match: "^Allow", times: 1, choose: "^Deny$" },
        { match: "^Allow", times: 2, choose: "tell the agent" },
        { match: "^Denied", times: 1, text: "Wait for the release." },
        { match: "^Allow", times: 1, text: "Not one of the options" },
      ],
      turns: Array(6).fill(PUSH),
    });
    expect(outcomes(run)).toEqual(["asked, ran", ...Array(5).fill("asked, blocked")]);
    expect(run.calls[1].result).toMatch(/user/i);
    expect(run.calls[2].result).toContain("Wait for the release.");
    expect(run.calls[3].result).toBe(run.calls[1].result);
    expect(run.log.map(({ decision }) => decision)).toEqual(["confirmed", ...Array(5).fill("blocked")]);
  });

  test("allow for this session outlives /reload, and ends with the session", async () => {
    const run = await runPi({
      dialogs: [{ times: 1, choose: "this session" }],
      prompts: ["One.", "/rig-reload", "Two.", { type: "new_session" }, "Three."],
      turns: [PUSH, PUSH, "done", PUSH, "done", PUSH],
    });
    expect(outcomes(run)).toEqual(["asked, ran", "ran", "ran", "asked, blocked"]);
  });

  test("always holds in the next pi for that shape alone, until it is revoked", async () => {
    const sandbox = keptSandbox();
    await runPi({ sandbox, dialogs: [{ choose: "Always" }], turns: [PUSH] });
    expect(readdirSync(sandbox.cwd).sort()).toEqual([".git", ".gitignore", "README.md"]);

    const run = await runPi({
      sandbox,
      judge: { fault: 503 },
      dialogs: [{ match: "^Revoke", choose: "git push" }],
      prompts: ["One.", "/gate approvals", "/gate approvals revoke", "Two."],
      turns: [
        bash("git push origin other"),
        bash("git push -f origin topic"),
        bash("git push origin topic && frobnicate"),
        "done",
        PUSH,
      ],
    });
    expect(outcomes(run)).toEqual(["ran", "asked, blocked", "asked, blocked", "asked, blocked"]);
    expect(run.notices).toEqual([
      expect.stringMatching(/always .*git push/),
      expect.stringMatching(/^Revoked 1 approval/),
    ]);
  });
});

test("an abort closes the question and blocks the call", async () => {
  const run = await runPi({ dialogs: [{ abort: true }], turns: [[PUSH, READ]] });
  expect(run.calls.map(({ outcome }) => outcome)).not.toContain("ran");
  expect(run.blockedEvents.map(({ active }) => active)).toEqual([true, false]);
});

test("concurrent calls queue, and an approval answers those that wait", async () => {
  const commands = ["git push origin one", "git push origin two", "npm publish"];
  const code = `await Promise.allSettled(${JSON.stringify(commands)}.map((command) => tools.bash({ command })));`;
  const allInGate = ({ events }) => until(() => events().filter(({ type }) => type === "gate_enter").length === 4);
  const run = await runPi({
    piArgs: ["--tools", "+codemode"],
    dialogs: [{ match: "git push", choose: "this session", waitFor: allInGate }],
    turns: [{ tool: "codemode", input: { code } }],
  });
  expect(run.calls.slice(1).map(({ outcome }) => outcome)).toEqual(["ran", "ran", "blocked"]);
  const order = run.events.map(({ type }) => type).filter((type) => type === "dialog" || type === "answer");
  expect(order).toEqual(["dialog", "answer", "dialog", "answer"]);
});

test("a damaged approvals file is named, loosens nothing and is not overwritten", async () => {
  const sandbox = keptSandbox();
  await runPi({ sandbox, dialogs: [{ choose: "Always" }], turns: [PUSH] });
  const name = readdirSync(sandbox.path(".pi/agent"), { recursive: true }).find((name) =>
    /approvals.*\.json$/.test(name),
  );
  const file = `.pi/agent/${name}`;
  const damaged = sandbox.read(file).slice(0, -10);

  const run = await runPi({
    sandbox,
    files: { [file]: damaged },
    dialogs: [{ choose: "Always|this session" }],
    prompts: ["One.", "/gate approvals"],
    turns: [PUSH],
  });
  expect(outcomes(run)).toEqual(["asked, ran"]);
  expect(run.notices.at(0)).toContain(name);
  expect(run.notices.at(-1)).toContain(name);
  expect(sandbox.read(file)).toBe(damaged);
});
