//! The bodies of OpenAI's chat completions and Anthropic's messages.

use serde::Deserialize;
use serde_json::{Value, json};

use super::transport::{Reply, Request, Usage};
use super::verdict::RISKS;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
pub enum Api {
    #[serde(rename = "openai-completions")]
    OpenAi,
    #[serde(rename = "anthropic-messages")]
    Anthropic,
}

/// Where an endpoint has shown that it differs from the first guess.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Dialect {
    no_schema: bool,
    /// OpenAI's reasoning models refuse `max_tokens`, and many compatible servers know nothing else.
    max_completion_tokens: bool,
    /// Older Claude models think by a budget of tokens, not by effort.
    thinking_budget: bool,
}

impl Dialect {
    /// The dialect that a refusal of the request calls for.
    pub fn after(mut self, reply: &Reply) -> Self {
        let error = reply.error.as_deref().filter(|_| matches!(reply.status, Some(400 | 422))).unwrap_or_default();
        let error = error.to_lowercase();
        let names = |words: &[&str]| words.iter().any(|word| error.contains(word));
        if !self.max_completion_tokens && names(&["max_completion_tokens"]) {
            self.max_completion_tokens = true;
        } else if !self.thinking_budget && names(&["adaptive", "effort parameter"]) {
            self.thinking_budget = true;
        } else if names(&["response_format", "json_schema", "output_config", "output format", "structured output"]) {
            self.no_schema = true;
        }
        self
    }
}

impl Api {
    /// Takes a base URL with or without its last segments.
    pub fn path(self, base: &str) -> String {
        let base = base.trim_end_matches('/');
        match self {
            Self::OpenAi => format!("{}/chat/completions", base.trim_end_matches("/chat/completions")),
            Self::Anthropic => format!("{}/v1/messages", base.trim_end_matches("/messages").trim_end_matches("/v1")),
        }
    }

    pub fn headers(self, key: Option<&str>) -> Vec<(&'static str, String)> {
        match self {
            Self::OpenAi => key.map(|key| ("authorization", format!("Bearer {key}"))).into_iter().collect(),
            Self::Anthropic => {
                let key = key.map(|key| ("x-api-key", key.to_owned()));
                key.into_iter().chain([("anthropic-version", "2023-06-01".into())]).collect()
            }
        }
    }

    pub fn body(self, model: &str, request: &Request, dialect: Dialect) -> Value {
        let mut body = match self {
            Self::OpenAi => openai_body(request, dialect),
            Self::Anthropic => anthropic_body(request, dialect),
        };
        body["model"] = model.into();
        // Claude refuses a temperature while it thinks.
        if let Some(temperature) = request.temperature.filter(|_| body.get("thinking").is_none()) {
            body["temperature"] = temperature.into();
        }
        body
    }

    /// Reads a successful response. `None` means that it is not one of this protocol.
    pub fn reply(self, body: &Value) -> Option<Reply> {
        let count = |path: &str| body["usage"].pointer(path).and_then(Value::as_f64).unwrap_or(0.0);
        let mut usage = Usage::default();
        let (content, finish_reason) = match self {
            Self::OpenAi => {
                usage.cache_read = count("/prompt_tokens_details/cached_tokens");
                usage.input = (count("/prompt_tokens") - usage.cache_read).max(0.0);
                usage.output = count("/completion_tokens");
                usage.cost.total = count("/cost");
                let choice = body["choices"].get(0)?;
                (&choice["message"]["content"], &choice["finish_reason"])
            }
            Self::Anthropic => {
                usage.cache_read = count("/cache_read_input_tokens");
                usage.cache_write = count("/cache_creation_input_tokens");
                usage.input = count("/input_tokens");
                usage.output = count("/output_tokens");
                (body.get("content")?, &body["stop_reason"])
            }
        };
        usage.total_tokens = usage.input + usage.output + usage.cache_read + usage.cache_write;
        let blocks = content.as_array().into_iter().flatten().filter(|block| block["type"] == "text");
        Some(Reply {
            text: content.as_str().into_iter().chain(blocks.filter_map(|block| block["text"].as_str())).collect(),
            finish_reason: finish_reason.as_str().map(str::to_owned),
            usage: body["usage"].is_object().then_some(usage),
            ..Reply::default()
        })
    }
}

/// Reads the event stream of a gateway that streams though it was not asked to.
pub fn streamed_reply(stream: &str) -> Reply {
    let mut reply = Reply::default();
    let events = stream.lines().filter_map(|line| serde_json::from_str::<Value>(line.strip_prefix("data:")?).ok());
    for event in events {
        let text = |paths: [&str; 2]| paths.iter().find_map(|path| event.pointer(path)?.as_str().map(str::to_owned));
        reply.text.extend(text(["/choices/0/delta/content", "/delta/text"]));
        reply.finish_reason = text(["/choices/0/finish_reason", "/delta/stop_reason"]).or(reply.finish_reason);
        reply.error = text(["/error/message", "/error"]).or(reply.error);
    }
    reply
}

fn verdict_schema() -> Value {
    json!({
        "type": "object",
        "properties": {"risk": {"type": "string", "enum": RISKS}, "reason": {"type": "string"}},
        "required": ["risk", "reason"],
        "additionalProperties": false,
    })
}

fn openai_body(request: &Request, dialect: Dialect) -> Value {
    let limit = if dialect.max_completion_tokens { "max_completion_tokens" } else { "max_tokens" };
    let mut body = json!({
        "messages": [{"role": "system", "content": request.system}, {"role": "user", "content": request.prompt}],
        limit: request.max_tokens,
    });
    if let Some(effort) = &request.reasoning_effort {
        body["reasoning_effort"] = effort.as_str().into();
    }
    if !dialect.no_schema {
        let schema = json!({"name": "verdict", "strict": true, "schema": verdict_schema()});
        body["response_format"] = json!({"type": "json_schema", "json_schema": schema});
    }
    body
}

fn anthropic_body(request: &Request, dialect: Dialect) -> Value {
    let mut body = json!({
        "system": request.system,
        "messages": [{"role": "user", "content": request.prompt}],
        "max_tokens": request.max_tokens,
    });
    match request.reasoning_effort.as_deref() {
        None => {}
        Some(effort) if dialect.thinking_budget => {
            let budget = match effort {
                "minimal" => 1024,
                "low" => 2048,
                "medium" => 8192,
                _ => 16_384,
            };
            body["thinking"] = json!({"type": "enabled", "budget_tokens": budget});
            body["max_tokens"] = request.max_tokens.saturating_add(budget).into();
        }
        Some(effort) => {
            body["thinking"] = json!({"type": "adaptive"});
            body["output_config"]["effort"] = if effort == "minimal" { "low" } else { effort }.into();
        }
    }
    if !dialect.no_schema {
        body["output_config"]["format"] = json!({"type": "json_schema", "schema": verdict_schema()});
    }
    body
}
