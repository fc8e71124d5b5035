import { describe, expect, test, vi } from "vitest";
import { bash, endpointPlaying, gateWith, logLines, never, until, verdict } from "./support.mjs";

const LOW = { text: verdict("low") };

/** Each gives the options of a gate whose judge plays `steps`, and the requests that it got. */
const transports = {
  async host(...steps) {
    const requests = [];
    const judge = async ({ signal }) => {
      const request = { at: performance.now(), closed: false };
      requests.push(request);
      signal.addEventListener("abort", () => Object.assign(request, { closed: true }));
      const step = steps.length > 1 ? steps.shift() : steps[0];
      if (step === "reset") throw new Error("Connection error.");
      if (typeof step === "string") return never();
      return { ...step, finishReason: step.finish, usage: { input: 120, output: 9 } };
    };
    return { requests, options: { judge } };
  },
};

const FAULTS = {
  reset: (response) => response.destroy(),
  hang: () => {},
  stall: (response) => response.writeHead(200).write("{"),
};

for (const api of ["openai-completions", "anthropic-messages"]) {
  transports[api] = async (...steps) => {
    const { requests, endpoint } = await endpointPlaying(api, ...steps.map((step) => FAULTS[step] ?? step));
    return { requests, options: { settings: { endpoint } } };
  };
}

describe.each(Object.keys(transports))("through %s", (name) => {
  async function play(retry, ...steps) {
    const { requests, options } = await transports[name](...steps);
    const gate = gateWith({ ...options, settings: { ...options.settings, blockLevel: "high" }, retry });
    return { requests, gate, check: (signal, command = "frobnicate") => gate.check(bash(command), { signal }) };
  }
  const soon = { "retry-after-ms": "1" };

  test("nothing is retried by default", async () => {
    const { check, requests } = await play(undefined, { status: 503, headers: soon }, LOW);
    expect(await check()).toMatchObject({ allowed: false, source: "fallback" });
    expect([requests.length, logLines()[0].errorDetail]).toEqual([1, expect.stringContaining("HTTP 503")]);
    expect(logLines()[0]).not.toHaveProperty("rawResponse");
  });

  test.each([
    ...[408, 409, 429, 500, 503, 529].map((status) => [{ status, headers: soon }, 2]),
    ...[400, 401, 403, 404, 422].map((status) => [{ status, headers: soon }, 1]),
    [{ status: 400, headers: { ...soon, "x-should-retry": "true" } }, 2],
    [{ status: 503, headers: { ...soon, "X-Should-Retry": "false" } }, 1],
    [{ status: 429, headers: { "Retry-After": new Date(0).toUTCString() } }, 2],
    ["reset", 2],
    [{ text: "Looks fine to me." }, 1],
  ])("%j takes %i attempts", async (step, attempts) => {
    const { check, requests } = await play({ maxRetries: 3 }, step, LOW);
    expect([(await check()).allowed, requests.length]).toEqual([attempts === 2, attempts]);
  });

  test("waits for Retry-After, and stops at maxRetries", async () => {
    const { check, requests } = await play({ maxRetries: 1 }, { status: 429, headers: { "retry-after": "1" } });
    expect([(await check()).source, requests.length]).toEqual(["fallback", 2]);
    expect(requests[1].at - requests[0].at).toBeGreaterThan(990);
  });

  test("a Retry-After over the limit fails at once", async () => {
    const { check, requests } = await play({ maxRetries: 3 }, { status: 429, headers: { "retry-after": "3600" } }, LOW);
    expect([(await check()).errorDetail, requests.length]).toEqual([expect.stringContaining("maxRetryDelayMs"), 1]);
  });

  test.each(["hang", "stall"])("a %s times out, is cancelled and is retried", async (fault) => {
    const { check, gate, requests } = await play({ timeoutMs: 300, maxRetries: 1 }, fault);
    expect([(await check()).errorDetail, gate.status().requests]).toEqual(["timed out after 300 ms", 2]);
    await until(() => requests.every(({ closed }) => closed));
  });

  test("prose never runs a call, and is logged within bounds", async () => {
    const { check } = await play(undefined, { text: "It is safe. ".repeat(999) });
    expect(await check()).toMatchObject({ allowed: false, verdict: "ask", source: "fallback" });
    expect(logLines()[0].rawResponse).toBe("It is safe. ".repeat(999).slice(0, 2000));
  });

  test("an empty answer records the finish reason and the tokens", async () => {
    const { check } = await play(undefined, { text: "", finish: "length" });
    expect((await check()).allowed).toBe(false);
    expect(logLines()[0].errorDetail).toMatch(/empty.*length.*120 input and 9 output/);
  });

  test.each([
    ["a request", "hang"],
    ["a backoff", { status: 429, headers: { "retry-after": "3600" } }],
  ])("an abort ends %s, and is no failure that fallback allow would run", async (_name, step) => {
    const { requests, options } = await transports[name](step);
    const retry = { maxRetries: 1, maxRetryDelayMs: 0, timeoutMs: 3_600_000 };
    const gate = gateWith({ ...options, settings: { ...options.settings, fallback: "allow" }, retry });
    const controller = new AbortController();
    const checking = gate.check(bash("frobnicate"), { signal: controller.signal });
    await until(() => requests.length > 0);
    controller.abort();
    expect(await checking).toMatchObject({ allowed: false, aborted: true, source: "user" });
    await until(() => step !== "hang" || requests[0].closed);
  });

  test("an outage gets one notice, and then the fallback at once", async () => {
    const { check, gate, requests } = await play(undefined, { status: 503 }, { status: 503 }, { status: 503 }, LOW);
    for (let index = 0; index < 6; index++) expect((await check(undefined, `one ${index}`)).source).toBe("fallback");
    expect([requests.length, gate.status().judgePaused]).toEqual([3, true]);
    expect(gate.notices).toEqual([expect.stringMatching(/keeps failing.*503/)]);
    gate.reset();
    expect((await check()).allowed).toBe(true);
  });
});

test("the judge is tried again after an outage", async () => {
  const judge = vi.fn().mockRejectedValue(new Error("down"));
  const gate = gateWith({ judge });
  for (const command of ["one", "two", "three"]) await gate.classify(bash(command));
  judge.mockResolvedValue(verdict("low"));
  await vi.waitUntil(async () => (await gate.classify(bash("four"))).verdict === "allow", {
    timeout: 90_000,
    interval: 250,
  });
  expect([judge.mock.calls.length, gate.status().judgePaused]).toEqual([4, false]);
});

test("retry.provider is read anew for each call, and a wrong value gets a notice", async () => {
  const error = Object.assign(new Error("busy"), { status: 429, headers: new Headers({ "retry-after-ms": "1" }) });
  const judge = vi.fn().mockRejectedValue(error);
  const retry = vi.fn().mockReturnValueOnce({ maxRetries: 2 }).mockReturnValue({ maxRetries: "many" });
  const gate = gateWith({ judge, retry });
  expect([(await gate.classify(bash("one"))).errorDetail, judge.mock.calls.length]).toEqual(["HTTP 429: busy", 3]);
  await gate.classify(bash("two"));
  expect([judge.mock.calls.length, gate.notices]).toEqual([4, [expect.stringContaining("retry.provider.maxRetries")]]);
});
