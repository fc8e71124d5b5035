// Runs cargo on this package and finds the shared library that it built.
import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));

/**
 * Exits with cargo's own message if the build fails.
 * @param {string} platform as in the binary's name
 * @param {string[]} command cargo's subcommand and options
 * @returns {string} the library's path
 */
export function buildLibrary(platform, command) {
  // Rust links musl statically by default, and then makes no shared library.
  const muslFlags = { RUSTFLAGS: `${process.env.RUSTFLAGS ?? ""} -C target-feature=-crt-static` };
  const cargo = spawnSync("cargo", [...command, "--lib", "--message-format=json-render-diagnostics"], {
    cwd: ROOT,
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
  return library;
}
