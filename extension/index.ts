// pi-portcullis for pi: passes pi's events to the gate and its answers back. The addon makes every decision.
import { createRequire } from "node:module";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { blockEverything } from "./broken.ts";
import { registerGateCommand } from "./command.ts";
import { askUser } from "./confirm.ts";
import { warnOfOldPi } from "./pi-version.ts";
import { type Addon, Session } from "./session.ts";
import { completedCalls, type StreamEvent } from "./stream.ts";

export default function portcullis(pi: ExtensionAPI): void {
  // pi goes on unguarded when an extension throws while loading.
  try {
    guard(pi, loadAddon());
  } catch (error) {
    blockEverything(pi, error);
  }
}

function loadAddon(): Addon {
  const require = createRequire(import.meta.url);
  // Node's cache outlives /reload, and would skip the loader's check that the binary fits this version.
  delete require.cache[require.resolve("../index.js")];
  return require("../index.js");
}

function guard(pi: ExtensionAPI, addon: Addon): void {
  const session = new Session(pi, addon);
  registerGateCommand(pi, session);

  pi.on("session_start", (_event, ctx) => {
    warnOfOldPi(ctx);
    session.refresh(ctx);
  });
  pi.on("session_shutdown", (event) => session.stop(event.reason === "reload"));
  pi.on("agent_start", (_event, ctx) => session.refresh(ctx));
  pi.on("agent_end", (_event, ctx) => session.gate(ctx).observe({ type: "cancel" }));

  pi.on("message_start", ({ message }, ctx) => {
    if (message.role === "assistant") session.gate(ctx).observe({ type: "message" });
  });
  pi.on("message_update", announceCalls);
  pi.on("message_end", announceCalls);
  pi.on("tool_execution_end", ({ toolCallId: id, isError }, ctx) => {
    session.gate(ctx).observe({ type: "result", id, isError });
  });

  pi.on("tool_call", async ({ toolCallId: id, toolName: tool, input }, ctx) => {
    const decision = await session
      .gate(ctx)
      .check(
        { tool, input, cwd: ctx.cwd },
        { id, signal: ctx.signal, confirm: ctx.hasUI ? (request) => askUser(pi, ctx, request) : undefined },
      );
    if (decision.allowed) return undefined;
    session.showStatus();
    return { block: true, reason: decision.message, terminate: decision.terminate };
  });

  function announceCalls(event: StreamEvent, ctx: ExtensionContext): void {
    for (const { id, name: tool, arguments: input } of completedCalls(event)) {
      session.gate(ctx).observe({ type: "call", id, call: { tool, input, cwd: ctx.cwd } });
    }
  }
}
