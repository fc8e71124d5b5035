// Calls, verdicts and settings that the pi tests share.
import { bash } from "./rig/index.mjs";

export const MODES = ["print", "rpc"];

export const READ = bash("git status");
export const PUSH = bash("git push origin topic");
export const FORCE_PUSH = bash("git push --force origin main");
export const WIPE_HOME = bash("rm -rf ~");

/** A command that no rule knows, told from others by `name`. */
export const unknown = (name) => bash(`frobnicate ${name}`);

export const rated = (risk) => ({ risk, reason: `the judge says ${risk}` });

/** Global settings with the rig's judge. */
export const gateSettings = (permissionGate, provider) => ({
  permissionGate: { model: "rig/judge", ...permissionGate },
  ...(provider && { retry: { provider } }),
});

/** As `gateSettings`, with the judge reached through pi (`host`) or directly in the protocol `api`. */
export const through = (api, permissionGate, retry) => (provider) => {
  const endpoint = { api, baseUrl: provider.baseUrl, model: "judge" };
  return gateSettings({ ...permissionGate, ...(api !== "host" && { model: undefined, endpoint }) }, retry);
};

/** What became of each call: `ran` or `blocked`, after `asked, ` if a dialog came first. */
export const outcomes = (run) => run.calls.map(({ outcome, prompted }) => (prompted ? `asked, ${outcome}` : outcome));

/** What becomes of a call that asks, when the dialog is dismissed or there is none. */
export const refused = (mode) => (mode === "rpc" ? "asked, blocked" : "blocked");

export const requestsAbout = (run, text) => run.judgeRequests.filter(({ user }) => user.includes(text));
