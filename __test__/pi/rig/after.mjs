// Loaded after the gate. Marks when the gate finished loading and when it let a call through.
import { record } from "./events.mjs";

export default function (pi) {
  record("load_end");
  pi.on("tool_call", (e) => record("gate_leave", { id: e.toolCallId }));
}
