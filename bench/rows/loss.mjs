// What would be lost, in a repository of 100,000 files.
import { setTimeout as sleep } from "node:timers/promises";
import { compared } from "../figures.mjs";
import { probe } from "../programs.mjs";
import { commitAll, git } from "../traffic.mjs";

const CASES = [
  ["rm -rf src", "src", "all files"],
  ["git reset --hard", ".", "all files"],
  ["rm -rf src/p0", "src/p0", "1,000 of them"],
];

/** @type {import("./rules.mjs").Group} */
export async function loss({ sandbox }) {
  const name = (index) => `app/src/p${index % 100}/m${Math.floor(index / 100) % 20}/f${index}.ts`;
  // Neither side opens an unchanged file, and empty ones are far quicker to clear away.
  const files = Array.from({ length: 99_999 }, (_, index) => [name(index), ""]);
  sandbox.write({ ...Object.fromEntries(files), "app/src/p0/edited.ts": "" });
  commitAll(sandbox);
  // git reads each file again that is as new as its index.
  await sleep(1100);
  git(sandbox, "status", "--porcelain");
  sandbox.write({ "app/src/p0/edited.ts": "export const hoursOfWork = 3;\n" });

  const results = CASES.map(([command, path]) => probe(sandbox, "loss.mjs", command, path));
  const row = ([command, , extent], index) => {
    const { ours, git } = results[index];
    return compared(`what \`${command}\` loses in 100,000 files: ${extent}`, ours.ms, ["`git status`", git.ms], 1.5);
  };
  const busy = (side) => Math.max(...results.map((result) => result[side].busy));
  const loop = compared("of that, the event loop is busy for", busy("ours"), ["to start git", busy("git")]);
  return [...CASES.map(row), loop];
}
