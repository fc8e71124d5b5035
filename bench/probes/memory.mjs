// Checks a million calls in one session, each with its own text. usage: memory.mjs CALLS.json
import { readFileSync, rmSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { Gate } from "../../index.js";

const calls = JSON.parse(readFileSync(process.argv[2], "utf8"));
const gate = new Gate({ judge: () => '{"risk": "low"}' });
const bytes = [];
for (let count = 1; count <= 1_000_000; count++) {
  const { command, cwd } = calls[count % calls.length];
  const id = `${count}`;
  gate.observe({ type: "message" });
  const call = { tool: "bash", input: { command: `${command}\n# ${count}` }, cwd };
  if ((await gate.check(call, { id, confirm: () => true })).terminate) gate.reset();
  gate.observe({ type: "result", id });
  // Node frees a callback's native half between turns of the event loop.
  if (count % 1000 === 0) await setImmediate();
  if (count % 100_000 === 0) {
    rmSync(gate.status().logPath);
    globalThis.gc();
    await setImmediate();
    bytes.push(process.memoryUsage.rss());
  }
}
console.log(JSON.stringify(bytes));
