// Runs pi's terminal interface in a tmux server of its own.
import { execFileSync, spawnSync } from "node:child_process";
import { pathWith } from "../../../scripts/tools.mjs";
import { prepare } from "./launch.mjs";
import { until } from "./until.mjs";

export async function startTui({ columns = 80, rows = 30, ...scenario }) {
  const rig = await prepare(scenario);
  const env = { ...rig.env, PATH: pathWith("node", "tmux"), LANG: "C.UTF-8", COLORTERM: "truecolor" };
  const server = ["-u", "-S", rig.sandbox.path(".rig/tmux"), "-f", rig.sandbox.path(".rig/tmux.conf")];
  const tmux = (...args) => execFileSync("tmux", [...server, ...args], { env, encoding: "utf8" });
  const config = ["status off", "escape-time 0", "extended-keys on", "remain-on-exit on"];
  rig.sandbox.write({ ".rig/tmux.conf": config.map((option) => `set -gq ${option}\n`).join("") });
  tmux("new-session", "-d", "-x", `${columns}`, "-y", `${rows}`, "-c", rig.sandbox.cwd, ...rig.command);

  const screen = ({ colour = false } = {}) => tmux("capture-pane", "-p", ...(colour ? ["-e"] : []));
  const waitUntil = (probe) => until(probe, () => `${probe}. The screen shows:\n${screen()}`);
  const tui = {
    ...rig,
    tmux,
    screen,
    waitUntil,
    /** Resolves with the screen once it shows `pattern`. */
    waitFor(pattern) {
      const probe = () => [screen()].find((text) => text.match(pattern));
      return until(probe, () => `${pattern}. The screen shows:\n${screen()}`);
    },
    press: (...keys) => tmux("send-keys", ...keys),
    type: (text) => tmux("send-keys", "-l", text),
    async submit(text) {
      tui.type(text);
      await tui.waitFor(text);
      tui.press("Enter");
    },
    resize: (columns, rows) => tmux("resize-window", "-x", `${columns}`, "-y", `${rows}`),
    close() {
      // On a hang-up pi would still write to the home while that is removed.
      const [isDead, pid] = tmux("display-message", "-p", "#{pane_dead} #{pane_pid}").split(" ").map(Number);
      if (!isDead) process.kill(pid, "SIGKILL");
      spawnSync("tmux", [...server, "kill-server"], { env });
      rig.close();
    },
  };
  try {
    await waitUntil(() => rig.events().some((event) => event.type === "ready"));
  } catch (error) {
    tui.close();
    throw error;
  }
  return tui;
}
