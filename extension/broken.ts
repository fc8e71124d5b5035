// Stands in for the gate when its addon cannot load, so that no call runs unchecked.
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { COMMAND_NAMES } from "./command.ts";
import { notify, setFooter } from "./status.ts";

export function blockEverything(pi: ExtensionAPI, error: unknown): void {
  const cause = error instanceof Error ? error.message : String(error);
  const message = `pi-portcullis could not load, so every tool call is blocked.\n${cause}`;
  const report = (ctx: ExtensionContext): void => notify(ctx, message, "error");

  pi.on("session_start", (_event, ctx) => {
    setFooter(ctx, "gate failed to load · every call is blocked", "error");
    report(ctx);
  });
  pi.on("tool_call", () => ({
    block: true,
    reason: `${message}\nPass this on to the user, and do not try to work around it.`,
    terminate: true,
  }));
  for (const name of COMMAND_NAMES) {
    pi.registerCommand(name, {
      description: "Show why the gate failed to load",
      handler: async (_, ctx) => report(ctx),
    });
  }
}
