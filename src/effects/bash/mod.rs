//! Walks a syntax tree as bash would run it, with values that may be only partly known. It runs nothing.

mod braces;
mod builtins;
mod command;
mod flow;
mod folders;
mod parameters;
mod redirects;
mod scope;
mod words;

use std::collections::{HashMap, HashSet};

pub use builtins::{is_name, whole_environment};
pub use folders::Folders;
use scope::Scope;

use super::value::{Taint, Value, is_known, readable};
use super::{Action, Effect, Script, Trace};
use crate::rules::{self, Rule};
use crate::shell::{self, ParseError, Span};
use crate::workspace::{Disk, Pace};

const MAX_COMMAND_BYTES: usize = 4 << 20;
/// How many scripts, `eval`s and `sh -c`s may lie inside each other.
const MAX_SCRIPT_DEPTH: usize = 16;
/// A longer array counts as unknown, since each use copies it.
const MAX_ELEMENTS: usize = 256;
/// Work is counted in bytes expanded, and each command or word counts as this many.
const WORK_PER_STEP: usize = 256;
const MAX_WORK: usize = 128 << 20;
/// What may be done on a thread that must not block, and has a small stack.
const QUICK_WORK: usize = 256 << 10;
const QUICK_DEPTH: usize = 16;

/// The action under which nested text runs. Its own spans mean nothing in the call's command.
#[derive(Clone, Copy, Default)]
struct Frame {
    parent: Option<usize>,
    span: Option<Span>,
    scripts: usize,
}

/// What a subshell changes only for itself, apart from its variables.
#[derive(Clone, Default)]
struct Options {
    exit_on_error: bool,
    tracing: bool,
    /// `$0`, `$1` and so on, where they are known.
    positional: Option<std::rc::Rc<[Value]>>,
}

/// An action's span, parent and text.
type ActionKey = (Span, Option<usize>, String);

pub struct Interpreter<'d> {
    pub disk: Disk<'d>,
    pub actions: Vec<Action>,
    pub scripts: Vec<Script>,
    pub folders: Folders,
    /// Paths that may have been deleted or moved, so that a `cd` there may fail.
    pub removed: HashSet<String>,
    pub scope: Scope,
    /// How many of the project's tasks the walk is in, counting those that were given no arguments.
    pub plain_tasks: usize,
    /// The command just walked can't fail.
    pub cannot_fail: bool,
    /// The file whose absence the command just walked has tested, and whether it succeeds if that is absent.
    tested: Option<(String, bool)>,
    options: Options,
    frame: Frame,
    /// The span of the command being walked.
    span: Span,
    /// What the command being walked can read, which its substitutions can read too.
    stdin: Option<Taint>,
    /// The functions being walked, each with the count of forks at its call.
    calls: Vec<(String, usize)>,
    forks: usize,
    /// How many pipes and substitutions take the output of the command being walked.
    captures: usize,
    /// How many conditions the walk is in.
    conditions: usize,
    /// The folders in which a `return`, `break` or `continue` may have left the code being walked.
    jumps: Option<Folders>,
    traps: Vec<(usize, Value)>,
    /// In a loop, the actions so far, so that each is listed once.
    repeated: Option<HashMap<ActionKey, usize>>,
    depth: usize,
    work: usize,
    stopped: bool,
}

impl<'d> Interpreter<'d> {
    pub fn new(disk: Disk<'d>) -> Self {
        Self {
            folders: Folders::one(&disk.cwd),
            disk,
            actions: Vec::with_capacity(6),
            scripts: Vec::new(),
            removed: HashSet::new(),
            scope: Scope::default(),
            plain_tasks: 0,
            cannot_fail: false,
            tested: None,
            options: Options::default(),
            frame: Frame::default(),
            span: Span::default(),
            stdin: None,
            calls: Vec::new(),
            forks: 0,
            captures: 0,
            conditions: 0,
            jumps: None,
            traps: Vec::new(),
            repeated: None,
            depth: 0,
            work: 0,
            stopped: false,
        }
    }

