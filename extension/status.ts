// The gate's line in pi's footer, and its notices.
import type { ExtensionContext, ThemeColor } from "@earendil-works/pi-coding-agent";
import type { Activity, Status } from "../index.js";
import { wrapHanging } from "./wrap.ts";

const CHAT_MARGINS = 3;
const HANGING_INDENT = 6;
const MODE_COLOURS = { standard: "dim", relaxed: "warning", yolo: "error" } as const;
const ACTIVITIES = { idle: "", judging: "judging…", waiting: "waiting for you" };

export function showGateStatus(ctx: ExtensionContext, status: Status, activity: Activity): void {
  const { mode, breaker, judgePaused } = status;
  const fields = [
    `gate ${mode}`,
    breaker.tripped ? "stopped: /gate reset" : mode === "yolo" && "nothing is checked",
    judgePaused && "judge is down",
    ACTIVITIES[activity],
  ];
  setFooter(ctx, fields.filter(Boolean).join(" · "), breaker.tripped ? "error" : MODE_COLOURS[mode]);
}

export function setFooter(ctx: ExtensionContext, text: string, colour: ThemeColor): void {
  ctx.ui.setStatus("portcullis", painter(ctx)(text, colour));
}

/** Colours text in the terminal only: an RPC client would show the escape codes. */
export function painter(ctx: ExtensionContext): (text: string, colour: ThemeColor) => string {
  return (text, colour) => (ctx.mode === "tui" ? ctx.ui.theme.fg(colour, text) : text);
}

/** Shows a report to the user, and not to the agent. */
export function show(ctx: ExtensionContext, lines: string[]): void {
  const width = Math.max(20, (process.stdout.columns || 80) - CHAT_MARGINS);
  const fit = (line: string): string[] => wrapHanging(line, width, HANGING_INDENT);
  const shown = ctx.mode === "tui" ? lines.flatMap(fit).map((line) => ctx.ui.theme.fg("text", line)) : lines;
  notify(ctx, shown.join("\n"));
}

/** pi drops notices where it has no UI, so there they go to stderr. */
export function notify(ctx: ExtensionContext, message: string, type: "info" | "warning" | "error" = "info"): void {
  if (ctx.hasUI) ctx.ui.notify(message, type);
  else process.stderr.write(`${message}\n`);
}
