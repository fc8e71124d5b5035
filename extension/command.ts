// `/gate`: the mode, the state of the session, and the approvals.
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { AutocompleteItem } from "@earendil-works/pi-tui";
import { counted, entryLines, explanationLines, table, tally } from "../bin/text.mjs";
import type { Gate, Mode } from "../index.js";
import { completeApprovals, manageApprovals } from "./approvals.ts";
import type { Session } from "./session.ts";
import { notify, painter, show } from "./status.ts";

export const COMMAND_NAMES = ["gate", "auto-guard"];

const DECISIONS_SHOWN = 10;

const MODES: Record<Mode, string> = {
  standard: "Ask about risky calls, and deny the worst",
  relaxed: "Run risky calls, and ask about the worst",
  yolo: "Run everything, unchecked",
};

type Subcommand = {
  description: string;
  run: (gate: Gate, ctx: ExtensionContext, rest: string) => void | Promise<void>;
};

const SUBCOMMANDS = new Map<string, Subcommand>([
  ["status", { description: "Mode, judge, counts and cost", run: showStatus }],
  ["why", { description: "The recent decisions and their reasons", run: showRecent }],
  ["explain", { description: "How a command would be rated, without running it", run: explain }],
  ["approvals", { description: "List or revoke what you have approved", run: manageApprovals }],
  ...Object.entries(MODES).map(([mode, description]): [string, Subcommand] => [
    mode,
    { description, run: (gate, ctx) => setMode(gate, ctx, mode as Mode) },
  ]),
  ["reset", { description: "Lift a stop after repeated denials, and select standard", run: reset }],
]);

export function registerGateCommand(pi: ExtensionAPI, session: Session): void {
  async function handler(args: string, ctx: ExtensionContext): Promise<void> {
    const [, name = "", rest = ""] = /^(\S*)\s*(.*)$/s.exec(args.trim()) ?? [];
    const run = name ? (SUBCOMMANDS.get(name.toLowerCase())?.run ?? showUsage) : ctx.hasUI ? pickMode : showStatus;
    session.refresh(ctx);
    try {
      await run(session.gate(ctx), ctx, rest);
    } catch (error) {
      notify(ctx, error instanceof Error ? error.message : String(error), "error");
    }
    session.showStatus();
  }

  function getArgumentCompletions(prefix: string): AutocompleteItem[] | null {
    const items = prefix.startsWith("approvals ")
      ? completeApprovals(session, prefix)
      : [...SUBCOMMANDS].map(([name, { description }]) => ({ value: name, label: name, description }));
    const fitting = items.filter(({ value }) => value.startsWith(prefix) && value !== prefix);
    return fitting.length ? fitting : null;
  }

  for (const name of COMMAND_NAMES) {
    const description = name === "gate" ? "Permission gate: mode, status, reasons and approvals" : "The same as /gate";
    pi.registerCommand(name, { description, handler, getArgumentCompletions });
  }
}

function showUsage(_gate: Gate, ctx: ExtensionContext): void {
  const rows = [...SUBCOMMANDS].map(([name, { description }]): [string, string] => [`/gate ${name}`, description]);
  notify(ctx, ["Usage:", ...table(rows, (text) => text)].join("\n"), "warning");
}

async function pickMode(gate: Gate, ctx: ExtensionContext): Promise<void> {
  const modes = Object.keys(MODES) as Mode[];
  const labels = modes.map((mode) => `${mode.padEnd(9)} ${MODES[mode]}`);
  const picked = await ctx.ui.select(`Gate mode (now ${gate.mode})`, labels);
  const mode = modes.find((_, index) => labels[index] === picked);
  if (mode) setMode(gate, ctx, mode);
}

function setMode(gate: Gate, ctx: ExtensionContext, mode: Mode): void {
  gate.mode = mode;
  notify(ctx, `Gate mode: ${mode}. ${MODES[mode]}.`, mode === "standard" ? "info" : "warning");
}

function reset(gate: Gate, ctx: ExtensionContext): void {
  gate.reset();
  notify(ctx, "Gate reset: the mode is standard, and the count of denials is 0.");
}

function showStatus(gate: Gate, ctx: ExtensionContext): void {
  const { mode, blockLevel, fallback, judge, review, judgePaused, breaker, usage, ...status } = gate.status();
  const paint = painter(ctx);
  const stop = breaker.tripped ? paint(" · stopped until /gate reset", "error") : "";
  const rows: [string, string][] = [
    ["Mode", `${mode} · blockLevel ${blockLevel} · fallback ${fallback}`],
    ["Judge", `${judge} · review ${review ? "on" : "off"}${judgePaused ? paint(" · down", "error") : ""}`],
    ["Decisions", tally(status.decisions)],
    ["Decided by", tally({ ...status.sources })],
    ["Denials", `${breaker.inARow} in a row, ${breaker.total} in all${stop}`],
    [
      "Cost",
      `$${usage.cost.total.toFixed(4)} · ${counted(status.requests, "request")} · ${counted(usage.totalTokens, "token")}`,
    ],
    ["Log", status.logPath],
    ...status.notices.map((notice): [string, string] => ["Notice", paint(notice, "warning")]),
  ];
  show(ctx, table(rows, paint));
}

function showRecent(gate: Gate, ctx: ExtensionContext): void {
  const recent = gate.recent().slice(-DECISIONS_SHOWN);
  const lines = recent.flatMap((entry) => entryLines(entry, painter(ctx), (time) => time.toTimeString().slice(0, 5)));
  show(ctx, lines.length ? lines : ["The gate has made no decision in this session yet."]);
}

async function explain(gate: Gate, ctx: ExtensionContext, command: string): Promise<void> {
  if (!command) return notify(ctx, "Usage: /gate explain <command>", "warning");
  show(ctx, explanationLines(await gate.explain({ tool: "bash", input: { command }, cwd: ctx.cwd }), painter(ctx)));
}
