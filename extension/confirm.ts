// Puts the gate's question to the user: a dialog in the terminal, `select` over RPC.
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Answer, ConfirmRequest } from "../index.js";
import { PermissionDialog } from "./dialog.ts";
import { type Choice, choicesOf, wordQuestion } from "./question.ts";

const LABEL_LENGTH = 120;

export async function askUser(pi: ExtensionAPI, ctx: ExtensionContext, request: ConfirmRequest): Promise<Answer> {
  const label = `Permission needed (${request.risk} risk): ${request.reason}`.split("\n")[0].slice(0, LABEL_LENGTH);
  pi.events.emit("user-input:blocked", { active: true, label });
  try {
    const choice = await (ctx.mode === "tui" ? showDialog(ctx, request, label) : select(ctx, request));
    if (choice?.answer !== "explain") return choice?.answer ?? "deny";
    const options = { signal: request.signal, blockedKind: "permission" } as const;
    const why = await ctx.ui.input("Denied. Tell the agent why, or what to do instead:", undefined, options);
    return why?.trim() ? { deny: why } : "deny";
  } finally {
    pi.events.emit("user-input:blocked", { active: false });
  }
}

function showDialog(ctx: ExtensionContext, request: ConfirmRequest, label: string): Promise<Choice | undefined> {
  const wasTyping = ctx.ui.getEditorText() !== "";
  return ctx.ui.custom<Choice | undefined>(
    (tui, theme, keybindings, done) => new PermissionDialog(request, { tui, theme, keybindings, done, wasTyping }),
    { blocked: { kind: "permission", message: label } },
  );
}

async function select(ctx: ExtensionContext, request: ConfirmRequest): Promise<Choice | undefined> {
  const { title, call, details } = wordQuestion(request, (text) => text);
  const rows = [...call, ...details].map(
    ({ label, text }) => `${label && `${label}:`} ${text.replaceAll("\n", "\n  ")}`,
  );
  // `select` has no cursor, and clients start on the first option.
  const offered = choicesOf(request);
  const start = offered.findIndex(({ answer }) => answer === request.preselected);
  const labels = [...offered.slice(start), ...offered.slice(0, start)].map(({ label }) => label);
  const options = { signal: request.signal, blockedKind: "permission" } as const;
  const picked = await ctx.ui.select([title, ...rows].join("\n"), labels, options);
  return offered.find(({ label }) => label === picked);
}
