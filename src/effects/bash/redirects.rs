//! Redirects: where a command's input comes from, and where its output goes.

use super::Interpreter;
use super::flow::Outcome;
use crate::effects::run::{Outlet, Run, Writing};
use crate::effects::value::{Value, quote_all};
use crate::shell::{Descriptor, Piece, Redirect, RedirectKind, Word};

impl Interpreter<'_> {
    pub(super) fn redirected(
        &mut self,
        redirects: &[Redirect],
        stdin: &Value,
        walk: impl FnOnce(&mut Self, &Value) -> Outcome,
    ) -> Outcome {
        if redirects.is_empty() {
            return walk(self, stdin);
        }
        let (span, folders, actions) = (self.span, self.folders.clone(), self.actions.len());
        let input = self.input(redirects, stdin);
        let authored = input.as_ref().is_some_and(|input| input.known().is_some_and(|text| !text.is_empty()));
        // Where standard output goes, if not where it went before, and the action that opens it.
        let mut sinks = None;
        for redirect in redirects {
            self.span = redirect.span;
            let opened = match &redirect.kind {
                RedirectKind::DuplicateOutput(word) if is_descriptor(word) => vec![(None, Outlet::Terminal)],
                RedirectKind::Write(word) | RedirectKind::DuplicateOutput(word) => {
                    self.open(word, Writing::Replace { authored })
                }
                RedirectKind::Append(word) | RedirectKind::ReadWrite(word) => self.open(word, Writing::Append),
                _ => continue,
            };
            if matches!(redirect.descriptor, Descriptor::Default | Descriptor::Number(1) | Descriptor::OutputAndError) {
                sinks = Some(opened);
            }
        }
        self.span = span;
        let opens_files = self.actions.len() > actions;
        let mut outcome = walk(self, input.as_ref().unwrap_or(stdin));
        if let Some(sinks) = sinks {
            let output = std::mem::take(&mut outcome.output);
            for sink in sinks {
                match sink {
                    (Some(action), outlet) => Run::new(self, action, stdin).pour(&outlet, &output),
                    (None, Outlet::Terminal) => self.show(&output.taint),
                    (None, _) => {}
                }
            }
        }
        // A redirect that fails keeps the command from running.
        if opens_files {
            outcome.on_failure = outcome.on_failure.or(&folders);
        }
        outcome
    }

    fn open(&mut self, word: &Word, writing: Writing) -> Vec<(Option<usize>, Outlet)> {
        let targets = self.expand(word).into_iter().filter(|target| !target.is("/dev/null"));
        let operator = if writing == Writing::Append { ">>" } else { ">" };
        let open = |target: Value| {
            let action = self.begin(format!("{operator} {}", quote_all([target.text.as_str()])));
            (Some(action), Run::new(self, action, &Value::default()).open_outlet(&target, writing))
        };
        targets.map(open).collect()
    }

    /// What the command reads in place of `stdin`.
    fn input(&mut self, redirects: &[Redirect], stdin: &Value) -> Option<Value> {
        let mut input = None;
        for redirect in redirects {
            self.span = redirect.span;
            let content = match &redirect.kind {
                RedirectKind::Heredoc(body) => body.get().map(|body| self.expand_whole(body)).unwrap_or_default(),
                RedirectKind::HereString(word) => self.expand_whole(word),
                RedirectKind::DuplicateInput(word) if is_descriptor(word) => {
                    Value::unknown().or(input.as_ref().unwrap_or(stdin))
                }
                RedirectKind::Read(word) | RedirectKind::DuplicateInput(word) | RedirectKind::ReadWrite(word) => {
                    let mut content = Value::default();
                    for source in self.expand(word) {
                        let action = self.begin(format!("< {}", quote_all([source.text.as_str()])));
                        content.push(&Run::new(self, action, &Value::unknown()).content(&source));
                    }
                    content
                }
                _ => continue,
            };
            // Content on another descriptor may be read too, by a way that is not followed.
            let is_input = matches!(redirect.descriptor, Descriptor::Default | Descriptor::Number(0));
            input = Some(if is_input { content } else { content.or(input.as_ref().unwrap_or(stdin)) });
        }
        input
    }
}

fn is_descriptor(word: &Word) -> bool {
    matches!(word.pieces.as_slice(), [Piece::Literal(text)] if text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-'))
}
