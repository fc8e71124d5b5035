// Names this machine's binary, by napi-rs convention.
"use strict";

const { existsSync } = require("node:fs");

/**
 * The platforms whose binary may run here, the likeliest first. Asking Node for its libc takes tens of milliseconds.
 * @returns {string[]}
 */
exports.platforms = function platforms() {
  const base = `${process.platform}-${process.arch}`;
  if (process.platform === "win32") return [`${base}-msvc`];
  if (process.platform !== "linux") return [base];
  const hasGlibc = existsSync(process.arch === "x64" ? "/lib64/ld-linux-x86-64.so.2" : "/lib/ld-linux-aarch64.so.1");
  return hasGlibc ? [`${base}-gnu`, `${base}-musl`] : [`${base}-musl`, `${base}-gnu`];
};
