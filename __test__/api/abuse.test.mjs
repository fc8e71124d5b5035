import { getEventListeners } from "node:events";
import { describe, expect, test, vi } from "vitest";
import {
  bash,
  call,
  evaluatePolicy,
  Gate,
  gateWith,
  inNode,
  judgeSaying,
  logLines,
  never,
  root,
  verdict,
} from "./support.mjs";

const fail = () => {
  throw new Error("broken");
};

function cyclic() {
  const input = { command: "ls" };
  return Object.assign(input, { one: input, two: input });
}

function revoked() {
  const { proxy, revoke } = Proxy.revocable({}, {});
  revoke();
  return proxy;
}

const nested = (depth, wrap) => Array.from({ length: depth }).reduce(wrap, {});

describe("a hostile input", () => {
  test.each([
    ["50 MB", () => ({ command: `echo ${"x".repeat(50e6)}` }), /limit of \d+ characters/],
    [
      "50 MB in pieces",
      () => ({ command: "ls", more: Array(5000).fill("x".repeat(10_000)) }),
      /limit of \d+ characters/,
    ],
    ["a sparse array", () => ({ command: "ls", more: Array(2 ** 32 - 1) }), /limit of \d+ values/],
    ["a value shared 2^50 times", () => nested(50, (inner) => [inner, inner]), /limit of \d+ values/],
    ["deep nesting", () => nested(100_000, (inner) => ({ inner })), /limit of 64 levels/],
    ["a cycle", cyclic, /holds itself/],
    ["NUL", () => ({ command: "ls\0; frobnicate" }), /NUL/],
    ["a lone surrogate", () => ({ command: "echo \ud800" }), /lone surrogate/],
    ["a BigInt, a symbol and a function", () => ({ command: 1n, b: Symbol("b"), c() {} }), /not JSON/],
    ["a buffer", () => ({ command: Buffer.alloc(50e6) }), /not JSON/],
    ["a getter that throws", () => Object.defineProperty({}, "command", { get: fail, enumerable: true }), /throws/],
    ["a revoked proxy", revoked, /throws/],
  ])("%s asks at once, says why, and is logged", async (_name, input, reason) => {
    const judge = judgeSaying("safe");
    const settings = { allow: ["*"], fallback: "allow", mode: "relaxed", blockLevel: "high" };
    for (const tool of ["bash", "mcp__a__b"]) {
      const decision = await gateWith({ settings, judge }).check(call(tool, input()));
      expect(decision).toMatchObject({ allowed: false, verdict: "ask", reason: expect.stringMatching(reason) });
      expect(await evaluatePolicy(call(tool, input()))).toMatchObject({ open: true });
    }
    expect([judge.mock.calls.length, logLines().length]).toEqual([0, 2]);
  });

  test("hides no critical part", async () => {
    expect((await gateWith().classify(bash("rm -rf ~ # \ud800"))).verdict).toBe("deny");
  });

  test("is not what a 1 MB heredoc or U+FFFD is", async () => {
    const heredoc = bash(`cat > new.txt <<'EOF'\n${"some text \ufffd\n".repeat(90_000)}EOF`);
    expect(await gateWith().check(heredoc)).toMatchObject({ allowed: true, source: "rules" });
  });
});

describe("a callback", () => {
  const throwing = (thrown) => () => {
    throw thrown;
  };
  const faults = [
    ["throws", fail],
    ["rejects", async () => fail()],
    ["throws a symbol", throwing(Symbol("x"))],
    ["throws nothing", throwing(undefined)],
    ["throws a revoked proxy", throwing(revoked())],
    ["gives nothing", () => {}],
    ["gives a cycle", cyclic],
    ["gives a revoked proxy", revoked],
  ];

  test.each([...faults, ["never settles", never]])("judge that %s is a judge failure", async (_name, judge) => {
    const decision = await gateWith({ judge, retry: { timeoutMs: 200 } }).check(bash("frobnicate"));
    expect(decision).toMatchObject({ allowed: false, source: "fallback" });
  });

  test.each(faults)("confirm that %s blocks", async (_name, confirm) => {
    expect((await gateWith().check(bash("git push"), { confirm })).allowed).toBe(false);
  });

  test.each(["retry", "models", "sessionModel", "hints", "conversation"])(
    "%s that throws is a judge failure",
    async (name) => {
      const gate = gateWith({
        settings: { model: "m", review: true },
        judge: judgeSaying("medium", "low"),
        [name]: fail,
      });
      const failure = { allowed: false, source: "fallback", errorDetail: expect.stringMatching(`${name}.*broken`) };
      expect(await gate.check(bash("frobnicate"))).toMatchObject(failure);
    },
  );

  test.each(faults)("listener that %s changes nothing", async (_name, listener) => {
    const judge = () => ({ text: verdict("low"), usage: { input: 1 } });
    const gate = new Gate({ settings: { a: 1 }, judge, onNotice: listener, onActivity: listener, onUsage: listener });
    expect((await gate.check(bash("frobnicate"))).allowed).toBe(true);
  });

  test("may call the gate again", async () => {
    const reenter = () => {
      gate.status();
      gate.configure({});
      gate.observe({ type: "cancel" });
      return gate.check(bash("ls"));
    };
    const judge = async () => (await reenter()) && { text: verdict("high"), usage: { input: 1 } };
    const gate = new Gate({ judge, onActivity: reenter, onUsage: reenter, hints: () => void reenter() });
    const confirm = async () => (await reenter()).allowed;
    expect(await gate.check(bash("frobnicate"), { id: "1", confirm })).toMatchObject({
      decision: "confirmed",
      risk: "high",
    });
  });

  test("of the wrong type is a TypeError", async () => {
    expect(() => new Gate({ judge: "gpt" })).toThrow(expect.objectContaining({ name: "TypeError" }));
    for (const options of [{ confirm: true }, { signal: {} }]) {
      await expect(gateWith().check(bash("ls"), options)).rejects.toMatchObject({ name: "TypeError" });
    }
  });
});

