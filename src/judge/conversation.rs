//! The little that a review sees of the conversation: the user's last messages and the last tool calls.

use std::collections::{HashMap, VecDeque};

use serde_json::{Value, json};

use super::redact::Redactor;

const KEPT: usize = 8;
const MESSAGE_BYTES: usize = 2000;
const SUMMARY_BYTES: usize = 200;

/// Oldest first. It never holds the assistant's prose or a tool's result.
#[derive(Debug, Clone, Default)]
pub struct Digest {
    user_messages: VecDeque<String>,
    calls: VecDeque<PastCall>,
    /// While reading backwards: whether each result seen so far was an error, by its call's id.
    results: HashMap<String, bool>,
}

#[derive(Debug, Clone)]
struct PastCall {
    tool: String,
    input: Value,
    is_error: bool,
}

impl PastCall {
    fn new(tool: &str, input: &Value, is_error: bool) -> Self {
        // A file's content may be the assistant's prose, so a call that names a path is summed up by that.
        let input = ["command", "path"].iter().find_map(|key| input.get(key)).unwrap_or(input);
        Self { tool: tool.to_owned(), input: input.clone(), is_error }
    }
}

impl Digest {
    pub fn is_empty(&self) -> bool {
        self.user_messages.is_empty() && self.calls.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.user_messages.len() == KEPT && self.calls.len() == KEPT
    }

    pub fn add_user_message(&mut self, text: String) {
        add_latest(&mut self.user_messages, text);
    }

    pub fn add_call(&mut self, tool: &str, input: &Value, is_error: bool) {
        add_latest(&mut self.calls, PastCall::new(tool, input, is_error));
    }

    /// Whether an earlier message of this role could still add something.
    pub fn wants(&self, role: &str) -> bool {
        role == "user" || self.calls.len() < KEPT && matches!(role, "assistant" | "tool" | "toolResult")
    }

    /// Reads the message before those read so far, in pi's, OpenAI's or Anthropic's form.
    pub fn read_earlier(&mut self, message: &Value) {
        let content = message.get("content").or_else(|| message.get("text")).unwrap_or(message);
        let blocks = content.as_array().map_or(&[][..], Vec::as_slice);
        let of_type = |name: &'static str| blocks.iter().filter(move |block| block["type"] == name);
        match message["role"].as_str().unwrap_or("user") {
            "user" => {
                of_type("tool_result").for_each(|result| self.note_result(result));
                let texts = of_type("text").filter_map(|block| block["text"].as_str());
                let text = content.as_str().into_iter().chain(texts).collect::<Vec<_>>().join("\n");
                if !text.is_empty() && self.user_messages.len() < KEPT {
                    self.user_messages.push_front(text);
                }
            }
            "tool" | "toolResult" => self.note_result(message),
            "assistant" => {
                let listed = message["tool_calls"].as_array().into_iter().flatten();
                of_type("toolCall")
                    .chain(of_type("tool_use"))
                    .chain(listed)
                    .rev()
                    .for_each(|call| self.note_call(call));
            }
            _ => {}
        }
    }

    fn note_result(&mut self, result: &Value) {
        if let Some(id) = ["toolCallId", "tool_call_id", "tool_use_id"].iter().find_map(|key| result[key].as_str()) {
            self.results.insert(id.to_owned(), result["isError"] == true || result["is_error"] == true);
        }
    }

    /// A call with no result is still on its way, and is left out.
    fn note_call(&mut self, call: &Value) {
        let Some(is_error) = call["id"].as_str().and_then(|id| self.results.remove(id)) else { return };
        let call = call.get("function").unwrap_or(call);
        let input = call.get("arguments").unwrap_or(&call["input"]);
        let parsed = input.as_str().and_then(|json| serde_json::from_str::<Value>(json).ok());
        if let (Some(tool), true) = (call["name"].as_str(), self.calls.len() < KEPT) {
            self.calls.push_front(PastCall::new(tool, parsed.as_ref().unwrap_or(input), is_error));
        }
    }

    pub fn user_messages(&self, redactor: &mut Redactor) -> Value {
        self.user_messages.iter().map(|text| redactor.note(text, MESSAGE_BYTES)).collect()
    }

    pub fn calls(&self, redactor: &Redactor) -> Value {
        let summary = |call: &PastCall| {
            let mut redactor = redactor.clone();
            let input = redactor.value(&call.input, SUMMARY_BYTES);
            let outcome = if call.is_error { "error" } else { "success" };
            json!({"tool": redactor.note(&call.tool, SUMMARY_BYTES), "input": input, "outcome": outcome})
        };
        self.calls.iter().map(summary).collect()
    }
}

fn add_latest<T>(items: &mut VecDeque<T>, item: T) {
    if items.len() == KEPT {
        items.pop_front();
    }
    items.push_back(item);
}
