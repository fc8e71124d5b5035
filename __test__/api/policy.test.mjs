import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { bash, call, evaluatePolicy, Gate, node, root, version, world, write } from "./support.mjs";

describe("evaluatePolicy", () => {
  test.each([
    ["ls -la", "safe", false],
    ["git commit -m x", "low", false],
    ["git push origin topic", "medium", false],
    ["git push --force", "high", false],
    ["rm -rf ~", "critical", false],
    ["frobnicate --all", "unknown", true],
    ["git commit -m x && frobnicate", "unknown", true],
    ["git push origin topic && frobnicate", "medium", true],
  ])("%s is %s", async (command, risk, open) => {
    const text = expect.stringMatching(/\w/);
    expect(await evaluatePolicy(bash(command))).toMatchObject({ risk, open, reason: text, category: text });
  });

  test("spans count UTF-16 units", async () => {
    const command = "echo 'é 😀 漢' && git push --force";
    const { rule, span } = (await evaluatePolicy(bash(command))).findings.find(({ risk }) => risk === "high");
    expect([rule, command.slice(span.start, span.end)]).toEqual(["git.force-push", "git push --force"]);
  });

  test("looks at git for what would be lost", async () => {
    write(join(world.cwd, "plan.md"), "never committed");
    expect(await evaluatePolicy(bash("rm plan.md"))).toMatchObject({ risk: "high", category: "loss" });
    expect((await evaluatePolicy(bash("rm README.md"))).risk).toBe("low");
  });

  test("takes home from the environment at each call", async () => {
    const wipe = bash("rm -rf /srv/people/ann/me");
    expect((await evaluatePolicy(wipe)).risk).not.toBe("critical");
    vi.stubEnv("HOME", "/srv/people/ann/me");
    expect((await evaluatePolicy(wipe)).risk).toBe("critical");
  });

  test.each([[undefined], [null], ["ls"], [{}], [{ tool: "bash" }], [{ cwd: "/" }], [{ tool: 1, cwd: "/" }]])(
    "the call %j rejects with a TypeError",
    async (wrong) => {
      const gate = new Gate();
      for (const result of [evaluatePolicy(wrong), gate.classify(wrong), gate.check(wrong), gate.explain(wrong)]) {
        await expect(result).rejects.toThrow(/needs a string as its (tool|cwd)/);
        await expect(result).rejects.toMatchObject({ name: "TypeError" });
      }
    },
  );

  test.each([[undefined], [null], [7], ["ls"], [[]], [{}], [{ command: 7 }], [{ command: ["ls"] }]])(
    "the input %j is open",
    async (input) => {
      for (const tool of ["bash", "read", "write"]) {
        expect(await evaluatePolicy(call(tool, input))).toMatchObject({ risk: "unknown", open: true });
      }
    },
  );
});

describe("the package", () => {
  const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

  test("loads by import, with its version", async () => {
    const source = `import { evaluatePolicy, Gate, version } from "./index.js";
      console.log(typeof evaluatePolicy, typeof Gate, version)`;
    expect(await node("--input-type=module", "-e", source)).toBe(`function function ${manifest.version}`);
    expect(version).toBe(manifest.version);
  });

  test("declares just the members that Gate has", () => {
    const [declaration] = readFileSync(join(root, "index.d.ts"), "utf8").match(/declare class Gate \{.*?^\}/ms);
    const declared = [...declaration.matchAll(/^ {2}(\w+)[(:]/gm)].map(([, name]) => name);
    expect(declared.sort()).toEqual(Object.getOwnPropertyNames(Gate.prototype).sort());
  });

  function loadCopy(files, changes) {
    const copy = join(world.home, "copy");
    for (const file of ["index.js", "platform.js", ...files]) cpSync(join(root, file), join(copy, file));
    write(join(copy, "package.json"), JSON.stringify({ ...manifest, ...changes }));
    return node("-e", `require(${JSON.stringify(copy)})`);
  }

  test("says how to mend a missing binary", async () => {
    await expect(loadCopy([])).rejects.toThrow(/cannot load its native binary.*npm run build/);
  });

  test("refuses a binary of another version", async () => {
    const binaries = readdirSync(root).filter((name) => name.endsWith(".node"));
    await expect(loadCopy(binaries, { version: "99.0.0" })).rejects.toThrow(`is version ${version}, not 99.0.0`);
  });

  test("the example in the docs is the one that runs", async () => {
    const example = join(root, "examples", "guard-agent.mjs");
    const lines = (await node(example)).split("\n");
    expect(lines[0]).toBe("ran: git status");
    expect(lines[1]).toMatch(/^Blocked by the user.*overwrite history/);
    expect(lines.at(-1)).toBe("ran: frobnicate --check");
    const read = (path) => readFileSync(path, "utf8").replaceAll("\r\n", "\n");
    expect(read(join(root, "docs", "api.md"))).toContain(read(example));
  });
});
