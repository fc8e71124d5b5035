// Installs from the packed tarballs, with no Rust on PATH.
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { platforms } from "../../platform.js";
import { binaryName } from "../../scripts/binary.mjs";
import { packAll } from "../../scripts/release/tarballs.mjs";
import { TARGETS } from "../../scripts/release/targets.mjs";
import { PACKAGE, PI, runPi } from "../pi/rig/index.mjs";
import { READ } from "../pi/scenario.mjs";
import { startRegistry } from "./servers.mjs";
import { createUser, expectPiToGuard, expectProjectToWork, run } from "./steps.mjs";

const [PLATFORM] = platforms();
const PLATFORM_PACKAGE = `pi-portcullis-${PLATFORM}`;
const PI_MODULES = ".pi/agent/npm/node_modules";

const folder = mkdtempSync(join(tmpdir(), "pi-portcullis-tarballs-"));
let tarballs;
let registry;

beforeAll(async () => {
  // The other platforms are in the registry too, so that npm has to choose.
  const foreign = join(folder, "foreign");
  writeFileSync(foreign, "not for this machine");
  const binaries = Object.fromEntries(Object.keys(TARGETS).map((platform) => [platform, foreign]));
  tarballs = packAll({ ...binaries, [PLATFORM]: join(PACKAGE, binaryName(PLATFORM)) }, folder);
  registry = await startRegistry(tarballs);
});

afterAll(() => {
  registry?.close();
  rmSync(folder, { recursive: true });
});

async function installInPi() {
  const user = createUser(registry);
  await run(PI, ["install", "npm:pi-portcullis"], { cwd: user.sandbox.cwd, env: user.env });
  return user;
}

test("pi install npm: takes this platform's binary and runs no script", async () => {
  const user = await installInPi();
  const modules = user.sandbox.path(PI_MODULES);
  const installed = readdirSync(modules).filter((name) => !name.startsWith("."));
  expect(installed).toContain(PLATFORM_PACKAGE);
  // npm 10 does not tell glibc from musl, and leaves that to the loader.
  const thisSystem = new RegExp(`^pi-portcullis($|-${process.platform}-${process.arch})`);
  expect(installed.filter((name) => !thisSystem.test(name))).toEqual([]);
  for (const name of installed) {
    expect(JSON.parse(readFileSync(join(modules, name, "package.json"), "utf8"))).not.toHaveProperty("scripts");
  }
  expect(existsSync(join(modules, "pi-portcullis", binaryName(PLATFORM)))).toBe(false);
  await expectPiToGuard(user);
});

test("npm install of the tarballs gives require, import, types and the command", async () => {
  const user = createUser(registry);
  user.sandbox.write({ "app/package.json": {} });
  const own = tarballs.filter(({ manifest }) => ["pi-portcullis", PLATFORM_PACKAGE].includes(manifest.name));
  const paths = own.map((tarball) => tarball.path);
  await run("npm", ["install", "--offline", ...paths], { cwd: user.sandbox.cwd, env: user.env });
  await expectProjectToWork(user);
});

test.each([
  [
    "missing",
    /cannot load its native binary/,
    (sandbox) => rmSync(sandbox.path(`${PI_MODULES}/${PLATFORM_PACKAGE}`), { recursive: true }),
  ],
  [
    "of another version",
    /is version .*, not 99\.0\.0/,
    (sandbox) => {
      const file = `${PI_MODULES}/pi-portcullis/package.json`;
      sandbox.write({ [file]: { ...JSON.parse(sandbox.read(file)), version: "99.0.0" } });
    },
  ],
])("/reload with the binary %s blocks and says why", async (_, cause, damage) => {
  const { sandbox } = await installInPi();
  const prompts = ["One.", () => damage(sandbox), "/rig-reload", "Two."];
  const { calls } = await runPi({ sandbox, extensions: [], prompts, turns: [READ, "done", READ] });
  expect(calls.map((call) => call.outcome)).toEqual(["ran", "blocked"]);
  expect(calls[1].result).toMatch(cause);
});
