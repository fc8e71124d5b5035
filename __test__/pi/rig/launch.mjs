// Turns a scenario into pi's files, arguments and environment.
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { pathWith } from "../../../scripts/tools.mjs";
import { startProvider } from "./provider.mjs";
import { report } from "./report.mjs";
import { createSandbox, readJsonLines } from "./sandbox.mjs";

const here = (file) => fileURLToPath(new URL(file, import.meta.url));

export const PACKAGE = here("../../..");
export const PI = here("../../../node_modules/.bin/pi");

/** Dollars for a million tokens, so that one answer of the judge costs 0.11. */
const JUDGE_COST = { input: 1000, output: 1000, cacheRead: 0, cacheWrite: 0 };

let path;
/** A `PATH` whose Node can run pi. */
export const piPath = () => (path ??= pathWith("node"));

function models(baseUrl) {
  const provider = (...models) => ({ baseUrl, api: "openai-completions", apiKey: "rig", models });
  const decider = { type: "classifier", id: "decider", api: "typesafe-system-one", contextWindow: 8000 };
  return {
    providers: {
      rig: provider({ id: "agent" }, { id: "judge", cost: JUDGE_COST, reasoning: true }, decider),
      elsewhere: provider({ id: "outsider" }),
    },
  };
}

function mcpServers(mcp) {
  const server = (tools) => ({
    command: "node",
    args: [here("mcp-server.mjs"), JSON.stringify(tools)],
    exposure: "direct",
  });
  return { mcpServers: Object.fromEntries(Object.entries(mcp).map(([name, tools]) => [name, server(tools)])) };
}

/** Starts the provider and fills the sandbox. The caller starts `command`, and calls `close` at the end. */
export async function prepare(scenario) {
  const { extensions = [PACKAGE], realTools = [], toolOutput = "(recorded by the rig)", mcp = {} } = scenario;
  const { agentDir = ".pi/agent" } = scenario;
  const sandbox = scenario.sandbox ?? createSandbox();
  const provider = await startProvider(scenario);
  const settings = typeof scenario.settings === "function" ? scenario.settings(provider) : scenario.settings;
  sandbox.write({
    ".rig/events.jsonl": "",
    [`${agentDir}/models.json`]: models(provider.baseUrl),
    [`${agentDir}/mcp.json`]: mcpServers(mcp),
    ...(settings && { [`${agentDir}/settings.json`]: settings }),
    ...scenario.files,
  });

  const eventFile = sandbox.path(".rig/events.jsonl");
  const events = () => readJsonLines(eventFile);
  return {
    sandbox,
    provider,
    eventFile,
    events,
    command: [
      scenario.pi ?? PI,
      ...["--model", "rig/agent", "--no-builtin-tools"],
      ...(scenario.session ?? ["--no-session"]),
      ...[here("before.ts"), ...extensions, here("after.mjs")].flatMap((path) => ["--extension", path]),
      ...(scenario.piArgs ?? []),
    ],
    env: {
      ...sandbox.env,
      PATH: piPath(),
      PI_CODING_AGENT_DIR: sandbox.path(agentDir),
      RIG_EVENTS: eventFile,
      RIG_OPTIONS: JSON.stringify({ realTools, toolOutput }),
      ...scenario.env,
    },
    report: () => report(events(), provider, sandbox),
    close() {
      provider.close();
      if (!scenario.sandbox) sandbox.remove();
    },
  };
}

/** Copies the built package to `folder`, for a test that damages it. */
export function copyPackage(folder) {
  const { files } = JSON.parse(readFileSync(join(PACKAGE, "package.json"), "utf8"));
  const wanted = (name) => name === "package.json" || name.endsWith(".node") || files.includes(name);
  for (const name of readdirSync(PACKAGE).filter(wanted)) {
    cpSync(join(PACKAGE, name), join(folder, name), { recursive: true });
  }
  return folder;
}
