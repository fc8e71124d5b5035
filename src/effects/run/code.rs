//! Code that an action runs: shell code, scripts and tasks.

use super::Run;
use crate::effects::bash::{Folders, Interpreter, is_name};
use crate::effects::value::{Origin, Taint, UNKNOWN, Value, readable};
use crate::effects::{Effect, Script, SecretKind};
use crate::rules;
use crate::workspace::tasks::{Task, is_conventional};
use crate::workspace::{Node, Text, path};

/// Scripts that only put a tool chain on `PATH`.
const ACTIVATORS: &[&str] = &["/bin/activate", "/Scripts/activate", "/.cargo/env", "/.nvm/nvm.sh"];
const SHELLS: &[&str] = &["sh", "bash", "dash", "zsh", "ksh", "ash"];

impl Run<'_, '_> {
    /// Walks something in a process that this action starts, and takes its output.
    pub(super) fn in_child(&mut self, folders: Folders, walk: impl FnOnce(&mut Interpreter) -> Value) {
        let environment = &self.environment;
        let output = self.shell.subshell(|shell| {
            shell.folders = folders;
            environment.iter().for_each(|(name, value)| shell.scope.set(name, vec![value.clone()], true));
            walk(shell)
        });
        self.has_code = true;
        self.output.get_or_insert_default().push(&output);
    }

    /// Reports code that comes from the network, or that is not all known.
    pub fn check_code(&mut self, code: &Value) {
        if code.taint.download {
            self.add(Effect::Act { rule: &rules::NETWORK_RUN_DOWNLOAD, subject: String::new(), pattern: None });
        }
        if code.is_opaque() || code.files.is_some() {
            self.doubt("its code is only known at run time");
        }
    }

    /// `parameters` start with `$0`.
    pub fn shell_code(&mut self, code: &Value, parameters: &[Value]) {
        if let Some(file) = code.source_file().filter(|_| !code.taint.is_secret()) {
            return self.script(&[&[file], parameters.get(1..).unwrap_or_default()].concat(), false);
        }
        self.check_code(code);
        self.passed.add(&code.taint);
        if !code.text.trim().chars().eq([UNKNOWN]) {
            self.run_code(self.folders.clone(), &code.text, parameters);
        }
        self.has_code = true;
        self.output.get_or_insert_with(|| Value::unknown().or(self.stdin)).taint.add(&code.taint);
    }

    fn run_code(&mut self, folders: Folders, code: &str, parameters: &[Value]) {
        let shebang = code.strip_prefix("#!").map(|rest| rest.lines().next().unwrap_or_default());
        let interpreter = shebang.and_then(|line| {
            line.split_whitespace().map(path::name).find(|word| *word != "env" && !word.starts_with('-'))
        });
        if let Some(interpreter) = interpreter.filter(|name| !SHELLS.contains(name)) {
            return self.doubt(format!("it runs a script in {interpreter}"));
        }
        if code.contains("\r\n") {
            self.doubt("the script has CRLF line ends, and the shell takes each CR as part of a word");
        }
        // Code that comes from the input leaves none for its commands.
        let stdin = if self.stdin.text == code { &Value::default() } else { self.stdin };
        let (action, tracing) =
            (self.action, self.tracing || shebang.is_some_and(|line| line.contains(" -") && line.ends_with('x')));
        self.in_child(folders, |shell| shell.run_script(action, code, parameters, stdin, tracing));
    }

    pub(super) fn script(&mut self, words: &[Value], by_shebang: bool) {
        for text in self.script_text(&words[0]) {
            // A shell that is given a file does not look at its first line.
            let code = if by_shebang {
                &text
            } else {
                text.strip_prefix("#!").map_or(&text[..], |rest| &rest[rest.find('\n').unwrap_or(rest.len())..])
            };
            self.run_code(self.folders.clone(), code, words);
        }
    }

    /// The texts that a script may have, which the judge is shown too.
    pub(super) fn script_text(&mut self, file: &Value) -> Vec<String> {
        if matches!(file.origin, Origin::Pipe(_)) || matches!(file.text.as_str(), "-" | "/dev/stdin") {
            let code = self.content(file);
            self.check_code(&code);
            return vec![code.text];
        }
        let mut texts = Vec::new();
        for place in self.places(file, true) {
            let disk = &self.shell.disk;
            let name = disk.display(&place.real);
            if matches!(disk.node(&place.real), Some(Node::File { download: true, .. })) {
                self.act(&rules::NETWORK_RUN_DOWNLOAD, &name);
            }
            let disk = &self.shell.disk;
            let text = match if disk.is_secret(&place) { Text::Unreadable } else { disk.text(&place.real) } {
                Text::Known(text) => Some(text),
                Text::Rewritten(text) => {
                    self.doubt(format!("{name} is written before it runs"));
                    text
                }
                Text::Absent | Text::Unreadable => {
                    self.doubt(format!("{name} is no script that the gate can read"));
                    None
                }
            };
            if let Some(text) = text {
                self.record(Script { name, text: text.clone() });
                texts.push(text);
            }
        }
        texts
    }

