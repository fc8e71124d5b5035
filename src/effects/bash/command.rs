//! Simple commands: their assignments, and finding what their first word runs.

use super::flow::Outcome;
use super::{Frame, Interpreter, MAX_ELEMENTS};
use crate::effects::run::Run;
use crate::effects::value::{Value, quote_all, texts};
use crate::shell::{Assignment, Piece, Redirect, RedirectKind, Word};

const MAX_APPENDED_BYTES: usize = 1024;

impl Interpreter<'_> {
    pub(super) fn simple(
        &mut self,
        assignments: &[Assignment],
        words: &[Word],
        redirects: &[Redirect],
        stdin: &Value,
    ) -> Outcome {
        let words = self.expand_command(words);
        let keeps_redirects = matches!(words.as_slice(), [only] if only.is("exec"));
        let only_writes = |redirect: &Redirect| {
            matches!(redirect.kind, RedirectKind::Write(_) | RedirectKind::Append(_) | RedirectKind::DuplicateOutput(_))
        };
        if keeps_redirects && !redirects.iter().all(only_writes) {
            self.doubt("exec", "`exec` gives all later commands their input".into());
        }
        self.redirected(redirects, stdin, |shell, stdin| {
            if words.is_empty() {
                assignments.iter().for_each(|assignment| shell.assignment(assignment, false));
                shell.tested = None;
                return shell.outcome(Value::default());
            }
            if assignments.is_empty() {
                return shell.dispatch(words, stdin, true);
            }
            let earlier: Vec<_> = assignments
                .iter()
                .map(|assignment| shell.scope.variable(&assignment.name).map(<[Value]>::to_vec))
                .collect();
            // `IFS` before `read` splits only that line.
            let applies = |assignment: &&Assignment| assignment.name != "IFS" || !words[0].is("read");
            let mark = shell.scope.mark();
            assignments.iter().filter(applies).for_each(|assignment| shell.assignment(assignment, true));
            let before_command = shell.scope.mark();
            let outcome = shell.dispatch(words, stdin, true);
            if !shell.scope.has_changed_since(before_command) {
                shell.scope.roll_back(mark);
                return outcome;
            }
            for (assignment, elements) in assignments.iter().zip(earlier) {
                shell.scope.set(&assignment.name, elements.unwrap_or_else(|| vec![Value::unknown()]), false);
            }
            outcome
        })
    }

    fn assignment(&mut self, assignment: &Assignment, export: bool) {
        let mut elements = match assignment.value.pieces.as_slice() {
            [Piece::Array(words)] => self.expand_all(words),
            _ => vec![self.expand_assigned(&assignment.value)],
        };
        if let Some(index) = &assignment.index {
            self.arithmetic(index);
        }
        if assignment.append || assignment.index.is_some() {
            let mut old = self.variable(&assignment.name);
            // Each append copies the value.
            let is_long = old.iter().map(|element| element.text.len() + 16).sum::<usize>() > MAX_APPENDED_BYTES;
            elements = match (assignment.value.pieces.first(), old.as_mut_slice()) {
                _ if assignment.index.is_some() || is_long => {
                    vec![old.iter().chain(&elements).fold(Value::unknown(), Value::or)]
                }
                (Some(Piece::Array(_)), _) | (_, []) => [old, elements].concat(),
                (_, [first, ..]) => {
                    first.push(&elements[0]);
                    old
                }
            };
        }
        let outer = std::mem::replace(&mut self.span, assignment.span);
        self.assign(&assignment.name, elements, export);
        self.span = outer;
    }

    /// Sets a variable. One that changes what programs do becomes an action of its own.
    pub fn assign(&mut self, name: &str, mut elements: Vec<Value>, export: bool) {
        if elements.len() > MAX_ELEMENTS {
            elements = vec![elements.iter().fold(Value::unknown(), Value::or)];
        }
        self.check_subscripts(&elements);
        let value = elements.first().cloned().unwrap_or_default();
        if !name.starts_with(char::is_lowercase) || name.contains("_config_") || name.ends_with("_proxy") {
            let action = self.begin(format!("{name}={}", quote_all([value.text.as_str()])));
            Run::new(self, action, &Value::default()).variable(name, &value);
            if action + 1 == self.actions.len() && self.actions[action].effects.is_empty() && self.repeated.is_none() {
                self.actions.pop();
            }
        }
        elements.iter().for_each(|element| self.echo_if_tracing(&element.taint));
        self.scope.set(name, elements, export);
    }

    /// Bash runs a substitution inside a subscript when it takes a text as a number or as a variable's name.
    pub(super) fn check_subscripts(&mut self, values: &[Value]) {
        let runs = |text: &str| {
            text.split_once('[').is_some_and(|(name, index)| {
                name.ends_with(|c: char| c.is_alphanumeric() || c == '_')
                    && (index.contains("$(") || index.contains('`'))
            })
        };
        if let Some(value) = values.iter().find(|value| runs(&value.text)) {
            self.doubt(&value.text, "a value holds a subscript that bash may run".into());
        }
    }

    /// Runs the words of a command that an action starts.
    pub fn run_inner(&mut self, parent: usize, words: Vec<Value>, stdin: &Value) -> Value {
        let frame = Frame { parent: Some(parent), ..self.frame };
        let outer = std::mem::replace(&mut self.frame, frame);
        let output = self.nested(|shell| shell.subshell(|shell| shell.dispatch(words, stdin, false).output));
        self.frame = outer;
        output.unwrap_or_else(Value::unknown)
    }

    pub(super) fn dispatch(&mut self, mut words: Vec<Value>, stdin: &Value, with_functions: bool) -> Outcome {
        let text = quote_all(texts(&words));
        if words.is_empty() || !self.charge(text.len() + stdin.text.len()) {
            return self.outcome(Value::default());
        }
        let action = self.begin(text);
        for word in &mut words {
            word.taint.claim(action);
            self.echo_if_tracing(&word.taint);
        }
        let mut is_test = false;
        let outcome = if with_functions && let Some(output) = self.call_function(action, &words, stdin) {
            self.outcome(output)
        } else if let Some(outcome) = self.builtin(action, &words, stdin) {
            is_test = words[0].is("[") || words[0].is("test");
            outcome
        } else {
            let output = Run::new(self, action, stdin).program(&words);
            let cannot_fail = std::mem::take(&mut self.cannot_fail) && words[0].is("mkdir");
            Outcome { output, on_failure: if cannot_fail { self.folders.dead() } else { self.folders.clone() } }
        };
        // A test inside what this command ran says nothing of its own success.
        self.tested.take_if(|_| !is_test);
        outcome
    }
}
