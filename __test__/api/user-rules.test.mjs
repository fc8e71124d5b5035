import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { bash, call, gateWith, judgeSaying, requestsTo, world, write } from "./support.mjs";

beforeEach(() => {
  write(join(world.home, "notes", "diary.md"), "");
  write(join(world.cwd, "certs", "site.crt"), "");
  write(join(world.cwd, "package.json"), JSON.stringify({ scripts: { ship: "frobnicate && git push origin topic" } }));
  symlinkSync(join(world.home, "notes"), join(world.cwd, "shortcut"));
});

const outcome = async (settings, toolCall) => {
  const [tool, input] = typeof toolCall === "string" ? ["bash", { command: toolCall }] : toolCall;
  const { verdict, source } = await gateWith({ settings }).classify(call(tool, input));
  return `${verdict} by ${source}`;
};

test.each([
  ["bash(git push origin *)", "git push origin topic", "allow by user"],
  ["Bash(git push origin *)", "git  'push'  origin", "allow by user"],
  ["bash(git push origin *)", "git push origin topic && ls", "allow by user"],
  ["bash(git push origin *)", "timeout 9 git push origin topic", "allow by user"],
  ["bash(git push origin *)", "git push fork topic", "ask by rules"],
  ["bash(git push origin *)", "git push origin topic && npm publish", "ask by rules"],
  ["bash(git push origin *)", "git push origin topic; frobnicate", "ask by fallback"],
  ["bash(git push origin *)", "git push origin $(frobnicate)", "ask by fallback"],
  ["bash(git push origin *)", "git push origin topic > ~/.bashrc", "ask by rules"],
  ["bash(git push origin *)", "sudo git push origin topic", "ask by rules"],
  ["bash(frobnicate *)", "frobnicate $UNKNOWN", "allow by user"],
  ["bash(frobnicate * --dry-run)", "frobnicate $UNKNOWN --dry-run", "ask by fallback"],
  ["bash(frobnicate one)", "ls | xargs frobnicate one", "ask by fallback"],
  ["bash(frobnicate *)", "frobnicate a; other; (", "ask by fallback"],
  ["bash(npm run ship)", "npm run ship", "allow by user"],
  ["bash", "rm -rf ~", "deny by rules"],
  ["*", ["write", { path: "~/.pi/agent/settings.json", content: "{}" }], "ask by rules"],
  ["write(~/notes/**)", ["write", { path: "~/notes/a/b.md", content: "" }], "allow by user"],
  ["write(~/notes)", ["write", { path: "shortcut/b.md", content: "" }], "allow by user"],
  ["write(~/notes/**)", ["write", { path: "~/notes/../b.md", content: "" }], "ask by rules"],
  ["write(~/notes/*)", ["write", { path: "~/notes/a/b.md", content: "" }], "ask by rules"],
  ["write(shortcut/**)", ["write", { path: "shortcut/b.md", content: "" }], "ask by rules"],
  ["edit(~/notes/**)", ["write", { path: "~/notes/b.md", content: "" }], "ask by rules"],
  ["mcp__jira__*", ["mcp__jira__comment", {}], "allow by user"],
  ["mcp__jira__*", ["mcp", { server: "jira", tool: "comment", args: "{}" }], "allow by user"],
  ["mcp__jira__*", ["mcp__db__drop", {}], "ask by fallback"],
  ["powershell(Get-*)", ["powershell", { command: "get-childitem src" }], "allow by user"],
  ["powershell(Get-*)", ["powershell", { command: "Get-ChildItem | Remove-Item" }], "ask by fallback"],
])("allow %s: %j", async (rule, toolCall, expected) => {
  expect(await outcome({ allow: [rule] }, toolCall)).toBe(expected);
});

test.each([
  ["bash(git log *)", "git log", "deny by user"],
  ["bash(git log *)", "ls && /usr/bin/git -C . --no-pager log -3", "deny by user"],
  ["bash(git log *)", "echo $(bash -c 'LANG=C git log')", "deny by user"],
  ["bash(git log *)", "git $VERB", "ask by user"],
  ["bash(git log *)", "git status $FLAG", /by (rules|fallback)/],
  ["bash(git log *)", "echo git log; git commit -m log", "allow by rules"],
  ["bash(git push *)", "npm run ship", "deny by user"],
  ["bash(git\u00a0log  *)", "git log -3", "deny by user"],
  ['bash(git log --grep "fix" *)', "git log --grep fix -3", "deny by user"],
  ["Bash(git log:*)", "git log -3", "deny by user"],
  ["bash(ls * | wc)", "pwd; ls src|wc -l", "deny by user"],
  ["bash(ls * | wc)", "ls src | head", "allow by rules"],
  ["mcp__jira", ["mcp__jira__comment", {}], "deny by user"],
  ["mcp__jira", ["mcp__jiraffe__feed", {}], "ask by fallback"],
  ["read(~/notes/**)", ["read", { path: "shortcut/diary.md" }], "deny by user"],
  ["read(~/notes/**)", ["grep", { pattern: "x", path: "~/notes" }], "deny by user"],
  ["read(~/notes/**)", "cat ../notes/diary.md", "deny by user"],
  ["read(~/notes/**)", "cat shortcut/diary.md", "deny by user"],
  ["read(~/notes/**)", ["read", { path: "README.md" }], "allow by rules"],
  ["read(*.crt)", ["read", { path: "certs/site.crt" }], "deny by user"],
  ["edit(README.md)", ["write", { path: "README.md", content: "" }], "deny by user"],
  ["write(README.md)", "echo x >> README.md", "deny by user"],
  ["write(README.md)", "sed -i s/a/b/ README.md", "deny by user"],
  ["write(README.md)", "cd certs && rm ../READ*", "deny by user"],
  ["read(~/notes/diary.md)", "cd .. && cat notes/*.md", "deny by user"],
  ["read(~/notes/**)", "frobnicate ~/notes/diary.md", "deny by user"],
  ["write(README.md)", "cat README.md", "allow by rules"],
  ["powershell(Remove-*)", ["powershell", { command: "Get-ChildItem | Remove-Item" }], "deny by user"],
])("deny %s: %j", async (rule, toolCall, expected) => {
  expect(await outcome({ deny: [rule] }, toolCall)).toMatch(expected);
});

test("deny beats ask, which beats allow", async () => {
  const rule = ["bash(ls *)"];
  expect(await outcome({ allow: rule, ask: rule }, "ls")).toBe("ask by user");
  expect(await outcome({ allow: rule, ask: rule, deny: rule }, "ls")).toBe("deny by user");
  expect(await outcome({ ask: ["bash(rm *)"] }, "rm -rf ~")).toBe("deny by rules");
});

test("the judge is told which parts the user has allowed", async () => {
  const judge = judgeSaying("low");
  const gate = gateWith({ settings: { allow: ["bash(git push *)"] }, judge });
  const allowed = { verdict: "allow", risk: "medium", source: "screen" };
  expect(await gate.classify(bash("frobnicate && git push origin topic"))).toMatchObject(allowed);
  expect(JSON.parse(requestsTo(judge)[0].prompt).approved).toEqual(["git push origin topic"]);
});
