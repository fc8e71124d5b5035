//! One action in progress: it turns arguments, by their roles, into effects and into what the action prints.

mod code;
mod network;
mod patterns;
mod reading;
mod roles;
mod settings;
mod sql;
mod starting;
mod writing;

pub use network::{host_of, is_loopback};
pub use reading::Sweep;
pub use writing::{Outlet, Writing};

use super::bash::{Folders, Interpreter};
use super::spec::Invocation;
use super::spec::format::{Act, Logic, Prints, Role};
use super::value::{Origin, SOFTWARE_FOLDER, Taint, Value, is_known, readable};
use super::{Destination, Effect, SecretKind, programs};
use crate::rules::{self, Rule};

/// Aliases are data, so a loop among them must end somewhere.
const MAX_ALIASES: usize = 8;

pub struct Run<'r, 'd> {
    pub shell: &'r mut Interpreter<'d>,
    pub action: usize,
    pub stdin: &'r Value,
    /// Where relative paths start. A flag such as `-C` changes them for this action alone.
    pub folders: Folders,
    /// Nothing is changed.
    pub dry: bool,
    /// What it prints, where more is known of that than its sources.
    pub output: Option<Value>,
    /// What an approval remembers, where the spec's roles can't say.
    pub shape: Option<Option<String>>,
    /// The sources of the files that it reads out, and of its other arguments.
    pub shown: Taint,
    pub passed: Taint,
    pub sent: Taint,
    pub credentials: Taint,
    pub copied: Taint,
    pub hosts: Vec<String>,
    /// Variables for the command that it starts.
    pub environment: Vec<(String, Value)>,
    pub outlets: Vec<Outlet>,
    /// It has taken a file or a program, so standard input is not its source.
    pub has_source: bool,
    /// The same for code.
    pub has_code: bool,
    /// The shell that it starts prints each command.
    pub tracing: bool,
    has_scratch_database: bool,
    /// What a reason names, where the command's name would say too little.
    pub subject: Option<String>,
}

impl<'r, 'd> Run<'r, 'd> {
    pub fn new(shell: &'r mut Interpreter<'d>, action: usize, stdin: &'r Value) -> Self {
        Self {
            folders: shell.folders.clone(),
            shell,
            action,
            stdin,
            dry: false,
            output: None,
            shape: None,
            shown: Taint::default(),
            passed: Taint::default(),
            sent: Taint::default(),
            credentials: Taint::default(),
            copied: Taint::default(),
            hosts: Vec::new(),
            environment: Vec::new(),
            outlets: Vec::new(),
            has_source: false,
            has_code: false,
            tracing: false,
            has_scratch_database: false,
            subject: None,
        }
    }

    pub fn add(&mut self, effect: Effect) {
        self.shell.add(self.action, effect);
    }

    pub fn doubt(&mut self, doubt: impl Into<String>) {
        self.add(Effect::Unknown(doubt.into()));
    }

    /// Adds an act whose approval would remember only its subject.
    pub fn act(&mut self, rule: &'static Rule, subject: &str) {
        let pattern = is_known(subject).then(|| subject.to_owned());
        self.add(Effect::Act { rule, subject: readable(subject), pattern });
    }

    /// Rates a command that is no builtin or function, and gives what it prints.
    pub fn program(mut self, words: &[Value]) -> Value {
        let Some(name) = self.program_name(words) else { return self.unknown_output(words) };
        let Some(mut call) = Invocation::parse(name, &programs::prepare(name, &words[1..])) else {
            self.doubt(format!("`{name}` is not a known program"));
            return self.unknown_output(words);
        };
        for _ in 0..MAX_ALIASES {
            let Some(words) = call.aliased.take() else { break };
            let Some(next) = Invocation::parse(&words[0].text, &words[1..]) else { break };
            self.flags(&call);
            self.acts(&mut call);
            call = next;
        }
        self.invoke(&mut call);
        self.finish(&mut call)
    }

    /// What a command that is not understood may print. Whether it merely uses a variable is for the judge to say.
    fn unknown_output(&mut self, words: &[Value]) -> Value {
        self.output.take().unwrap_or_else(|| {
            let mut given = words.iter().fold(Value::unknown(), Value::or);
            given.taint.drop_variables();
            given.or(self.stdin)
        })
    }

    fn invoke(&mut self, call: &mut Invocation) {
        if call.has_too_many_flags() {
            return self.shell.stop("more than 500 flags in one command");
        }
        self.dry |= call.dry;
        if call.logic() == Some(Logic::PackageExec) {
            programs::enter_members(self, call);
        }
        self.flags(call);
        match call.logic() {
            Some(logic) if !call.is_plain_help() => programs::run(logic, self, call),
            _ => self.operands(call),
        }
    }

