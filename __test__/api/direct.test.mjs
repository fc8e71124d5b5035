import { describe, expect, test, vi } from "vitest";
import { bash, endpointPlaying, gateWith, logText, requestsTo, verdict } from "./support.mjs";

const LOW = { text: verdict("low") };
const [OPENAI, ANTHROPIC] = ["openai-completions", "anthropic-messages"];

async function askThrough(api, settings, ...steps) {
  const { requests, endpoint } = await endpointPlaying(api, ...steps);
  const onUsage = vi.fn();
  const gate = gateWith({ settings: { ...settings, endpoint: { ...endpoint, ...settings.endpoint } }, onUsage });
  return { requests, gate, onUsage, result: await gate.check(bash("frobnicate"), { conversation: ["Go."] }) };
}

test("speaks OpenAI's chat completions", async () => {
  vi.stubEnv("JUDGE_KEY", "key-1234");
  const settings = { endpoint: { apiKeyEnv: "JUDGE_KEY" }, temperature: 0, reasoningEffort: "low" };
  const { requests } = await askThrough(OPENAI, settings, LOW);
  const body = { model: "small", max_tokens: 4096, temperature: 0, reasoning_effort: "low" };
  const headers = { authorization: "Bearer key-1234" };
  expect(requests).toMatchObject([{ url: "/v1/chat/completions", headers, body }]);
  expect(requests[0].body.messages.map(({ role }) => role)).toEqual(["system", "user"]);
  expect(requests[0].body.response_format.json_schema.schema.required).toEqual(["risk", "reason"]);
});

test("speaks Anthropic's messages", async () => {
  vi.stubEnv("JUDGE_KEY", "key-1234");
  const { requests } = await askThrough(ANTHROPIC, { endpoint: { apiKeyEnv: "JUDGE_KEY" }, maxTokens: 200 }, LOW);
  const headers = { "x-api-key": "key-1234", "anthropic-version": "2023-06-01" };
  const body = { model: "small", max_tokens: 200, system: expect.any(String), messages: [{ role: "user" }] };
  expect(requests).toMatchObject([{ url: "/v1/messages", headers, body }]);
  expect(requests[0].body.output_config.format.type).toBe("json_schema");
  expect(requests[0].body).not.toHaveProperty("temperature");
});

test.each([
  [OPENAI, "response_format json_schema is unavailable", (body) => !body.response_format],
  [OPENAI, "Use 'max_completion_tokens' instead.", (body) => body.max_completion_tokens && !body.max_tokens],
  [ANTHROPIC, "output_config.format: Extra inputs are not permitted", (body) => !body.output_config.format],
  [ANTHROPIC, "adaptive thinking is not supported on this model", (body) => body.thinking.budget_tokens === 2048],
])("%s adapts for good to the refusal: %s", async (api, error, isAdapted) => {
  const { requests, gate, result } = await askThrough(api, { reasoningEffort: "low" }, { status: 400, error }, LOW);
  await gate.classify(bash("other"));
  expect([result.allowed, requests.map(({ body }) => Boolean(isAdapted(body)))]).toEqual([true, [false, true, true]]);
});

describe.each([OPENAI, ANTHROPIC])("%s", (api) => {
  test("reports its usage", async () => {
    const { gate, onUsage } = await askThrough(api, {}, LOW);
    const usage = { input: 100, cacheRead: 20, output: 9, totalTokens: 129 };
    expect(requestsTo(onUsage)).toMatchObject([{ provider: "127.0.0.1", model: "small", usage }]);
    expect(gate.status()).toMatchObject({ usage, requests: 1 });
  });

  test("gets the conversation only with review: true", async () => {
    const medium = { text: verdict("medium") };
    expect((await askThrough(api, {}, medium, LOW)).result).toMatchObject({ allowed: false, source: "screen" });
    expect((await askThrough(api, { review: true }, medium, LOW)).result).toMatchObject({ allowed: true });
  });

  test("reads an answer that is streamed unasked", async () => {
    const event = (text) => (api === OPENAI ? { choices: [{ delta: { content: text } }] } : { delta: { text } });
    const end =
      api === OPENAI ? { choices: [{ delta: {}, finish_reason: "stop" }] } : { delta: { stop_reason: "end_turn" } };
    const events = [event(LOW.text.slice(0, 5)), event(LOW.text.slice(5)), end];
    const lines = events.map((one) => `data: ${JSON.stringify(one)}\n\n`);
    const stream = (response) => response.writeHead(200, { "content-type": "text/event-stream" }).end(lines.join(""));
    expect((await askThrough(api, {}, stream)).result.allowed).toBe(true);
  });

  test("takes no verdict from a body of another protocol", async () => {
    const { result } = await askThrough(api, {}, (response) => response.end(LOW.text));
    expect(result).toMatchObject({ allowed: false, errorDetail: expect.stringContaining("endpoint.api") });
  });
});

test("stops reading an endless body", async () => {
  const pour = (response) => response.write("x".repeat(65_536), (error) => error || pour(response));
  expect((await askThrough(OPENAI, {}, pour)).result.errorDetail).toMatch(/over the limit/);
});

test("follows no redirect", async () => {
  const { requests, result } = await askThrough(OPENAI, {}, { status: 307, headers: { location: "/elsewhere" } }, LOW);
  expect([requests.length, result.source]).toEqual([1, "fallback"]);
});

test("names a key variable that is not set, and logs no key that an error echoes", async () => {
  const settings = { endpoint: { apiKeyEnv: "MY_JUDGE" } };
  const { requests, result } = await askThrough(OPENAI, settings, LOW);
  expect([requests, result.reason]).toEqual([[], expect.stringContaining("MY_JUDGE")]);
  vi.stubEnv("MY_JUDGE", "planted");
  await askThrough(OPENAI, settings, { status: 401, error: "Wrong planted" });
  expect(logText()).toContain("HTTP 401: Wrong [redacted]");
});

test("goes through the proxy in the environment, unless NO_PROXY names the host", async () => {
  const proxy = await endpointPlaying(OPENAI, LOW);
  vi.stubEnv("HTTP_PROXY", new URL(proxy.endpoint.baseUrl).origin);
  expect((await askThrough(OPENAI, {}, LOW)).requests).toHaveLength(0);
  expect(proxy.requests).toMatchObject([{ url: expect.stringMatching(/^http:.*\/v1\/chat\/completions$/) }]);
  vi.stubEnv("NO_PROXY", "127.0.0.1");
  expect([(await askThrough(OPENAI, {}, LOW)).requests.length, proxy.requests.length]).toEqual([1, 1]);
});
