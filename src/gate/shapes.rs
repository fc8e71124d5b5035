//! What an approval remembers of a part.

use std::cell::OnceCell;

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::case::Case;
use super::display::signature;
use super::log::command_of;
use crate::effects::Call;
use crate::judge::{Key, Redactor, key_of, with_parsed_args};
use crate::policy::{Finding, Part};

/// The rule of a shape that is the exact text of a part.
const EXACT: &str = "exact";
/// The builtins that change what the shell gives to later commands.
const SETTING_UP: &str = ". alias builtin cd command declare enable eval exec export getopts hash let local mapfile \
popd printf pushd read readarray readonly set shopt source trap typeset ulimit umask unset";
/// A longer pattern is unlikely to match again, and is kept for the session only.
const MAX_STORED_BYTES: usize = 4000;
/// Each open part would copy the whole command, so a longer one can only be allowed once.
const MAX_COMMAND_BYTES: usize = 16_000;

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
    steering_start: OnceCell<usize>,
}

impl<'a> Shapes<'a> {
    pub fn new(case: &'a Case) -> Self {
        Self { case, ties: OnceCell::new(), steering_start: OnceCell::new() }
    }

    /// The shapes that together approve a finding. With none, it can only be allowed once.
    pub fn of_finding(&self, part: usize, finding: &Finding) -> Vec<Shape> {
        finding.patterns.iter().map(|pattern| self.shape(part, finding.rule.id, pattern.clone())).collect()
    }

    /// The shape that approves a part which only the judge could rate: its exact text, or that of the command that
    /// runs its script. `folder` is the call's own, where that is not the project's root.
    pub fn of_open_part(&self, index: usize, folder: Option<&str>) -> Option<Shape> {
        let parts = &self.case.assessment.parts;
        let outermost_script = self.case.runners(&parts[index]).filter(|&runner| parts[runner].script.is_some()).last();
        let mut shape = self.of_text(outermost_script.unwrap_or(index))?;
        shape.pattern.extend(folder.map(|folder| format!(" (in {folder})")));
        Some(shape)
    }

    /// The shape of a part's own text, or of the whole command where the rest of that bears on what the part does.
    fn of_text(&self, index: usize) -> Option<Shape> {
        let (call, part) = (&self.case.call, &self.case.assessment.parts[index]);
        let text = match call.tool.as_str() {
            "bash" if !part.exact => return None,
            "bash" if !self.is_steered(part) => part.text.clone(),
            "bash" => self.case.command().filter(|command| command.len() <= MAX_COMMAND_BYTES)?.to_owned(),
            tool => signature(tool, &with_parsed_args(call)),
        };
        Some(self.shape(index, EXACT, text))
    }

    fn is_steered(&self, part: &Part) -> bool {
        // Assignments may come between the start of its span and its text.
        let source = self.case.command().and_then(|command| command.get(part.span.start..part.span.end));
        let text_start = source.and_then(|source| source.rfind(&part.text)).map(|at| part.span.start + at);
        let steering_start = *self.steering_start.get_or_init(|| steering_start(self.case));
        part.parent.is_some() || steering_start <= text_start.unwrap_or(part.span.end.saturating_sub(1))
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

/// Where a command starts to give its parts input, variables or another folder, none of which their own text shows.
fn steering_start(case: &Case) -> usize {
    let command = case.command().unwrap_or_default();
    let sets_up = |part: &&Part| SETTING_UP.split(' ').any(|name| part.text.split(' ').next() == Some(name));
    let builtins = case.assessment.parts.iter().filter(sets_up).map(|part| part.span.start);
    let signs = if command.contains('<') { Some(0) } else { command.find(['|', '=', '(', '{']) };
    // In a loop, a later part comes before the next round of an earlier one.
    let is_loop = command.contains("done");
    builtins.chain(signs).min().map_or(usize::MAX, |start| if is_loop { 0 } else { start })
}

/// Whether the shapes of a call may go to disk: they hold none of its secrets, and do not let every later session
/// change the gate.
pub fn can_store(shapes: &[Shape], call: &Call, mut redactor: Redactor) -> bool {
    // A pattern may hold the bare value of what the command sets as a secret.
    command_of(call, &mut redactor);
    let is_plain = |shape: &Shape| redactor.note(&shape.pattern, MAX_STORED_BYTES) == shape.pattern;
    !shapes.iter().any(|shape| shape.rule.starts_with("config.")) && shapes.iter().all(is_plain)
}
