import { beforeAll, describe, expect, test } from "vitest";
import { bash, runPi } from "./rig/index.mjs";
import { gateSettings, MODES, outcomes, READ, rated, through, unknown } from "./scenario.mjs";

// Joined here, so that no scanner takes this file for a leak.
const SECRETS = {
  token: ["ghp", "A1b2C3d4E5f6G7h8I9j0K1l2M3n4O5p6Q7r8"].join("_"),
  variable: "planted-in-a-variable",
  url: "planted-in-a-url",
  field: "planted-in-a-field",
  nested: "planted-in-json-text",
  message: ["sk", "Zz9Yy8Xx7Ww6Vv5Uu4Tt3Ss2Rr1Qq0Pp"].join("-"),
};

const WAYS = MODES.flatMap((mode) => ["host", "anthropic-messages"].map((api) => [api, mode]));

describe.each(WAYS)("what leaves the gate over %s in %s mode", (api, mode) => {
  let run;
  let sent;
  beforeAll(async () => {
    run = await runPi({
      mode,
      settings: through(api, { consult: "all", review: true }),
      judge: {
        reply: rated("medium"),
        rules: [{ match: "^(?![^]*(frobnicate|launch_rocket|vault))", reply: rated("safe") }],
      },
      toolOutput: "PLANTED-TOOL-RESULT",
      prompts: [`Deploy the staging site with the key ${SECRETS.message}`],
      turns: [
        ["PLANTED-ASSISTANT-PROSE", READ],
        [
          bash(`frobnicate --header "Authorization: Bearer ${SECRETS.token}"`),
          bash(`DB_PASSWORD=${SECRETS.variable} frobnicate postgres://app:${SECRETS.url}@db.example.com/app`),
          { tool: "launch_rocket", input: { auth: { apiKey: SECRETS.field } } },
          { tool: "mcp", input: { server: "vault", tool: "put", args: JSON.stringify({ password: SECRETS.nested }) } },
        ],
        ["PLANTED-ASSISTANT-PROSE", unknown("last")],
      ],
    });
    sent = JSON.stringify(run.judgeRequests.map(({ body }) => body));
  });

  test("the review sees the user's words and the earlier calls, and the screen neither", () => {
    const [screen, review] = run.judgeRequests.slice(-2).map(({ user }) => user);
    expect(review).toContain("Deploy the staging site");
    expect(review).toMatch(/git status.*launch_rocket/s);
    expect(screen).toContain("frobnicate last");
    expect(screen).not.toMatch(/staging|git status/);
  });

  test.each(Object.entries(SECRETS))("a secret in a %s reaches neither the judge nor the log", (_, secret) => {
    expect(run.log).toHaveLength(6);
    expect(sent).not.toContain(secret);
    expect(JSON.stringify(run.log)).not.toContain(secret);
  });

  test("no assistant prose or tool result reaches the judge", () => {
    expect(run.calls[0].result).toBe("PLANTED-TOOL-RESULT");
    expect(sent).not.toContain("PLANTED");
  });
});

test("a judge at another provider never sees the conversation", async () => {
  const run = await runPi({
    settings: gateSettings({ model: "elsewhere/outsider" }),
    judge: { reply: rated("medium") },
    prompts: ["A private wish."],
    turns: [unknown("a")],
  });
  expect(outcomes(run)).toEqual(["asked, blocked"]);
  expect(run.judgeRequests.map(({ model }) => model)).toEqual(["outsider"]);
  expect(JSON.stringify(run.judgeRequests[0].body)).not.toContain("private wish");
});
