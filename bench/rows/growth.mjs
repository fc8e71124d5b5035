// How time grows with the size of the work, and memory with the length of a session.
import { compared, megabytes } from "../figures.mjs";
import { probe } from "../programs.mjs";
import { saved } from "../traffic.mjs";

const SLOW_MS = 20;

/** @type {import("./rules.mjs").Group} */
export async function growth({ traffic, sandbox }) {
  // A call that walks the whole disk would take up the run when it is repeated.
  const { times } = probe(sandbox, "rate.mjs", saved(sandbox, traffic));
  const file = saved(
    sandbox,
    traffic.filter((_, index) => times[index] < SLOW_MS),
  );
  const sizes = Object.entries(probe(sandbox, "sizes.mjs", file));
  const bytes = probe(sandbox, "memory.mjs", file);
  const [early, late] = [bytes[0], bytes.at(-1)];
  return [
    ...sizes.map(([work, [small, large]]) => compared(work, large, ["a tenth of that", small], 12)),
    {
      measure: "the process's memory after a million checks",
      ours: megabytes(late),
      against: `after 100,000: ${megabytes(early)}`,
      result: `${(late / early).toFixed(2)} ×`,
      target: "≤ 1.1 ×",
      isMet: late <= 1.1 * early,
    },
  ];
}
