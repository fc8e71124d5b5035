// Seeds a fuzz target's corpus and runs it. usage: fuzz.mjs TARGET [SECONDS]
import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { ROOT } from "./cargo.mjs";

process.chdir(ROOT);

/** @param {...string} files */
const lines = (...files) => files.flatMap((file) => readFileSync(file, "utf8").split("\n")).filter(Boolean);

const SHELL_SCRIPTS = lines("tests/shell/corpus.txt", "tests/shell/hiding.txt");
const CASES = lines(...readdirSync("tests/rules/cases").map((name) => `tests/rules/cases/${name}`));
const CASE_COMMANDS = CASES.flatMap((line) => /^[a-z]+ ([^@].*)/.exec(line)?.[1] ?? []);

/**
 * In a seed, ⏎ stands for a newline.
 * @type {Record<string, string[]>}
 */
const SEEDS = {
  parser: SHELL_SCRIPTS,
  policy: [...lines("fuzz/seeds/policy.txt"), ...SHELL_SCRIPTS, ...CASE_COMMANDS],
  verdict: lines("fuzz/seeds/verdict.txt"),
};

const [target = "", seconds = "600"] = process.argv.slice(2);
if (!Object.hasOwn(SEEDS, target) || !/^[1-9]\d*$/.test(seconds)) {
  console.error(`usage: npm run fuzz -- ${Object.keys(SEEDS).join("|")} [SECONDS]`);
  process.exit(1);
}

mkdirSync(`fuzz/corpus/${target}`, { recursive: true });
for (const [index, seed] of SEEDS[target].entries()) {
  writeFileSync(`fuzz/corpus/${target}/seed-${index}`, seed.replaceAll("⏎", "\n"));
}

// So that the dependencies are fuzzed in the versions that ship.
copyFileSync("Cargo.lock", "fuzz/Cargo.lock");
// Without a sanitizer, cargo-fuzz works on stable Rust. The targets reach no unsafe code of this crate.
const build = ["fuzz", "run", "--sanitizer=none", "--debug-assertions", "--codegen-units=16", target];
// The policy target rates an input twice, and each rating may look at the disk for 5 seconds.
const limits = [`-max_total_time=${seconds}`, "-max_len=4096", "-timeout=20", "-rss_limit_mb=1024"];
const { status, error } = spawnSync("cargo", [...build, "--", ...limits], { stdio: "inherit" });
if (error) console.error(`Cannot run cargo: ${error.message}`);
process.exit(status ?? 1);
