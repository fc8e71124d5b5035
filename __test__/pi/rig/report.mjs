// What became of each call, from the events of a run.
import { readJsonLines } from "./sandbox.mjs";

export function report(events, provider, sandbox) {
  const byKey = new Map(events.map((event) => [`${event.type} ${event.id}`, event]));
  const find = (type, id) => byKey.get(`${type} ${id}`);
  const at = (type, id) => find(type, id)?.at;
  const ofType = (type) => events.filter((event) => event.type === type);
  const starts = ofType("start");
  const messageEnds = new Map(provider.calls.map((call) => [call.id, call.messageEnd]));

  // pi does not say which call a dialog belongs to: take the oldest call inside the gate that has had none.
  const dialogs = [];
  const inGate = new Set();
  const prompted = new Set();
  for (const { type, ...event } of events) {
    if (type === "gate_enter") inGate.add(event.id);
    else if (type === "gate_leave" || type === "end") inGate.delete(event.id);
    else if (type === "dialog") {
      const call = [...inGate].find((id) => !prompted.has(id)) ?? [...inGate][0];
      prompted.add(call);
      dialogs.push({ call, ...event });
    }
  }

  function outcome(id) {
    if (find("execute", id) || find("result", id)) return "ran";
    if (!find("end", id)) return "unfinished";
    return find("gate_enter", id) ? "blocked" : "invalid";
  }

  const calls = starts.map(({ id, parent, tool, input, at: startedAt }) => {
    // MCP tools and codemode have no stub: use their first nested call, or their instant result.
    const ranAt = at("execute", id) ?? starts.find((event) => event.parent === id)?.at ?? at("result", id);
    return {
      id,
      parent,
      tool,
      input,
      outcome: outcome(id),
      prompted: prompted.has(id),
      delayMs: (ranAt ?? at("end", id)) - (messageEnds.get(id) ?? startedAt),
      gateMs: (at("gate_leave", id) ?? at("end", id)) - at("gate_enter", id),
      result: find("end", id)?.text,
    };
  });

  return {
    calls,
    dialogs,
    blockedEvents: ofType("blocked").map((event) => event.data),
    loadMs: at("load_end") - at("load_start"),
    judgeRequests: provider.judgeRequests,
    log: readJsonLines(sandbox.path(".pi/pi-permission-gate.jsonl")),
  };
}
