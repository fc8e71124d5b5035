// Installs from a copy of this repository, which builds the addon with cargo.
import { cpSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { PACKAGE, PI, piPath } from "../pi/rig/index.mjs";
import { startGitServer, startRegistry } from "./servers.mjs";
import { createUser, expectPiToGuard, expectProjectToWork, run } from "./steps.mjs";

const repository = mkdtempSync(join(tmpdir(), "pi-portcullis-source-"));
let gitServer;

/** The developer's own environment, where Rust and the registries are set up, with the user's home. */
const withRust = ({ sandbox }) => ({
  CARGO_HOME: join(homedir(), ".cargo"),
  RUSTUP_HOME: join(homedir(), ".rustup"),
  // The builds share their dependencies, in this run and the next.
  CARGO_TARGET_DIR: join(PACKAGE, ".cache/install-target"),
  ...process.env,
  HOME: sandbox.home,
  PATH: piPath(),
  PI_CODING_AGENT_DIR: undefined,
});

beforeAll(async () => {
  const listed = await run("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], { cwd: PACKAGE });
  for (const file of listed.split("\0").filter((file) => file && existsSync(join(PACKAGE, file)))) {
    cpSync(join(PACKAGE, file), join(repository, file));
  }
  const git = (...args) => run("git", args, { cwd: repository, env: { PATH: process.env.PATH } });
  await git("init", "--initial-branch=main");
  await git("add", ".");
  await git("-c", "user.name=dev", "-c", "user.email=dev@example.com", "commit", "--quiet", "--message=Copy");
  await git("update-server-info");
  gitServer = await startGitServer(join(repository, ".git"));
});

afterAll(() => {
  gitServer?.close();
  rmSync(repository, { recursive: true });
});

async function startEmptyRegistry() {
  const registry = await startRegistry([]);
  onTestFinished(registry.close);
  return registry;
}

test("pi install git: builds with cargo and no npm package", async () => {
  const registry = await startEmptyRegistry();
  const user = createUser();
  const env = { ...withRust(user), npm_config_registry: registry.url };
  await run(PI, ["install", `git:${gitServer.url}`], { cwd: user.sandbox.cwd, env });
  await expectPiToGuard(user);
});

test("pi install git: without Rust fails, says so and installs nothing", async () => {
  const { sandbox, env } = createUser(await startEmptyRegistry());
  const failure = await run(PI, ["install", `git:${gitServer.url}`], { cwd: sandbox.cwd, env }).catch((error) => error);
  expect(`${failure.stdout}${failure.stderr}`).toContain("Install Rust");
  expect(await run(PI, ["list"], { cwd: sandbox.cwd, env })).not.toContain("pi-portcullis");
});

test("pi -e loads a checkout after npm run build", async () => {
  const user = createUser();
  const checkout = user.sandbox.path("checkout");
  await run("git", ["clone", repository, checkout]);
  await run("npm", ["run", "build"], { cwd: checkout, env: withRust(user) });
  expect(readdirSync(checkout)).not.toContain("node_modules");
  await expectPiToGuard(user, [checkout]);
});

test("npm install of a git URL gives require, import, types and the command", async () => {
  const user = createUser();
  user.sandbox.write({ "app/package.json": {} });
  await run("npm", ["install", `git+${pathToFileURL(repository)}`], { cwd: user.sandbox.cwd, env: withRust(user) });
  await expectProjectToWork(user);
});
