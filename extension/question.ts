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

/** A paragraph, whose later lines hang under its first. */
export type Row = { label: string; text: string };

export type Question = { title: string; call: Row[]; details: Row[] };

const CHOICES: Choice[] = [
  { answer: "once", key: "y", label: "Allow once" },
  { answer: "session", key: "s", label: "Allow for this session" },
  { answer: "always", key: "a", label: "Always in this project" },
  { answer: "deny", key: "n", label: "Deny" },
  { answer: "explain", key: "t", label: "Deny and tell the agent why" },
];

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
  const row = (label: string, text: string): Row => ({ label: paint(label, "muted"), text });
  const origin = (script?: string): string => (script ? byLine(`  (in ${script})`, "muted") : "");

  const asking = [request, ...request.alsoAsks];
  const whole = asking.some(({ part }) => part === text.trim());
  const call = whole
    ? [row("Risky", risky(text))]
    : [
        ...new Map(asking.map(({ part, script }) => [part, row("Risky", risky(part) + origin(script))])).values(),
        row(
          "Full call",
          mark(
            text,
            asking.map(({ span }) => span),
            risky,
          ),
        ),
      ];

  const ratedBy = RATED_BY[request.source];
  const details = [
    row("Risk", `${risky(risk)}${ratedBy ? paint(` (${ratedBy})`, "muted") : ""} · ${request.reason}`),
    ...subjectRows(request, request.category === "loss" ? "Would lose" : "Affects"),
    ...request.alsoAsks.flatMap((other) => [
      row("Also", `${other.risk} · ${other.reason}`),
      ...subjectRows(other, "Affects"),
    ]),
    ...request.notUnderstood.map((part) => row("Not rated", part)),
    ...(safer ? [row("Safer", safer)] : []),
    ...request.patterns.map((pattern, index) => row(index ? "" : "Remembers", byLine(pattern, "accent"))),
  ];
  return { title: `Allow this ${tool} call?`, call, details };

  /** The reason names the first few subjects itself. */
  function subjectRows({ reason, subjects }: { reason: string; subjects: string[] }, label: string): Row[] {
    return subjects.every((subject) => reason.includes(subject)) ? [] : [row(label, subjects.join(", "))];
  }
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
