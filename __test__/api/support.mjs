// What the API tests share: a scratch home with one project, a scripted judge and loopback servers.
// The commands in these tests are data. None is run.
import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { afterEach, beforeEach, onTestFinished, vi } from "vitest";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const { evaluatePolicy, Gate, readSettings, version } = createRequire(import.meta.url)(root);

/** Made anew for each test. */
export const world = { home: "", cwd: "" };

export function write(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { mode: 0o755 });
}

export const git = (...args) =>
  execFileSync("git", ["-c", "user.name=dev", "-c", "user.email=dev@example.com", ...args], { cwd: world.cwd });

beforeEach(() => {
  world.home = realpathSync(mkdtempSync(join(tmpdir(), "portcullis-")));
  world.cwd = join(world.home, "app");
  for (const name of Object.keys(process.env).filter((name) => /^(PI_|GIT_)|_proxy$/i.test(name))) {
    vi.stubEnv(name, undefined);
  }
  vi.stubEnv("HOME", world.home);
  vi.stubEnv("USERPROFILE", world.home);
  write(join(world.cwd, "README.md"), "# app\n");
  git("init", "-q", "-b", "main");
  git("add", ".");
  git("commit", "-qm", "Start");
});

afterEach(() => {
  vi.unstubAllEnvs();
  rmSync(world.home, { recursive: true, force: true });
});

export const call = (tool, input) => ({ tool, input, cwd: world.cwd });
export const bash = (command) => call("bash", { command });
export const verdict = (risk, reason = `It is ${risk}.`) => JSON.stringify({ risk, reason });
export const never = () => new Promise(() => {});
export const until = (condition) => vi.waitUntil(condition, { timeout: 60_000, interval: 2 });

/** A judge that gives each of `risks` in turn, and the last from then on. */
export function judgeSaying(...risks) {
  return vi.fn(async () => verdict(risks.length > 1 ? risks.shift() : risks[0]));
}

export const requestsTo = (mock) => mock.mock.calls.map(([request]) => request);

/** A gate whose notices are kept in `gate.notices`. */
export function gateWith(options = {}) {
  const notices = [];
  return Object.assign(new Gate({ onNotice: (notice) => notices.push(notice), ...options }), { notices });
}

/** Checks a call with a user who gives `answer`. The result has the `question`, if there was one. */
export async function answering(gate, toolCall, answer, options) {
  const confirm = vi.fn(() => answer);
  return { ...(await gate.check(toolCall, { confirm, ...options })), question: requestsTo(confirm)[0] };
}

export const logPath = () => join(world.home, ".pi", "pi-permission-gate.jsonl");
export const logText = () => readFileSync(logPath(), "utf8");
export const logLines = () => logText().trimEnd().split("\n").map(JSON.parse);

/** Listens on loopback until the test ends, and gives the port. */
export async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return server.address().port;
}

export const ANSWERS = {
  "openai-completions": (content, finish = "stop") => ({
    choices: [{ message: { role: "assistant", content }, finish_reason: finish }],
    usage: { prompt_tokens: 120, completion_tokens: 9, prompt_tokens_details: { cached_tokens: 20 } },
  }),
  "anthropic-messages": (text, finish = "end_turn") => ({
    content: [
      { type: "thinking", thinking: "hm" },
      { type: "text", text },
    ],
    stop_reason: finish,
    usage: { input_tokens: 100, output_tokens: 9, cache_read_input_tokens: 20 },
  }),
};

/**
 * An endpoint that plays `steps` in turn, and the last from then on. A step is `{ text, finish }`,
 * `{ status, headers, error }` or a function of the response.
 */
export async function endpointPlaying(api, ...steps) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const seen = { url: request.url, headers: request.headers, at: performance.now(), closed: false };
    response.on("close", () => Object.assign(seen, { closed: true }));
    requests.push(Object.assign(seen, { body: JSON.parse(Buffer.concat(await request.toArray())) }));
    const step = steps.length > 1 ? steps.shift() : steps[0];
    if (typeof step === "function") return step(response);
    response.writeHead(step.status ?? 200, { "content-type": "application/json", ...step.headers });
    const body = step.status ? { error: { message: step.error ?? "scripted" } } : ANSWERS[api](step.text, step.finish);
    response.end(JSON.stringify(body));
  });
  return { requests, endpoint: { api, baseUrl: `http://127.0.0.1:${await listen(server)}/v1`, model: "small" } };
}

/** The arguments that make Node run `source` with the API and `bash` in scope. */
export function nodeArguments(source) {
  const prelude = `const { evaluatePolicy, Gate } = require(${JSON.stringify(root)});
    const bash = (command) => ({ tool: "bash", input: { command }, cwd: ${JSON.stringify(world.cwd)} });`;
  return ["-e", `${prelude}\n(async () => { ${source} })();`];
}

/** Runs Node until it exits by itself, and gives what it printed. */
export async function node(...args) {
  return (await promisify(execFile)(process.execPath, args, { cwd: root, timeout: 150_000 })).stdout.trim();
}

export const inNode = (source) => node(...nodeArguments(source));
