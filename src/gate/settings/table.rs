//! The one definition of the settings. The parser, the JSON schema and the table in the docs all follow it.

pub struct Setting {
    pub key: &'static str,
    pub kind: Kind,
    /// As JSON. `null` is unset.
    pub default: &'static str,
    pub meaning: &'static str,
}

#[derive(Clone, Copy)]
pub enum Kind {
    /// One of some words, in any letter case. `true` and `false` may come as booleans.
    Choice(&'static [&'static str]),
    Text,
    Url,
    /// A whole number of 1 or more.
    Count,
    /// A number from 0 to 2.
    Temperature,
    Rules,
    Folders,
    /// An object, of which the first `required` fields must be there.
    Fields {
        fields: &'static [Setting],
        required: usize,
    },
}

const fn setting(key: &'static str, kind: Kind, default: &'static str, meaning: &'static str) -> Setting {
    Setting { key, kind, default, meaning }
}

const ENDPOINT: &[Setting] = &[
    setting("api", Kind::Choice(&["openai-completions", "anthropic-messages"]), "null", "The endpoint's protocol."),
    setting("baseUrl", Kind::Url, "null", "Such as `http://localhost:8080/v1` or `https://api.anthropic.com`."),
    setting("model", Kind::Text, "null", "The model's id at that endpoint."),
    setting("apiKeyEnv", Kind::Text, "null", "The environment variable that holds the key, if it needs one."),
];

pub const SETTINGS: &[Setting] = &[
    setting(
        "blockLevel",
        Kind::Choice(&["safe", "low", "medium", "high"]),
        r#""medium""#,
        "A call at this risk or above asks. `safe` acts as `low`.",
    ),
    setting(
        "fallback",
        Kind::Choice(&["allow", "confirm", "block"]),
        r#""confirm""#,
        "What happens to an open call when the judge fails. `confirm` asks, and blocks where there is no UI.",
    ),
    setting(
        "mode",
        Kind::Choice(&["standard", "relaxed", "yolo"]),
        r#""standard""#,
        "The mode that a session starts in.",
    ),
    setting("allow", Kind::Rules, "[]", "Parts that run with no question, unless they are critical."),
    setting("ask", Kind::Rules, "[]", "Parts that always ask."),
    setting("deny", Kind::Rules, "[]", "Parts that never run."),
    setting("workspaces", Kind::Folders, "[]", "More folders that count as the workspace."),
    setting(
        "model",
        Kind::Text,
        "null",
        "The judge: `provider/id`, a bare id or a unique part of one. Unset, it is the session's model. \
         `PI_AUTO_GUARD_MODEL` overrides it.",
    ),
    setting(
        "endpoint",
        Kind::Fields { fields: ENDPOINT, required: 3 },
        "null",
        "A judge that is reached directly over HTTP, in place of `model`.",
    ),
    setting(
        "review",
        Kind::Choice(&["auto", "true", "false"]),
        r#""auto""#,
        "Whether a flagged call gets a second look, with the last user messages. `auto`: only when the judge is at \
         the session's own provider, which has the conversation already.",
    ),
    setting(
        "consult",
        Kind::Choice(&["open", "all"]),
        r#""open""#,
        "What the judge rates: the calls that the rules leave open, or every shell and MCP call too.",
    ),
    setting("guidance", Kind::Text, "null", "Prose for the judge: trusted hosts, what counts as production."),
    setting("maxTokens", Kind::Count, "4096", "The most tokens in the judge's answer."),
    setting("temperature", Kind::Temperature, "null", "The judge's sampling temperature."),
    setting(
        "reasoningEffort",
        Kind::Choice(&["minimal", "low", "medium", "high", "xhigh", "max"]),
        "null",
        "How much the judge thinks.",
    ),
];

/// Keys of other gates, with what to use in their place.
pub const REPLACED: &[(&str, &str)] = &[
    ("maxRetries", "retry.provider.maxRetries"),
    ("maxRetryDelayMs", "retry.provider.maxRetryDelayMs"),
    ("timeout", "retry.provider.timeoutMs"),
    ("thinkingLevel", "permissionGate.reasoningEffort"),
];

/// The keys that a project may set.
pub const TIGHTENING: &[&str] = &["blockLevel", "fallback", "ask", "deny"];

impl Kind {
    /// The values that fit, in words.
    pub fn expected(self) -> String {
        match self {
            Self::Choice(words) => format!("one of {}", words.join(", ")),
            Self::Text => "text".into(),
            Self::Url => "an http or https URL".into(),
            Self::Count => "a whole number of 1 or more".into(),
            Self::Temperature => "a number from 0 to 2".into(),
            Self::Rules => "a list of rules".into(),
            Self::Folders => "a list of absolute folders".into(),
            Self::Fields { fields, required } => {
                let keys: Vec<_> = fields[..required].iter().map(|field| field.key).collect();
                format!("an object with {}", keys.join(", "))
            }
        }
    }
}
