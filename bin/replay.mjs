// `portcullis replay`: what the gate would have done over recorded calls.
import { folderOf, loadAddon, UsageError, warn } from "./terminal.mjs";
import { brief, counted, table } from "./text.mjs";

/** @type {import("./terminal.mjs").Command} */
export const replay = {
  operands: "FILE...",
  summary: "Rate the calls of pi session files, or of folders of them",
  example: "portcullis replay ~/.pi/agent/sessions",
  options: {
    cwd: { value: "DIR", help: "Rate every call as made in this folder" },
    list: { help: "List each call that would ask or be denied" },
  },
  async run(files, flags) {
    if (!files.length) throw new UsageError("Name a session file, or a folder such as ~/.pi/agent/sessions");
    const options = { files, cwd: flags.cwd && folderOf(flags), list: Boolean(flags.list) };
    const report = await loadAddon()
      .replay({ ...options, onProgress: showProgress })
      .finally(endProgress);
    report.problems.forEach(warn);
    return { json: report, text: (paint) => reportLines(report, paint) };
  },
};

let progressShown = false;

/** @param {import("../index.js").ReplayProgress} progress */
function showProgress({ calls, bytes, totalBytes }) {
  const share = totalBytes ? `${Math.min(100, Math.floor((100 * bytes) / totalBytes))}%, ` : "";
  const line = `Replaying: ${share}${counted(calls, "call")}`;
  progressShown = process.stderr.isTTY;
  process.stderr.write(progressShown ? `\r${line}\x1b[K` : `${line}\n`);
}

function endProgress() {
  if (progressShown) process.stderr.write("\r\x1b[K");
}

/**
 * @param {import("../index.js").ReplayReport} report
 * @param {import("./text.mjs").Paint} paint
 */
function reportLines(report, paint) {
  const { calls, files, allow, ask, deny, judge, askAfterApprovals, rules, open, suggestions, stops } = report;
  /** @param {number} count */
  const share = (count) => `${String(count).padStart(7)} ${((100 * count) / (calls || 1)).toFixed(1).padStart(5)}%`;
  /**
   * @param {string} title
   * @param {{name: string, count: number}[]} rows
   */
  const ranking = (title, rows) =>
    rows.length ? ["", title, ...rows.map(({ name, count }) => `${String(count).padStart(6)}  ${brief(name)}`)] : [];
  /** @type {[string, string][]} */
  const sums = [
    ["Would run", share(allow)],
    ["Left to the judge", share(judge)],
    ["Would be denied", share(deny)],
    ["Would ask", share(ask)],
    ['  after "always" at each prompt', share(askAfterApprovals)],
  ];
  const allowRules = suggestions.map(({ rule, saves, high }) => ({
    count: saves,
    name: JSON.stringify(rule) + (high ? `  (with it, ${counted(high, "high-risk call")} would run unasked)` : ""),
  }));
  return [
    ...stops.flatMap(({ verdict, risk, command, reason, file, line }) => [
      `${paint(verdict.padEnd(4), verdict === "deny" ? "error" : "warning")} ${risk.padEnd(8)} ${brief(command)}`,
      paint(`     ${brief(reason)} (${file}:${line})`, "muted"),
    ]),
    ...(stops.length ? [""] : []),
    `${counted(calls, "call")} in ${counted(files, "file")}, rated against the disk as it is now`,
    ...table(sums, paint),
    ...ranking("Asked or denied by:", rules),
    ...ranking("Left to the judge:", open),
    ...ranking("Rules for `permissionGate.allow` that would save the most prompts:", allowRules),
  ];
}
