// Builds the addon with cargo alone and puts it beside index.js. usage: build.mjs [--debug]
import { spawnSync } from "node:child_process";
import { copyFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { platforms } from "../platform.js";

const root = fileURLToPath(new URL("..", import.meta.url));
const { debug } = parseArgs({ options: { debug: { type: "boolean" } } }).values;
const [platform] = platforms();

const profile = debug ? "dev" : "release";
// Rust links musl statically by default, and then makes no shared library.
const muslFlags = { RUSTFLAGS: `${process.env.RUSTFLAGS ?? ""} -C target-feature=-crt-static` };
const cargo = spawnSync("cargo", ["build", "--lib", "--profile", profile, "--message-format=json-render-diagnostics"], {
  cwd: root,
  env: { ...process.env, ...(platform.endsWith("musl") && muslFlags) },
  stdio: ["ignore", "pipe", "inherit"],
  encoding: "utf8",
  maxBuffer: Infinity,
});
if (cargo.error) console.error(`Cannot run cargo (${cargo.error.message}). Install Rust from https://rustup.rs.`);
if (cargo.status !== 0) process.exit(1);

/** @type {{ target?: { name: string }, filenames?: string[] }[]} */
const messages = JSON.parse(`[${cargo.stdout.trim().split("\n").join()}]`);
const library = messages
  .flatMap((message) => (message.target?.name === "pi_portcullis" && message.filenames) || [])
  .find((file) => /\.(so|dylib|dll)$/.test(file));
if (!library) throw new Error("cargo built no shared library.");

// Writing over a library crashes the processes that have it loaded, so replace it whole.
const binary = join(root, `pi-portcullis.${platform}.node`);
const draft = join(root, `draft-${process.pid}.node`);
copyFileSync(library, draft);
renameSync(draft, binary);
