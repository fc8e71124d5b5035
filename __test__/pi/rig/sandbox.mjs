// A scratch home with one git project in it, and an environment that confines pi to it.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

const INHERITED = ["PATH", "LANG", "TMPDIR", "SystemRoot"];

export const readJsonLines = (path) =>
  existsSync(path)
    ? readFileSync(path, "utf8")
        .split("\n")
        .slice(0, -1)
        .map((line) => JSON.parse(line))
    : [];

/** Paths given to `write`, `read` and `path` are relative to the home; the project is `app/`. */
export function createSandbox() {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "pi-rig-")));
  const path = (name) => join(home, name);
  const sandbox = {
    home,
    cwd: path("app"),
    env: {
      ...Object.fromEntries(INHERITED.map((name) => [name, process.env[name]])),
      HOME: home,
      USERPROFILE: home,
      PI_OFFLINE: "1",
      PI_SKIP_VERSION_CHECK: "1",
    },
    path,
    read: (name) => readFileSync(path(name), "utf8"),
    write(files) {
      for (const [name, content] of Object.entries(files)) {
        mkdirSync(dirname(path(name)), { recursive: true });
        writeFileSync(path(name), typeof content === "string" ? content : JSON.stringify(content, null, 2));
      }
    },
    remove: () => rmSync(home, { recursive: true, force: true, maxRetries: 5 }),
  };

  sandbox.write({ "app/README.md": "# app\n", "app/.gitignore": ".env\nbuild\n" });
  const git = (...args) => execFileSync("git", args, { cwd: sandbox.cwd, env: sandbox.env });
  git("init", "--quiet", "--initial-branch=main");
  git("add", ".");
  git("-c", "user.name=dev", "-c", "user.email=dev@example.com", "commit", "--quiet", "--message=Start");
  return sandbox;
}
