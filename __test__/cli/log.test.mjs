import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { bash, runPi } from "../pi/rig/index.mjs";
import { json, jsonLines, portcullis, sandbox, TOKEN, withBomAndCrlf } from "./cli.mjs";

const LOG = ".pi/pi-permission-gate.jsonl";

const line = (day, command, risk, decision, more) => ({
  timestamp: `2026-03-0${day}T12:00:00.000Z`,
  command,
  risk,
  blockLevel: "medium",
  decision,
  reason: `reason ${day}`,
  ...more,
});
const ours = (source, category, cwd, tool = "bash") => ({ source, category, cwd, tool, durationMs: 0.2 });
const LINES = [
  line(1, "git push", "medium", "confirmed"),
  line(2, "ls", "safe", "allowed", ours("rules", "read", "/work/app")),
  line(3, "git push", "medium", "blocked", ours("rules", "git", "/work/app/lib")),
  line(4, "launch()", "unknown", "blocked", ours("fallback", "judge-failure", "/work/apple", "launch")),
];

test("it sums up our lines and pi-permission-gate's", () => {
  sandbox.write({ [LOG]: jsonLines(LINES) });
  expect(json(["log"])).toEqual({
    path: sandbox.path(LOG),
    total: 4,
    matched: 4,
    entries: LINES,
    decisions: { allowed: 1, blocked: 2, confirmed: 1 },
    risks: { safe: 1, medium: 2, unknown: 1 },
    sources: { rules: 2, fallback: 1, "pi-permission-gate": 1 },
    categories: { git: 1, "judge-failure": 1, "pi-permission-gate": 1 },
    stops: [
      { name: "git push", count: 2 },
      { name: "launch()", count: 1 },
    ],
    problems: [],
  });
  const { stdout } = portcullis(["log", "--limit", "1"], { env: { TZ: "Asia/Tokyo" } });
  expect(stdout).toMatch(/^2026-03-04 21:00 blocked +unknown +launch\(\)\n +fallback: reason 4\n\n4 decisions in /);
});

test.each([
  ["--decision BLOCKED", [3, 4]],
  ["--risk medium", [1, 3]],
  ["--source rules --decision allowed", [2]],
  ["--tool launch", [4]],
  ["--cwd /work/app", [2, 3]],
  ["--grep PUSH", [1, 3]],
  ["--since 2026-03-02 --until 2026-03-03T12:01", [2, 3]],
  ["--since 1h", []],
  ["--until 1h --limit 2", [3, 4]],
  ["--summary", []],
])("%s lists the lines %j", (flags, days) => {
  sandbox.write({ [LOG]: jsonLines(LINES) });
  const { entries } = json(["log", ...flags.split(" ")], { env: { TZ: "UTC" } });
  expect(entries).toEqual(days.map((day) => LINES[day - 1]));
});

test("it reads what the gate wrote in pi", async () => {
  await runPi({ sandbox, mode: "print", turns: [bash("ls"), bash("git push --force")] });
  expect(json(["log"])).toMatchObject({ decisions: { allowed: 1, blocked: 1 }, categories: { git: 1 }, problems: [] });
});

test("a damaged line is named and skipped, and the file stays as it is", () => {
  const text = jsonLines([LINES[0], '{"timestamp":"2026-03-0', "[]", { ...LINES[1], timestamp: "today" }, LINES[2]]);
  sandbox.write({ [LOG]: text });
  const { status, stdout, stderr } = portcullis(["log"]);
  expect(status).toBe(0);
  expect(stdout).toContain("2 decisions in");
  expect(stderr).toMatch(/jsonl:2: .*cut short.*\n.*jsonl:3: .*not a JSON object.*\n.*jsonl:4: .*timestamp/);
  expect(sandbox.read(LOG)).toBe(text);
});

test("a BOM, CRLF, blank lines and the fields of a later release change nothing", () => {
  sandbox.write({ [LOG]: withBomAndCrlf(jsonLines([...LINES.map((line) => ({ ...line, later: [1] })), ""])) });
  expect(json(["log"])).toMatchObject({ entries: LINES, problems: [] });
});

test("an old line's secret, escape codes and half emoji are made fit to show", () => {
  sandbox.write({
    [LOG]: jsonLines([line(1, `curl -H ${TOKEN} \u001b[2J`, "medium", "blocked", { rawResponse: "cut \ud83d" })]),
  });
  for (const { stdout, stderr } of [portcullis(["log"]), portcullis(["log", "--json"])]) {
    expect(stdout).toMatch(/curl -H \[redacted\] \\+u\{1b\}/);
    expect(stdout).not.toContain(TOKEN);
    expect(stderr).toBe("");
  }
});

test("no log yet is no fault, and a file that is missing or no log is one", () => {
  writeFileSync(sandbox.path("wide.jsonl"), `\uFEFF${jsonLines(LINES)}`, "utf16le");
  expect(portcullis(["log"])).toMatchObject({ status: 0, stdout: expect.stringContaining("no decision yet") });
  expect(portcullis(["log", "gone.jsonl"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("Cannot read gone"),
  });
  expect(portcullis(["log", "../wide.jsonl"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("not UTF-8"),
  });
});
