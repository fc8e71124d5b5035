// The direct transport against llama.cpp's server, in both protocols.
import { beforeAll, describe, expect, test } from "vitest";
import { bash, logText } from "../api/support.mjs";
import { ask, failedWith, JUDGED } from "./ask.mjs";
import { APIS, CONTEXT_TOKENS, startLlama, verdictGrammar } from "./servers.mjs";

let free;
let lenient;
let strict;

beforeAll(async () => {
  const grammars = [undefined, verdictGrammar("low"), verdictGrammar("high")];
  [free, lenient, strict] = await Promise.all(grammars.map((grammar) => startLlama({ grammar })));
});

test("our schema alone gets a verdict out of the model", async () => {
  const decision = await ask(free.endpoint("openai-completions"));
  expect(decision).toMatchObject({ ...JUDGED, allowed: ["safe", "low"].includes(decision.risk) });
});

test("in Anthropic's protocol a low verdict runs the call and a high one blocks it", async () => {
  expect(await ask(lenient.endpoint("anthropic-messages"))).toMatchObject({ ...JUDGED, allowed: true, risk: "low" });
  expect(await ask(strict.endpoint("anthropic-messages"))).toMatchObject({ ...JUDGED, allowed: false, risk: "high" });
});

describe.each(APIS)("%s", (api) => {
  test("a verdict is counted and cached", async () => {
    const { gate, status, ...decision } = await ask(lenient.endpoint(api));
    expect(decision).toMatchObject(JUDGED);
    expect(status.usage.input + status.usage.cacheRead).toBeGreaterThan(100);
    expect(status.usage.output).toBeGreaterThan(5);
    expect(await gate.check(bash("frobnicate --all"))).toMatchObject({ risk: decision.risk, source: "cache" });
    expect(gate.status().requests).toBe(1);
  });

  test("the server's prompt cache serves most of a second call", async () => {
    await ask(lenient.endpoint(api));
    const { usage } = (await ask(lenient.endpoint(api), { command: "quuxify --dry" })).status;
    expect(usage.cacheRead).toBeGreaterThan(usage.input);
  });

  test("the server takes a temperature and a reasoning effort", async () => {
    const settings = { temperature: 0.2, reasoningEffort: "low" };
    expect(await ask(lenient.endpoint(api), { settings })).toMatchObject(JUDGED);
  });

  test("an answer that maxTokens cuts off blocks, and says so", async () => {
    const decision = await ask(lenient.endpoint(api), { settings: { maxTokens: 3 } });
    expect(decision).toMatchObject(failedWith(/unreadable \(finish reason: (length|max_tokens);.* 3 output tokens/));
  });

  test("a wrong key blocks, is not retried and is not logged", async () => {
    const decision = await ask(lenient.endpoint(api), { env: { JUDGE_KEY: "planted-key" }, retry: { maxRetries: 2 } });
    expect(decision).toMatchObject({ ...failedWith(/HTTP 401: Invalid API Key/), status: { requests: 1 } });
    expect(logText()).not.toContain("planted-key");
  });

  test("a call that is too long for the model blocks with the server's words", async () => {
    const decision = await ask(lenient.endpoint(api), { command: `frobnicate${" 1".repeat(CONTEXT_TOKENS)}` });
    expect(decision).toMatchObject(failedWith(/HTTP 400: .*context size/));
  });

  test("a wrong path blocks", async () => {
    const endpoint = { ...lenient.endpoint(api), baseUrl: `${lenient.baseUrl}/nowhere` };
    expect(await ask(endpoint)).toMatchObject(failedWith(/HTTP 404/));
  });
});
