import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createWriteStream, existsSync } from "node:fs";
import { expect, test } from "vitest";
import { bash, runPi } from "../pi/rig/index.mjs";
import { BIN, json, jsonLines, portcullis, sandbox, TOKEN, withBomAndCrlf } from "./cli.mjs";

const traffic = (...commands) => jsonLines(commands.map((command) => ({ command, cwd: sandbox.cwd })));

test("it rates the calls of a session that pi recorded, nested ones too", async () => {
  const code = "await tools.bash({ command: 'git push origin topic' });";
  await runPi({
    sandbox,
    session: [],
    settings: { permissionGate: { mode: "yolo" } },
    piArgs: ["--tools", "+codemode"],
    toolOutput: "half an emoji: \ud83d",
    turns: [["Looking.", bash("ls"), bash("frobnicate")], bash("rm -rf ~"), { tool: "codemode", input: { code } }],
  });
  sandbox.write({ ".pi/agent/settings.json": {} });
  const report = json(["replay", "--list", sandbox.path(".pi/agent/sessions")]);
  expect(report).toMatchObject({ files: 1, calls: 5, allow: 2, judge: 1, ask: 1, deny: 1, problems: [] });
  expect(report.open).toEqual([{ name: "frobnicate", count: 1 }]);
  expect(report.stops.map(({ verdict, command }) => `${verdict} ${command}`)).toEqual([
    "deny rm -rf ~",
    "ask git push origin topic",
  ]);
});

test("every call of a huge message counts, and sees what its neighbour writes", () => {
  sandbox.write({ "app/task.sh": "ls\n" });
  const commands = ["echo 'git push' > task.sh", "sh task.sh", ...Array(120).fill("ls")];
  const content = commands.map((command) => ({ type: "toolCall", name: "bash", arguments: { command } }));
  const message = { type: "message", message: { role: "assistant", content } };
  sandbox.write({ "session.jsonl": jsonLines([{ type: "session", cwd: sandbox.cwd }, message]) });
  const { calls, open, rules } = json(["replay", "../session.jsonl"]);
  expect(calls).toBe(122);
  expect([...open, ...rules].map(({ name }) => name)).toContainEqual(expect.stringMatching(/^(sh|git\.push)$/));
});

test("it counts the prompts that are left after 'always', and stores nothing", () => {
  sandbox.write({
    "calls.jsonl": traffic("ls", "git push origin a", "git push origin b", "git push origin c", "git push -f"),
  });
  expect(json(["replay", "../calls.jsonl"])).toMatchObject({
    calls: 5,
    ask: 4,
    askAfterApprovals: 2,
    rules: [
      { name: "git.push", count: 3 },
      { name: "git.force-push", count: 1 },
    ],
  });
  expect(portcullis(["replay", "../calls.jsonl"]).stdout).toMatch(/Would ask +4 +80\.0%\n.*"always".* 2 +40\.0%/);
  expect(existsSync(sandbox.path(".pi"))).toBe(false);
});

test("each rule that it suggests saves as many prompts as it says", () => {
  const pushes = [
    "git push origin a",
    "git push origin b",
    "git push origin a --force",
    "git push origin a && npm publish",
  ];
  sandbox.write({
    "calls.jsonl": traffic(...pushes, "npm publish --tag next", "cat ~/.ssh/id_rsa", "sudo apt update"),
  });
  const { ask, suggestions } = json(["replay", "../calls.jsonl"]);
  expect(suggestions).toEqual([
    { rule: "bash(git push origin *)", saves: 2, high: 1 },
    { rule: "bash(npm publish *)", saves: 1, high: 0 },
  ]);
  for (const { rule, saves, high } of suggestions) {
    sandbox.write({ ".pi/agent/settings.json": { permissionGate: { allow: [rule] } } });
    expect(json(["replay", "../calls.jsonl"]).ask).toBe(ask - saves - high);
  }
});

test("--cwd stands in for folders that are gone or not given", () => {
  sandbox.write({
    "app/plan.md": "never committed\n",
    "gone.jsonl": jsonLines([{ command: "rm plan.md", cwd: "/no/such/folder" }]),
    "bare.jsonl": jsonLines([{ command: "rm plan.md" }]),
  });
  expect(portcullis(["replay", "../gone.jsonl"]).stderr).toContain("1 of the 1 folders no longer exist");
  expect(portcullis(["replay", "../bare.jsonl"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("--cwd"),
  });
  expect(json(["replay", "--cwd", ".", "../gone.jsonl", "../bare.jsonl"])).toMatchObject({ ask: 2, problems: [] });
});

test("it takes a BOM and CRLF, names a damaged line, and shows no secret", () => {
  sandbox.write({ "calls.jsonl": withBomAndCrlf(`${traffic("ls")}{"command": \n\n${traffic(`echo ${TOKEN}`)}`) });
  const report = json(["replay", "--list", "../calls.jsonl"]);
  expect(report).toMatchObject({
    calls: 2,
    stops: [{ line: 4 }],
    problems: [expect.stringContaining("calls.jsonl:2:")],
  });
  expect(JSON.stringify(report)).not.toContain(TOKEN);
});

test("a file that is missing or no session is an error", () => {
  expect(portcullis(["replay", "gone.jsonl"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("Cannot read"),
  });
  expect(portcullis(["replay", "README.md"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("not a pi session"),
  });
  expect(portcullis(["replay", "."])).toMatchObject({ status: 1, stderr: expect.stringContaining("no .jsonl file") });
});

test("it streams its input, and shows progress on stderr while that lasts", async () => {
  const pipe = sandbox.path("pipe");
  execFileSync("mkfifo", [pipe]);
  const child = spawn(process.execPath, [BIN, "replay", pipe], { env: sandbox.env });
  const writer = createWriteStream(pipe);
  const feeder = setInterval(() => writer.write(traffic("ls")), 20);
  const [progress] = await once(child.stderr, "data");
  clearInterval(feeder);
  writer.end();
  expect(progress.toString()).toMatch(/^Replaying: \d+ calls?\n/);
  expect(await once(child, "exit")).toEqual([0, null]);
});
