// Plays the user's side of pi's RPC mode.
import { record } from "./events.mjs";

const DIALOGS = new Set(["select", "confirm", "input", "editor"]);

/** Takes the scenario's steps one at a time, answers dialogs, and closes pi's input after the last. */
export async function speakRpc(child, scenario, rig, seen) {
  const rules = (scenario.dialogs ?? []).map((rule) => ({ times: Number.POSITIVE_INFINITY, ...rule }));
  const send = (message) => child.stdin.write(`${JSON.stringify(message)}\n`);
  let stepDone = () => {};

  async function answerDialog({ type: _, id, ...request }) {
    const rule = rules.find((rule) => rule.times > 0 && new RegExp(rule.match ?? "").test(request.title));
    if (rule) rule.times--;
    record("dialog", request, rig.eventFile);
    if (rule?.abort) return send({ id: "aside", type: "abort" });
    await rule?.waitFor?.(rig);
    const value = rule?.choose && request.options ? request.options.find((o) => o.match(rule.choose)) : rule?.text;
    record("answer", {}, rig.eventFile);
    send({ type: "extension_ui_response", id, ...(value === undefined ? { cancelled: true } : { value }) });
  }

  function receive(message) {
    const { type, method } = message;
    if (type === "agent_settled") stepDone();
    else if (type === "extension_error") seen.errors.push(message.error);
    else if (type === "response" && message.id !== "aside") {
      if (!message.success) seen.errors.push(message.error);
      if (message.command !== "prompt") seen.responses.push(message.data);
      if (message.command !== "prompt" || !message.success || message.data?.disposition === "handled") stepDone();
    } else if (method === "notify") seen.notices.push(message.message);
    else if (method === "setStatus") seen.statuses.push(message.statusText);
    else if (DIALOGS.has(method)) answerDialog(message);
  }

  let pending = "";
  child.stdout.setEncoding("utf8").on("data", (chunk) => {
    const lines = (pending + chunk).split("\n"); // Not readline, which also splits on U+2028.
    pending = lines.pop();
    for (const line of lines) if (line.startsWith("{")) receive(JSON.parse(line));
  });
  child.stdin.on("error", () => {}); // pi exited early; the report carries its exit code and stderr.
  child.on("close", () => stepDone());

  for (const step of scenario.prompts) {
    if (child.exitCode !== null || child.signalCode !== null) break;
    if (typeof step === "function") await step({ ...rig, seen, send });
    else {
      send(typeof step === "string" ? { type: "prompt", message: step } : step);
      await new Promise((resolve) => {
        stepDone = resolve;
      });
    }
  }
  child.stdin.end();
}
