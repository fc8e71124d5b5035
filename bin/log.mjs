// `portcullis log`: the latest decisions that fit a filter, and the sums over all that fit.
import { resolve } from "node:path";
import { loadAddon, oneOf, UsageError, warn } from "./terminal.mjs";
import { brief, counted, entryLines, table, tally } from "./text.mjs";

const DEFAULT_LIMIT = "20";
const RISKS = ["safe", "low", "medium", "high", "critical", "unknown"];

/** @type {import("./terminal.mjs").Command} */
export const log = {
  operands: "[FILE]",
  summary: "Filter and sum up the decision log",
  example: "portcullis log --decision blocked --since 7d",
  options: {
    decision: { value: "WORD", help: "Only allowed, blocked or confirmed calls" },
    risk: { value: "RISK", help: `Only one of ${RISKS.join(", ")}` },
    source: { value: "WORD", help: "Only rules, cache, screen, review, user or fallback" },
    tool: { value: "NAME", help: "Only calls of this tool" },
    cwd: { value: "DIR", help: "Only calls made in this folder or below it" },
    grep: { value: "TEXT", help: "Only commands or reasons with this text, in any letter case" },
    since: { value: "TIME", help: "From a time ago (90m, 7d) or a local date (2027-01-31, 2027-01-31T09:00)" },
    until: { value: "TIME", help: "Up to such a time" },
    limit: { value: "N", help: `List the last N (default ${DEFAULT_LIMIT})` },
    summary: { help: "List none, and print only the sums" },
  },
  run([file, ...more], flags) {
    if (more.length) throw new UsageError("Give at most one file");
    const limit = flags.summary ? "0" : (flags.limit ?? DEFAULT_LIMIT);
    if (!/^\d{1,9}$/.test(limit)) throw new UsageError(`--limit takes a whole number, not '${limit}'`);
    const filter = {
      decision: oneOf(flags, "decision", ["allowed", "blocked", "confirmed"]),
      risk: oneOf(flags, "risk", RISKS),
      source: oneOf(flags, "source", ["rules", "cache", "screen", "review", "user", "fallback"]),
      tool: flags.tool,
      cwd: flags.cwd && resolve(flags.cwd),
      text: flags.grep,
      since: timeOf(flags, "since"),
      until: timeOf(flags, "until"),
    };
    const history = loadAddon().readLog({ ...filter, file, limit: Number(limit) });
    history.problems.forEach(warn);
    return { json: history, text: (paint) => historyLines(history, paint) };
  },
};

const UNIT_MS = { s: 1e3, m: 60e3, h: 3600e3, d: 86_400e3, w: 604_800e3 };

/**
 * Milliseconds since 1970. Only ISO dates pass, because `Date` guesses at the others.
 * @param {import("./terminal.mjs").Flags} flags
 * @param {string} flag
 */
function timeOf(flags, flag) {
  const text = flags[flag];
  if (text === undefined) return undefined;
  const [, count, unit] = /^(\d+)([smhdw])$/.exec(text) ?? [];
  if (unit) return Date.now() - Number(count) * UNIT_MS[/** @type {keyof typeof UNIT_MS} */ (unit)];
  const [, date, clock = "00:00"] = /^(\d{4}-\d\d-\d\d)(?:[T ](.+))?$/.exec(text) ?? [];
  const time = Date.parse(`${date}T${clock}`);
  // `Date` also takes 31 February, for a day in March.
  if (Number.isNaN(time) || !new Date(date).toISOString().startsWith(date))
    throw new UsageError(`--${flag} takes a time such as 90m, 7d or 2027-01-31, not '${text}'`);
  return time;
}

/** @param {Date} time */
const localTime = (time) => time.toLocaleString("sv", { dateStyle: "short", timeStyle: "short" });

/**
 * @param {import("../index.js").History} history
 * @param {import("./text.mjs").Paint} paint
 */
function historyLines({ path, total, matched, entries, decisions, risks, sources, categories, stops }, paint) {
  if (!total) return [`${path} holds no decision yet.`];
  if (!matched) return [`None of the ${counted(total, "decision")} in ${path} fits.`];
  const listed = entries.length && entries.length < matched ? `; the last ${entries.length} are listed` : "";
  /** @type {[string, string][]} */
  const sums = [
    ["Decisions", tally(decisions)],
    ["Risk", tally(risks)],
    ["Decided by", tally(sources)],
    ["Stopped for", tally(categories)],
  ];
  return [
    ...entries.flatMap((entry) => entryLines(entry, paint, localTime)),
    ...(entries.length ? [""] : []),
    `${matched < total ? `${matched.toLocaleString("en")} of ` : ""}${counted(total, "decision")} in ${path}${listed}`,
    ...table(sums, paint),
    ...(stops.length ? ["", "Asked or blocked most often:"] : []),
    ...stops.map(({ name, count }) => `${String(count).padStart(6)}  ${brief(name)}`),
  ];
}
