//! Finds the tool calls in a line of a pi session file, or in a `{command, cwd}` line of recorded traffic.

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::lines::{Text, parse};

/// What one line adds to a replay.
#[derive(Debug, Default)]
pub struct Step {
    /// Whether a new session starts here.
    pub starts_session: bool,
    /// The folder of this line's calls and the later ones.
    pub cwd: Option<String>,
    /// The calls of one message, or those that one tool made.
    pub calls: Vec<Recorded>,
    /// The call that has now ended without an error.
    pub succeeded: Option<String>,
}

#[derive(Debug)]
pub struct Recorded {
    pub id: Option<String>,
    pub tool: String,
    pub input: Value,
}

#[derive(Deserialize)]
struct Entry<'a> {
    #[serde(rename = "type")]
    kind: Option<String>,
    cwd: Option<String>,
    command: Option<Text>,
    #[serde(borrow)]
    message: Option<Message<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Message<'a> {
    role: String,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
    stop_reason: Option<String>,
    tool_call_id: Option<String>,
    #[serde(default)]
    is_error: bool,
    #[serde(borrow)]
    nested_calls: Option<Nested<'a>>,
}

#[derive(Deserialize)]
struct Nested<'a> {
    #[serde(borrow)]
    calls: Vec<Block<'a>>,
}

#[derive(Deserialize)]
struct Block<'a> {
    #[serde(rename = "type")]
    kind: Option<String>,
    id: Option<String>,
    name: Option<String>,
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
}

impl Block<'_> {
    fn into_call(self) -> Option<Recorded> {
        // Arguments that pi did not keep, or that cannot be read, leave the call open.
        let input = self.arguments.and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default();
        Some(Recorded { id: self.id, tool: self.name?, input })
    }
}

impl Step {
    pub fn read(line: &str) -> Result<Self, String> {
        let Entry { kind, cwd, command, message } = parse(line)?;
        match (kind.as_deref(), command, message) {
            (Some("session"), ..) => Ok(Self { starts_session: true, cwd, ..Self::default() }),
            (Some("message"), _, Some(message)) => Self::of_message(message),
            (_, Some(Text(command)), _) => {
                let call = Recorded { id: None, tool: "bash".into(), input: json!({ "command": command }) };
                Ok(Self { cwd, calls: vec![call], ..Self::default() })
            }
            (Some(_), ..) => Ok(Self::default()),
            (None, ..) => Err("it has neither a `type` nor a `command`".into()),
        }
    }

    fn of_message(message: Message) -> Result<Self, String> {
        // pi runs no call of a message that broke off.
        let whole = !matches!(message.stop_reason.as_deref(), Some("aborted" | "error" | "length"));
        let blocks = match (message.role.as_str(), message.content) {
            ("assistant", Some(content)) if whole && content.get().starts_with('[') => {
                let blocks: Vec<Block> = serde_json::from_str(content.get()).map_err(|_| "its content is not pi's")?;
                blocks.into_iter().filter(|block| block.kind.as_deref() == Some("toolCall")).collect()
            }
            _ => message.nested_calls.map(|nested| nested.calls).unwrap_or_default(),
        };
        Ok(Self {
            calls: blocks.into_iter().filter_map(Block::into_call).collect(),
            succeeded: message.tool_call_id.filter(|_| !message.is_error),
            ..Self::default()
        })
    }
}
