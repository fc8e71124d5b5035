//! What an approval of an act remembers. It must match the same call again, and never a worse one.

use super::Run;
use crate::effects::Effect;
use crate::effects::spec::Invocation;
use crate::effects::value::{is_known, quote_all, readable};
use crate::rules::{self, Risk, Rule};
use crate::workspace::tokens::{find_tokens, is_secret_name};

const MAX_INPUT_BYTES: usize = 200;
const MAX_VARIABLES: usize = 200;

impl Run<'_, '_> {
    pub(super) fn pattern(&mut self, rule: &'static Rule, call: &Invocation) -> Option<String> {
        // Each such call loses other work, which no pattern could name.
        if rule.risk <= Risk::Low || [&rules::GIT_DROP_STASH, &rules::LOSS_DISCARD].contains(&rule) {
            return None;
        }
        let shape = self.shape.clone().unwrap_or_else(|| call.shape(rule.risk >= Risk::High))?;
        let input = match self.stdin.source_file() {
            _ if self.stdin.text.is_empty() || rule == &rules::REMOTE_MESSAGE => String::new(),
            Some(file) => format!(" < {}", self.shell.disk.display(&file.text)),
            None => format!(" <<< {}", quote_all([self.stdin.known().filter(|text| text.len() <= MAX_INPUT_BYTES)?])),
        };
        self.in_context(shape + &input)
    }

    /// One name means another package in each registry, so the pattern names the program too.
    pub fn add_package(&mut self, rule: &'static Rule, name: &str) {
        let program = self.shell.actions[self.action].text.split(' ').next().unwrap_or_default();
        let pattern = is_known(name).then(|| format!("{name} with {program}"));
        self.add(Effect::Act { rule, subject: readable(name), pattern });
    }

    /// Adds what else decides where a command acts: its variables and its folder.
    pub(super) fn in_context(&mut self, shape: String) -> Option<String> {
        (self.shell.scope.len() <= MAX_VARIABLES).then_some(())?;
        let variables = self
            .shell
            .scope
            .exported()
            .into_iter()
            .filter(|(name, value)| !value.taint.is_secret() && !is_secret_name(name));
        let mut pattern: String =
            variables.map(|(name, value)| format!("{name}={} ", quote_all([value.text.as_str()]))).collect();
        pattern += &shape;
        let disk = &self.shell.disk;
        for folder in self.folders.known()? {
            let real = disk.place("/", folder, true)?.real;
            if real != disk.project() {
                pattern += &format!(" (in {})", disk.display(&real));
            }
        }
        Some(pattern).filter(|pattern| is_known(pattern) && find_tokens(pattern).next().is_none())
    }
}
