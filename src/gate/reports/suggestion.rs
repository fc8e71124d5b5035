//! Finds the `allow` rules that would have saved the most prompts.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::Path;

use serde::Serialize;

use crate::gate::case::Case;
use crate::gate::classification::Source;
use crate::gate::rating::{Rating, Stop};
use crate::gate::user_rules::is_file_tool;
use crate::policy::{Part, Risk};
use crate::workspace::Host;

const LISTED: usize = 10;
/// How many of the best rules are compared with each other.
const COMPARED: usize = 50;

#[derive(Debug, Clone, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Suggestion {
    pub rule: String,
    /// The prompts below `high` that this rule alone would have saved.
    pub saves: u32,
    /// The calls with a `high` part that it matches too.
    pub high: u32,
}

#[derive(Debug, Default)]
pub struct Suggestions(HashMap<String, Suggestion>);

impl Suggestions {
    /// Takes note of a call that asks.
    pub fn add(&mut self, case: &Case, rating: &Rating, host: &Host) {
        let rules_for = |stop: &Stop| candidates(&case.call.tool, &case.assessment.parts[stop.part], host);
        let is_high = |stop: &&Stop| stop.classification.risk.0 == Some(Risk::High);
        let mut risky: Vec<String> = rating.stops.iter().filter(is_high).flat_map(rules_for).collect();
        risky.sort_unstable();
        risky.dedup();
        risky.into_iter().for_each(|rule| self.0.entry(rule).or_default().high += 1);

        let shared = rating.stops.iter().map(|stop| if is_routine(stop) { rules_for(stop) } else { Vec::new() });
        let shared = shared.reduce(|rules, others| rules.into_iter().filter(|rule| others.contains(rule)).collect());
        shared.into_iter().flatten().for_each(|rule| self.0.entry(rule).or_default().saves += 1);
    }

    /// The best rules, without those that a narrower or an equally safe rule outdoes.
    pub fn top(self) -> Vec<Suggestion> {
        let all = self.0.into_iter().map(|(rule, counts)| Suggestion { rule, ..counts });
        let mut best: Vec<_> = all.filter(|suggestion| suggestion.saves > 0).collect();
        best.sort_by_cached_key(|suggestion| (Reverse(suggestion.saves), suggestion.rule.clone()));
        best.truncate(COMPARED);
        let is_outdone = |one: &Suggestion| {
            best.iter().any(|other| {
                covers(one, other) && other.saves == one.saves
                    || covers(other, one) && other.saves > one.saves && other.high == one.high
            })
        };
        best.iter().filter(|one| !is_outdone(one)).take(LISTED).cloned().collect()
    }
}

fn covers(wide: &Suggestion, narrow: &Suggestion) -> bool {
    wide.rule != narrow.rule && narrow.rule.starts_with(wide.rule.trim_end_matches(['*', ')']))
}

/// No rule is suggested for what destroys, touches a secret, or asks by the user's own wish.
fn is_routine(Stop { classification, .. }: &Stop) -> bool {
    classification.source == Source::Rules
        && matches!(classification.risk.0, Some(Risk::Low | Risk::Medium))
        && classification.category != "secret"
}

/// The rules that would allow a part. A program alone, or all of home, would allow too much.
fn candidates(tool: &str, part: &Part, host: &Host) -> Vec<String> {
    let is_plain =
        |text: &str, marks: &str| text.chars().all(|letter| letter.is_alphanumeric() || marks.contains(letter));
    if tool == "bash" {
        let is_subcommand = |word: &&str| word.starts_with(char::is_alphabetic) && is_plain(word, ":_-");
        let words: Vec<&str> = part.text.split(' ').take(3).take_while(is_subcommand).collect();
        return (2..=words.len()).map(|count| format!("bash({} *)", words[..count].join(" "))).collect();
    }
    let [path] = part.paths.as_slice() else { return Vec::new() };
    let folder =
        Path::new(path).parent().filter(|folder| is_file_tool(tool) && !Path::new(&host.home).starts_with(folder));
    let folder = folder.and_then(Path::to_str).filter(|folder| is_plain(folder, "/._- "));
    folder.map(|folder| format!("{tool}({folder}/**)")).into_iter().collect()
}
