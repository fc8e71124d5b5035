// `portcullis check` and `explain`: one call, rated under the user's settings and approvals.
import { text as readAll } from "node:stream/consumers";
import { EXIT, folderOf, loadAddon, oneOf, UsageError, warn } from "./terminal.mjs";
import { explanationLines, verdictLines } from "./text.mjs";

/** @typedef {import("./terminal.mjs").Command} Command */

const options = {
  cwd: { value: "DIR", help: "Rate the call as made in this folder" },
  tool: { value: "NAME", help: "Rate another tool's call: powershell's command, or any other's input as JSON" },
  mode: { value: "MODE", help: "standard, relaxed or yolo, in place of the setting" },
  judge: { help: "Ask the judge at the `endpoint` setting about an open call" },
};

/** @type {Command} */
export const check = {
  operands: "<command | ->",
  summary: "Say whether a call would run, ask or be denied",
  example: "portcullis check 'git push --force'",
  options,
  async run(operands, flags) {
    const explanation = await rate(operands, flags);
    const exitCode = EXIT[explanation.needsJudge ? "judge" : explanation.verdict];
    return { json: explanation, text: (paint) => verdictLines(explanation, paint), exitCode };
  },
};

/** @type {Command} */
export const explain = {
  operands: "<command | ->",
  summary: "Show each part of a call, with its effects and rules",
  example: "portcullis explain 'npm test && git push'",
  options,
  async run(operands, flags) {
    const explanation = await rate(operands, flags);
    return { json: explanation, text: (paint) => explanationLines(explanation, paint) };
  },
};

/**
 * @param {string[]} operands
 * @param {import("./terminal.mjs").Flags} flags
 */
async function rate(operands, flags) {
  if (operands.length !== 1)
    throw new UsageError("Give the command as one quoted argument, or - to read it from stdin");
  const cwd = folderOf(flags);
  const mode = oneOf(flags, "mode", /** @type {const} */ (["standard", "relaxed", "yolo"]));
  const text = operands[0] === "-" ? await readAll(process.stdin) : operands[0];
  if (!text.trim()) throw new UsageError("The command is empty");
  const { tool = "bash" } = flags;
  if (tool === "bash" && text.includes("\r")) {
    warn("The command has CR or CRLF line ends. It is rated as bash reads it, with each CR as part of a word.");
  }
  const input = tool === "bash" || tool === "powershell" ? { command: text } : parseInput(text);

  const { Gate, readSettings } = loadAddon();
  const gate = new Gate({ ...readSettings(cwd), onNotice: warn });
  if (mode) gate.mode = mode;
  return gate.explain({ tool, input, cwd }, { judge: Boolean(flags.judge) });
}

/**
 * @param {string} text
 * @returns {unknown}
 */
function parseInput(text) {
  try {
    return JSON.parse(text);
  } catch {
    throw new UsageError(`With --tool, give the input as JSON, such as '{"path": ".env"}'`);
  }
}
