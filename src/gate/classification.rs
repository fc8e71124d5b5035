//! What the gate says of a call.

use serde::Serialize;
use serde_with::skip_serializing_none;

use super::case::Level;

/// Ordered, so that the strictest is `max`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Verdict {
    Allow,
    Ask,
    Deny,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Source {
    Rules,
    Cache,
    Screen,
    Review,
    User,
    Fallback,
}

impl Source {
    pub const ALL: [Self; 6] = [Self::Rules, Self::Cache, Self::Screen, Self::Review, Self::User, Self::Fallback];
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Classification {
    pub verdict: Verdict,
    pub risk: Level,
    pub source: Source,
    pub reason: String,
    pub category: String,
    /// The rule's id, or the user rule as written.
    pub rule: Option<String>,
    /// A safer way.
    pub safer: Option<String>,
    /// On a judge failure.
    pub error_detail: Option<String>,
    /// On an unreadable answer.
    pub raw_response: Option<String>,
}

impl Classification {
    pub fn new(verdict: Verdict, risk: Level, source: Source, reason: impl Into<String>, category: &str) -> Self {
        let (reason, category) = (reason.into(), category.into());
        Self {
            verdict,
            risk,
            source,
            reason,
            category,
            rule: None,
            safer: None,
            error_detail: None,
            raw_response: None,
        }
    }

    /// For a call that is not looked at.
    pub fn unrated(verdict: Verdict, source: Source, reason: &str, category: &str) -> Self {
        Self::new(verdict, Level(None), source, reason, category)
    }

    pub fn yolo() -> Self {
        Self::unrated(Verdict::Allow, Source::User, "The gate is in yolo mode, and rates nothing.", "mode")
    }

    pub fn aborted() -> Self {
        Self::unrated(Verdict::Deny, Source::User, "The call was aborted.", "abort")
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Outcome {
    Allowed,
    Blocked,
    Confirmed,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Decision {
    #[serde(flatten)]
    pub classification: Classification,
    pub allowed: bool,
    pub decision: Outcome,
    /// For the agent, when blocked: who blocked it, why, and what to do.
    pub message: Option<String>,
    /// The breaker has tripped: end the agent's run.
    pub terminate: bool,
    pub aborted: bool,
}
