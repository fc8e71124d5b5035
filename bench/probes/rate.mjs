// Times each call once, with no warm-up. usage: rate.mjs CALLS.json [CC_SAFETY_NET_MODULE]
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { evaluatePolicy } from "../../index.js";

const [file, peer] = process.argv.slice(2);
const { checkCommand } = peer ? await import(pathToFileURL(peer)) : {};
const times = [];
let open = 0;
for (const { command, cwd } of JSON.parse(readFileSync(file, "utf8"))) {
  const start = performance.now();
  const result = peer
    ? checkCommand({ command, cwd })
    : await evaluatePolicy({ tool: "bash", input: { command }, cwd });
  times.push(performance.now() - start);
  if (result.risk === "unknown") open++;
}
console.log(JSON.stringify({ times, open }));
