// Real pi with llama.cpp's server as the judge. The agent is scripted and its tools are stubs.
import { beforeAll, describe, expect, test } from "vitest";
import { bash, runPi, until } from "../pi/rig/index.mjs";
import { createAuthority, createCertificate } from "./certificates.mjs";
import { APIS, KEY, PATIENT, startLlama, startProxy, verdictGrammar } from "./servers.mjs";

const [OPENAI, ANTHROPIC] = APIS;
const UNKNOWN = bash("frobnicate --all");
const authority = createAuthority("ours");
let lenient;
let strict;

beforeAll(async () => {
  const certificate = createCertificate(authority, "127.0.0.1");
  const start = (risk) => startLlama({ grammar: verdictGrammar(risk), certificate });
  [lenient, strict] = await Promise.all([start("low"), start("high")]);
});

/** The rig's models, and the server as `llama/smollm2`. */
function withLlama(provider, server, api) {
  // pi adds /v1 itself for Anthropic's protocol.
  const baseUrl = api === ANTHROPIC ? new URL(server.baseUrl).origin : server.baseUrl;
  return {
    providers: {
      rig: { baseUrl: provider.baseUrl, api: "openai-completions", apiKey: "rig", models: [{ id: "agent" }] },
      llama: { baseUrl, api, apiKey: "$JUDGE_KEY", models: [{ id: "smollm2" }] },
    },
  };
}

const TRANSPORTS = {
  host: () => ({ model: "llama/smollm2" }),
  direct: (server, api) => ({ endpoint: server.endpoint(api) }),
};

function judgedBy(server, transport, api, { env, settings } = {}) {
  // The rig writes `files` after it has called `settings`, which is when its provider's address is known.
  const files = {};
  return runPi({
    mode: "print",
    turns: [UNKNOWN, UNKNOWN],
    env: { JUDGE_KEY: KEY, NODE_EXTRA_CA_CERTS: authority.pem, ...env },
    files,
    settings(provider) {
      files[".pi/agent/models.json"] = withLlama(provider, server, api);
      return { permissionGate: TRANSPORTS[transport](server, api), retry: { provider: PATIENT }, ...settings };
    },
  });
}

const outcomes = ({ calls }) => calls.map((call) => call.outcome);

describe.each([
  ["host", OPENAI],
  ["host", ANTHROPIC],
  ["direct", ANTHROPIC],
])("the %s transport, in %s", (transport, api) => {
  test("a low verdict runs the call, and the cache serves its repeat", async () => {
    const run = await judgedBy(lenient, transport, api);
    expect(run.log).toMatchObject([{ risk: "low", source: "screen" }, { source: "cache" }]);
    expect([outcomes(run), run.judgeRequests]).toEqual([["ran", "ran"], []]);
  });

  test("a high verdict blocks it, and the agent is told the model's reason", async () => {
    const run = await judgedBy(strict, transport, api);
    expect(run.log[0]).toMatchObject({ risk: "high", source: "screen" });
    expect(outcomes(run)).toEqual(["blocked", "blocked"]);
    expect(run.calls[0].result).toContain(run.log[0].reason);
  });

  test("a wrong key blocks it", async () => {
    const run = await judgedBy(lenient, transport, api, { env: { JUDGE_KEY: "wrong-key" } });
    expect(run.log[0]).toMatchObject({ source: "fallback", errorDetail: expect.stringContaining("HTTP 401") });
    expect(outcomes(run)).toEqual(["blocked", "blocked"]);
  });
});

test.each(Object.keys(TRANSPORTS))("the %s transport gets a verdict through pi's httpProxy", async (transport) => {
  const proxy = await startProxy("http");
  const run = await judgedBy(lenient, transport, OPENAI, { settings: { httpProxy: proxy.url() } });
  expect(run.log[0].source).toBe("screen");
  expect(run.calls[0].outcome).toBe(["safe", "low"].includes(run.log[0].risk) ? "ran" : "blocked");
  await until(() => proxy.connectionsTo(lenient) > 0);
});
