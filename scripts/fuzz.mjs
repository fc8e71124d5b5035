// Seeds a fuzz target's corpus and runs it. usage: fuzz.mjs TARGET [SECONDS]
import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { ROOT } from "./cargo.mjs";

const SHELL_SCRIPTS = ["tests/shell/corpus.txt", "tests/shell/hiding.txt"];

/**
 * Each line of these files is a seed, with ⏎ for a newline.
 * @type {Record<string, string[]>}
 */
const SEEDS = {
  parser: SHELL_SCRIPTS,
  policy: ["fuzz/seeds/policy.txt", ...SHELL_SCRIPTS],
  verdict: ["fuzz/seeds/verdict.txt"],
};

const [target = "", seconds = "600"] = process.argv.slice(2);
if (!Object.hasOwn(SEEDS, target) || !/^[1-9]\d*$/.test(seconds)) {
  console.error(`usage: npm run fuzz -- ${Object.keys(SEEDS).join("|")} [SECONDS]`);
  process.exit(1);
}

process.chdir(ROOT);
mkdirSync(`fuzz/corpus/${target}`, { recursive: true });
const seeds = SEEDS[target].flatMap((file) => readFileSync(file, "utf8").split("\n")).filter(Boolean);
for (const [index, seed] of seeds.entries()) {
  writeFileSync(`fuzz/corpus/${target}/seed-${index}`, seed.replaceAll("⏎", "\n"));
}

// So that the dependencies are fuzzed in the versions that ship.
copyFileSync("Cargo.lock", "fuzz/Cargo.lock");
// Without a sanitizer, cargo-fuzz works on stable Rust. The targets reach no unsafe code of this crate.
const build = ["fuzz", "run", "--sanitizer=none", "--debug-assertions", "--codegen-units=16", target];
const limits = [`-max_total_time=${seconds}`, "-max_len=4096", "-timeout=10", "-rss_limit_mb=1024"];
const { status, error } = spawnSync("cargo", [...build, "--", ...limits], { stdio: "inherit" });
if (error) console.error(`Cannot run cargo: ${error.message}`);
process.exit(status ?? 1);
