//! The bodies of OpenAI's chat completions and Anthropic's messages.

use serde::Deserialize;
use serde_json::{Value, json};

use super::model::Model;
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
    /// Many reasoning models know only the efforts `low`, `medium` and `high`.
    common_effort: bool,
    no_effort: bool,
    no_temperature: bool,
}

impl Dialect {
    /// The dialect that a refusal of the request calls for.
    pub fn after(mut self, request: &Request, reply: &Reply) -> Self {
        let error = reply.error.as_deref().filter(|_| matches!(reply.status, Some(400 | 422))).unwrap_or_default();
        let error = error.to_lowercase();
        let names = |words: &[&str]| words.iter().any(|word| error.contains(word));
        if !self.max_completion_tokens && names(&["max_completion_tokens"]) {
            self.max_completion_tokens = true;
        } else if !self.thinking_budget && names(&["adaptive", "effort parameter"]) {
            self.thinking_budget = true;
        } else if self.effort(request).is_some() && names(&["effort"]) {
            self.no_effort = matches!(self.effort(request), Some("low" | "medium" | "high"));
            self.common_effort = true;
        } else if self.temperature(request).is_some() && names(&["temperature"]) && names(&["support", "deprecated"]) {
            self.no_temperature = true;
        } else if names(&["response_format", "json_schema", "output_config", "output format", "structured output"]) {
            self.no_schema = true;
        }
        self
    }

    fn effort(self, request: &Request) -> Option<&str> {
        match request.reasoning_effort.as_deref().filter(|_| !self.no_effort)? {
            "minimal" if self.common_effort => Some("low"),
            "xhigh" | "max" if self.common_effort => Some("high"),
            effort => Some(effort),
        }
    }

