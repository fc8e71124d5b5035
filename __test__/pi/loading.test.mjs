import { readdirSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test } from "vitest";
import { copyPackage, createSandbox, PACKAGE, runPi } from "./rig/index.mjs";
import { FORCE_PUSH, outcomes, READ } from "./scenario.mjs";

let sandbox;
let binary;
let scenario;

beforeEach(() => {
  sandbox = createSandbox();
  const copy = copyPackage(sandbox.path("gate"));
  binary = `gate/${readdirSync(copy).find((name) => name.endsWith(".node"))}`;
  scenario = { sandbox, extensions: [copy] };
});
afterEach(() => sandbox.remove());

const hideBinary = () => renameSync(sandbox.path(binary), sandbox.path("hidden"));
const restoreBinary = () => renameSync(sandbox.path("hidden"), sandbox.path(binary));
const update = () =>
  sandbox.write({ "gate/package.json": { ...JSON.parse(sandbox.read("gate/package.json")), version: "9.9.9" } });

test.each(["print", "rpc"])(
  "with no binary, every call is blocked in %s mode with the way to mend it",
  async (mode) => {
    hideBinary();
    const run = await runPi({ ...scenario, mode, turns: [[READ, { tool: "ls", input: {} }]] });
    expect(outcomes(run)).toEqual(["blocked", "blocked"]);
    expect(run.calls[0].result).toMatch(/every tool call is blocked.*npm run build/s);
    expect([...run.notices, run.stderr].join()).toContain("npm run build");
  },
);

test("a binary that is not one blocks every call, and /gate cannot switch that off", async () => {
  const run = await runPi({
    ...scenario,
    files: { [binary]: "not a library" },
    prompts: ["/gate yolo", "Go."],
    turns: [READ],
  });
  expect(outcomes(run)).toEqual(["blocked"]);
  expect(run.statuses).toEqual(["gate failed to load · every call is blocked"]);
  expect(run.notices).toEqual(Array(2).fill(expect.stringContaining("could not load")));
});

test("/reload with the binary gone blocks, and works again once it is back", async () => {
  const run = await runPi({
    ...scenario,
    prompts: ["One.", hideBinary, "/rig-reload", "Two.", restoreBinary, "/rig-reload", "Three."],
    turns: [READ, "done", READ, READ, FORCE_PUSH],
  });
  expect(outcomes(run)).toEqual(["ran", "blocked", "ran", "asked, blocked"]);
  expect(run.calls[1].result).toContain("cannot load its native binary");
});

test("/reload after an update blocks, names both versions and asks for a restart", async () => {
  const run = await runPi({
    ...scenario,
    prompts: ["One.", update, "/rig-reload", "Two."],
    turns: [READ, "done", READ],
  });
  expect(outcomes(run)).toEqual(["ran", "blocked"]);
  expect(run.calls[1].result).toMatch(/is version \d+\.\d+\.\d+, not 9\.9\.9.*restart/s);
});

test("an old pi gets a notice, and the rules still apply", async () => {
  // pi reads its version from the folder that PI_PACKAGE_DIR names.
  sandbox.write({ "old/package.json": { name: "pi", version: "1.9.0" } });
  symlinkSync(join(PACKAGE, "node_modules/@earendil-works/pi-coding-agent/dist"), sandbox.path("old/dist"));
  const run = await runPi({ sandbox, env: { PI_PACKAGE_DIR: sandbox.path("old") }, turns: [READ, FORCE_PUSH] });
  expect(run.notices).toEqual([expect.stringContaining("needs pi 1.11 or later, not 1.9.0")]);
  expect(outcomes(run)).toEqual(["ran", "asked, blocked"]);
});

test("after /reload the mode holds, and the judge and the dialog still reach pi", async () => {
  const run = await runPi({
    ...scenario,
    judge: { reply: { risk: "critical", reason: "scripted" } },
    prompts: ["/gate relaxed", "/rig-reload", "Go."],
    turns: [FORCE_PUSH, { tool: "launch_rocket", input: {} }],
  });
  expect(outcomes(run)).toEqual(["ran", "asked, blocked"]);
  expect(run.log[1].reason).toContain("scripted");
  expect(run.errors).toEqual([]);
});
