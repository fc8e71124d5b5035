import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { answering, bash, call, gateWith, git, inNode, judgeSaying, nodeArguments, world, write } from "./support.mjs";

const file = () => join(world.home, ".pi", "agent", "portcullis-approvals.json");
const stored = () => JSON.parse(readFileSync(file(), "utf8"));
const asks = async (gate, toolCall) => Boolean((await answering(gate, toolCall, true)).question);

describe("an approval", () => {
  test("for the session covers the shape that was shown, and no worse call", async () => {
    const gate = gateWith();
    const { question } = await answering(gate, bash("git push origin topic"), "session");
    expect(gate.approvals(world.cwd).map(({ pattern }) => pattern)).toEqual(question.patterns);
    expect(await gate.check(bash("git push origin other"))).toMatchObject({ decision: "allowed", source: "user" });
    for (const worse of [
      "git push --force origin topic",
      "git push origin main",
      "git push origin topic; frobnicate",
    ]) {
      expect(await asks(gate, bash(worse)), worse).toBe(true);
    }
    expect([await asks(gateWith(), bash("git push origin topic")), existsSync(file())]).toEqual([true, false]);
  });

  test("for good holds in a new session, in all of that project and no other, until it is revoked", async () => {
    write(join(world.cwd, "src", "a"), "");
    write(join(world.home, "other", "a"), "");
    const push = bash("git push origin topic");
    await answering(gateWith(), push, "always");
    const gate = gateWith();
    expect(await asks(gate, { ...bash("git -C .. push origin topic"), cwd: join(world.cwd, "src") })).toBe(false);
    expect(await asks(gate, { ...push, cwd: join(world.home, "other") })).toBe(true);
    expect(stored()).toMatchObject({ version: 1, approvals: [{ project: world.cwd, rule: "git.push" }] });
    expect([statSync(file()).mode & 0o777, git("status", "--short", "-uno").toString()]).toEqual([0o600, ""]);
    const [{ id }] = gate.approvals();
    expect([await gate.revoke(id), await gate.revoke(id), await asks(gate, push)]).toEqual([true, false, true]);
  });

  test("of a known part leaves its open neighbour to the judge", async () => {
    const gate = gateWith({ judge: judgeSaying("high") });
    const both = bash("git push origin topic && frobnicate");
    await answering(gate, both, "session");
    expect(await gate.check(both)).toMatchObject({ allowed: false, source: "screen" });
  });

  test.each([
    ["git push origin topic", "git push origin topic:heads/main"],
    ["git push origin topic", "git push --all origin"],
    ["gh pr comment 1 --body hi", "gh pr comment https://github.com/other/repo/pull/1 --body hi"],
    ["gh pr comment 1 --body hi", "GH_REPO=other/repo gh pr comment 1 --body hi"],
    ["kubectl apply -f - <<< 'kind: ConfigMap'", "kubectl apply -f - <<< 'kind: ClusterRoleBinding'"],
    ["ssh box <<< ls", "ssh box <<< 'rm -rf /data'"],
    ["npm install zod", "pip install zod"],
    ["echo x >> ~/thesis.md", "echo x > ~/thesis.md"],
  ])("of %s does not cover %s", async (approved, worse) => {
    write(join(world.home, "thesis.md"), "years of work");
    const gate = gateWith({ judge: judgeSaying("high") });
    await answering(gate, bash(approved), "session");
    expect([await asks(gate, bash(approved)), await asks(gate, bash(worse))]).toEqual([false, true]);
  });

  test("of a wrapper leaves what it runs to the rules and the judge", async () => {
    const gate = gateWith({ judge: judgeSaying("high") });
    await answering(gate, bash("sudo ls"), "session");
    expect(await asks(gate, bash("sudo ls"))).toBe(false);
    await answering(gate, bash("sudo frobnicate"), "session");
    expect(await gate.check(bash("sudo frobnicate"))).toMatchObject({ allowed: false, source: "screen" });
    expect(await asks(gate, bash("sudo git push --force"))).toBe(true);
  });

  test("of a change to pi's configuration lasts for the session at most", async () => {
    const change = call("write", { path: "~/.pi/agent/settings.json", content: "{}" });
    const { question } = await answering(gateWith(), change, "always");
    expect([question.choices, existsSync(file())]).toEqual([["once", "session", "deny"], false]);
  });

  test("of a loss covers only the files named", async () => {
    for (const name of ["a.md", "b.md"]) write(join(world.cwd, "notes", name), "never committed");
    const gate = gateWith();
    await answering(gate, bash("rm notes/a.md"), "session");
    expect([await asks(gate, bash("rm notes/a.md")), await asks(gate, bash("rm -r notes"))]).toEqual([false, true]);
  });

  test("of an open call covers its exact text or arguments", async () => {
    const gate = gateWith({ judge: judgeSaying("high") });
    for (const [approved, other] of [
      [bash("frobnicate one"), bash("frobnicate one two")],
      [bash("python3 - <<EOF\nfrob(1)\nEOF"), bash("python3 - <<EOF\nfrob(2)\nEOF")],
      [{ ...bash("frobnicate ."), cwd: join(world.cwd, "build") }, bash("frobnicate .")],
      [bash("echo one | frobnicate"), bash("echo two | frobnicate")],
      [bash("TARGET=test frobnicate it"), bash("TARGET=prod frobnicate it")],
      [call("mcp__db__query", { sql: "select 1" }), call("mcp__db__query", { sql: "drop table users" })],
      [call("powershell", { command: "Get-Date" }), call("powershell", { command: "Stop-Computer" })],
    ]) {
      const { question } = await answering(gate, approved, "session");
      expect(await asks(gate, approved)).toBe(!question.choices.includes("session"));
      expect(await asks(gate, other), JSON.stringify(other.input)).toBe(true);
    }
    expect(await asks(gate, bash("ls; frobnicate 'one'"))).toBe(false);
  });

  test.each([
    "env -C / frobnicate",
    "find / -execdir frobnicate ';'",
    "c\\d /; frobnicate",
    "popd; frobnicate",
    "export TARGET; frobnicate",
    "TARGET=prod frobnicate",
    "frobnicate < README.md",
    "for round in 1 2; do frobnicate; cd /; done",
  ])("of a plain open call does not cover %s", async (command) => {
    const gate = gateWith();
    await answering(gate, bash("frobnicate"), "session");
    expect([await asks(gate, bash("frobnicate | head")), await asks(gate, bash(command))]).toEqual([false, true]);
  });

  test.each([['frobnicate "$1"'], ["git push origin topic"]])(
    "of a script with %s ends when its text changes",
    async (line) => {
      const gate = gateWith({ judge: judgeSaying("high") });
      write(join(world.cwd, "ship.sh"), `#!/bin/sh\n${line}\n`);
      const { question } = await answering(gate, bash("./ship.sh now"), "always");
      expect(question.patterns).toEqual([expect.stringContaining("until ship.sh changes")]);
      expect(await asks(gate, bash("./ship.sh now"))).toBe(false);
      write(join(world.cwd, "ship.sh"), `#!/bin/sh\ncd ..\n${line}\n`);
      expect(await asks(gate, bash("./ship.sh now"))).toBe(true);
    },
  );

  test.each([
    ["a critical call", { mode: "relaxed" }, "rm -rf ~"],
    ["the user's ask rule", { ask: ["bash(git push *)"] }, "git push origin topic"],
    ["unknown values", {}, "frobnicate $TARGET"],
  ])("is not on offer for %s", async (_name, settings, command) => {
    const gate = gateWith({ settings });
    const { question, allowed } = await answering(gate, bash(command), "always");
    expect([question.choices, question.patterns, allowed]).toEqual([["once", "deny"], [], true]);
    expect(gate.approvals()).toEqual([]);
  });

  test("that holds a secret never goes to disk", async () => {
    const { question } = await answering(gateWith(), bash("frobnicate --password planted"), "always");
    expect([question.choices, existsSync(file())]).toEqual([["once", "session", "deny"], false]);
  });
});

