// Statistics, units and the table.

/**
 * @typedef {object} Row
 * @property {string} measure
 * @property {string} ours
 * @property {string} [against] what it is compared with
 * @property {string} [result]
 * @property {string} [target]
 * @property {boolean} [isMet]
 */

/** @type {(values: number[], share: number) => number} */
export const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor(values.length * share)];
/** @type {(values: number[]) => number} */
export const median = (values) => quantile(values, 0.5);
/** @type {(values: number[]) => number} */
export const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

/** @type {(value: number) => string} */
const rounded = (value) => value.toLocaleString("en", { maximumSignificantDigits: 3 });
/** @type {(ms: number) => string} */
export const time = (ms) => (Math.abs(ms) < 1 ? `${rounded(ms * 1000)} µs` : `${rounded(ms)} ms`);
/** @type {(bytes: number) => string} */
export const megabytes = (bytes) => `${(bytes / 1e6).toFixed(1)} MB`;
/** @type {(part: number, whole: number) => string} */
export const percent = (part, whole) => `${((100 * part) / whole).toFixed(1)}%`;

/**
 * A row that compares two times. With `most`, their ratio has that target.
 * @param {string} measure
 * @param {number} ours
 * @param {[name: string, ms: number]} other
 * @param {number} [most]
 * @returns {Row}
 */
export function compared(measure, ours, [name, theirs], most) {
  const row = { measure, ours: time(ours), against: `${name}: ${time(theirs)}`, result: `${rounded(ours / theirs)} ×` };
  return most === undefined ? row : { ...row, target: `≤ ${most} ×`, isMet: ours / theirs <= most };
}

/**
 * Runs each job once a round, so that a change in the machine's load meets them all.
 * @template T
 * @param {number} rounds
 * @param {(() => T | Promise<T>)[]} jobs
 * @returns {Promise<T[][]>} the results of each job
 */
export async function inTurns(rounds, jobs) {
  const results = jobs.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, job] of jobs.entries()) results[index].push(await job());
  }
  return results;
}

/** @type {(job: () => unknown) => Promise<number>} */
export async function timed(job) {
  const start = performance.now();
  await job();
  return performance.now() - start;
}

/** @type {(rows: Row[]) => string} */
export function table(rows) {
  const cells = ({ measure, ours, against = "", result = "", target = "", isMet }) => {
    const verdict = isMet === undefined ? "" : isMet ? "yes" : "**no**";
    return [measure, ours, against, result, target, verdict];
  };
  const head = ["measure", "pi-portcullis", "compared with", "ratio", "target", "met"];
  const line = (texts) => `| ${texts.join(" | ")} |`;
  return [line(head), "|---|--:|--:|--:|--:|---|", ...rows.map(cells).map(line)].join("\n");
}
