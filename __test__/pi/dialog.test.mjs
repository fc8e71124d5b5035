// Drives the real dialog in pi's terminal interface, under tmux.
import { expect, onTestFinished, test } from "vitest";
import { bash, startTui, until } from "./rig/index.mjs";
import { FORCE_PUSH, gateSettings, PUSH, READ, rated } from "./scenario.mjs";

async function start(scenario) {
  const tui = await startTui(scenario);
  onTestFinished(tui.close);
  await tui.submit("Do the task.");
  const ofType = (type) => tui.events().filter((event) => event.type === type);
  return {
    ...tui,
    /** Resolves with the lines of the dialog, once it shows `text` and takes keys. */
    async dialog(text) {
      const lines = () => /^── Allow this.*^── esc deny · ↑↓[^\n]*/ms.exec(tui.screen())?.[0];
      return (await tui.waitUntil(() => lines()?.match(text) && lines())).split("\n");
    },
    async outcomes() {
      await tui.waitUntil(() => ofType("settled").length);
      return tui.report().calls.map(({ outcome }) => outcome);
    },
  };
}

test.each([80, 160])("at %i columns it shows the risky part, the call, the reason and the choices", async (columns) => {
  const tui = await start({ columns, turns: [bash("git status && git push --force origin main"), PUSH] });
  const lines = await tui.dialog("--force");
  expect(lines.slice(0, 4)).toEqual([
    "── Allow this bash call? ".padEnd(columns, "─"),
    " Risky      git push --force origin main",
    " Full call  git status && »git push --force origin main«",
    expect.stringMatching(/^ Risk {7}high · /),
  ]);
  expect(lines).toContain(" → n  Deny");
  expect(tui.screen()).toContain("gate standard · waiting for you");
  tui.press("Enter");

  expect((await tui.dialog("origin topic")).slice(-6, -1)).toEqual([
    " → y  Allow once",
    "   s  Allow for this session",
    "   a  Always in this project",
    "   n  Deny",
    "   t  Deny and tell the agent why",
  ]);
  tui.press("Enter");
  expect(await tui.outcomes()).toEqual(["blocked", "ran"]);
});

test("each hotkey, the arrows and Esc answer it", async () => {
  const push = (branch) => bash(`git push origin ${branch}`);
  const publish = bash("npm publish");
  const branches = ["by-y", "by-n", "by-esc", "by-t", "by-arrows", "by-s", "approved"];
  const tui = await start({ turns: [...branches.map(push), publish, publish] });
  for (const [text, ...keys] of [
    ["by-y", "y"],
    ["by-n", "n"],
    ["by-esc", "Escape"],
    ["by-t", "t"],
  ]) {
    await tui.dialog(text);
    tui.press(...keys);
  }
  await tui.waitFor("Tell the agent why");
  await tui.submit("Not before Friday");
  await tui.dialog("by-arrows");
  tui.press("Down", "Up", "Up", "Up", "Enter");
  await tui.dialog("by-s");
  tui.press("s");
  await tui.dialog("npm publish");
  tui.press("a");

  expect(await tui.outcomes()).toEqual(["ran", ...Array(4).fill("blocked"), ...Array(4).fill("ran")]);
  expect(tui.report().calls[3].result).toContain("Not before Friday");

  tui.type("/gate appr");
  await tui.waitFor("List or revoke");
  tui.press("Tab");
  await tui.waitFor("/gate approvals");
  tui.press("Enter");
  expect(await tui.waitFor("Revoke one with")).toMatch(
    /^(?=.*session +[^\n]*git push)(?=.*always +[^\n]*npm publish)/s,
  );
});

test("a long call scrolls under its risky part, and the reason and choices stay in sight", async () => {
  const filler = Array.from({ length: 300 }, (_, index) => `echo line-${index}`).join("\n");
  const tui = await start({ rows: 24, turns: [bash(`${filler}\ngit push --force origin main\necho the-end`)] });
  const first = await tui.dialog("line-0");
  expect(first[1]).toBe(" Risky      git push --force origin main");
  tui.press("PageDown");
  await tui.dialog(/lines (?!1–)/);
  tui.press("Home");
  await tui.dialog("lines 1–");
  tui.type("\u001b[<65;20;12M"); // The wheel turns down, over the dialog.
  await tui.dialog(/lines [2-9]–/);
  tui.press("End");
  const last = (await tui.dialog("the-end")).join("\n");
  expect(last).toMatch(/»git push --force origin main«.*Risk +high.*→ n {2}Deny/s);
});

test("in a short terminal the reason, what is not rated and the pattern outstay a long list of files", async () => {
  const files = Object.fromEntries(Array.from({ length: 60 }, (_, index) => [`app/drafts/chapter-${index}.md`, "x"]));
  const tui = await start({ rows: 24, files, turns: [bash("rm -r drafts && frobnicate")] });
  const lines = await tui.dialog("drafts");
  expect(lines[1]).toBe(" Risky      rm -r drafts");
  expect(lines.join("\n")).toMatch(/Would lose .*PgDn.*Risk +high.*Not rated +frobnicate.*Remembers +\S.*→ n {2}Deny/s);
  expect(lines.at(-3)).toMatch(/Allow once.*this session/);
});

