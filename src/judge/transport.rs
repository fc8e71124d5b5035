//! One attempt to ask a model: what goes out, what comes back, and the trait that carries it.

use std::collections::HashMap;
use std::ops::AddAssign;

use futures_util::future::LocalBoxFuture;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use super::model::Model;

pub trait Transport {
    /// Makes one attempt, with no retry and no timeout. Dropping the future cancels it.
    fn attempt<'a>(&'a self, request: &'a Request) -> LocalBoxFuture<'a, Reply>;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Stage {
    Screen,
    Review,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "JudgeQuestion", optional_fields))]
pub struct Request {
    pub stage: Stage,
    pub system: String,
    pub prompt: String,
    /// Absent when the gate was told of no model.
    pub model: Option<Model>,
    pub max_tokens: u32,
    pub temperature: Option<f64>,
    #[cfg_attr(test, ts(optional, type = "Settings['reasoningEffort']"))]
    pub reasoning_effort: Option<String>,
    /// For a decision model: the context of pi's `modelRegistry.classify`.
    #[cfg_attr(test, ts(optional, type = "{ state: Record<string, any>; questions: Record<string, any> }"))]
    pub classifier: Option<Value>,
}

#[derive(Debug, Default)]
pub struct Reply {
    pub text: String,
    /// A decision model's answers.
    pub answers: Value,
    pub error: Option<String>,
    /// Whether the error would only come again.
    pub permanent: bool,
    pub status: Option<u16>,
    /// With names in lower case.
    pub headers: HashMap<String, String>,
    pub finish_reason: Option<String>,
    pub usage: Option<Usage>,
}

impl Reply {
    pub fn failed(error: impl Into<String>) -> Self {
        Self { error: Some(error.into()), ..Self::default() }
    }

    /// The HTTP status, where it is not one of success.
    pub fn bad_status(&self) -> Option<u16> {
        self.status.filter(|status| *status >= 300)
    }

    /// What went wrong, if the attempt failed.
    pub fn problem(&self) -> Option<String> {
        match (self.bad_status(), &self.error) {
            (Some(status), Some(error)) => Some(format!("HTTP {status}: {error}")),
            (Some(status), None) => Some(format!("HTTP {status}")),
            (None, error) => error.clone(),
        }
    }
}

/// Tokens and their cost, in pi's own shape.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Usage {
    pub input: f64,
    pub output: f64,
    pub cache_read: f64,
    pub cache_write: f64,
    pub total_tokens: f64,
    pub cost: Cost,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Cost {
    pub input: f64,
    pub output: f64,
    pub cache_read: f64,
    pub cache_write: f64,
    pub total: f64,
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.input += more.input;
        self.output += more.output;
        self.cache_read += more.cache_read;
        self.cache_write += more.cache_write;
        self.total_tokens += more.total_tokens;
        self.cost.input += more.cost.input;
        self.cost.output += more.cost.output;
        self.cost.cache_read += more.cost.cache_read;
        self.cost.cache_write += more.cost.cache_write;
        self.cost.total += more.cost.total;
    }
}
