//! The scale of risk, and the catalogue of rules in `rules/*.toml`, which has one constant here for each id.

use serde::{Deserialize, Serialize};

include!(concat!(env!("OUT_DIR"), "/rules.rs"));

pub fn by_id(id: &str) -> Option<&'static Rule> {
    ALL.binary_search_by_key(&id, |rule| rule.id).ok().map(|index| ALL[index])
}

/// Ordered, so that the strictest is `max`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Risk {
    Safe,
    Low,
    Medium,
    High,
    Critical,
}

impl Risk {
    pub fn name(self) -> &'static str {
        ["safe", "low", "medium", "high", "critical"][self as usize]
    }
}

/// One entry of `rules/*.toml`.
#[derive(Debug, PartialEq, Eq)]
pub struct Rule {
    pub id: &'static str,
    pub risk: Risk,
    pub reason: &'static str,
    pub safer: Option<&'static str>,
}

impl Rule {
    /// The part of the id before the dot. `config` is a change to pi's or the gate's configuration, and `limit`
    /// a call too large to rate.
    pub fn category(&self) -> &'static str {
        self.id.split_once('.').map_or(self.id, |(category, _)| category)
    }
}
