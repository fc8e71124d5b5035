import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { bash, call, gateWith, judgeSaying, never, requestsTo, until, verdict, world, write } from "./support.mjs";

function announce(gate, ...calls) {
  gate.observe({ type: "message" });
  for (const [index, toolCall] of calls.entries()) gate.observe({ type: "call", id: `${index}`, call: toolCall });
}

describe("early judging", () => {
  test("starts siblings together, eight at a time, and each check takes its own result", async () => {
    const waiting = [];
    const judge = vi.fn(() => new Promise((answer) => waiting.push(answer)));
    const gate = gateWith({ judge });
    const calls = Array.from({ length: 10 }, (_, index) => bash(`frobnicate ${index}`));
    announce(gate, ...calls);
    await until(() => waiting.length >= 8);
    await gate.classify(bash("rm README.md"));
    expect(waiting).toHaveLength(8);
    judge.mockResolvedValue(verdict("low"));
    for (const answer of waiting) answer(verdict("low"));
    for (const [index, toolCall] of calls.entries()) {
      expect(await gate.check(toolCall, { id: `${index}` })).toMatchObject({ allowed: true, source: "screen" });
    }
    expect(judge).toHaveBeenCalledTimes(10);
  });

  test("goes on to the review", async () => {
    const judge = judgeSaying("medium", "low");
    const gate = gateWith({ judge, conversation: ["Go."] });
    announce(gate, bash("frobnicate"));
    await until(() => judge.mock.calls.length === 2);
    expect(await gate.check(bash("frobnicate"), { id: "0" })).toMatchObject({ allowed: true, source: "review" });
    expect(judge).toHaveBeenCalledTimes(2);
  });

  test("does not send a failed request a second time", async () => {
    const judge = vi.fn().mockRejectedValueOnce(new Error("down")).mockResolvedValue(verdict("low"));
    const gate = gateWith({ judge });
    announce(gate, bash("frobnicate"));
    await until(() => judge.mock.settledResults.length > 0);
    await gate.classify(bash("rm README.md"));
    gate.observe({ type: "call", id: "0", call: bash("frobnicate") });
    const final = call("bash", { command: "frobnicate", timeout: 9 });
    expect([(await gate.check(final, { id: "0" })).source, judge.mock.calls.length]).toEqual(["fallback", 1]);
  });

  test("leaves the decision to the final input and the disk as it then is", async () => {
    const judge = vi.fn(({ prompt }) => verdict(prompt.includes("worse") ? "high" : "low"));
    const gate = gateWith({ judge });
    write(join(world.cwd, "go.sh"), "#!/bin/sh\nfrobnicate\n");
    announce(gate, bash("frobnicate"), bash("./go.sh"));
    await until(() => judge.mock.calls.length === 2);
    write(join(world.cwd, "go.sh"), "#!/bin/sh\nfrobnicate worse\n");
    expect((await gate.check(bash("frobnicate worse"), { id: "0" })).allowed).toBe(false);
    expect((await gate.check(bash("./go.sh"), { id: "1" })).allowed).toBe(false);
  });

  test.each([
    ["a cancel", (gate) => gate.observe({ type: "cancel" })],
    ["a new message", (gate) => gate.observe({ type: "message" })],
    ["a changed input", (gate) => gate.check(bash("ls"), { id: "0" })],
    ["an abort", (gate) => gate.check(bash("frobnicate"), { id: "0", signal: AbortSignal.abort() })],
  ])("is cancelled by %s", async (_name, act) => {
    const judge = vi.fn(never);
    const gate = gateWith({ judge, retry: { timeoutMs: 3_600_000 } });
    announce(gate, bash("frobnicate"));
    await until(() => judge.mock.calls.length > 0);
    await act(gate);
    await until(() => requestsTo(judge)[0].signal.aborted);
    expect(gate.status()).toMatchObject({ requests: 1, judgePaused: false });
  });

  test("a shared request outlives the abort of one of its calls", async () => {
    const waiting = [];
    const gate = gateWith({ judge: () => new Promise((answer) => waiting.push(answer)) });
    const controller = new AbortController();
    const [first, second] = [{ signal: controller.signal }, {}].map((options) =>
      gate.check(bash("frobnicate"), options),
    );
    await until(() => waiting.length > 0);
    controller.abort();
    expect((await first).aborted).toBe(true);
    waiting[0](verdict("low"));
    expect((await second).allowed).toBe(true);
  });
});

describe("what the session did", () => {
  const script = () => join(world.cwd, "count.sh");
  const rewrite = () => call("write", { path: "count.sh", content: "#!/bin/sh\ngit push --force\n" });

  test("a call sees what its siblings would write, before or after it", async () => {
    write(script(), "#!/bin/sh\nls\n");
    const gate = gateWith();
    announce(gate, bash("./count.sh"), rewrite());
    expect((await gate.classify(bash("./count.sh"), { id: "0" })).verdict).toBe("ask");
    announce(gate, bash("./count.sh"));
    expect((await gate.classify(bash("./count.sh"), { id: "0" })).verdict).toBe("allow");
  });

  test.each([
    [false, "allow"],
    [true, "ask"],
  ])("deleting a file after a write with isError %s gives %s", async (isError, expected) => {
    const gate = gateWith();
    const create = call("write", { path: "scratch.txt", content: "mine" });
    announce(gate, create);
    await gate.check(create, { id: "0" });
    write(join(world.cwd, "scratch.txt"), "mine");
    gate.observe({ type: "result", id: "0", isError });
    expect((await gate.classify(bash("rm scratch.txt"))).verdict).toBe(expected);
  });

  test.each([[undefined], [{ type: "party" }], [{ type: "call", id: "1" }], [{ type: "user" }]])(
    "the event %j is a TypeError",
    (event) => {
      expect(() => gateWith().observe(event)).toThrow(expect.objectContaining({ name: "TypeError" }));
    },
  );
});
