// The words of the permission dialog, the same in the terminal and over RPC.
import type { ThemeColor } from "@earendil-works/pi-coding-agent";
import type { ConfirmRequest, Span } from "../index.js";

export type Choice = {
  answer: ConfirmRequest["choices"][number] | "explain";
  key: "y" | "s" | "a" | "n" | "t";
  label: string;
};

/** Styles one line. RPC has no styles, so nothing may rely on them alone. */
export type Paint = (text: string, colour: ThemeColor, bold?: boolean) => string;

/** A paragraph, whose later lines hang under its first. Where room is short, the lowest `rank` stays in sight first. */
export type Row = { label: string; text: string; rank: number };

export type Question = { title: string; call: Row[]; details: Row[] };

const CHOICES: Choice[] = [
  { answer: "once", key: "y", label: "Allow once" },
  { answer: "session", key: "s", label: "Allow for this session" },
  { answer: "always", key: "a", label: "Always in this project" },
  { answer: "deny", key: "n", label: "Deny" },
  { answer: "explain", key: "t", label: "Deny and tell the agent why" },
];

/** "Remembers" points at what stands above it, in place of more characters or names than these. */
const LONGEST_REPEATED = 60;
const NAMES_REPEATED = 4;

const RATED_BY: Record<string, string> = { screen: "judge", review: "judge", cache: "judge", user: "your rule" };

export const choicesOf = (request: ConfirmRequest): Choice[] =>
  CHOICES.filter(({ answer }) => answer === "explain" || request.choices.includes(answer));

export const riskColour = (risk: ConfirmRequest["risk"]): ThemeColor =>
  risk === "high" || risk === "critical" ? "error" : "warning";

export function wordQuestion(request: ConfirmRequest, paint: Paint): Question {
  const { tool, text, risk, safer } = request;
  const colour = riskColour(risk);
  const byLine = (text: string, ...style: [ThemeColor, boolean?]): string =>
    text
      .split("\n")
      .map((line) => paint(line, ...style))
      .join("\n");
  const risky = (text: string): string => byLine(text, colour, true);
  const row = (label: string, text: string, rank = 4): Row => ({ label: paint(label, "muted"), text, rank });
  const origin = (script?: string): string => (script ? byLine(`  (in ${script})`, "muted") : "");

  const asking = [request, ...request.alsoAsks];
  const riskyLabel = risk === "unknown" ? "Not rated" : "Risky";
  const spans = asking.map(({ span }) => span);
  const call = asking.some(({ part }) => part === text.trim())
    ? [row(riskyLabel, risky(text))]
    : [
        ...new Map(asking.map(({ part, script }) => [part, row(riskyLabel, risky(part) + origin(script))])).values(),
        row("Full call", mark(text, spans, risky)),
      ];

  const ratedBy = RATED_BY[request.source];
  const unrated = [...new Set(request.notUnderstood)].filter((open) => !asking.some(({ part }) => part === open));
  const details = [
    row("Risk", `${risky(risk)}${ratedBy ? paint(` (${ratedBy})`, "muted") : ""} · ${request.reason}`, 1),
    ...subjectRows(request, request.category === "loss" ? "Would lose" : "Affects"),
    ...request.alsoAsks.flatMap((other) => [
      row("Also", `${other.risk} · ${other.reason}`),
      ...subjectRows(other, "Affects"),
    ]),
    ...unrated.map((part) => row("Not rated", part, 2)),
    ...(safer ? [row("Safer", safer)] : []),
    ...(request.patterns.length ? [row("Remembers", byLine(remembered(request), "accent"), 3)] : []),
  ];
  return { title: `Allow this ${tool} call?`, call, details };

  /** The reason names the first few subjects itself. */
  function subjectRows({ reason, subjects }: { reason: string; subjects: string[] }, label: string): Row[] {
    return subjects.every((subject) => reason.includes(subject)) ? [] : [row(label, subjects.join(", "))];
  }
}

/** What an approval would remember. A bare file name says too little, and the whole call need not stand twice. */
function remembered({ tool, text, patterns, subjects, alsoAsks }: ConfirmRequest): string {
  const named = new Set(subjects);
  const [first] = patterns;
  const isWholeCall = tool === "bash" ? first === text : first.startsWith(`${tool}(`) && !named.has(first);
  if (isWholeCall && patterns.length === 1 && first.length > LONGEST_REPEATED) return "exactly this call";
  if (alsoAsks.length || !patterns.every((pattern) => named.has(pattern))) return patterns.join("\n");
  const isLongList = patterns.length > NAMES_REPEATED && new Set(patterns).size === named.size;
  return `this risk, only for ${isLongList ? `the ${named.size} named above` : patterns.join(", ")}`;
}

/** Sets each span between guillemets. Spans that overlap become one. */
function mark(text: string, spans: Span[], style: (text: string) => string): string {
  const merged: Span[] = [];
  for (const { start, end } of spans.toSorted((a, b) => a.start - b.start)) {
    const last = merged.at(-1);
    if (last && start <= last.end) last.end = Math.max(last.end, end);
    else if (start < end) merged.push({ start, end });
  }
  const pieces = merged.map(
    ({ start, end }, index) => text.slice(merged[index - 1]?.end, start) + style(`»${text.slice(start, end)}«`),
  );
  return pieces.join("") + text.slice(merged.at(-1)?.end);
}