    /// Adds the call's acts. Of those that ask, the riskiest speak for the rest.
    fn acts(&mut self, call: &mut Invocation) -> Option<&'static Rule> {
        if let Some(doubt) = call.doubt.take() {
            self.doubt(doubt);
        }
        let mut found: Vec<&'static Rule> = Vec::new();
        for act in &call.acts {
            match act {
                Act::Read => {}
                Act::Open => self.doubt(format!("the rules can't tell what `{}` would do", call.name)),
                Act::Rule(id) => found.extend(rules::by_id(id).filter(|rule| !found.contains(rule))),
            }
        }
        let worst = found.iter().map(|rule| rule.risk).max();
        for &rule in &found {
            if rule.category() == "work" {
                self.work(rule);
            } else if Some(rule.risk) == worst {
                let pattern = self.pattern(rule, call);
                let hosts = (!self.hosts.is_empty()).then(|| readable(&self.hosts.join(", ")));
                let subject = self.subject.clone().or(hosts).unwrap_or_else(|| call.name.clone());
                self.add(Effect::Act { rule, subject, pattern });
            }
        }
        found.into_iter().filter(|rule| rule.category() == "remote").max_by_key(|rule| is_public(rule))
    }

    pub fn work(&mut self, rule: &'static Rule) {
        for folder in self.places(&".".into(), true) {
            self.add(Effect::Work(rule, folder.real));
        }
    }

    fn finish(mut self, call: &mut Invocation) -> Value {
        let stdin = self.stdin;
        match call.field(|spec| spec.stdin).filter(|_| !stdin.text.is_empty()) {
            Some(Role::Upload) => self.upload_input(call),
            Some(_) if self.has_code => {}
            Some(Role::Sql) => self.sql(stdin),
            Some(Role::Shell) => self.shell_code(stdin, &[]),
            Some(_) => {
                self.check_code(stdin);
                self.doubt("it runs code from its input");
            }
            None => {}
        }
        let changes_something = call.acts.iter().any(|act| matches!(act, Act::Rule(_)));
        let remote = self.acts(call);
        if remote.is_some() {
            self.sent.add(&stdin.taint);
        }
        let leaves = self.send(remote);
        if self.shell.actions[self.action].effects.iter().any(|effect| matches!(effect, Effect::Unknown(_))) {
            self.passed.drop_variables();
        }
        if changes_something && !leaves {
            self.shell.reveal(&rules::SECRET_COPY, &self.passed);
        }
        self.shell.reveal(&rules::SECRET_COPY, &self.copied);

        let mut sources = std::mem::take(&mut self.shown);
        if !self.has_source && !leaves {
            sources.add(&stdin.taint);
        }
        let mut output = match (self.output.take(), call.prints) {
            (Some(output), _) => output,
            (_, Some(Prints::Word)) => Value { origin: Origin::Printed(self.action), ..Value::word() },
            (_, Some(Prints::Summary)) => Value::unknown(),
            (_, Some(Prints::Folder)) => SOFTWARE_FOLDER.into(),
            (_, Some(Prints::Lines)) if !self.has_source => stdin.some_lines(),
            (_, Some(Prints::Secret)) => Value::tainted(Taint::secret(
                format!("the output of `{}`", call.name),
                SecretKind::Named,
                Some(self.action),
            )),
            _ => Value::tainted(sources),
        };
        if !leaves {
            output.taint.add(&self.passed);
        }
        output.taint.download |= !self.hosts.is_empty();
        let mut written = Value::tainted(output.taint.clone());
        written.taint.add(&self.copied);
        for outlet in std::mem::take(&mut self.outlets) {
            if matches!(outlet, Outlet::Files { .. }) {
                self.copied = Taint::default();
            }
            self.pour(&outlet, &written);
        }
        // An archive that goes to no file is printed.
        output.taint.add(&self.copied);
        output
    }

    /// Reports the secrets that leave the machine, and says whether the action reaches out at all.
    fn send(&mut self, remote: Option<&'static Rule>) -> bool {
        let mut destinations: Vec<_> = self.hosts.iter().cloned().map(Destination::Host).collect();
        let leaves = !destinations.is_empty() || remote.is_some();
        if destinations.is_empty() {
            destinations.push(if remote.is_some_and(is_public) { Destination::Public } else { Destination::Service });
        }
        let mut sent = std::mem::take(&mut self.sent);
        if leaves {
            sent.add(&self.passed);
        }
        let credentials = std::mem::take(&mut self.credentials);
        for (taint, as_credential) in [(sent, false), (credentials, true)] {
            for (secret, to) in taint.secrets.iter().flat_map(|secret| destinations.iter().map(move |to| (secret, to)))
            {
                if self.shell.charge(0) {
                    self.add(Effect::Send { secret: secret.clone(), to: to.clone(), as_credential });
                }
            }
        }
        leaves
    }
}

fn is_public(rule: &Rule) -> bool {
    [&rules::REMOTE_MESSAGE, &rules::REMOTE_UPLOAD, &rules::REMOTE_PUBLISH].contains(&rule)
}