    fn record(&mut self, mut script: Script) {
        if !self.shell.charge(script.text.len() + self.shell.scripts.len()) {
            return;
        }
        // An action that may run either of two scripts stands for both.
        if let Some(earlier) = self.shell.actions[self.action]
            .script
            .map(|index| &self.shell.scripts[index])
            .filter(|earlier| **earlier != script)
        {
            script = Script {
                name: format!("{}, {}", earlier.name, script.name),
                text: format!("{}\n{}", earlier.text, script.text),
            };
        }
        let scripts = &mut self.shell.scripts;
        let index = scripts.iter().position(|known| *known == script).unwrap_or_else(|| {
            scripts.push(script);
            scripts.len() - 1
        });
        self.shell.actions[self.action].script = Some(index);
    }

    /// The text that `source` would run, unless it is settled here.
    pub fn sourced_text(&mut self, file: &Value) -> Option<String> {
        let places = if file.known().is_some() && !file.text.starts_with("/dev/") {
            self.places(file, true)
        } else {
            Vec::new()
        };
        let disk = &self.shell.disk;
        if let [place] = places.as_slice() {
            if ACTIVATORS.iter().any(|end| place.named.ends_with(end)) && disk.node(&place.real).is_none() {
                return None;
            }
            if disk.is_secret(place) {
                let (name, text) = (disk.display(&place.real), disk.text(&place.real));
                self.load_secrets(&name, text);
                return None;
            }
        }
        let mut texts = self.script_text(file);
        if texts.len() > 1 {
            self.doubt("which file is sourced depends on a `cd` that may fail");
        }
        texts.pop()
    }

    /// Sets the variables of a secret file without ever putting its values into an action.
    fn load_secrets(&mut self, file: &str, text: Text) {
        self.act(&rules::SECRET_USE, file);
        let Text::Known(text) = text else { return self.doubt(format!("{file} can't be read")) };
        for line in text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')) {
            let plain = |value: &str| {
                let quoted = ['"', '\''].iter().find_map(|quote| value.strip_prefix(*quote)?.strip_suffix(*quote));
                !value.contains(['`', '(', '\\'])
                    && quoted.map_or(!value.contains([' ', '\t', ';', '&', '|', '<', '>', '"', '\'']), |inner| {
                        !inner.contains(['"', '\''])
                    })
            };
            match line.trim_start_matches("export ").split_once('=') {
                Some((name, value)) if is_name(name) && plain(value) && self.shell.charge(0) => {
                    self.variable(name, &Value::unknown());
                    let taint = Taint::secret(format!("${name}"), SecretKind::Variable, None);
                    self.shell.echo_if_tracing(&taint);
                    self.shell.scope.set(name, vec![Value::tainted(taint)], true);
                }
                _ => return self.doubt(format!("{file} holds more than plain variables")),
            }
        }
    }

    /// Rates a task by its body, or by the names asked for where it has none.
    pub fn task(&mut self, task: Task, names: &[&str]) {
        if let Some(gap) = task.gap {
            self.doubt(gap);
        }
        if !task.defined {
            match names.iter().find(|name| !is_conventional(name)) {
                Some(name) => self.doubt(format!("the task {} has no body on disk", readable(name))),
                None => self.work(&rules::WORK_BUILD),
            }
        }
        if !task.steps.is_empty() {
            let text = task.steps.iter().map(|step| readable(&step.code)).collect::<Vec<_>>().join("\n");
            self.record(Script { name: format!("{}: {}", self.shell.disk.display(&task.file), names.join(" ")), text });
        }
        let is_plain = self.shell.actions[self.action].text.ends_with(names.last().unwrap_or(&""))
            && !self.shell.actions[self.action].text.contains('=');
        self.shell.plain_tasks += usize::from(is_plain);
        for step in &task.steps {
            let folders = self.shell.folders_at(&Folders::unknown(), &step.folder.as_str().into(), false);
            self.run_code(folders, &step.code, &[Value::unknown()]);
        }
        self.shell.plain_tasks -= usize::from(is_plain);
    }
}
