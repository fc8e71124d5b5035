//! The judged calls that were refused or blocked in this session, so that trying again buys no second opinion.

use std::collections::HashMap;

use super::case::Case;
use super::classification::{Classification, Source, Verdict};
use super::settings::Mode;
use crate::judge::{Key, Ruling, key_of};

#[derive(Debug, Default)]
pub struct Refusals(HashMap<Key, Refusal>);

#[derive(Debug)]
struct Refusal {
    mode: Mode,
    scripts: Key,
    /// `None` where the user refused before the judge had a verdict.
    ruling: Option<Ruling>,
}

impl Refusals {
    pub fn remember(&mut self, case: &Case, mode: Mode, ruling: Option<Ruling>) {
        let ruling = ruling.filter(|ruling| ruling.failure.is_none());
        self.0.insert(call_key(case), Refusal { mode, scripts: scripts_key(case), ruling });
    }

    /// The ruling that stopped this call before, unless its scripts have changed since.
    pub fn ruling_on(&self, case: &Case) -> Option<Ruling> {
        let refusal = self.find(case).filter(|refusal| refusal.scripts == scripts_key(case))?;
        Some(Ruling { cached: true, ..refusal.ruling.clone()? })
    }

    /// Makes a refused call ask again, unless the user has chosen another mode since.
    pub fn hold_back(&self, case: &Case, mode: Mode, classification: &mut Classification) {
        if classification.verdict == Verdict::Allow && self.find(case).is_some_and(|refusal| refusal.mode == mode) {
            let reason = "The same call was refused earlier in this session.";
            *classification = Classification::new(Verdict::Ask, classification.risk, Source::User, reason, "refused");
        }
    }

    fn find(&self, case: &Case) -> Option<&Refusal> {
        if self.0.is_empty() { None } else { self.0.get(&call_key(case)) }
    }
}

/// Spacing and a timeout make no new call.
fn call_key(case: &Case) -> Key {
    let input = case.command().map_or_else(|| case.call.input.to_string(), str::to_owned);
    key_of([case.call.tool.as_str(), &case.call.cwd].into_iter().chain(input.split_whitespace()))
}

fn scripts_key(case: &Case) -> Key {
    key_of(case.assessment.scripts.iter().map(|script| &script.text))
}
