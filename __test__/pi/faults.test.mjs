import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, describe, expect, test } from "vitest";
import { runPi, until } from "./rig/index.mjs";
import { gateSettings, MODES, outcomes, READ, rated, refused, requestsAbout, through, unknown } from "./scenario.mjs";

const TRANSPORTS = ["host", "openai-completions", "anthropic-messages"];
const EVERY_WAY = TRANSPORTS.flatMap((api) => MODES.map((mode) => [api, mode]));
const PROSE = "## Analysis\nWell, it depends {{{";

const FAULTS = {
  limited: { times: 1, fault: 429, headers: { "retry-after": "1" } },
  overlimit: { fault: 429, headers: { "retry-after": "120" } },
  unavailable: { fault: 503 },
  blip: { times: 1, fault: "reset" },
  reset: { fault: "reset" },
  prose: { reply: PROSE },
  empty: { reply: "" },
  forbidden: { fault: 401 },
};

describe.concurrent.each(EVERY_WAY)("faults over %s in %s mode", (api, mode) => {
  let run;
  beforeAll(async () => {
    run = await runPi({
      mode,
      settings: through(api, {}, { maxRetries: 1 }),
      judge: {
        reply: rated("low"),
        rules: Object.entries(FAULTS).map(([match, fault]) => ({ match: `is-${match}`, ...fault })),
      },
      // An answer after each fault keeps the gate from seeing an outage.
      turns: Object.keys(FAULTS).flatMap((name, index) => [unknown(`is-${name}`), unknown(`fine-${index}`)]),
    });
  });

  function fate(name) {
    const index = 2 * Object.keys(FAULTS).indexOf(name);
    const requests = requestsAbout(run, `is-${name}`);
    return { outcome: outcomes(run)[index], attempts: requests.length, requests, ...run.log[index] };
  }

  test("a 429 is retried after its Retry-After", () => {
    const { requests } = fate("limited");
    expect(fate("limited")).toMatchObject({ outcome: "ran", attempts: 2 });
    expect(requests[1].at - requests[0].at).toBeGreaterThan(990);
  });

  test("a Retry-After over the limit fails at once", () => {
    expect(fate("overlimit")).toMatchObject({ outcome: refused(mode), attempts: 1, errorDetail: expect.any(String) });
  });

  test.each(["unavailable", "reset"])("%s is retried, then takes the fallback", (name) => {
    expect(fate(name)).toMatchObject({ outcome: refused(mode), attempts: 2, errorDetail: expect.any(String) });
  });

  test("one reset is followed by a good attempt", () => {
    expect(fate("blip")).toMatchObject({ outcome: "ran", attempts: 2, source: "screen" });
  });

  test("a 401 is not retried", () => {
    expect(fate("forbidden")).toMatchObject({ outcome: refused(mode), attempts: 1 });
  });

  test("prose takes the fallback, and the log keeps it", () => {
    expect(fate("prose")).toMatchObject({ outcome: refused(mode), attempts: 1, rawResponse: PROSE });
  });

  test("an empty answer takes the fallback, and the log has its finish reason and tokens", () => {
    expect(fate("empty")).toMatchObject({ outcome: refused(mode), attempts: 1 });
    expect(fate("empty").errorDetail).toMatch(/(stop|end_turn).*10/s);
  });
});

test.concurrent.for(EVERY_WAY)(
  "a stalled body over %s in %s mode times out, is retried, and takes the fallback",
  async ([api, mode], { expect }) => {
    const run = await runPi({
      mode,
      settings: through(api, {}, { maxRetries: 1, timeoutMs: 1500 }),
      judge: { fault: "stall" },
      prompts: ["Do the task.", "/gate status"],
      turns: [unknown("a")],
    });
    expect(outcomes(run)).toEqual([refused(mode)]);
    // The gate's own count, since on a slow machine an attempt may time out before it arrives.
    expect([...run.notices, run.stderr].join()).toContain("2 requests");
    expect(run.log[0].errorDetail).toContain("1500");
  },
);

describe.concurrent.each(["host", "openai-completions"])("over %s", (api) => {
  test.for(["safe", "low", "medium", "high"])(
    "an unreadable answer never runs at blockLevel %s",
    async (blockLevel, { expect }) => {
      const run = await runPi({
        mode: "print",
        settings: through(api, { blockLevel }),
        judge: { reply: PROSE, rules: [{ match: "empty", reply: "" }] },
        turns: [[unknown("prose"), unknown("empty")]],
      });
      expect(outcomes(run)).toEqual(["blocked", "blocked"]);
      expect(run.judgeRequests).toHaveLength(2);
    },
  );

  test("an abort ends the request and never runs the call, even under fallback allow", async ({ expect }) => {
    const run = await runPi({
      settings: through(api, { fallback: "allow" }),
      judge: { fault: "hang" },
      turns: [unknown("a")],
      prompts: [
        async ({ send, events, provider }) => {
          send({ type: "prompt", message: "Do the task." });
          await until(() => provider.judgeRequests.length && events().some(({ type }) => type === "gate_enter"));
          send({ id: "aside", type: "abort" });
          await until(() => provider.judgeRequests[0].closedAt && events().some(({ type }) => type === "settled"));
        },
      ],
    });
    expect(outcomes(run)).toEqual(["blocked"]);
    expect(run.log.map((line) => line.errorDetail)).toEqual([undefined]);
  });
});

test.concurrent("in an outage the fallback applies at once, with one notice, until the judge is back", async ({
  expect,
}) => {
  let isDown = true;
  async function askUntilJudged({ send, events, provider }) {
    const count = (wanted) => events().filter(({ type }) => type === wanted).length;
    isDown = false;
    for (const sent = provider.judgeRequests.length; provider.judgeRequests.length === sent; await sleep(1000)) {
      const settled = count("settled");
      send({ id: "aside", type: "prompt", message: "Try again." });
      await until(() => count("settled") > settled);
    }
  }
  const during = Array.from({ length: 8 }, (_, index) => unknown(`during-${index}`));
  const later = Array.from({ length: 100 }, (_, index) => [unknown(`later-${index}`), "done"]);
  const run = await runPi({
    settings: gateSettings(),
    judge: { reply: rated("low"), rules: [{ match: () => isDown, fault: 503 }] },
    prompts: ["Do the task.", askUntilJudged],
    turns: [...during, READ, "done", ...later.flat()],
  });
  expect(outcomes(run).slice(0, 9)).toEqual([...during.map(() => "asked, blocked"), "ran"]);
  // Three, and on a slow machine the first of the later tries.
  expect(requestsAbout(run, "during").length).toBeLessThanOrEqual(4);
  expect(run.notices).toHaveLength(1);
  expect(run.statuses).toContain("gate standard · judge is down");
  expect(outcomes(run).at(-1)).toBe("ran");
  expect(run.statuses.at(-1)).toBe("gate standard");
});
