//! Reads the `permissionGate` block. What is wrong gets a notice and is left out, so the default stands.

#[cfg(test)]
pub mod generated;
pub mod table;

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use url::Url;

use super::user_rules::UserRule;
use crate::judge::JudgeSettings;
use crate::policy::Risk;
use table::{Kind, REPLACED, SETTINGS, Setting, TIGHTENING};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Mode {
    Standard,
    Relaxed,
    Yolo,
}

/// Ordered, so that the strictest is `max`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Fallback {
    Allow,
    Confirm,
    Block,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Consult {
    Open,
    All,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    pub block_level: Risk,
    pub fallback: Fallback,
    pub mode: Mode,
    pub consult: Consult,
    pub allow: Vec<UserRule>,
    pub ask: Vec<UserRule>,
    pub deny: Vec<UserRule>,
    pub workspaces: Vec<String>,
    #[serde(flatten)]
    pub judge: JudgeSettings,
}

impl Settings {
    /// The global block, tightened by a project's, and the notices about both. Either block may be `null`.
    pub fn read(global: &Value, project: &Value) -> (Self, Vec<String>) {
        let mut notices = Vec::new();
        let valid = valid_fields(global, "permissionGate", SETTINGS, &mut notices);
        let is_broken = |key: &&str| !valid.contains_key(*key) && is_set(&global[*key]);
        let broken = ["endpoint", "model"].into_iter().find(|key| is_set(&global[*key])).filter(is_broken);
        let mut settings = Self::with_defaults(valid);
        settings.judge.broken = broken;

        let place = "The project's permissionGate";
        let valid = valid_fields(project, place, SETTINGS, &mut notices);
        let wishes = Self::with_defaults(valid.clone());
        for key in valid.keys() {
            match key.as_str() {
                "blockLevel" if wishes.block_level <= settings.block_level => settings.block_level = wishes.block_level,
                "fallback" if wishes.fallback >= settings.fallback => settings.fallback = wishes.fallback,
                "ask" => settings.ask.extend_from_slice(&wishes.ask),
                "deny" => settings.deny.extend_from_slice(&wishes.deny),
                _ => notices
                    .push(format!("{place}.{key} is ignored: a project can only tighten {}.", TIGHTENING.join(", "))),
            }
        }
        (settings, notices)
    }

    /// Keeps all that was stricter before, for settings that were read only in part.
    pub fn tighten_to(&mut self, earlier: &Self) {
        self.block_level = self.block_level.min(earlier.block_level);
        self.fallback = self.fallback.max(earlier.fallback);
        self.consult = self.consult.max(earlier.consult);
        self.judge = earlier.judge.clone();
        for (rules, earlier) in [(&mut self.ask, &earlier.ask), (&mut self.deny, &earlier.deny)] {
            rules.retain(|rule| earlier.iter().all(|kept| kept.text != rule.text));
            rules.extend_from_slice(earlier);
        }
    }

    fn with_defaults(mut valid: Map<String, Value>) -> Self {
        for Setting { key, default, .. } in SETTINGS {
            valid.entry(*key).or_insert_with(|| default.parse().expect("a default is JSON"));
        }
        let settings: Self = serde_json::from_value(valid.into()).expect("the table fits the struct");
        Self { block_level: settings.block_level.max(Risk::Low), ..settings }
    }
}

fn is_set(value: &Value) -> bool {
    !value.is_null() && value.as_str().is_none_or(|text| !text.trim().is_empty())
}

/// The fields of `block` that fit `table`, in their plain form.
fn valid_fields(block: &Value, place: &str, table: &[Setting], notices: &mut Vec<String>) -> Map<String, Value> {
    let mut valid = Map::new();
    if !block.is_object() && !block.is_null() {
        notices.push(format!("{place} is ignored: it must be an object."));
    }
    for (key, value) in block.as_object().into_iter().flatten().filter(|(key, _)| *key != "$schema") {
        let name = format!("{place}.{key}");
        match table.iter().find(|setting| setting.key == key) {
            None => notices.push(format!("{name} is ignored: {}", advice_for(key, table))),
            Some(_) if !is_set(value) => {}
            Some(setting) => {
                valid.extend(valid_value(value, &name, setting.kind, notices).map(|value| (key.clone(), value)))
            }
        }
    }
    valid
}

fn advice_for(key: &str, table: &[Setting]) -> String {
    let letters = key.replace(['_', '-', ' '], "");
    if let Some((_, replacement)) = REPLACED.iter().find(|(old, _)| *old == key) {
        format!("use {replacement}.")
    } else if let Some(alike) = table.iter().find(|setting| setting.key.eq_ignore_ascii_case(&letters)) {
        format!("write it as {}.", alike.key)
    } else {
        "there is no such setting.".into()
    }
}

fn valid_value(value: &Value, name: &str, kind: Kind, notices: &mut Vec<String>) -> Option<Value> {
    let text = value.as_str().map(str::trim);
    let valid = match kind {
        Kind::Choice(words) => {
            let word = text.map(str::to_lowercase).or_else(|| value.as_bool().map(|flag| flag.to_string()));
            word.filter(|word| words.contains(&word.as_str())).map(Value::from)
        }
        Kind::Text => text.map(Value::from),
        Kind::Url => {
            let is_web = |text: &&str| Url::parse(text).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
            text.filter(is_web).map(Value::from)
        }
        Kind::Count => value.as_u64().filter(|count| (1..=u32::MAX.into()).contains(count)).map(Value::from),
        Kind::Temperature => value.as_f64().filter(|number| (0.0..=2.0).contains(number)).map(Value::from),
        Kind::Rules | Kind::Folders => valid_list(value, name, kind, notices),
        Kind::Fields { fields, required } if value.is_object() => {
            let earlier = notices.len();
            let valid = valid_fields(value, name, fields, notices);
            if notices.len() > earlier {
                return None;
            }
            fields[..required].iter().all(|field| valid.contains_key(field.key)).then(|| valid.into())
        }
        Kind::Fields { .. } => None,
    };
    if valid.is_none() {
        // The value is not shown where a key could have been pasted into it.
        let shown = if matches!(kind, Kind::Choice(_)) { format!(", not {value}") } else { String::new() };
        notices.push(format!("{name} is ignored: it must be {}{shown}.", kind.expected()));
    }
    valid
}

/// Keeps the good entries of a list, so that one slip does not drop the other rules.
fn valid_list(value: &Value, name: &str, kind: Kind, notices: &mut Vec<String>) -> Option<Value> {
    let entries = match value {
        Value::Array(entries) => entries.as_slice(),
        Value::String(_) if name.ends_with(".ask") || name.ends_with(".deny") => {
            notices.push(format!("{name} must be a list. It is read as a list of one."));
            std::slice::from_ref(value)
        }
        _ => return None,
    };
    let check = |entry: &Value| match (entry.as_str(), kind) {
        (None, _) => Err("it must be text".to_owned()),
        (Some(rule), Kind::Rules) => UserRule::try_from(rule.to_owned()).map(drop),
        (Some(folder), _) if folder.starts_with("~/") || Path::new(folder).is_absolute() => Ok(()),
        _ => Err("it must be absolute or start with ~/".to_owned()),
    };
    let mut report = |entry: &Value, problem: &String| notices.push(format!("{name}: {entry} is ignored: {problem}."));
    Some(
        entries
            .iter()
            .filter(|entry| check(entry).inspect_err(|problem| report(entry, problem)).is_ok())
            .cloned()
            .collect(),
    )
}
