// Runs real pi against a scripted agent and judge, and reports what the gate did. See README.md.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { prepare } from "./launch.mjs";
import { speakRpc } from "./rpc.mjs";

export { copyPackage, PACKAGE, PI, piPath } from "./launch.mjs";
export { createSandbox } from "./sandbox.mjs";
export { startTui } from "./tui.mjs";
export { until } from "./until.mjs";

export const bash = (command) => ({ tool: "bash", input: { command } });

export async function runPi({ mode = "rpc", prompts = ["Do the task."], timeoutMs = 150_000, ...scenario }) {
  const rig = await prepare(scenario);
  const [program, ...args] = rig.command;
  args.push(...(mode === "rpc" ? ["--mode", "rpc"] : ["--print", "--", ...prompts]));
  const child = spawn(program, args, {
    cwd: rig.sandbox.cwd,
    env: rig.env,
    stdio: mode === "rpc" ? "pipe" : ["ignore", "ignore", "pipe"],
    timeout: timeoutMs,
    killSignal: "SIGKILL",
  });
  const seen = { stderr: "", notices: [], statuses: [], responses: [], errors: [] };
  child.stderr.setEncoding("utf8").on("data", (chunk) => {
    seen.stderr += chunk;
  });
  try {
    const user = mode === "rpc" && speakRpc(child, { ...scenario, prompts }, rig, seen);
    const [[exitCode, signal]] = await Promise.all([once(child, "close"), user]);
    if (signal) throw new Error(`pi did not exit by itself, and ended on ${signal}.\n${seen.stderr}`);
    return { exitCode, ...seen, events: rig.events(), ...rig.report() };
  } finally {
    child.kill("SIGKILL");
    rig.close();
  }
}
