//! Lists, chains, pipelines, conditionals, loops and function calls. Every branch counts as run.

use super::scope::{Binding, Mark};
use super::{Folders, Frame, Interpreter};
use crate::effects::Effect;
use crate::effects::value::Value;
use crate::rules;
use crate::shell::{CaseArm, Chain, Command, CommandKind, Link, List, Pipeline, Word};
use crate::workspace::Glob;

/// Each pass of a loop makes more of its state unknown, so a few reach all that there is.
const LOOP_PASSES: usize = 3;

/// After a command, `Interpreter::folders` are those of its success.
pub struct Outcome {
    pub output: Value,
    pub on_failure: Folders,
}

impl Interpreter<'_> {
    /// The outcome of something that leaves the folder as it is, and may fail.
    pub(super) fn outcome(&self, output: Value) -> Outcome {
        Outcome { output, on_failure: self.folders.clone() }
    }

    pub(super) fn list(&mut self, list: &List, stdin: &Value) -> Outcome {
        let mut outcome = Outcome { output: Value::default(), on_failure: self.folders.dead() };
        for chain in list {
            self.folders = self.folders.or(&outcome.on_failure);
            let next = if chain.background {
                self.forks += 1;
                let output = self.subshell(|shell| shell.chain(chain, stdin).output);
                self.forks -= 1;
                self.outcome(output)
            } else {
                self.chain(chain, stdin)
            };
            // The next chain runs even if a move in this one fails.
            self.disk.sure.forget();
            let exits =
                self.options.exit_on_error && self.conditions == 0 && chain.rest.is_empty() && !chain.first.negated;
            outcome.on_failure = if exits { next.on_failure.dead() } else { next.on_failure };
            if outcome.output.text.is_empty() && !outcome.output.taint.is_secret() {
                outcome.output = next.output
            } else {
                outcome.output.push(&next.output)
            }
        }
        outcome
    }

    fn chain(&mut self, chain: &Chain, stdin: &Value) -> Outcome {
        if chain.rest.is_empty() {
            return self.pipeline(&chain.first, stdin);
        }
        self.conditions += 1;
        let Outcome { mut output, mut on_failure } = self.pipeline(&chain.first, stdin);
        let mut tested = self.test_in(&chain.first);
        let mut mark = self.scope.mark();
        for (link, pipeline) in &chain.rest {
            let on_success = self.folders.clone();
            let certain = *link == Link::And && on_failure.is_dead() && !on_success.is_dead();
            if *link == Link::Or {
                self.folders = on_failure.clone();
                mark = self.blur(mark);
            }
            let next = self.after_test(tested.take(), *link == Link::And, |shell| shell.pipeline(pipeline, stdin));
            if certain {
                output.push(&next.output);
                mark = self.scope.mark();
            } else {
                output = output.or(&next.output);
            }
            if *link == Link::Or {
                self.folders = on_success.or(&self.folders);
                on_failure = next.on_failure;
                mark = self.blur(mark);
            } else {
                on_failure = on_failure.or(&next.on_failure);
            }
        }
        self.blur(mark);
        self.conditions -= 1;
        Outcome { output, on_failure }
    }

    /// The file that a pipeline, just walked, does nothing but test for.
    fn test_in(&mut self, pipeline: &Pipeline) -> Option<(String, bool)> {
        let is_plain =
            matches!(&pipeline.commands[..], [Command { kind: CommandKind::Simple { .. } | CommandKind::Test(_), .. }]);
        self.tested.take().filter(|_| is_plain).map(|(file, if_absent)| (file, if_absent != pipeline.negated))
    }

    /// Walks code that runs only if a test has succeeded, or only if it has failed.
    fn after_test<T>(
        &mut self,
        tested: Option<(String, bool)>,
        succeeded: bool,
        walk: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.disk.tested_absent.len();
        self.disk.tested_absent.extend(tested.filter(|(_, if_absent)| *if_absent == succeeded).map(|(file, _)| file));
        let result = walk(self);
        self.disk.tested_absent.truncate(outer);
        result
    }

    /// Ends a stretch of code that may not have run.
    fn blur(&mut self, mark: Mark) -> Mark {
        let changes = self.scope.blur(mark);
        if changes > 0 {
            self.charge(changes * 64);
        }
        self.disk.sure.forget();
        self.scope.mark()
    }

    fn pipeline(&mut self, pipeline: &Pipeline, stdin: &Value) -> Outcome {
        let mut outcome = match pipeline.commands.as_slice() {
            [only] => self.command(only, stdin),
            commands => {
                self.forks += 1;
                let mut stream = None;
                for (index, command) in commands.iter().enumerate() {
                    let piped = usize::from(index + 1 < commands.len());
                    self.captures += piped;
                    stream =
                        Some(self.subshell(|shell| shell.command(command, stream.as_ref().unwrap_or(stdin)).output));
                    self.captures -= piped;
                    self.disk.sure.forget();
                }
                self.forks -= 1;
                self.outcome(stream.unwrap_or_default())
            }
        };
        if pipeline.negated {
            std::mem::swap(&mut self.folders, &mut outcome.on_failure);
            self.disk.sure.forget();
        }
        outcome
    }

    pub(super) fn command(&mut self, command: &Command, stdin: &Value) -> Outcome {
        let input = (!stdin.text.is_empty()).then(|| stdin.taint.clone());
        let outer = (std::mem::replace(&mut self.span, command.span), std::mem::replace(&mut self.stdin, input));
        let outcome = self.nested(|shell| match &command.kind {
            CommandKind::Simple { assignments, words } => {
                shell.tested = None;
                shell.simple(assignments, words, &command.redirects, stdin)
            }
            _ => shell.redirected(&command.redirects, stdin, |shell, stdin| shell.compound(&command.kind, stdin)),
        });
        (self.span, self.stdin) = outer;
        outcome.unwrap_or_else(|| self.outcome(Value::unknown()))
    }

    fn compound(&mut self, kind: &CommandKind, stdin: &Value) -> Outcome {
        let output = match kind {
            CommandKind::Group(list) => return self.list(list, stdin),
            CommandKind::Subshell(list) => self.subshell(|shell| shell.list(list, stdin).output),
            CommandKind::Coproc(command) => self.subshell(|shell| shell.command(command, &Value::unknown()).output),
            CommandKind::If { branches, otherwise } => self.branches(branches, otherwise.as_ref(), stdin),
            CommandKind::While { condition, body, .. } => {
                self.repeat(|shell| shell.whole(condition, stdin).or(&shell.whole(body, stdin)))
            }
            CommandKind::For { name, words, body } => self.for_each(name, words.as_deref(), body, stdin),
            CommandKind::ArithmeticFor { header, body } => {
                self.arithmetic(header);
                self.repeat(|shell| shell.whole(body, stdin))
            }
            CommandKind::Case { subject, arms } => self.case(subject, arms, stdin),
            CommandKind::Function { name, body } => {
                if name == "command_not_found_handle" {
                    self.doubt(name, "bash calls this function for any program that is missing".into());
                }
                self.scope.define(name, Binding::Function(body.clone(), self.frame.span));
                Value::default()
            }
            CommandKind::Test(words) => {
                let values: Vec<Value> = words.iter().map(|word| self.expand_whole(word)).collect();
                self.test(&values);
                Value::default()
            }
            CommandKind::Arithmetic(word) => {
                self.arithmetic(word);
                Value::default()
            }
            CommandKind::Simple { .. } => Value::unknown(),
        };
        self.outcome(output)
    }

    /// Walks a list whose success does not matter.
    fn whole(&mut self, list: &List, stdin: &Value) -> Value {
        let outcome = self.list(list, stdin);
        self.folders = self.folders.or(&outcome.on_failure);
        outcome.output
    }

    fn branches(&mut self, branches: &[(List, List)], otherwise: Option<&List>, stdin: &Value) -> Value {
        let mut output = Value::default();
        let mut after = self.folders.dead();
        for (index, (condition, body)) in branches.iter().enumerate() {
            let before = self.scope.mark();
            self.conditions += 1;
            let tested = self.list(condition, stdin);
            self.conditions -= 1;
            let mark = if index == 0 { self.scope.mark() } else { before };
            let only =
                if let [chain] = &condition[..] { Some(chain).filter(|chain| chain.rest.is_empty()) } else { None };
            let file = only.and_then(|chain| self.test_in(&chain.first));
            output = output.or(&tested.output).or(&self.after_test(file, true, |shell| shell.whole(body, stdin)));
            self.blur(mark);
            after = after.or(&self.folders);
            self.folders = tested.on_failure;
        }
        if let Some(body) = otherwise {
            let mark = self.scope.mark();
            output = output.or(&self.whole(body, stdin));
            self.blur(mark);
        }
        self.folders = after.or(&self.folders);
        output
    }

    fn case(&mut self, subject: &Word, arms: &[CaseArm], stdin: &Value) -> Value {
        // A script is often one `case` on its first argument, and only the arm asked for runs.
        let subject =
            Some(self.expand_whole(subject)).filter(|subject| self.frame.scripts > 0 && subject.known().is_some());
        let may_match = |pattern: &Value| {
            subject.as_ref().zip(pattern.known()).is_none_or(|(subject, pattern)| {
                subject.text == pattern
                    || pattern.contains(['(', '['])
                    || Glob::new(pattern, true).is_none_or(|glob| glob.matches(&subject.text))
            })
        };
        let mut falls_in = false;
        let mut output = Value::default();
        let mut before = self.folders.clone();
        let mut after = before.clone();
        for arm in arms {
            self.folders = before.clone();
            let mark = self.scope.mark();
            let patterns: Vec<Value> = arm.patterns.iter().map(|pattern| self.expand_whole(pattern)).collect();
            if !falls_in && !patterns.iter().any(may_match) {
                continue;
            }
            falls_in = arm.falls_through;
            output = output.or(&self.whole(&arm.body, stdin));
            self.blur(mark);
            after = after.or(&self.folders);
            if arm.falls_through {
                before = before.or(&self.folders);
            }
        }
        self.folders = after;
        output
    }

    /// Walks code that `return`, `break` or `continue` may leave early.
    pub(super) fn leavable(&mut self, walk: impl FnOnce(&mut Self) -> Value) -> Value {
        let (outer, mark) = (self.jumps.take(), self.scope.mark());
        let output = walk(self);
        let Some(jumps) = self.jumps.take() else {
            self.jumps = outer;
            return output;
        };
        self.folders = self.folders.or(&jumps);
        self.blur(mark);
        // The jump may have left the code around this too.
        self.jumps = Some(outer.map_or_else(|| jumps.clone(), |outer| outer.or(&jumps)));
        output.or(&Value::default())
    }

    fn looping(&mut self, walk: impl FnOnce(&mut Self) -> Value) -> Value {
        let outermost = self.repeated.is_none();
        self.repeated.get_or_insert_default();
        let output = self.leavable(walk);
        if outermost {
            self.repeated = None;
        }
        output
    }

    /// Walks a body that runs any number of times, until another pass would see nothing new.
    fn repeat(&mut self, mut body: impl FnMut(&mut Self) -> Value) -> Value {
        self.looping(|shell| {
            let mut output = Value::default();
            for pass in 0..LOOP_PASSES {
                let (before, mark, actions) = (shell.folders.clone(), shell.scope.mark(), shell.actions.len());
                let had_parameters = shell.options.positional.is_some();
                output = output.or(&shell.leavable(&mut body));
                let shifted = had_parameters && shell.options.positional.is_none();
                let changed = shifted || shell.scope.has_changed_since(mark) || !shell.disk.changes.is_empty();
                shell.blur(mark);
                let moved = before.or(&shell.folders) != before;
                shell.folders = if moved { Folders::unknown() } else { before };
                if !moved && (!changed || pass > 0 && shell.actions.len() == actions) {
                    return output;
                }
            }
            shell.doubt("loop", "a loop changes its own state in ways that the rules can't follow".into());
            output
        })
    }

    fn for_each(&mut self, name: &str, words: Option<&[Word]>, body: &List, stdin: &Value) -> Value {
        let items = match words {
            Some(words) => self.expand_all(words),
            None => self.positional_parameters(),
        };
        self.looping(|shell| {
            let mut output = Value::default();
            for item in items {
                let certain = item.known().is_some();
                let pass = |shell: &mut Self| {
                    shell.assign(name, vec![Value { splits: false, ..item.clone() }], false);
                    shell.whole(body, stdin)
                };
                output.push(&if certain { shell.leavable(pass) } else { shell.repeat(pass) });
            }
            output
        })
    }

    /// Walks a function's body, and says whether the name was certain to be a function.
    pub(super) fn call_function(&mut self, action: usize, words: &[Value], stdin: &Value) -> Option<Value> {
        let name = &words[0].text;
        let Binding::Function(body, span) = self.scope.function(name)?.clone() else {
            self.add(action, Effect::Unknown(format!("`{name}` may or may not be a function by then")));
            return None;
        };
        if let Some((_, forks)) = self.calls.iter().find(|(called, _)| called == name) {
            let bomb = Effect::Act { rule: &rules::SYSTEM_FORK_BOMB, subject: name.clone(), pattern: None };
            self.add(
                action,
                if self.forks > *forks { bomb } else { Effect::Unknown(format!("`{name}` calls itself")) },
            );
            return Some(Value::unknown());
        }
        let zero = self
            .options
            .positional
            .as_ref()
            .and_then(|parameters| parameters.first().cloned())
            .unwrap_or_else(Value::unknown);
        let parameters = std::iter::once(zero).chain(words[1..].iter().cloned()).collect();
        // The body is no child of the call: a rule for `git …` must not allow what a function of that name does.
        let frame = Frame { span: span.or(self.frame.span), ..self.frame };
        let outer =
            (self.options.positional.replace(parameters), std::mem::replace(&mut self.frame, frame), self.jumps.take());
        self.calls.push((name.clone(), self.forks));
        let mark = self.scope.mark();
        let output = self.leavable(|shell| {
            let outcome = shell.command(&body, stdin);
            shell.folders = shell.folders.or(&outcome.on_failure);
            outcome.output
        });
        // Its variables may have been local.
        self.blur(mark);
        self.calls.pop();
        (self.options.positional, self.frame, self.jumps) = outer;
        Some(output)
    }
}