    fn temperature(self, request: &Request) -> Option<f64> {
        request.temperature.filter(|_| !self.no_temperature)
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

    /// The provider of `model` is the endpoint's host.
    pub fn body(self, model: &Model, request: &Request, dialect: Dialect) -> Value {
        let mut body = match self {
            Self::OpenAi => openai_body(request, dialect),
            Self::Anthropic => anthropic_body(request, dialect),
        };
        body["model"] = model.id.as_str().into();
        // OpenAI keeps a new account's requests unless it is told not to. Several other servers refuse the field.
        if self == Self::OpenAi && model.provider.ends_with("api.openai.com") {
            body["store"] = false.into();
        }
        // Claude refuses a temperature while it thinks.
        if let Some(temperature) = dialect.temperature(request).filter(|_| body.get("thinking").is_none()) {
            body["temperature"] = temperature.into();
        }
        body
    }

    /// Reads a response with a status of success, which may still tell of an error. `None` means that it is not one of
    /// this protocol.
    pub fn reply(self, body: &Value) -> Option<Reply> {
        if let Some(failure) = failure_in(body) {
            return Some(failure);
        }
        let count = |paths: &[&str]| paths.iter().find_map(|path| body["usage"].pointer(path)?.as_f64()).unwrap_or(0.0);
        let mut usage = Usage::default();
        let (message, finish_reason) = match self {
            Self::OpenAi => {
                usage.cache_read =
                    count(&["/prompt_tokens_details/cached_tokens", "/prompt_cache_hit_tokens", "/cached_tokens"]);
                usage.cache_write = count(&["/prompt_tokens_details/cache_write_tokens"]);
                usage.input = (count(&["/prompt_tokens"]) - usage.cache_read - usage.cache_write).max(0.0);
                usage.output = count(&["/completion_tokens"]);
                usage.cost.total = count(&["/cost"]);
                let choice = body["choices"].get(0)?;
                (&choice["message"], &choice["finish_reason"])
            }
            Self::Anthropic => {
                usage.cache_read = count(&["/cache_read_input_tokens"]);
                usage.cache_write = count(&["/cache_creation_input_tokens"]);
                usage.input = count(&["/input_tokens"]);
                usage.output = count(&["/output_tokens"]);
                (body.get("content").and(Some(body))?, &body["stop_reason"])
            }
        };
        usage.total_tokens = usage.input + usage.output + usage.cache_read + usage.cache_write;
        let content = &message["content"];
        let blocks = content.as_array().into_iter().flatten().filter(|block| block["type"] == "text");
        let refusal = message["refusal"].as_str().filter(|refusal| !refusal.is_empty());
        let ending = match refusal {
            Some(refusal) => Reply { permanent: true, ..Reply::failed(format!("the model refused: {refusal}")) },
            None => ended_by(finish_reason.as_str()),
        };
        Some(Reply {
            text: content.as_str().into_iter().chain(blocks.filter_map(|block| block["text"].as_str())).collect(),
            usage: body["usage"].is_object().then_some(usage),
            ..ending
        })
    }
}

/// Reads the event stream of a gateway that streams though it was not asked to.
pub fn streamed_reply(stream: &str) -> Reply {
    let (mut answer, mut finish_reason) = (String::new(), None);
    let events = stream.lines().filter_map(|line| serde_json::from_str::<Value>(line.strip_prefix("data:")?).ok());
    for event in events {
        if let Some(failure) = failure_in(&event) {
            return failure;
        }
        let text = |paths: [&str; 2]| paths.iter().find_map(|path| event.pointer(path)?.as_str().map(str::to_owned));
        answer.extend(text(["/choices/0/delta/content", "/delta/text"]));
        finish_reason = text(["/choices/0/finish_reason", "/delta/stop_reason"]).or(finish_reason);
    }
    match finish_reason {
        Some(why) => Reply { text: answer, ..ended_by(Some(&why)) },
        None => Reply::failed("the stream ended with no finish reason"),
    }
}

/// The error that a body or an event tells of. A gateway that has already sent a 200 gives the real status there.
pub fn failure_in(body: &Value) -> Option<Reply> {
    let places = [&body["error"], &body["choices"][0]["error"]];
    let (error, message) = places.into_iter().find_map(|error| {
        Some((error, error["message"].as_str().or(error.as_str()).filter(|message| !message.is_empty())?))
    })?;
    // OpenAI names the field at fault apart, and OpenRouter the words of the provider behind it.
    let details = [&error["param"], &error["metadata"]["raw"]].into_iter().filter_map(Value::as_str);
    let details: String = details.filter(|text| !message.contains(text)).map(|text| format!(" ({text})")).collect();
    let status = error["code"].as_u64().filter(|code| (400..600).contains(code)).map(|code| code as u16);
    Some(Reply { status, ..Reply::failed(format!("{}{details}", message.trim())) })
}

/// As in pi, an answer that the provider broke off is a failure, whatever text came before.
fn ended_by(finish_reason: Option<&str>) -> Reply {
    let permanent = matches!(finish_reason, Some("content_filter" | "refusal" | "sensitive"));
    let broken = permanent || matches!(finish_reason, Some("error" | "network_error"));
    let error = finish_reason.filter(|_| broken).map(|why| format!("the provider broke off the answer ({why})"));
    Reply { error, permanent, finish_reason: finish_reason.map(str::to_owned), ..Reply::default() }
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
    if let Some(effort) = dialect.effort(request) {
        body["reasoning_effort"] = effort.into();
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
    match dialect.effort(request) {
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

#[cfg(test)]
mod tests {
    use super::super::transport::Stage;
    use super::*;

    const VERDICT: &str = r#"{"risk":"low","reason":"builds"}"#;

    /// What is sent to `host` after each of `errors` has come back with a 400.
    fn body_after(api: Api, host: &str, effort: Option<&str>, errors: &[Value]) -> Value {
        let request = Request {
            stage: Stage::Screen,
            system: "Rate it.".into(),
            prompt: "{}".into(),
            model: None,
            max_tokens: 100,
            temperature: Some(0.0),
            reasoning_effort: effort.map(str::to_owned),
            classifier: None,
        };
        let refusal = |error| Reply { status: Some(400), ..failure_in(&json!({"error": error})).unwrap() };
        let dialect = errors.iter().fold(Dialect::default(), |dialect, error| dialect.after(&request, &refusal(error)));
        api.body(&Model::named(&format!("{host}/small")), &request, dialect)
    }

    #[test]
    fn tells_openai_alone_not_to_store_the_call() {
        for (host, store) in [("api.openai.com", Some(false)), ("eu.api.openai.com", Some(false)), ("gateway", None)] {
            assert_eq!(body_after(Api::OpenAi, host, None, &[])["store"].as_bool(), store);
        }
    }

    #[test]
    fn takes_the_nearest_common_effort_and_then_none() {
        let refusal = json!("Unsupported value: 'reasoning_effort' does not support it with this model.");
        let refusals = [refusal.clone(), refusal];
        let sent = |effort, count| body_after(Api::OpenAi, "gateway", Some(effort), &refusals[..count]);
        assert_eq!(sent("minimal", 1)["reasoning_effort"], "low");
        assert_eq!(sent("max", 1)["reasoning_effort"], "high");
        assert_eq!((sent("max", 2).get("reasoning_effort"), sent("low", 1).get("reasoning_effort")), (None, None));

        let refusal = json!("output_config.effort: Input should be 'low', 'medium', 'high' or 'max'");
        let config = &body_after(Api::Anthropic, "gateway", Some("xhigh"), &[refusal])["output_config"];
        assert_eq!((&config["effort"], &config["format"]["type"]), (&json!("high"), &json!("json_schema")));
    }

    #[test]
    fn drops_a_temperature_that_is_unsupported_but_not_one_out_of_range() {
        let sent = |error| body_after(Api::Anthropic, "gateway", None, &[json!(error)])["temperature"].as_f64();
        assert_eq!(sent("`temperature` is deprecated for this model."), None);
        assert_eq!(sent("temperature: range: 0..1"), Some(0.0));
    }

    #[test]
    fn finds_the_cause_of_a_refusal_beside_its_message() {
        for error in [
            json!({"message": "Provider returned error", "metadata": {"raw": "json_schema is not supported"}}),
            json!({"message": "Invalid value.", "param": "response_format"}),
        ] {
            assert_eq!(body_after(Api::OpenAi, "gateway", None, &[error]).get("response_format"), None);
        }
    }

    #[test]
    fn reads_an_error_that_comes_with_a_200() {
        let error = json!({"code": 502, "message": "down"});
        let midway = json!({"choices": [{"message": {"content": VERDICT}, "error": error}]});
        for body in [json!({"error": error}), midway] {
            for reply in [Api::OpenAi.reply(&body).unwrap(), streamed_reply(&format!("data: {body}\n\n"))] {
                assert_eq!((reply.problem().as_deref(), reply.permanent), (Some("HTTP 502: down"), false));
            }
        }
    }

    #[test]
    fn fails_an_answer_that_was_refused_or_broken_off() {
        let choice = |message, finish| json!({"choices": [{"message": message, "finish_reason": finish}]});
        let blocks = json!([{"type": "text", "text": VERDICT}]);
        for (api, body, cause, permanent) in [
            (Api::OpenAi, choice(json!({"content": VERDICT}), "content_filter"), "content_filter", true),
            (Api::OpenAi, choice(json!({"content": VERDICT}), "error"), "(error)", false),
            (Api::OpenAi, choice(json!({"content": null, "refusal": "I can't."}), "stop"), "refused: I can't.", true),
            (Api::Anthropic, json!({"content": blocks, "stop_reason": "refusal"}), "refusal", true),
        ] {
            let reply = api.reply(&body).unwrap();
            assert!(reply.problem().unwrap().contains(cause) && reply.permanent == permanent, "{reply:?}");
        }
        let sound = choice(json!({"content": VERDICT, "refusal": null}), "stop");
        assert_eq!(Api::OpenAi.reply(&sound).unwrap().problem(), None);
    }

    #[test]
    fn fails_a_stream_that_stops_short() {
        let start = format!("data: {}\n\n", json!({"delta": {"text": VERDICT}}));
        assert!(streamed_reply(&start).problem().unwrap().contains("no finish reason"));
        let whole = streamed_reply(&format!("{start}data: {}\n\n", json!({"delta": {"stop_reason": "end_turn"}})));
        assert_eq!((whole.problem(), whole.text.as_str()), (None, VERDICT));
    }

    #[test]
    fn counts_cached_tokens_by_each_providers_name() {
        for (mut usage, expected) in [
            (json!({"prompt_tokens_details": {"cached_tokens": 30, "cache_write_tokens": 10}}), [60.0, 30.0, 10.0]),
            (json!({"prompt_cache_hit_tokens": 30}), [70.0, 30.0, 0.0]),
            (json!({"cached_tokens": 30}), [70.0, 30.0, 0.0]),
        ] {
            usage["prompt_tokens"] = 100.into();
            let usage = Api::OpenAi.reply(&json!({"choices": [{}], "usage": usage})).unwrap().usage.unwrap();
            assert_eq!([usage.input, usage.cache_read, usage.cache_write], expected);
        }
    }
}
