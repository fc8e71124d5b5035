// Picks the tool calls out of a streaming message as soon as each is complete.
import type { ToolCall } from "@earendil-works/pi-ai";
import type { MessageEndEvent, MessageUpdateEvent } from "@earendil-works/pi-coding-agent";

export type StreamEvent = MessageUpdateEvent | MessageEndEvent;

/** A call may be given more than once; the gate ignores a repeat. */
export function completedCalls(event: StreamEvent): ToolCall[] {
  const { message } = event;
  if (message.role !== "assistant") return [];
  if (event.type === "message_end") {
    const willRun = message.stopReason !== "error" && message.stopReason !== "aborted";
    return willRun ? message.content.filter((block) => block.type === "toolCall") : [];
  }

  const update = event.assistantMessageEvent;
  if (update.type === "toolcall_end") return [update.toolCall];
  // Some providers end all calls together, but the start of one shows that the one before it is whole.
  const previous = update.type === "toolcall_start" ? message.content[update.contentIndex - 1] : undefined;
  return previous?.type === "toolCall" ? [previous] : [];
}
