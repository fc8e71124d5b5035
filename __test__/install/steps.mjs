// What every install case does: run a program as the user, and check the result in pi and from Node.
import { execFile, execFileSync } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished } from "vitest";
import { createSandbox, PACKAGE, piPath, runPi } from "../pi/rig/index.mjs";
import { FORCE_PUSH, READ } from "../pi/scenario.mjs";

/** Gives the output, or throws with it. It must not block, as the servers are in this process. */
export const run = async (program, args, options) => (await promisify(execFile)(program, args, options)).stdout;

/** A scratch home whose `PATH` holds Node, npm, git and a shell, and so no Rust. */
export function createUser(registry) {
  const sandbox = createSandbox();
  onTestFinished(sandbox.remove);
  const bin = sandbox.path("bin");
  mkdirSync(bin);
  for (const program of ["node", "npm", "git", "sh"]) {
    const found = execFileSync("sh", ["-c", `command -v ${program}`], { env: { PATH: piPath() }, encoding: "utf8" });
    symlinkSync(found.trim(), join(bin, program));
  }
  const env = { ...sandbox.env, PATH: bin, PI_OFFLINE: undefined, npm_config_registry: registry?.url };
  return { sandbox, env };
}

/** Runs pi with what the user has installed, or with `extensions`. */
export async function expectPiToGuard({ sandbox, env }, extensions = []) {
  const scenario = { mode: "print", sandbox, extensions, env: { PATH: env.PATH }, turns: [READ, FORCE_PUSH] };
  const { calls, log } = await runPi(scenario);
  // An addon that failed to load would block the read too.
  expect(calls.map((call) => call.outcome)).toEqual(["ran", "blocked"]);
  expect(log.at(-1)).toMatchObject({ command: FORCE_PUSH.input.command, risk: "high", decision: "blocked" });
}

const RATE = `evaluatePolicy({ tool: "bash", input: { command: "git push --force" }, cwd: "." })`;
const PRINT = `${RATE}.then(({ risk }) => console.log(risk, typeof Gate));`;

/** Uses the package that is installed in the user's project by require, import, types, command and pi. */
export async function expectProjectToWork(user) {
  user.sandbox.write({
    "app/required.cjs": `const { evaluatePolicy, Gate } = require("pi-portcullis"); ${PRINT}`,
    "app/imported.mjs": `import { evaluatePolicy, Gate } from "pi-portcullis"; ${PRINT}`,
    "app/typed.mts": [
      `import { evaluatePolicy, Gate } from "pi-portcullis";`,
      `export const open: boolean = (await ${RATE}).open;`,
      "// @ts-expect-error",
      `new Gate().classify({ tool: "bash" });`,
    ].join("\n"),
  });
  const options = { cwd: user.sandbox.cwd, env: user.env };
  expect(await run("node", ["required.cjs"], options)).toBe("high function\n");
  expect(await run("node", ["imported.mjs"], options)).toBe("high function\n");

  const tsc = join(PACKAGE, "node_modules/.bin/tsc");
  expect(await run(tsc, ["--noEmit", "--strict", "--module", "nodenext", "typed.mts"], options)).toBe("");

  const checked = await run("node_modules/.bin/portcullis", ["check", "--json", "git status"], options);
  expect(JSON.parse(checked)).toMatchObject({ verdict: "allow", risk: "safe" });

  await expectPiToGuard(user, [user.sandbox.path("app/node_modules/pi-portcullis")]);
}