    pub fn into_trace(self) -> Trace<'d> {
        Trace { actions: self.actions, scripts: self.scripts, disk: self.disk }
    }

    /// Walks the command of a call, whose output the agent sees.
    pub fn run_call(&mut self, command: &str) {
        self.span = Span { start: 0, end: command.len() };
        let mut output = self.run_text(command, &Value::default());
        output.push(&self.run_traps(0));
        self.show(&output.taint);
    }

    fn run_text(&mut self, text: &str, stdin: &Value) -> Value {
        if text.len() > MAX_COMMAND_BYTES {
            self.stop("a command or script of more than 4 MB");
        }
        if !self.charge(text.len() * 4) {
            return Value::unknown();
        }
        match shell::parse(text, self.max_depth()) {
            Ok(list) => self.list(&list, stdin).output,
            Err(ParseError::Syntax { at, problem, before }) => {
                let output = self.list(&before, stdin).output;
                let line = text.get(..at).and_then(|read| read.rfind('\n')).filter(|_| !before.is_empty());
                self.span = Span { start: line.map_or(0, |newline| newline + 1), end: text.len() };
                let rest = text.get(self.span.start..).unwrap_or(text);
                let action = self.doubt(rest, format!("bash would report a syntax error: {problem}"));
                self.actions[action].exact = false;
                output.or(&Value::unknown())
            }
            Err(ParseError::Limit(limit)) => {
                self.stop(limit);
                Value::unknown()
            }
        }
    }

    /// Walks text that an action runs in this same shell.
    fn run_nested(&mut self, action: usize, text: &str, stdin: &Value) -> Value {
        if self.frame.scripts == MAX_SCRIPT_DEPTH {
            self.stop("more than 16 levels of scripts");
            return Value::unknown();
        }
        let frame =
            Frame { parent: Some(action), span: Some(self.actions[action].span), scripts: self.frame.scripts + 1 };
        let outer = (std::mem::replace(&mut self.frame, frame), self.span);
        let output = self.run_text(text, stdin);
        (self.frame, self.span) = outer;
        output
    }

    /// Walks text that an action runs in a shell of its own, with `$0` and the later parameters.
    pub fn run_script(
        &mut self,
        action: usize,
        text: &str,
        parameters: &[Value],
        stdin: &Value,
        tracing: bool,
    ) -> Value {
        self.subshell(|shell| {
            shell.scope.start_process();
            shell.options = Options { positional: Some(parameters.into()), tracing, exit_on_error: false };
            let outer = (std::mem::take(&mut shell.conditions), std::mem::take(&mut shell.calls));
            let output = shell.run_nested(action, text, stdin);
            (shell.conditions, shell.calls) = outer;
            output
        })
    }

    /// Walks something whose changes to the shell's state do not last.
    pub fn subshell(&mut self, walk: impl FnOnce(&mut Self) -> Value) -> Value {
        let outer = (self.folders.clone(), self.options.clone(), self.jumps.take());
        let (mark, traps) = (self.scope.mark(), self.traps.len());
        let mut output = walk(self);
        output.push(&self.run_traps(traps));
        self.scope.roll_back(mark);
        (self.folders, self.options, self.jumps) = outer;
        output
    }

    fn run_traps(&mut self, from: usize) -> Value {
        let mut output = Value::default();
        for (action, code) in self.traps.split_off(from) {
            output.push(&self.run_nested(action, &code.text, &Value::unknown()));
        }
        self.traps.truncate(from);
        output
    }

    pub fn begin(&mut self, text: String) -> usize {
        let (span, parent) = (self.frame.span.unwrap_or(self.span), self.frame.parent);
        let next = self.actions.len();
        let index = self
            .repeated
            .as_mut()
            .map_or(next, |repeated| *repeated.entry((span, parent, text.clone())).or_insert(next));
        if index == next {
            let exact = is_known(&text);
            let text = if exact { text } else { readable(&text) };
            self.actions.push(Action { span, text, exact, parent, ..Action::default() });
        }
        index
    }

    pub fn add(&mut self, action: usize, effect: Effect) {
        self.actions[action].effects.push(effect);
    }

    /// Adds an action that is not understood.
    pub fn doubt(&mut self, text: &str, doubt: String) -> usize {
        let action = self.begin(text.to_owned());
        self.add(action, Effect::Unknown(doubt));
        action
    }

    /// Reports each secret of a value under a rule, at the action that read it.
    pub fn reveal(&mut self, rule: &'static Rule, taint: &Taint) {
        for secret in &taint.secrets {
            let action = secret.reader.unwrap_or_else(|| self.begin(secret.name.clone()));
            self.add(action, Effect::Act { rule, subject: secret.name.clone(), pattern: Some(secret.name.clone()) });
        }
    }

    pub fn show(&mut self, taint: &Taint) {
        self.reveal(&rules::SECRET_SHOW, taint);
    }

    /// Under `set -x` the shell prints each word and each value that it assigns.
    pub fn echo_if_tracing(&mut self, taint: &Taint) {
        if self.options.tracing {
            self.show(taint);
        }
    }

    /// Whether what a command prints may reach another, through a pipe or a substitution.
    pub fn is_captured(&self) -> bool {
        self.captures > 0
    }

    fn max_depth(&self) -> usize {
        if self.disk.pace() == Pace::AtOnce { QUICK_DEPTH } else { shell::MAX_DEPTH }
    }

    /// Counts work, and says whether the walk may go on.
    pub fn charge(&mut self, bytes: usize) -> bool {
        self.work += bytes + WORK_PER_STEP;
        if self.work > if self.disk.pace() == Pace::AtOnce { QUICK_WORK } else { MAX_WORK } {
            self.stop("more than 500,000 commands and words, or 128 MB, after expansion");
        }
        !self.stopped && !self.disk.has_put_off()
    }

    /// Walks one level deeper, unless that passes a limit.
    fn nested<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth > self.max_depth() {
            self.stop("more than 100 levels of nesting");
        }
        if !self.charge(0) {
            return None;
        }
        self.depth += 1;
        let result = walk(self);
        self.depth -= 1;
        Some(result)
    }

    /// Ends the walk at a limit. At the quick pace that only puts the call off.
    pub fn stop(&mut self, limit: &str) {
        if !std::mem::replace(&mut self.stopped, true) {
            self.disk.time_to_look();
            let effect = Effect::Act { rule: &rules::LIMIT_EXCEEDED, subject: limit.to_owned(), pattern: None };
            let span = self.frame.span.unwrap_or(self.span);
            self.actions.push(Action { span, text: "…".into(), effects: vec![effect], ..Action::default() });
        }
    }
}
