//! What an invocation does once its flags and conditions are applied, and the shape that an approval of it keeps.

use wildmatch::WildMatch;

use super::Invocation;
use super::format::{Act, Condition, Mark, Prints, Role};
use crate::effects::value::{Value, is_known, quote_all, readable};
use crate::rules::{self, Risk, Rule};

impl Act {
    /// An open act ranks above those that run unasked.
    fn rank(&self) -> (Risk, bool) {
        match self {
            Self::Read => (Risk::Safe, false),
            Self::Open => (Risk::Low, true),
            Self::Rule(id) => (rules::by_id(id).map_or(Risk::High, |rule| rule.risk), false),
        }
    }
}

impl Invocation {
    pub(super) fn settle_meaning(&mut self) {
        let mut added = Vec::new();
        let mut instead = Vec::new();
        let mut prints = Vec::new();
        let mut dry = self.asks_for_help;
        for given in &self.flags {
            added.extend(&given.flag.does);
            if given.is_plainly_on() {
                instead.extend(&given.flag.instead);
                dry |= given.flag.dry;
                prints.extend(given.flag.prints);
            } else {
                added.extend(&given.flag.instead);
                prints.extend(given.flag.prints.filter(|prints| *prints == Prints::Secret));
            }
        }
        let mut undecided = false;
        for condition in self.layers.iter().flat_map(|layer| &layer.spec.when) {
            match self.holds(condition) {
                Some(true) => {
                    added.extend(&condition.does);
                    instead.extend(&condition.instead);
                    dry |= condition.dry;
                    prints.extend(condition.prints);
                }
                Some(false) => {}
                None => {
                    let own = self.field(|spec| spec.does.as_ref()).map(Act::rank);
                    let worse =
                        [&condition.does, &condition.instead].into_iter().flatten().any(|act| Some(act.rank()) > own);
                    undecided |= worse || condition.prints == Some(Prints::Secret);
                }
            }
        }
        let own = instead.into_iter().max_by_key(|act| act.rank()).or_else(|| self.field(|spec| spec.does.as_ref()));
        if own.is_none() && self.aliased.is_none() && !(dry && self.operands.is_empty()) {
            let next = self.operands.first().map(|operand| format!(" {}", readable(&operand.text))).unwrap_or_default();
            self.doubt = Some(format!("`{}{next}` is not a known command", self.name));
        }
        if undecided {
            self.doubt(format!("what `{}` does depends on a value that is only known at run time", self.name));
        }
        let added = added.into_iter().filter(|act| !dry || **act == Act::Open);
        self.acts = own
            .filter(|_| !dry && self.aliased.is_none())
            .into_iter()
            .chain(added)
            .filter(|act| **act != Act::Read)
            .cloned()
            .collect();
        self.dry = dry;
        self.prints = match prints.last() {
            _ if self.is_plain_help() => None,
            _ if prints.contains(&Prints::Secret) => Some(Prints::Secret),
            last => last.copied().or_else(|| self.field(|spec| spec.prints)),
        };
    }

    pub fn add_act(&mut self, rule: &Rule) {
        if !self.dry {
            self.acts.push(Act::Rule(rule.id.to_owned()));
        }
    }

    /// `None` where that depends on a value that is not known.
    fn holds(&self, condition: &Condition) -> Option<bool> {
        if condition.flag.as_ref().is_some_and(|names| !self.has(names))
            || condition.without.as_ref().is_some_and(|names| self.has(names))
            || condition.bare && !self.operands.is_empty()
        {
            return Some(false);
        }
        let lowers = condition.dry
            || condition.prints == Some(Prints::Word)
            || condition.instead.as_ref().is_some_and(|act| act.rank().0 <= Risk::Low && *act != Act::Open);
        let values = || condition.flag.iter().flat_map(|names| self.values(names));
        let answers = [
            condition.is.as_ref().map(|patterns| quantify(values().map(|value| matches(patterns, value)), lowers)),
            condition
                .is_not
                .as_ref()
                .map(|patterns| quantify(values().map(|value| Some(!matches(patterns, value)?)), lowers)),
            condition
                .arg
                .as_ref()
                .map(|patterns| quantify(self.operands.iter().map(|value| matches(patterns, value)), false)),
            condition
                .all_args
                .as_ref()
                .map(|patterns| quantify(self.operands.iter().map(|value| matches(patterns, value)), true)),
        ];
        quantify(answers.into_iter().flatten().chain([Some(true)]), true)
    }

    /// The words that an approval remembers. Free text is left out unless `verbatim`.
    pub fn shape(&self, verbatim: bool) -> Option<String> {
        let is_free = |role: Option<Role>| !verbatim && matches!(role, Some(Role::Text | Role::Pattern));
        let mut words = vec![];
        let mut left_out = false;
        let roles = self.roles();
        let program_at = (0..self.operands.len())
            .find(|index| roles.and_then(|roles| self.role_of(roles, *index)).is_some_and(Role::is_program));
        for (index, operand) in self.operands.iter().enumerate() {
            let role =
                roles.filter(|_| program_at.is_none_or(|at| index < at)).and_then(|roles| self.role_of(roles, index));
            // An address may lead to another repository or service.
            if is_free(role) && !operand.text.contains("://") {
                left_out = true
            } else {
                words.push(operand.text.as_str())
            }
        }
        for given in &self.flags {
            let matters = given.flag.does.is_some() || given.flag.instead.is_some();
            let is_draft = |file: &Value| file.text.starts_with("/tmp/") && !file.text.contains("..");
            let is_incidental = given.flag.mark == Some(Mark::Incidental) && given.values.iter().all(is_draft);
            if is_free(given.flag.value) && !matters || is_incidental {
                continue;
            }
            words.push(&given.spelt);
            if given.flag.value != Some(Role::Credential) {
                words.extend(given.values.iter().map(|value| value.text.as_str()));
            }
        }
        left_out |=
            !verbatim && self.layers.iter().flat_map(|layer| &layer.flags).any(|known| is_free(known.flag.value));
        let shape = [self.name.as_str(), &quote_all(words), if left_out { "<any text>" } else { "" }];
        Some(shape.into_iter().filter(|piece| !piece.is_empty()).collect::<Vec<_>>().join(" "))
            .filter(|shape| is_known(shape))
    }
}

/// Whether all answers, or any, are yes. No answer at all is a no.
fn quantify(answers: impl Iterator<Item = Option<bool>>, all: bool) -> Option<bool> {
    let mut result = Some(false);
    for (index, answer) in answers.enumerate() {
        match answer {
            Some(answer) if answer != all => return Some(answer),
            Some(_) if index == 0 => result = Some(all),
            Some(_) => {}
            None => result = None,
        }
    }
    result
}

fn matches(patterns: &str, value: &Value) -> Option<bool> {
    let text = value.text.to_ascii_lowercase();
    let found = patterns.to_ascii_lowercase().split('|').any(|pattern| match pattern.contains('*') {
        // Most texts lack one of the pattern's plain pieces, which is quicker to see than to build a matcher.
        true => pattern.split(['*', '?']).all(|piece| text.contains(piece)) && WildMatch::new(pattern).matches(&text),
        false => pattern == text,
    });
    // A match holds whatever the unknown part is, since only a `*` can have matched it.
    (found || value.known().is_some() || value.files.is_some() && !value.is_opaque()).then_some(found)
}
