import { describe, expect, test } from "vitest";
import { answering, bash, call, gateWith, judgeSaying } from "./support.mjs";

const ownSettings = () => call("write", { path: "~/.pi/agent/settings.json", content: "{}" });

describe("the table of modes", () => {
  const settings = { ask: ["bash(pwd)"], deny: ["bash(date)"], fallback: "block" };

  test.each([
    ["a read", () => bash("ls"), ["allow", "allow", "allow"]],
    ["an ask", () => bash("git push --force"), ["ask", "allow", "allow"]],
    ["a denial", () => bash("rm -rf ~"), ["deny", "ask", "allow"]],
    ["pi's configuration", ownSettings, ["ask", "ask", "allow"]],
    ["an unreadable call", () => bash("ls \0"), ["ask", "ask", "allow"]],
    ["the user's ask", () => bash("pwd"), ["ask", "ask", "allow"]],
    ["the user's deny", () => bash("date"), ["deny", "deny", "allow"]],
    ["a judge failure", () => bash("frobnicate"), ["deny", "deny", "allow"]],
  ])("%s", async (_name, toolCall, verdicts) => {
    const modes = ["standard", "relaxed", "yolo"];
    const results = await Promise.all(
      modes.map((mode) => gateWith({ settings: { ...settings, mode } }).classify(toolCall())),
    );
    expect(results.map(({ verdict }) => verdict)).toEqual(verdicts);
  });

  test("relaxed still judges the open neighbour of a part that it lets run", async () => {
    const gate = gateWith({ settings: { mode: "relaxed" }, judge: judgeSaying("high", "critical") });
    expect(await gate.classify(bash("git push; one"))).toMatchObject({ verdict: "allow", risk: "high" });
    expect(await gate.classify(bash("git push; two"))).toMatchObject({ verdict: "ask", risk: "critical" });
  });

  test("yolo asks no judge, and a wrong mode is refused", async () => {
    const judge = judgeSaying("critical");
    const gate = gateWith({ judge });
    gate.mode = "yolo";
    gate.observe({ type: "call", id: "1", call: bash("frobnicate") });
    expect((await gate.check(bash("frobnicate"), { id: "1" })).allowed).toBe(true);
    expect(judge).not.toHaveBeenCalled();
    expect(() => Object.assign(gate, { mode: "off" })).toThrow(/standard, relaxed or yolo/);
  });
});

test.each([
  ["safe", ["allow", "allow", "ask", "ask", "ask"]],
  ["low", ["allow", "allow", "ask", "ask", "ask"]],
  ["medium", ["allow", "allow", "allow", "ask", "ask"]],
  ["high", ["allow", "allow", "allow", "allow", "ask"]],
])("blockLevel %s", async (blockLevel, verdicts) => {
  const gate = gateWith({ settings: { blockLevel } });
  const edit = call("write", { path: "new.txt", content: "x" });
  const calls = [bash("ls"), edit, bash("git commit -m x"), bash("git push origin topic"), bash("git push --force")];
  expect((await Promise.all(calls.map((one) => gate.classify(one)))).map(({ verdict }) => verdict)).toEqual(verdicts);
});

test.each([
  ["allow", undefined, "allowed"],
  ["allow", false, "allowed"],
  ["confirm", undefined, "blocked"],
  ["confirm", true, "confirmed"],
  ["confirm", false, "blocked"],
  ["block", undefined, "blocked"],
  ["block", true, "blocked"],
])("fallback %s with the answer %s is %s", async (fallback, answer, decision) => {
  const confirm = answer === undefined ? undefined : () => answer;
  const result = await gateWith({ settings: { fallback } }).check(bash("frobnicate"), { confirm });
  expect(result).toMatchObject({ decision, allowed: decision !== "blocked", source: "fallback" });
});

test("a blocked agent is told who, why, a safer way, and not to work around it", async () => {
  const gate = () => gateWith({ settings: { deny: ["bash(date)"] }, judge: judgeSaying("high") });
  const forced = await gate().check(bash("git push --force"));
  for (const words of ["the rule git.force-push", forced.reason, forced.safer, "no UI", "Do not work around"]) {
    expect(forced.message).toContain(words);
  }
  expect((await gate().check(bash("frobnicate"))).message).toMatch(/^Blocked by the judge.*It is high/);
  expect((await gate().check(bash("date"))).message).toMatch(/^Blocked by a rule of the user's.*bash\(date\)/);
  expect((await gateWith().check(bash("frobnicate"))).message).toMatch(/^Blocked by a judge failure/);
  const refused = await answering(gate(), bash("git push --force"), { deny: "Open a pull request." });
  expect(refused.message).toMatch(/^Blocked by the user.*The user says: Open a pull request\./s);
});

describe("the breaker", () => {
  const deny = (gate) => gate.check(bash("git push --force"));

  test("trips after three denials in a row, and blocks all until a reset", async () => {
    const gate = gateWith();
    expect([await deny(gate), await deny(gate), await deny(gate)].map(({ terminate }) => terminate)).toEqual([
      false,
      false,
      true,
    ]);
    gate.mode = "yolo";
    const blocked = { allowed: false, terminate: true, message: expect.stringContaining("/gate reset") };
    expect(await gate.check(bash("ls"))).toMatchObject(blocked);
    gate.reset();
    expect([gate.mode, (await gate.check(bash("ls"))).allowed]).toEqual(["standard", true]);
  });

  test("trips after twenty in all", async () => {
    const gate = gateWith();
    for (let count = 1; count < 20; count++) {
      await deny(gate);
      expect((await gate.check(bash("ls"))).allowed).toBe(true);
    }
    expect((await deny(gate)).terminate).toBe(true);
  });

  test("counts neither the user's No, a judge failure, an abort nor classify", async () => {
    const gate = gateWith();
    await answering(gate, bash("git push --force"), false);
    await gate.check(bash("frobnicate"));
    await gate.check(bash("rm -rf ~"), { signal: AbortSignal.abort() });
    await gate.classify(bash("rm -rf ~"));
    expect(gate.status().breaker).toEqual({ tripped: false, inARow: 0, total: 0 });
  });

  test("counts one message once", async () => {
    const gate = gateWith();
    for (const total of [1, 2]) {
      gate.observe({ type: "message" });
      await Promise.all([deny(gate), deny(gate), deny(gate), deny(gate)]);
      expect(gate.status().breaker).toEqual({ tripped: false, inARow: total, total });
    }
  });
});
