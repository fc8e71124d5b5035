import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { answering, bash, call, gateWith, judgeSaying, never, requestsTo, until, world, write } from "./support.mjs";

const questionFor = async (toolCall, options) => (await answering(gateWith(options), toolCall, false)).question;
const marked = (text, { span }) => text.slice(span.start, span.end);

test("leads with the worst part, and marks each that asks in the escaped text", async () => {
  const question = await questionFor(bash("echo '\x1b[2J\u202e😀\r'\nnpm publish; git push --force; frobnicate x"));
  expect(question.text).toBe("echo '\\u{1b}[2J\\u{202e}😀\\r'\nnpm publish; git push --force; frobnicate x");
  expect([question, ...question.alsoAsks].map((part) => marked(question.text, part))).toEqual([
    "git push --force",
    "npm publish",
  ]);
  const rest = { part: "git push --force", risk: "high", preselected: "deny", notUnderstood: ["frobnicate x"] };
  expect(question).toMatchObject(rest);
});

test("does not wait for the judge when a known part asks", async () => {
  const judge = vi.fn(never);
  expect(await questionFor(bash("git push origin topic; frobnicate"), { judge })).toMatchObject({
    preselected: "once",
  });
  expect(judge).not.toHaveBeenCalled();
});

test("names what would be lost, and the script that would lose it", async () => {
  write(join(world.cwd, "plan.md"), "never committed");
  write(join(world.cwd, "tidy.sh"), "#!/bin/sh\nrm plan.md\n");
  const question = await questionFor(bash("ls && ./tidy.sh"));
  expect(question).toMatchObject({
    part: "rm plan.md",
    script: "tidy.sh",
    subjects: [expect.stringContaining("plan.md")],
  });
  expect(marked(question.text, question)).toBe("./tidy.sh");
});

test("shows all of another tool's call, as a signature or field by field", async () => {
  const textFor = async (tool, input) => (await questionFor(call(tool, input))).text.split("\n");
  const older = (sql) => textFor("mcp", { args: JSON.stringify({ sql }), tool: "query", server: "db" });
  expect(await older("select 1")).toEqual(['mcp(server: "db", tool: "query", args: {sql: "select 1"})']);
  const sql = `${"select 1; ".repeat(999)}drop table users`;
  expect(await older(sql)).toEqual(["mcp(", '  server: "db"', '  tool: "query"', "  args:", `    sql: "${sql}"`, ")"]);
  const edits = [{ newText: 'b\x1b\npath: "other"', oldText: "a" }];
  expect(await textFor("edit", { edits, path: "~/.bashrc" })).toEqual([
    "edit(",
    '  path: "~/.bashrc"',
    "  edits:",
    "    -",
    '      oldText: "a"',
    "      newText:",
    "        │ b\\u{1b}",
    '        │ path: "other"',
    ")",
  ]);
});

test.each([[false], ["deny"], [undefined], [null], [1], ["yes"], [{}], [{ once: null }], [[true]]])(
  "the answer %j blocks",
  async (answer) => {
    expect((await answering(gateWith(), bash("git push"), answer)).allowed).toBe(false);
  },
);

test("puts one question at a time, and drops one that the first answer settles", async () => {
  const answers = [];
  const confirm = vi.fn(() => new Promise((answer) => answers.push(answer)));
  const gate = gateWith();
  const checks = ["one", "one", "two"].map((command) => gate.check(bash(command), { confirm }));
  await until(() => answers.length > 0);
  expect((await gate.check(bash("ls"), { confirm })).allowed).toBe(true);
  expect(answers).toHaveLength(1);
  answers[0]("session");
  await until(() => answers.length > 1);
  answers[1](false);
  expect((await Promise.all(checks)).map(({ decision }) => decision)).toEqual(["confirmed", "allowed", "blocked"]);
  expect(requestsTo(confirm).map(({ text }) => text)).toEqual(["one", "two"]);
});

test("an abort closes the dialog and frees the next", async () => {
  const [gate, confirm, controller] = [gateWith(), vi.fn(never), new AbortController()];
  const first = gate.check(bash("git push"), { confirm, signal: controller.signal });
  await until(() => confirm.mock.calls.length > 0);
  const second = answering(gate, bash("npm publish"), true);
  controller.abort();
  expect(await first).toMatchObject({ allowed: false, aborted: true });
  expect([requestsTo(confirm)[0].signal.aborted, (await second).allowed]).toEqual([true, true]);
});

test("reports what it is doing, and nothing for a call that the rules settle", async () => {
  const onActivity = vi.fn();
  const gate = gateWith({ judge: judgeSaying("high"), onActivity });
  await gate.check(bash("ls"));
  await answering(gate, bash("frobnicate"), true);
  expect(requestsTo(onActivity)).toEqual(["judging", "idle", "waiting", "idle"]);
});

test("explain gives each part, and asks the judge only when told to", async () => {
  const judge = judgeSaying("low");
  const gate = gateWith({ settings: { allow: ["bash(git push *)"] }, judge });
  const toolCall = bash("git push origin topic && frobnicate \x07; cat README.md");
  expect(await gate.explain(toolCall)).toMatchObject({
    open: true,
    needsJudge: true,
    parts: [
      { risk: "medium", userRule: "bash(git push *)", findings: [{ rule: "git.push" }] },
      { text: expect.stringContaining("\\u{7}"), open: expect.any(String), approved: false },
      { risk: "safe", effects: ["reads README.md"] },
    ],
  });
  expect(judge).not.toHaveBeenCalled();
  expect(await gate.explain(toolCall, { judge: true })).toMatchObject({ verdict: "allow", needsJudge: false });
  expect(gate.recent()).toEqual([]);
});
