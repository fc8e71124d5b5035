//! Filters and sums up the decision log, with the lines that pi-permission-gate wrote to it.

use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::lines::{Text, parse, read_lines};
use super::ranking::{Ranked, Ranking};
use super::shown;
use crate::gate::display::escape;
use crate::gate::log;
use crate::judge::Redactor;
use crate::workspace::Host;

/// Stands for the source and the category, which only our own lines have.
const PREDECESSOR: &str = "pi-permission-gate";

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct LogQuery {
    /// By default the gate's own log.
    pub file: Option<String>,
    /// How many of the last entries to list.
    pub limit: Option<f64>,
    pub decision: Option<String>,
    pub risk: Option<String>,
    pub source: Option<String>,
    pub tool: Option<String>,
    /// A folder that holds the call's cwd.
    pub cwd: Option<String>,
    /// Found in the command or the reason, in any letter case.
    pub text: Option<String>,
    /// In milliseconds since 1970.
    pub since: Option<f64>,
    pub until: Option<f64>,
}

/// A line of the log, redacted and escaped. Its words are left as text, since another release may know more of them.
#[skip_serializing_none]
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct PastEntry {
    pub timestamp: Text,
    pub command: Text,
    pub risk: Text,
    pub decision: Text,
    pub block_level: Option<Text>,
    pub reason: Option<Text>,
    pub tool: Option<Text>,
    pub cwd: Option<Text>,
    pub source: Option<Text>,
    pub category: Option<Text>,
    pub rule: Option<Text>,
    pub answer: Option<Text>,
    pub duration_ms: Option<f64>,
    pub raw_response: Option<Text>,
    pub error_detail: Option<Text>,
}

#[derive(Debug, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct History {
    pub path: String,
    pub total: u32,
    /// How many fit the query. The counts below are of these.
    pub matched: u32,
    pub entries: Vec<PastEntry>,
    #[cfg_attr(test, ts(type = "Record<string, number>"))]
    pub decisions: BTreeMap<String, u32>,
    #[cfg_attr(test, ts(type = "Record<string, number>"))]
    pub risks: BTreeMap<String, u32>,
    #[cfg_attr(test, ts(type = "Record<string, number>"))]
    pub sources: BTreeMap<String, u32>,
    /// Of the calls that asked or were blocked.
    #[cfg_attr(test, ts(type = "Record<string, number>"))]
    pub categories: BTreeMap<String, u32>,
    /// The commands that asked or were blocked most often.
    pub stops: Vec<Ranked>,
    pub problems: Vec<String>,
}

impl History {
    pub fn read(mut query: LogQuery, host: &Host, redactor: &Redactor) -> Result<Self, String> {
        let path = query.file.as_ref().map_or_else(|| log::path(host), PathBuf::from);
        let mut history = Self { path: escape(&path.to_string_lossy()), ..Self::default() };
        if query.file.is_none() && matches!(path.try_exists(), Ok(false)) {
            return Ok(history);
        }
        query.text = query.text.map(|text| text.to_lowercase());
        let limit = query.limit.map_or(usize::MAX, |limit| limit as usize);
        let (mut last, mut stops) = (VecDeque::new(), Ranking::default());
        history.problems = read_lines(&path, "a decision log", |line| {
            let entry: PastEntry = parse(line.text)?;
            let fits = query.fits(&entry, entry.time()?);
            history.total += 1;
            if fits {
                history.count(&entry, &mut stops);
                last.push_back(entry);
            }
            if last.len() > limit {
                last.pop_front();
            }
            Ok(())
        })?;
        history.entries = last.into_iter().map(|entry| entry.shown(redactor)).collect();
        history.stops = stops.top(|command| shown(command, redactor));
        Ok(history)
    }

    fn count(&mut self, entry: &PastEntry, stops: &mut Ranking) {
        let add = |counts: &mut BTreeMap<String, u32>, word: Option<&Text>| {
            *counts.entry(escape(word.map_or(PREDECESSOR, |word| &word.0)).to_lowercase()).or_default() += 1;
        };
        self.matched += 1;
        add(&mut self.decisions, Some(&entry.decision));
        add(&mut self.risks, Some(&entry.risk));
        add(&mut self.sources, entry.source.as_ref());
        if !entry.decision.0.eq_ignore_ascii_case("allowed") {
            add(&mut self.categories, entry.category.as_ref());
            stops.add(&entry.command.0);
        }
    }
}

impl LogQuery {
    fn fits(&self, entry: &PastEntry, time: f64) -> bool {
        let is = |wanted: &Option<String>, word: Option<&Text>| {
            wanted.as_ref().is_none_or(|wanted| word.is_some_and(|word| word.0.eq_ignore_ascii_case(wanted)))
        };
        let is_inside = |folder| entry.cwd.as_ref().is_some_and(|cwd| Path::new(&cwd.0).starts_with(folder));
        let mentions = |text: &String| {
            [&entry.command].into_iter().chain(&entry.reason).any(|field| field.0.to_lowercase().contains(text))
        };
        is(&self.decision, Some(&entry.decision))
            && is(&self.risk, Some(&entry.risk))
            && is(&self.source, entry.source.as_ref())
            && is(&self.tool, entry.tool.as_ref())
            && self.since.is_none_or(|since| time >= since)
            && self.until.is_none_or(|until| time < until)
            && self.cwd.as_ref().is_none_or(is_inside)
            && self.text.as_ref().is_none_or(mentions)
    }
}

impl PastEntry {
    /// In milliseconds since 1970.
    fn time(&self) -> Result<f64, String> {
        let time =
            humantime::parse_rfc3339(&self.timestamp.0).ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        time.map(|time| time.as_millis() as f64).ok_or_else(|| "its timestamp is not an ISO time in UTC".into())
    }

    fn shown(mut self, redactor: &Redactor) -> Self {
        let optional = [
            &mut self.block_level,
            &mut self.reason,
            &mut self.tool,
            &mut self.cwd,
            &mut self.source,
            &mut self.category,
            &mut self.rule,
            &mut self.answer,
            &mut self.raw_response,
            &mut self.error_detail,
        ];
        let texts = [&mut self.command, &mut self.risk, &mut self.decision];
        for Text(text) in texts.into_iter().chain(optional.into_iter().flatten()) {
            *text = shown(text, redactor);
        }
        self
    }
}