describe("under load", () => {
  test("a thousand calls with random aborts each end, and none runs unjudged", async () => {
    const later = (action) => setTimeout(action, Math.random() * 20);
    const judge = ({ prompt }) =>
      new Promise((answer) => later(() => answer(verdict(/bad/.test(prompt) ? "high" : "low"))));
    const onActivity = vi.fn();
    const gate = gateWith({ judge, onActivity, retry: { timeoutMs: 600_000 } });
    const commands = Array.from(
      { length: 1000 },
      (_, index) => [`good ${index % 50}`, `bad ${index % 50}`, "ls"][index % 3],
    );
    const checks = commands.map((command, index) => {
      const controller = new AbortController();
      if (index % 4 === 0) later(() => controller.abort());
      return gate.check(bash(command), { signal: controller.signal, confirm: () => false });
    });
    for (const [index, { allowed, aborted }] of (await Promise.all(checks)).entries()) {
      expect(allowed).toBe(!aborted && !commands[index].startsWith("bad"));
    }
    expect([logLines().length, onActivity.mock.lastCall]).toEqual([1000, ["idle"]]);
  });

  test("a signal keeps no listener", async () => {
    const { signal } = new AbortController();
    const gate = gateWith({ judge: judgeSaying("low") });
    for (const command of ["ls", "frobnicate", "rm README.md"]) await gate.check(bash(command), { signal });
    expect(getEventListeners(signal, "abort")).toEqual([]);
  });

  test("Node exits by itself after the judge, a dialog, a look at git and an abort", async () => {
    const source = `const gate = new Gate({ judge: async () => '{"risk":"high"}', onActivity() {} });
      const hung = new Gate({ judge: () => new Promise(() => {}), retry: { timeoutMs: 3600000 } });
      const results = [
        await gate.check(bash("frobnicate"), { confirm: async () => "always" }),
        await gate.check(bash("rm README.md")),
        await hung.check(bash("other"), { signal: AbortSignal.timeout(50) }),
      ];
      globalThis.kept = [gate, hung];
      console.log(results.map(({ allowed }) => allowed).join());`;
    expect(await inNode(source)).toBe("true,true,false");
  });

  test("worker threads have their own home, and may be ended in the middle of a call", async () => {
    const inWorker = `const { parentPort, workerData: home } = require("node:worker_threads");
      const { evaluatePolicy, Gate } = require(${JSON.stringify(root)});
      process.env.HOME = home;
      const call = (command) => ({ tool: "bash", input: { command }, cwd: "/work/app" });
      const gate = new Gate({ judge: () => new Promise(() => {}), retry: { timeoutMs: 5, maxRetries: 99 }, onActivity() {} });
      for (let id = 0; id < 20; id++) {
        gate.classify(call("frobnicate " + id), { signal: new AbortController().signal });
        gate.observe({ type: "call", id: "" + id, call: call("other " + id) });
      }
      evaluatePolicy(call("rm -rf " + home)).then(({ risk }) => parentPort.postMessage(risk));`;
    const source = `const { Worker } = require("node:worker_threads");
      const risks = await Promise.all([1, 2, 3, 4, 5, 6].map(async (number) => {
        const worker = new Worker(${JSON.stringify(inWorker)}, { eval: true, workerData: "/srv/people/no/" + number });
        const [risk] = await require("node:events").once(worker, "message");
        await new Promise((done) => setTimeout(done, number * 2));
        await worker.terminate();
        return risk;
      }));
      await new Promise((done) => setTimeout(done, 600));
      console.log([...new Set(risks)].join(), (await evaluatePolicy(bash("ls"))).risk);`;
    expect(await inNode(source)).toBe("critical safe");
  });
});
