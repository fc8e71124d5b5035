// Has a real endpoint judge a command that no rule knows. The command is never run.
import { expect, vi } from "vitest";
import { bash, gateWith } from "../api/support.mjs";
import { KEY, PATIENT } from "./servers.mjs";

/** Gives the decision, with the `gate` and its `status` after it. */
export async function ask(endpoint, { env, settings, retry, command = "frobnicate --all" } = {}) {
  const variables = { JUDGE_KEY: KEY, NODE_EXTRA_CA_CERTS: undefined, ...env };
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  const gate = gateWith({ settings: { endpoint, ...settings }, retry: { ...PATIENT, ...retry } });
  return { ...(await gate.check(bash(command))), status: gate.status(), gate };
}

export const JUDGED = { source: "screen" };

export const failedWith = (cause) => ({
  allowed: false,
  source: "fallback",
  errorDetail: expect.stringMatching(cause),
});
