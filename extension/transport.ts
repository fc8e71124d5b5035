// The host transport: one attempt through pi's model registry. The gate does the retries and the timeout.
import type { ClassifierContext, ProviderResponse } from "@earendil-works/pi-ai";
import type { ModelRegistry } from "@earendil-works/pi-coding-agent";
import type { JudgeReply, JudgeRequest, Model } from "../index.js";

/** The chat and decision models that pi has credentials for. */
export function judgeCandidates(registry: ModelRegistry): Model[] {
  const deciders = registry
    .getModelsOfType("classifier")
    .filter(({ provider }) => registry.getProviderAuthStatus(provider).configured);
  return [...registry.getAvailable(), ...deciders].map(({ provider, id, type }) => ({ provider, id, type }));
}

export async function askModel(registry: ModelRegistry, request: JudgeRequest): Promise<JudgeReply> {
  let response: ProviderResponse | undefined;
  const onResponse = (latest: ProviderResponse): void => {
    response = latest;
  };
  const ask = request.classifier ? askDecisionModel : askChatModel;
  const reply = await ask(registry, request, { signal: request.signal, maxRetries: 0, onResponse });
  if (reply.finishReason !== "error" && reply.finishReason !== "aborted") return { ...reply, error: undefined };
  // A stream that breaks after a 200 is a connection error, which has no status.
  const refusal = response && response.status >= 300 ? response : undefined;
  // The gate names the status itself.
  const error = refusal ? reply.error?.replace(new RegExp(`^${refusal.status}:? `), "") : reply.error;
  return { ...refusal, usage: reply.usage, error: error ?? "The request failed." };
}

type Attempt = { signal: AbortSignal; maxRetries: 0; onResponse: (response: ProviderResponse) => void };

async function askChatModel(registry: ModelRegistry, request: JudgeRequest, attempt: Attempt): Promise<JudgeReply> {
  const { system, prompt, maxTokens, temperature, reasoningEffort } = request;
  const model = findModel(request, (provider, id) => registry.find(provider, id));
  const messages = [{ role: "user" as const, content: prompt, timestamp: Date.now() }];
  const options = { ...attempt, maxTokens, temperature, reasoning: reasoningEffort };
  // Not `complete`, which drops `reasoning` and fails on virtual models.
  const answer = await registry.streamSimple(model, { systemPrompt: system, messages }, options).result();
  const text = answer.content.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n");
  return { text, finishReason: answer.stopReason, error: answer.errorMessage, usage: answer.usage };
}

async function askDecisionModel(registry: ModelRegistry, request: JudgeRequest, attempt: Attempt): Promise<JudgeReply> {
  const model = findModel(request, (provider, id) => registry.findOfType("classifier", provider, id));
  const answer = await registry.classify(model, request.classifier as ClassifierContext, attempt);
  return { answers: answer.answers, finishReason: answer.stopReason, error: answer.errorMessage, usage: answer.usage };
}

function findModel<T>({ model }: JudgeRequest, find: (provider: string, id: string) => T | undefined): T {
  const found = model && find(model.provider, model.id);
  if (!found) throw new Error(model ? `pi has no model ${model.provider}/${model.id}.` : "pi has no model selected.");
  return found;
}
