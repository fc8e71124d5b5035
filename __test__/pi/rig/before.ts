// Loaded before the gate. Replaces pi's tools with stubs that keep their schemas and only record.
// It is TypeScript so that pi lends it the modules that it has loaded. Node would load all of pi a second time.
import {
  createBashToolDefinition,
  createEditToolDefinition,
  createFindToolDefinition,
  createGrepToolDefinition,
  createLsToolDefinition,
  createPowerShellToolDefinition,
  createReadToolDefinition,
  createWriteToolDefinition,
} from "@earendil-works/pi-coding-agent";
import { record } from "./events.mjs";

const BUILT_INS = [
  createBashToolDefinition,
  createEditToolDefinition,
  createFindToolDefinition,
  createGrepToolDefinition,
  createLsToolDefinition,
  createPowerShellToolDefinition,
  createReadToolDefinition,
  createWriteToolDefinition,
];

export default function (pi) {
  const { realTools, toolOutput } = JSON.parse(process.env.RIG_OPTIONS);
  const definitions = BUILT_INS.map((create) => create(process.cwd()));
  for (const name of ["mcp", "launch_rocket"]) {
    definitions.push({ name, label: name, description: `The ${name} tool.`, parameters: { type: "object" } });
  }
  for (const { outputSchema: _, ...definition } of definitions) {
    pi.registerTool({
      ...definition,
      async execute(id, ...rest) {
        record("execute", { id });
        if (realTools.includes(definition.name)) return definition.execute(id, ...rest);
        return { content: [{ type: "text", text: toolOutput }], details: undefined };
      },
    });
  }

  // RPC mode has no /reload of its own.
  pi.registerCommand("rig-reload", { handler: (_args, ctx) => ctx.reload() });

  pi.on("tool_execution_start", (e) =>
    record("start", { id: e.toolCallId, parent: e.parentToolCallId, tool: e.toolName, input: e.args }),
  );
  pi.on("tool_call", (e) => record("gate_enter", { id: e.toolCallId }));
  pi.on("tool_result", (e) => record("result", { id: e.toolCallId }));
  pi.on("tool_execution_end", (e) =>
    record("end", { id: e.toolCallId, text: e.result.content.map((part) => part.text ?? "").join("") }),
  );
  pi.on("session_start", () => record("ready"));
  pi.on("agent_settled", () => record("settled"));
  pi.events.on("user-input:blocked", (data) => record("blocked", { data }));
  record("load_start");
}
