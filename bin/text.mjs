// Words decisions for people, in `portcullis` and in pi's `/gate`. The addon has already escaped every string.

/** @typedef {"success" | "warning" | "error" | "muted" | "accent"} Colour */
/** @typedef {(text: string, colour: Colour) => string} Paint */
/** @typedef {import("../index.js").Explanation} Explanation */

/** @type {Record<string, Colour>} */
const COLOURS = {
  allow: "success",
  allowed: "success",
  safe: "success",
  low: "success",
  deny: "error",
  blocked: "error",
  high: "error",
  critical: "error",
};
const GRADES = ["safe", "low", "open", "medium", "high", "critical"];
const BRIEF_LENGTH = 200;

/**
 * Colours a verdict, a decision or a risk.
 * @param {string} word
 * @param {Paint} paint
 * @param {number} [width]
 */
const graded = (word, paint, width = 0) => paint(word.padEnd(width), COLOURS[word] ?? "warning");

/**
 * One line of at most 200 characters.
 * @param {string} text
 */
export function brief(text) {
  const line = text
    .slice(0, 2 * BRIEF_LENGTH)
    .trim()
    .replaceAll("\n", " ⏎ ");
  const characters = [...line];
  return characters.length > BRIEF_LENGTH ? `${characters.slice(0, BRIEF_LENGTH).join("")}…` : line;
}

/**
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/**
 * Such as `rules 12, screen 3`, the largest first.
 * @param {Record<string, number>} counts
 */
export function tally(counts) {
  const present = Object.entries(counts).filter(([, count]) => count > 0);
  present.sort((a, b) => b[1] - a[1]);
  return present.map(([name, count]) => `${name} ${count.toLocaleString("en")}`).join(", ") || "none";
}

/**
 * Rows of a label and its text, with the texts aligned.
 * @param {[string, string][]} rows
 * @param {Paint} paint
 */
export function table(rows, paint) {
  const width = Math.max(...rows.map(([label]) => label.length)) + 2;
  return rows.map(([label, text]) => paint(label.padEnd(width), "muted") + text);
}

/**
 * The verdict, its reason and a safer way.
 * @param {Explanation} explanation
 * @param {Paint} paint
 * @returns {string[]}
 */
export function verdictLines({ verdict, risk, reason, rule, source, safer, needsJudge, parts }, paint) {
  if (needsJudge) {
    const open = new Set(parts.flatMap((part) => part.open ?? []));
    return [
      `${graded("judge", paint)} · ${risk} risk · a model rates this before it runs; without one: ${verdict}`,
      ...[...open].slice(0, 5).map((what) => `  ${brief(what)}`),
    ];
  }
  return [
    `${graded(verdict, paint)} · ${risk} risk · ${paint(rule ?? source, "muted")}`,
    `  ${reason}`,
    ...(safer && verdict !== "allow" ? [`  ${paint("Safer:", "muted")} ${safer}`] : []),
  ];
}

/**
 * For each part, the worst of itself and the parts that it runs.
 * @param {Explanation["parts"]} parts
 */
function gradesOf(parts) {
  const ranks = parts.map(({ risk, open }) => Math.max(GRADES.indexOf(risk), open ? GRADES.indexOf("open") : 0));
  for (const [index, { parent }] of [...parts.entries()].reverse()) {
    if (parent !== undefined) ranks[parent] = Math.max(ranks[parent], ranks[index]);
  }
  return ranks.map((rank) => GRADES[rank]);
}

/**
 * The verdict, then each part with its effects and rules, under the part that runs it.
 * @param {Explanation} explanation
 * @param {Paint} paint
 * @returns {string[]}
 */
export function explanationLines(explanation, paint) {
  const grades = gradesOf(explanation.parts);
  /** @param {string} risk */
  const isAsked = (risk) => explanation.verdict === "ask" && (risk !== "low" || explanation.risk === "low");
  /** @type {number[]} */
  const depths = [];
  const parts = explanation.parts.flatMap((part, index) => {
    const depth = part.parent === undefined ? 0 : depths[part.parent] + 1;
    depths.push(depth);
    const indent = "  ".repeat(depth);
    const notes = [
      ...part.effects,
      ...part.findings.flatMap(({ rule, risk, reason, patterns }) => [
        `${paint(rule, "accent")}: ${reason}`,
        ...(isAsked(risk) && patterns.length ? [`  an approval remembers: ${brief(patterns.join(", "))}`] : []),
      ]),
      ...(part.open ? [part.open] : []),
      ...(part.userRule ? [`your rule: ${part.userRule}`] : []),
      ...(part.approved ? ["approved by you"] : []),
    ];
    const origin = part.script ? paint(`  (runs ${part.script})`, "muted") : "";
    return [
      `${graded(grades[index], paint, 9)}${indent}${brief(part.text)}${origin}`,
      ...notes.map((note) => `${" ".repeat(11)}${indent}${note.replaceAll("\n", " ⏎ ")}`),
    ];
  });
  return [...verdictLines(explanation, paint), "", ...parts];
}

/**
 * A line of the log. A read that simply ran needs no reason.
 * @param {{timestamp: string, decision: string, risk: string, command: string, reason?: string, source?: string, errorDetail?: string}} entry
 * @param {Paint} paint
 * @param {(timestamp: Date) => string} wordTime
 * @returns {string[]}
 */
export function entryLines({ timestamp, decision, risk, command, reason, source, errorDetail }, paint, wordTime) {
  const time = wordTime(new Date(timestamp));
  const detail = errorDetail && !reason?.includes(errorDetail) ? errorDetail : undefined;
  const why = [source, reason, detail].flatMap((text) => (text ? [brief(text)] : [])).join(": ");
  const plain = decision === "allowed" && risk === "safe" && source === "rules";
  return [
    `${paint(time, "muted")} ${graded(decision, paint, 9)} ${risk.padEnd(8)} ${brief(command)}`,
    ...(plain ? [] : [`${" ".repeat(time.length)} ${paint(why, "muted")}`]),
  ];
}
