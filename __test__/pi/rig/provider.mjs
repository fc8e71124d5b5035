// A loopback provider with a scripted agent, a scripted judge and a scripted decision model.
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { now } from "./events.mjs";

const CHARS_PER_TOKEN = 4;
const USAGE = { prompt_tokens: 100, completion_tokens: 10, total_tokens: 110 };

const textOf = (content) =>
  typeof content === "string" ? content : (content ?? []).map((part) => part.text ?? "").join("");

function sendJson(res, status, body, headers = {}) {
  res.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
}

function openStream(res, usage) {
  res.writeHead(200, { "content-type": "text/event-stream" });
  const send = (delta, finish_reason = null, rest = {}) =>
    res.write(`data: ${JSON.stringify({ id: "rig", choices: [{ index: 0, delta, finish_reason }], ...rest })}\n\n`);
  const finish = (reason) => {
    send({}, reason, { usage });
    res.end("data: [DONE]\n\n");
  };
  return { send, finish };
}

/** Answers in the protocol of the request: Anthropic messages, or OpenAI chat completions with or without a stream. */
function say(req, res, body, content) {
  if (req.url.endsWith("/messages")) {
    const usage = { input_tokens: USAGE.prompt_tokens, output_tokens: USAGE.completion_tokens };
    return sendJson(res, 200, { content: [{ type: "text", text: content }], stop_reason: "end_turn", usage });
  }
  const message = { role: "assistant", content };
  if (!body.stream) return sendJson(res, 200, { choices: [{ message, finish_reason: "stop" }], usage: USAGE });
  const stream = openStream(res, USAGE);
  stream.send(message);
  stream.finish("stop");
}

function promptOf(body) {
  if (body.questions) return { system: JSON.stringify(body.questions), user: JSON.stringify(body.state) };
  const byRole = (...roles) => body.messages.filter((m) => roles.includes(m.role)).map((m) => textOf(m.content));
  return { system: [textOf(body.system), ...byRole("system", "developer")].join(""), user: byRole("user").join("\n") };
}

/** A decision model's answer to each question, with the probabilities that the script gives. */
function decide(body, probabilities) {
  const [choice, confidence] = Object.entries(probabilities).sort((a, b) => b[1] - a[1])[0];
  const answer = { type: "choice", choice, confidence, probabilities };
  return { answers: Object.fromEntries(Object.keys(body.questions).map((id) => [id, answer])) };
}

/** Starts the provider. `calls` and `judgeRequests` fill up as pi talks to it. */
export async function startProvider({ turns = [], tokensPerSecond = 0, judge = {} }) {
  const calls = [];
  const judgeRequests = [];
  const rules = (judge.rules ?? []).map((rule) => ({ times: Number.POSITIVE_INFINITY, ...rule }));
  let nextTurn = 0;

  async function playAgent(res) {
    const turnIndex = nextTurn++;
    const turn = turns[turnIndex] ?? "done";
    const stream = openStream(res);
    const sent = [];
    const start = now();
    let tokens = 0;
    for (const step of [turn].flat()) {
      if (typeof step === "string") stream.send({ role: "assistant", content: step });
      else if (typeof step === "function") await step(provider);
      else {
        const index = sent.length;
        const id = `call_${turnIndex}_${index}`;
        sent.push({ id, ...step });
        stream.send({ tool_calls: [{ index, id, type: "function", function: { name: step.tool, arguments: "" } }] });
        const json = JSON.stringify(step.input);
        for (const piece of tokensPerSecond ? json.match(new RegExp(`.{1,${CHARS_PER_TOKEN}}`, "gsu")) : [json]) {
          if (tokensPerSecond) await sleep(Math.max(0, start + (++tokens * 1000) / tokensPerSecond - now()));
          stream.send({ tool_calls: [{ index, function: { arguments: piece } }] });
        }
      }
    }
    const messageEnd = now();
    calls.push(...sent.map((call) => ({ ...call, messageEnd })));
    stream.finish(sent.length ? "tool_calls" : "stop");
  }

  async function playJudge(req, res, body) {
    const { system, user } = promptOf(body);
    const promptBytes = Buffer.byteLength(system + user);
    const request = { at: now(), model: body.model, system, user, promptBytes, headers: req.headers, body };
    judgeRequests.push(request);
    res.on("close", () => Object.assign(request, { closedAt: now(), answered: res.writableEnded }));

    const fits = ({ match = "" }) => (typeof match === "function" ? match(request) : new RegExp(match).test(user));
    const rule = rules.find((rule) => rule.times > 0 && fits(rule));
    if (rule) rule.times--;
    const { latencyMs = 0, waitFor, reply = "", probabilities, fault, headers } = { ...judge, ...rule };

    if (fault === "hang") return;
    await waitFor?.(provider);
    await sleep(latencyMs);
    if (fault === "reset") return res.destroy();
    if (fault === "stall") return openStream(res).send({ role: "assistant", content: "{" });
    if (fault) return sendJson(res, fault, { error: { message: `scripted ${fault}` } }, headers);
    if (body.questions) return sendJson(res, 200, decide(body, probabilities));
    say(req, res, body, typeof reply === "string" ? reply : JSON.stringify(reply));
  }

  const server = createServer(async (req, res) => {
    if (req.method !== "POST") return res.writeHead(404).end();
    try {
      const body = JSON.parse(Buffer.concat(await req.toArray()));
      // The session's model may judge too: only the agent's own requests declare tools.
      const isAgent = body.model === "agent" && body.tools?.length > 0;
      await (isAgent ? playAgent(res) : playJudge(req, res, body));
    } catch (error) {
      console.error(`rig provider: ${error.message}`);
      res.destroy();
    }
  });
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));

  const provider = {
    baseUrl: `http://127.0.0.1:${server.address().port}/v1`,
    calls,
    judgeRequests,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
  return provider;
}
