import { execFileSync } from "node:child_process";
import { mkdirSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import {
  answering,
  bash,
  call,
  gateWith,
  inNode,
  judgeSaying,
  logLines,
  logPath,
  logText,
  world,
  write,
} from "./support.mjs";

test("has one private line for each check, as recent and status do", async () => {
  const gate = gateWith({ judge: judgeSaying("low") });
  await gate.check(bash("echo 'a\nb\x1b'"));
  await gate.classify(bash("ls"));
  await gate.check(bash("git push --force"));
  await answering(gate, bash("git push origin topic"), "once");
  await gate.check(call("mcp__db__query", { sql: "select 1" }));
  const text = expect.any(String);
  expect(logLines()[0]).toEqual({
    timestamp: expect.stringMatching(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/),
    command: "echo 'a\nb\x1b'",
    risk: "safe",
    blockLevel: "medium",
    decision: "allowed",
    reason: text,
    tool: "bash",
    cwd: world.cwd,
    source: "rules",
    category: text,
    durationMs: expect.any(Number),
  });
  expect(logLines().slice(1)).toMatchObject([
    { decision: "blocked", risk: "high", rule: "git.force-push" },
    { decision: "confirmed", answer: "once" },
    { decision: "allowed", source: "screen", command: 'mcp__db__query(sql: "select 1")' },
  ]);
  expect(statSync(logPath()).mode & 0o777).toBe(0o600);
  expect(gate.recent()).toEqual([{ ...logLines()[0], command: "echo 'a\nb\\u{1b}'" }, ...logLines().slice(1)]);
  const counts = { decisions: { allowed: 2, blocked: 1, confirmed: 1 }, sources: { rules: 3, screen: 1, cache: 0 } };
  expect(gate.status()).toMatchObject(counts);
});

test("makes another gate's log private, and keeps its cut-off line apart", async () => {
  write(logPath(), '{"command":"old"}\n{"comm');
  await gateWith().check(bash("ls"));
  const [old, cut, ours] = logText().split("\n");
  expect([old, cut, JSON.parse(ours).command]).toEqual(['{"command":"old"}', '{"comm', "ls"]);
  expect(statSync(logPath()).mode & 0o777).toBe(0o600);
});

test("bounds a line, and what is kept in memory", async () => {
  const gate = gateWith();
  for (let count = 0; count < 60; count++) await gate.check(bash("ls"));
  await gate.check(bash(`echo ${"word ".repeat(50_000)}`));
  expect(logLines().at(-1).command).toMatch(/^echo (word ){1599}…\[cut\]$/);
  expect(gate.recent()).toHaveLength(50);
});

test.each([
  ["its folder is a file", () => write(dirname(logPath()), "")],
  ["it is a folder", () => mkdirSync(logPath(), { recursive: true })],
  ["it is a pipe", () => mkdirSync(dirname(logPath())) ?? execFileSync("mkfifo", [logPath()])],
])("gives one notice when %s, and decisions stand", async (_name, spoil) => {
  spoil();
  const gate = gateWith();
  const allowed = [];
  for (const command of ["ls", "rm -rf ~", "pwd"]) allowed.push((await gate.check(bash(command))).allowed);
  expect([allowed, gate.notices]).toEqual([[true, false, true], [expect.stringContaining("Cannot write the log")]]);
});

test("has no torn line after eight processes append at once", async () => {
  const source = `const gate = new Gate();
    for (let count = 0; count < 100; count++) await gate.check(bash("echo " + "word ".repeat(count * 15)));`;
  await Promise.all(Array.from({ length: 8 }, () => inNode(source)));
  expect(logLines()).toHaveLength(800);
});