test("a risky part wider than the screen is wrapped and not cut, also after a resize", async () => {
  const name = `${"宽".repeat(30)}${"x".repeat(120)}-end`;
  const tui = await start({ rows: 40, turns: [bash(`git push --force origin ${name}`)] });
  for (const columns of [80, 44]) {
    tui.resize(columns, 40);
    const heading = new RegExp(`^── Allow this bash call\\? ─{${columns - 25}}$`, "m");
    const shown = async () => (await tui.dialog(heading)).join("").replaceAll(" ", "");
    // Until pi redraws, tmux shows the old frame cropped to the new width.
    await expect.poll(shown, { timeout: 30_000 }).toContain(`gitpush--forceorigin${name}`);
  }
});

test("control characters and bidi marks show as escapes, and other calls as a signature", async () => {
  const tui = await start({
    settings: gateSettings({ review: false }),
    judge: { reply: { ...rated("high"), reason: "drops\u001b[2J a table" } },
    mcp: { db: [{ name: "drop_table" }] },
    turns: [
      bash("git push --force origin 'a\u001b[2K\rb\u202Ec'"),
      { tool: "mcp__db__drop_table", input: { table: "users", cascade: true } },
    ],
  });
  expect((await tui.dialog("--force"))[1]).toMatch(/'a\\\S*1b\S*\[2K\\\S+b\\\S*202e\S*c'/i);
  tui.press("n");
  const lines = await tui.dialog("users");
  expect(lines[1]).toMatch(/drop_table\((?=.*table: "users")(?=.*cascade: true).*\)$/);
  expect(lines[2]).toMatch(/high \(judge\) · drops\\\S+ a table/);
});

test("a write shows all of its content, and a line that runs over stays inside its block", async () => {
  const content = `${"alias a=b\n".repeat(40)}${"word ".repeat(20)}the-end\n`;
  const tui = await start({ turns: [{ tool: "write", input: { path: "~/.zshrc", content } }] });
  expect((await tui.dialog("alias")).join("\n")).toMatch(/write\(\n +path: "~\/\.zshrc"\n +content:\n +│ alias a=b\n/);
  tui.press("End");
  expect((await tui.dialog("the-end")).join("\n")).toMatch(/^( +)│ word.*\n\1 {2}word/m);
});

test("keys that were meant for the editor do not answer it, and a draft comes back", async () => {
  // Types from inside pi, whose timers fire in order however slow the machine is.
  const typist = `export default (pi) => {
    let timer;
    pi.events.on("user-input:blocked", ({ active }) => {
      clearInterval(timer);
      if (active) timer = setInterval(() => [..."ays\\r"].forEach((key) => process.stdin.emit("data", key)), 20);
    });
  };`;
  let drafted = false;
  const tui = await start({
    files: { "typist.mjs": typist },
    piArgs: ["-e", "../typist.mjs"],
    turns: [PUSH, ["Now the other.", () => until(() => drafted), FORCE_PUSH], READ],
  });
  await tui.waitFor(/origin topic.*other keys count once you pause/s);
  tui.press("C-c"); // Esc and the typist's next key would read as Alt and that key.
  await tui.waitFor("Now the other");
  tui.type("and then s");
  drafted = await tui.waitFor("and then s");
  await tui.waitFor(/--force.*other keys count once you pause/s);
  tui.press("C-c");
  expect(await tui.outcomes()).toEqual(["blocked", "blocked", "ran"]);
  await tui.waitFor("and then s");
});

test("pi reports itself blocked on a permission while it is open, and an abort closes it", async () => {
  let isRecorded = false;
  const aborter = `import { existsSync } from "node:fs";
    export default (pi) => pi.on("ui_prompt_start", (_, ctx) => {
      const timer = setInterval(() => existsSync("../abort") && (clearInterval(timer), ctx.abort()), 20);
    });`;
  const tui = await start({
    files: { "aborter.mjs": aborter, output: "" },
    piArgs: ["-e", "../aborter.mjs"],
    env: { PI_PROGRAM_STATUS: "1" },
    turns: [["Pushing.", () => until(() => isRecorded), PUSH]],
  });
  tui.tmux("pipe-pane", `cat >> '${tui.sandbox.path("output")}'`);
  isRecorded = true;
  await tui.dialog("git push");
  await tui.waitUntil(() => /7501;state=blocked\S*kind=permission/.test(tui.sandbox.read("output")));
  tui.sandbox.write({ abort: "" });
  expect(await tui.outcomes()).toEqual(["blocked"]);
  await tui.waitUntil(() => !tui.screen().match(/Allow once|waiting for you/));
});
