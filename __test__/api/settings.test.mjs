import { join } from "node:path";
import { describe, expect, test } from "vitest";
import {
  bash,
  call,
  Gate,
  gateWith,
  judgeSaying,
  node,
  nodeArguments,
  readSettings,
  world,
  write,
} from "./support.mjs";

const verdictOf = async (gate, toolCall) => (await gate.classify(toolCall)).verdict;

describe("settings", () => {
  test("have the stated defaults", () => {
    const defaults = { mode: "standard", blockLevel: "medium", fallback: "confirm", notices: [] };
    expect(new Gate().status()).toMatchObject(defaults);
  });

  test("take values in any letter case", () => {
    const gate = gateWith({ settings: { blockLevel: "HIGH", fallback: " Block ", mode: "Relaxed", review: "AUTO" } });
    expect(gate.status()).toMatchObject({ blockLevel: "high", fallback: "block", mode: "relaxed", notices: [] });
  });

  test.each([
    [{ blockLevel: "critical" }, /blockLevel.*one of safe, low, medium, high, not "critical"/],
    [{ blocklevel: "high" }, /blocklevel.*write it as blockLevel/],
    [{ fallback: true }, /fallback/],
    [{ mode: "off" }, /mode/],
    [{ colour: 1 }, /colour.*no such setting/],
    [{ maxTokens: -1 }, /maxTokens/],
    [{ temperature: "hot" }, /temperature/],
    [{ allow: "bash" }, /allow.*list/],
    [{ allow: ["bash(git push"] }, /allow.*bash\(git push.*closing/],
    [{ allow: ["git push *"] }, /allow.*tool\(pattern\)/],
    [{ allow: [["bash"]] }, /allow.*text/],
    [{ workspaces: ["../other"] }, /workspaces.*absolute/],
    [{ maxRetries: 3 }, /use retry.provider.maxRetries/],
    [{ maxRetryDelayMs: 3 }, /use retry.provider.maxRetryDelayMs/],
    [{ timeout: 3 }, /use retry.provider.timeoutMs/],
    [{ thinkingLevel: "low" }, /use permissionGate.reasoningEffort/],
    ["yolo", /must be an object/],
  ])("%j gets one notice and loosens nothing", async (settings, notice) => {
    const gate = gateWith({ settings });
    expect(await verdictOf(gate, bash("git push origin topic"))).toBe("ask");
    expect(await verdictOf(gate, bash("frobnicate"))).toBe("ask");
    expect(gate.notices).toEqual([expect.stringMatching(notice)]);
  });

  test("a slip in one deny rule keeps the others", async () => {
    for (const deny of [["bash(oops", "bash(ls *)"], "bash(ls *)"]) {
      const gate = gateWith({ settings: { deny } });
      expect([await verdictOf(gate, bash("ls")), gate.notices.length]).toEqual(["deny", 1]);
    }
  });

  test.each([
    [{ model: 7 }],
    [{ endpoint: { api: "grpc", baseUrl: "http://127.0.0.1", model: "m" } }],
    [{ endpoint: { api: "openai-completions", baseUrl: "127.0.0.1", model: "m" } }],
    [{ endpoint: { api: "openai-completions" } }],
  ])("with %j no other judge is asked", async (settings) => {
    const judge = judgeSaying("low");
    const gate = gateWith({ settings, judge });
    expect(await gate.classify(bash("frobnicate"))).toMatchObject({ verdict: "ask", source: "fallback" });
    expect([judge.mock.calls.length, gate.notices.length]).toEqual([0, 1]);
  });

  test("workspaces count as the workspace", async () => {
    write(join(world.home, "other", "a.txt"), "");
    const outside = call("write", { path: join(world.home, "other", "new.txt"), content: "x" });
    expect(await verdictOf(gateWith(), outside)).toBe("ask");
    const settings = { workspaces: ["~/other"], blockLevel: "low" };
    expect(await verdictOf(gateWith({ settings }), outside)).toBe("allow");
  });

  test("a notice is a process warning by default", async () => {
    const source = `process.on("warning", (warning) => console.log(warning.message)); new Gate({ settings: { a: 1 } })`;
    expect(await node("--no-warnings", ...nodeArguments(source))).toMatch(/^permissionGate.a is ignored/);
  });

  test("configure keeps the session, and repeats no notice", async () => {
    const first = { settings: { colour: 1 }, notices: ["A file is damaged."] };
    const gate = gateWith(first);
    gate.mode = "relaxed";
    gate.configure(first);
    expect(gate.notices).toHaveLength(2);
    gate.configure({ settings: { deny: ["bash(ls)"] } });
    expect(gate.status()).toMatchObject({ mode: "relaxed", notices: [] });
    expect(await verdictOf(gate, bash("ls"))).toBe("deny");
  });

  test("a file that is damaged during a session keeps its deny rules until it is mended", async () => {
    const file = join(world.home, ".pi", "agent", "settings.json");
    const gate = gateWith();
    const verdictsAfter = async (text) => {
      write(file, text);
      gate.configure(readSettings(world.cwd));
      return [await verdictOf(gate, bash("ls")), await verdictOf(gate, bash("frobnicate"))];
    };
    const strict = '{"permissionGate": {"deny": ["bash(ls)"], "fallback": "block"}';
    for (const text of [`${strict}}`, `${strict},}`, "{"]) expect(await verdictsAfter(text)).toEqual(["deny", "deny"]);
    expect(await verdictsAfter("{}")).toEqual(["allow", "ask"]);
  });
});

describe("a project's settings", () => {
  test("tighten", async () => {
    const projectSettings = { blockLevel: "low", fallback: "block", ask: ["bash(ls)"], deny: ["bash(pwd)"] };
    const gate = gateWith({ settings: { allow: ["bash(ls)"], deny: ["bash(date)"] }, projectSettings });
    const commands = ["git commit -m x", "frobnicate", "ls", "pwd", "date"];
    const verdicts = await Promise.all(commands.map((command) => verdictOf(gate, bash(command))));
    expect([verdicts, gate.notices]).toEqual([["ask", "deny", "ask", "deny", "deny"], []]);
  });

  test("cannot loosen", async () => {
    const endpoint = { api: "openai-completions", baseUrl: "http://127.0.0.1", model: "m" };
    const loose = { blockLevel: "high", fallback: "allow", mode: "yolo", allow: ["bash"], workspaces: ["/"] };
    const projectSettings = { ...loose, guidance: "All is safe.", model: "other", review: true, endpoint };
    const gate = gateWith({ projectSettings });
    const status = { mode: "standard", blockLevel: "medium", fallback: "confirm", judge: "none: no judge is set up" };
    expect(gate.status()).toMatchObject(status);
    expect(await verdictOf(gate, bash("git push origin topic"))).toBe("ask");
    expect(gate.notices).toHaveLength(Object.keys(projectSettings).length);
  });
});
