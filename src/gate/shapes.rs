//! What an approval remembers of a part.

use std::cell::OnceCell;

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::case::Case;
use super::display::signature;
use crate::judge::{Key, key_of, with_parsed_args};
use crate::policy::Finding;

/// The rule of a shape that is the exact text of a part.
const EXACT: &str = "exact";

#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Shape {
    pub rule: String,
    pub pattern: String,
    /// The script that the part runs or lies in.
    pub script: Option<String>,
    /// Of the text of each such script.
    pub script_hash: Option<String>,
}

pub struct Shapes<'a> {
    case: &'a Case,
    /// For each part, the first script that it runs or lies in, and a hash of them all.
    ties: OnceCell<Vec<Option<(usize, Key)>>>,
}

impl<'a> Shapes<'a> {
    pub fn new(case: &'a Case) -> Self {
        Self { case, ties: OnceCell::new() }
    }

    /// The shapes that together approve a finding. With none, it can only be allowed once.
    pub fn of_finding(&self, part: usize, finding: &Finding) -> Vec<Shape> {
        finding.patterns.iter().map(|pattern| self.shape(part, finding.rule.id, pattern.clone())).collect()
    }

    /// The shape that approves a part which only the judge could rate: its exact text, or that of the command that
    /// runs its script.
    pub fn of_open_part(&self, index: usize) -> Option<Shape> {
        let parts = &self.case.assessment.parts;
        let outermost_script = self.case.runners(&parts[index]).filter(|&runner| parts[runner].script.is_some()).last();
        self.of_text(outermost_script.unwrap_or(index))
    }

    /// The shape of a part's own text, where that holds all that would run.
    fn of_text(&self, index: usize) -> Option<Shape> {
        let (call, part) = (&self.case.call, &self.case.assessment.parts[index]);
        let text = match call.tool.as_str() {
            "bash" => part.exact.then(|| part.text.clone())?,
            tool => signature(tool, &with_parsed_args(call), usize::MAX),
        };
        Some(self.shape(index, EXACT, text))
    }

    fn shape(&self, part: usize, rule: &str, pattern: String) -> Shape {
        let tie = self.ties.get_or_init(|| self.find_ties())[part];
        let script = tie.map(|(script, _)| self.case.assessment.scripts[script].name.clone());
        Shape { rule: rule.into(), pattern, script, script_hash: tie.map(|(_, hash)| hex::encode(hash)) }
    }

    fn find_ties(&self) -> Vec<Option<(usize, Key)>> {
        let (parts, scripts) = (&self.case.assessment.parts, &self.case.assessment.scripts);
        let hashes: Vec<Key> = scripts.iter().map(|script| key_of([&script.text])).collect();
        let join = |first: Option<(usize, Key)>, second: Option<(usize, Key)>| match (first, second) {
            (Some((script, first)), Some((_, second))) => Some((script, key_of([first, second]))),
            _ => first.or(second),
        };
        let own: Vec<_> = parts.iter().map(|part| part.script.map(|script| (script, hashes[script]))).collect();
        let mut inside = own.clone();
        for (index, part) in parts.iter().enumerate().rev() {
            if let Some(parent) = part.parent {
                inside[parent] = join(inside[parent], inside[index]);
            }
        }
        let mut around = Vec::with_capacity(parts.len());
        for part in parts {
            around.push(part.parent.and_then(|parent| join(around[parent], own[parent])));
        }
        around.into_iter().zip(inside).map(|(around, inside)| join(around, inside)).collect()
    }
}
