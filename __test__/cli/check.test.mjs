import { execFile, execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { version } from "../../package.json";
import { pathWith } from "../../scripts/tools.mjs";
import { until } from "../pi/rig/index.mjs";
import { startProvider } from "../pi/rig/provider.mjs";
import { BIN, json, portcullis, sandbox, withBomAndCrlf } from "./cli.mjs";

test.each([
  ["git status", 0, /^allow · safe risk/],
  ["git push --force", 3, /^ask · high risk · git\.force-push\n.*history.*\n {2}Safer: /],
  ["rm -rf ~", 4, /^deny · critical risk/],
  ["frobnicate", 5, /^judge · unknown risk · .*without one: ask\n.*frobnicate/],
])("check '%s' exits with %i", (command, status, text) => {
  expect(portcullis(["check", command])).toEqual({ status, stdout: expect.stringMatching(text), stderr: "" });
});

test("check runs nothing and logs nothing", () => {
  expect(portcullis(["check", "touch made"]).status).toBe(0);
  expect([sandbox.path("app/made"), sandbox.path(".pi")].filter(existsSync)).toEqual([]);
});

test("check takes stdin, another tool, a folder and a mode", () => {
  sandbox.write({ "app/notes/plan.md": "never committed\n" });
  expect(json(["check", "-"], { input: "ls\ngit push\n" })).toMatchObject({ verdict: "ask", risk: "medium" });
  expect(json(["check", "--tool", "read", '{"path": "~/.ssh/id_rsa"}'])).toMatchObject({ verdict: "ask" });
  expect(json(["check", "--cwd", "notes", "rm plan.md"]).reason).toContain("plan.md");
  expect(json(["check", "--mode", "Relaxed", "git push"])).toMatchObject({ verdict: "allow" });
});

test("check drops a BOM, and says that CRLF changes what a command means", () => {
  expect(portcullis(["check", "-"], { input: "\uFEFFrm -rf ~\n" })).toMatchObject({ status: 4, stderr: "" });
  expect(portcullis(["check", "-"], { input: "ls\r\npwd\r\n" }).stderr).toContain("CRLF");
});

test("check applies the user's and the project's settings, and reports what is wrong in them", () => {
  sandbox.write({
    ".pi/agent/settings.json": withBomAndCrlf('{\n"permissionGate": {"allow": ["bash(git push *)"], "mdoe": 1}\n}'),
    "app/.pi/settings.json": { permissionGate: { deny: ["bash(ls *)"] }, permission_gate: {} },
  });
  expect(portcullis(["check", "git push"])).toMatchObject({ status: 0, stderr: expect.stringContaining("mdoe") });
  expect(portcullis(["check", "ls -l"])).toMatchObject({
    status: 4,
    stderr: expect.stringContaining("permission_gate"),
  });
});

test("check asks the endpoint only with --judge", async () => {
  const { baseUrl, judgeRequests, close } = await startProvider({ judge: { reply: { risk: "low", reason: "Fine." } } });
  onTestFinished(close);
  const endpoint = { api: "openai-completions", baseUrl, model: "judge" };
  sandbox.write({ ".pi/agent/settings.json": { permissionGate: { endpoint } } });
  const check = (...flags) => promisify(execFile)(process.execPath, [BIN, "check", ...flags, "frobnicate"], sandbox);
  await expect(check()).rejects.toMatchObject({ code: 5 });
  expect((await check("--judge")).stdout).toBe("allow · low risk · screen\n  Fine.\n");
  expect(judgeRequests).toHaveLength(1);
});

test("explain lists each part with its effects and rule, under the part that runs it", () => {
  sandbox.write({ "app/package.json": { scripts: { ship: "git push" } }, "app/plan.md": "never committed\n" });
  const { status, stdout } = portcullis(["explain", "npm run ship && rm plan.md; frobnicate"]);
  expect(status).toBe(0);
  expect(stdout).toMatch(
    /medium +npm run ship +\(runs package\.json: ship\)\n(.*\n)*medium {5}git push\n(.*\n)* {13}git\.push: /,
  );
  expect(stdout).toMatch(/high {5}rm plan\.md\n +deletes .*plan\.md\n +loss\.uncommitted: /);
  expect(stdout).toMatch(/open {5}frobnicate\n(.*\n)* +Not understood: /);
});

test("a command's control characters never reach the terminal", () => {
  const { stdout } = portcullis(["explain", "echo '\u001b]0;title\u0007\u202E'"]);
  expect(["\u001b", "\u0007", "\u202E"].filter((character) => stdout.includes(character))).toEqual([]);
});

test("colour comes on a terminal, unless NO_COLOR is set", async () => {
  const env = { ...sandbox.env, PATH: pathWith("tmux"), NODE: process.execPath, BIN };
  const tmux = (...args) =>
    execFileSync("tmux", ["-S", "tmux", "-f", "/dev/null", ...args], { env, cwd: sandbox.home }).toString();
  tmux(
    "new-session",
    "-d",
    "sh",
    "-c",
    '"$NODE" "$BIN" check ls; NO_COLOR=1 "$NODE" "$BIN" check "git push"; read -r _',
  );
  const screen = await until(() => [tmux("capture-pane", "-p", "-e")].find((text) => text.includes("medium")));
  tmux("kill-server");
  expect(screen).toContain("\u001b[32mallow");
  expect(screen).toContain("ask · medium risk · git.push");
});

test.each([
  [[], "Name a command"],
  [["chek", "ls"], "Unknown command 'chek'"],
  [["check"], "one quoted argument"],
  [["check", "git", "push"], "one quoted argument"],
  [["check", "git", "push", "--force"], "Unknown option '--force'"],
  [["check", " "], "empty"],
  [["check", "--cwd", "nowhere", "ls"], "not a folder"],
  [["check", "--mode", "fast", "ls"], "standard, relaxed, yolo"],
  [["check", "--tool", "read", ".env"], "JSON"],
  [["replay"], "Name a session file"],
  [["log", "--limit", "many"], "whole number"],
  [["log", "--since", "01/02/2027"], "2027-01-31"],
  [["log", "--since", "2027-02-31"], "2027-01-31"],
  [["doctor", "now"], "Unexpected argument"],
])("%j is a usage error", (args, message) => {
  expect(portcullis(args)).toEqual({ status: 2, stdout: "", stderr: expect.stringContaining(message) });
});

test.each([[], ["check"], ["explain"], ["replay"], ["log"], ["doctor"]].map((args) => [args]))(
  "%j has --help",
  (args) => {
    const { status, stdout } = portcullis([...args, "--help"]);
    expect(status).toBe(0);
    expect(stdout).toMatch(/^Usage: portcullis .*--json.*Exit codes/s);
  },
);

test("help takes a command's name, and --version prints the package's", () => {
  expect(portcullis(["help", "log"]).stdout).toMatch(/^Usage: portcullis log /);
  expect(portcullis(["--version"]).stdout).toBe(`${version}\n`);
});
