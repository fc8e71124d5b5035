// llama.cpp's server and two proxies, on loopback. They run until the test file ends.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, inject } from "vitest";
import { until } from "../pi/rig/index.mjs";

export const APIS = ["openai-completions", "anthropic-messages"];
export const KEY = "key-of-the-test-server";
export const CONTEXT_TOKENS = 2048;
const PROXY_LOGIN = "dev:password-of-the-test-proxy";

/**
 * The model is too small to follow instructions, so a grammar keeps it to a verdict of one risk. The schema that the
 * direct transport sends in OpenAI's protocol replaces the grammar: there the risk is the model's own.
 */
export const verdictGrammar = (risk) =>
  String.raw`root ::= "{\"risk\":\"${risk}\",\"reason\":\"" [A-Z] [a-z ]{8,40} "\"}"`;

/** A loaded machine can take longer than the default for a model's first answer. */
export const PATIENT = { timeoutMs: 120_000 };

const home = mkdtempSync(join(tmpdir(), "pi-portcullis-servers-"));
const children = [];
afterAll(async () => {
  // proxy.py stops its worker only when it is asked to end.
  const ended = children.filter((child) => child.kill()).map((child) => once(child, "exit"));
  await Promise.all(ended);
  rmSync(home, { recursive: true });
});

/** Gives the port that the program announces, and all that it has printed. */
async function start(program, args, announcement) {
  const child = spawn(program, args, { env: { PATH: inject("path"), HOME: home, PYTHONUNBUFFERED: "1" } });
  children.push(child);
  const server = { output: "" };
  const record = (text) => {
    server.output += text;
  };
  child.on("error", record);
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", record);
  const [, port] = await until(
    () => announcement.exec(server.output),
    () => `${program}, which printed:\n${server.output}`,
  );
  return Object.assign(server, { port });
}

export async function startLlama({ grammar, certificate } = {}) {
  const args = [
    ...["--model", inject("model"), "--host", "127.0.0.1", "--port", "0", "--api-key", KEY],
    ...["--ctx-size", String(CONTEXT_TOKENS), "--parallel", "1", "--threads", "1", "--poll", "0", "--temp", "0"],
    // Without it, the model can repeat itself until `maxTokens`.
    ...["--repeat-penalty", "1.3"],
    ...(grammar ? ["--grammar", grammar] : []),
    ...(certificate ? ["--ssl-cert-file", certificate.pem, "--ssl-key-file", certificate.key] : []),
  ];
  const { port } = await start("llama-server", args, /listening on \w+:\/\/127\.0\.0\.1:(\d+)\s/);
  const baseUrl = `${certificate ? "https" : "http"}://127.0.0.1:${port}/v1`;
  return { port, baseUrl, endpoint: (api) => ({ api, baseUrl, model: "smollm2", apiKeyEnv: "JUDGE_KEY" }) };
}

function startHttpProxy(certificate) {
  const args = [
    ...["--hostname", "127.0.0.1", "--port", "0", "--basic-auth", PROXY_LOGIN],
    ...["--num-acceptors", "1", "--num-workers", "1", "--log-level", "debug"],
    ...(certificate ? ["--cert-file", certificate.pem, "--key-file", certificate.key] : []),
  ];
  return start("proxy", args, /Listening on 127\.0\.0\.1:(\d+)\s/);
}

function startSocksProxy() {
  const args = ["-l", `socks5://127.0.0.1:0#${PROXY_LOGIN}`, "--auth", "0", "-v"];
  return start("pproxy", args, /Serving on .*127\.0\.0\.1:(\d+) by/);
}

/** `scheme` is http, https or socks5. The proxy asks each connection for `PROXY_LOGIN`. */
export async function startProxy(scheme, certificate) {
  const proxy = await (scheme === "socks5" ? startSocksProxy() : startHttpProxy(scheme === "https" && certificate));
  return {
    url: (login = PROXY_LOGIN) => `${scheme}://${login}@127.0.0.1:${proxy.port}`,
    connectionsTo: ({ port }) =>
      proxy.output.split(new RegExp(`(?:->|Connected to upstream) 127.0.0.1:${port}\\b`)).length - 1,
  };
}
