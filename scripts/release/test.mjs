// Runs the API tests on a release binary. usage: test.mjs PLATFORM [vitest options]
// With ARM64_ROOT set to an arm64 Linux tree that holds usr/bin/node, the tests run in that Node under qemu.
import { spawnSync } from "node:child_process";
import { join, resolve } from "node:path";
import { platforms } from "../../platform.js";
import { useInCheckout } from "../binary.mjs";
import { ROOT } from "../cargo.mjs";
import { fail, releaseBinary, requireBuilt } from "./targets.mjs";

const [platform = "", ...options] = process.argv.slice(2);
requireBuilt([platform]);

const native = platforms()[0] === platform;
const { ARM64_ROOT } = process.env;
if (!native && !(platform.startsWith("linux-arm64") && ARM64_ROOT)) {
  fail(`This machine cannot run ${platform}. For Linux on arm64, set ARM64_ROOT as docs/install.md describes.`);
}
const emulation = native ? [] : ["--require", join(ROOT, "scripts/release/emulate.cjs")];

useInCheckout(releaseBinary(platform), platform);
const { status } = spawnSync(
  process.execPath,
  [...emulation, "node_modules/vitest/vitest.mjs", "run", "__test__/api", ...options],
  { cwd: ROOT, stdio: "inherit", env: { ...process.env, ...(ARM64_ROOT && { QEMU_LD_PREFIX: resolve(ARM64_ROOT) }) } },
);
process.exit(status ?? 1);