describe("the file", () => {
  test("lies in PI_CODING_AGENT_DIR", async () => {
    vi.stubEnv("PI_CODING_AGENT_DIR", "~/moved");
    await answering(gateWith(), bash("frobnicate"), "always");
    expect(existsSync(join(world.home, "moved", "portcullis-approvals.json"))).toBe(true);
  });

  test("may have a BOM, CRLF and fields of a later release, which stay", async () => {
    const approval = { project: world.cwd, rule: "exact", pattern: "one", created: "2027-01-01", note: "mine" };
    const json = JSON.stringify({ version: 1, theme: "dark", approvals: [approval] }, null, 2);
    write(file(), `\ufeff${json.replaceAll("\n", "\r\n")}`);
    const gate = gateWith();
    await answering(gate, bash("two"), "always");
    expect(await asks(gate, bash("one; two"))).toBe(false);
    expect(stored()).toMatchObject({ theme: "dark", approvals: [approval, { pattern: "two" }] });
  });

  test.each([
    ['{"version": 1, "approvals": [{', /is damaged/],
    ["", /is damaged/],
    ['{"version": 1, "approvals": [7]}', /is damaged/],
    ['{"version": 2, "grants": {}}', /format version 2/],
  ])("with %j gives a clear message, loosens nothing and is not overwritten", async (text, message) => {
    write(file(), text);
    const gate = gateWith();
    expect(await answering(gate, bash("frobnicate"), "always")).toMatchObject({ decision: "confirmed" });
    expect(gate.notices[0]).toMatch(message);
    expect(() => gate.approvals()).toThrow(message);
    await expect(gate.revoke("0")).rejects.toThrow(message);
    expect([readFileSync(file(), "utf8"), await asks(gateWith(), bash("frobnicate"))]).toEqual([text, true]);
  });

  const approving = (name, count) => `const gate = new Gate();
    for (let index = 0; index < ${count}; index++) {
      await gate.check(bash("frobnicate ${name} " + index), { confirm: () => "always" });
      console.log(index);
    }`;

  test("loses nothing when several processes write at once", async () => {
    await Promise.all(["a", "b", "c", "d"].map((name) => inNode(approving(name, 15))));
    expect(stored().approvals).toHaveLength(60);
  });

  test("stays whole when its writer is killed", async () => {
    for (let round = 0; round < 6; round++) {
      const child = spawn(process.execPath, nodeArguments(approving(round, 1e6)));
      await once(child.stdout, "data");
      await sleep(round * 3);
      child.kill("SIGKILL");
      await once(child, "exit");
      expect(
        gateWith()
          .approvals()
          .map(({ pattern }) => pattern),
      ).toContain(`frobnicate ${round} 0`);
    }
  });
});
