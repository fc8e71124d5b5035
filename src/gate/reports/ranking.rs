//! Counts names, and lists the most frequent.

use std::cmp::Reverse;
use std::collections::HashMap;

use serde::Serialize;

const LISTED: usize = 10;

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Ranked {
    pub name: String,
    pub count: u32,
}

#[derive(Debug, Default)]
pub struct Ranking(HashMap<String, u32>);

impl Ranking {
    pub fn add(&mut self, name: &str) {
        *self.0.entry(name.to_owned()).or_default() += 1;
    }

    /// The first few, with each name passed through `show`.
    pub fn top(self, mut show: impl FnMut(&str) -> String) -> Vec<Ranked> {
        let mut all: Vec<_> = self.0.into_iter().map(|(name, count)| (Reverse(count), name)).collect();
        all.sort_unstable();
        all.into_iter().take(LISTED).map(|(Reverse(count), name)| Ranked { name: show(&name), count }).collect()
    }
}
