//! Code that an action runs: inner commands, shell code, scripts and tasks.

use super::Run;
use crate::effects::bash::{Folders, Interpreter, is_name};
use crate::effects::spec::ecosystem_of;
use crate::effects::spec::format::{Ecosystem, Role};
use crate::effects::value::{Origin, Taint, UNKNOWN, Value, is_known, readable};
use crate::effects::{Effect, Script, SecretKind};
use crate::rules;
use crate::workspace::tasks::package::package_name;
use crate::workspace::tasks::{Task, is_conventional};
use crate::workspace::{Kind, Node, Text, path};

const SYSTEM_PROGRAM_FOLDERS: &[&str] = &[
    "/bin",
    "/sbin",
    "/usr/bin",
    "/usr/sbin",
    "/usr/local/bin",
    "/usr/local/sbin",
    "/usr/local/go/bin",
    "/snap/bin",
    "/opt/homebrew/bin",
    "/opt/homebrew/sbin",
    "/opt/local/bin",
    "/home/linuxbrew/.linuxbrew/bin",
];
/// Where a project keeps the programs that it has installed.
const PROJECT_PROGRAM_FOLDERS: &[&str] =
    &["/node_modules/.bin", "/.venv/bin", "/venv/bin", "/.venv/Scripts", "/vendor/bin"];
/// Scripts that a framework generates to start one of its programs.
const LAUNCHERS: &[&str] = &[
    "gradlew",
    "mvnw",
    "artisan",
    "manage.py",
    "bin/rails",
    "bin/rake",
    "bin/bundle",
    "bin/rspec",
    "bin/rubocop",
    "bin/phpunit",
];
/// Scripts that only put a tool chain on `PATH`.
const ACTIVATORS: &[&str] = &["/bin/activate", "/Scripts/activate", "/.cargo/env", "/.nvm/nvm.sh"];
const SHELLS: &[&str] = &["sh", "bash", "dash", "zsh", "ksh", "ash"];
const PYTHON_EXTENSIONS: &[&str] = &["py", "pyw"];

impl Run<'_, '_> {
    /// The name under which a command's first word has its spec. A script is rated here, and gives `None`.
    pub(super) fn program_name<'w>(&mut self, words: &'w [Value]) -> Option<&'w str> {
        let Some(word) = words[0].known() else {
            self.check_code(&words[0]);
            self.doubt("the program's name is only known at run time");
            return None;
        };
        let name = path::name(word).trim_end_matches(".exe");
        let is_launcher = || {
            LAUNCHERS.iter().any(|launcher| {
                word.strip_suffix(launcher).is_some_and(|folder| folder.is_empty() || folder.ends_with('/'))
            })
        };
        if PYTHON_EXTENSIONS.contains(&path::extension(word)) && !word.contains('/') {
            self.start(Role::Code, words);
            return None;
        }
        let Some((folder, _)) = word.rsplit_once('/') else {
            if self.shell.disk.all_changes().any(|changes| changes.has_program(name)) {
                self.doubt(format!("a program named {name} is written before it runs"));
            }
            return Some(name);
        };
        if word.starts_with('@') && ecosystem_of(word).is_some() {
            return Some(word);
        }
        let places = self.places_of(word, false);
        let disk = &self.shell.disk;
        let rewritten =
            places.iter().any(|place| disk.node(&place.real).is_some() || disk.origin(&place.real).is_some());
        let launches = is_launcher() && places.iter().all(|place| disk.is_own_folder(&place.real));
        if !rewritten && (launches || self.is_program_folder(folder)) {
            return Some(if name == "manage.py" { "django-admin" } else { name });
        }
        self.script(words, true);
        None
    }

    /// Whether the programs in a folder are what their names say.
    pub(super) fn is_program_folder(&self, folder: &str) -> bool {
        let disk = &self.shell.disk;
        let folder = path::normalize(&path::join(self.folders.single().unwrap_or("/?"), folder));
        let in_home = path::below(&folder, &path::from_native(&disk.host.home));
        let installed = matches!(path::name(&folder), "bin" | "shims")
            && (folder.starts_with("/opt/")
                || folder.starts_with("/usr/")
                || in_home.is_some_and(|rest| rest.starts_with('.') || rest == "go/bin"));
        SYSTEM_PROGRAM_FOLDERS.contains(&folder.as_str())
            || is_known(&folder)
                && !disk.has_changes_below(&folder)
                && (installed && !disk.is_own_folder(&folder)
                    || PROJECT_PROGRAM_FOLDERS.iter().any(|end| folder.ends_with(end)))
    }

    /// Starts a program, given with its arguments.
    pub fn start(&mut self, role: Role, words: &[Value]) {
        let Some((first, arguments)) = words.split_first() else { return };
        self.has_code = true;
        match role {
            Role::Script => self.script(words, false),
            Role::ShellWords => self.shell_code(&Value::joined(words), &[]),
            Role::Code => {
                arguments.iter().for_each(|argument| self.passed.add(&argument.taint));
                self.has_code = !first.is("-");
                self.script_text(first);
                self.doubt(format!("it runs the program {}", readable(&first.text)));
            }
            Role::Module if ecosystem_of(&first.text) != Some(Ecosystem::Python) => {
                words.iter().for_each(|word| self.passed.add(&word.taint));
                self.doubt(format!("{} is not a known Python module", readable(&first.text)));
            }
            Role::NodeTool | Role::PythonTool => {
                let name = self.tool(role == Role::NodeTool, first);
                self.inner([&[name], arguments].concat());
            }
            _ => self.inner(words.to_vec()),
        }
    }

    /// The program of a package that is downloaded if the project lacks it.
    fn tool(&mut self, is_node: bool, package: &Value) -> Value {
        let text = package.text.as_str();
        let name = if is_node { package_name(text) } else { text.split(['=', '@', '<', '>']).next().unwrap_or(text) };
        let from_registry = text.strip_prefix(name).is_some_and(|version| !version.contains([':', '/']));
        let well_known = ecosystem_of(name) == Some(if is_node { Ecosystem::Node } else { Ecosystem::Python });
        if text.starts_with(['.', '/']) || is_node && self.is_installed(text) {
            return package.clone();
        }
        if !(from_registry && well_known) {
            self.add_package(&rules::PACKAGE_RUN, text);
        }
        name.into()
    }

    pub fn is_installed(&self, program: &str) -> bool {
        let has_it = |folder: &str| {
            self.shell.disk.real_kind(&path::join(folder, &format!("node_modules/.bin/{program}"))) != Kind::Absent
        };
        self.folders.known().is_some_and(|folders| folders.iter().all(|folder| path::ancestors(folder).any(has_it)))
    }

    /// Walks something in a process that this action starts, and takes its output.
    fn in_child(&mut self, folders: Folders, walk: impl FnOnce(&mut Interpreter) -> Value) {
        let environment = &self.environment;
        let output = self.shell.subshell(|shell| {
            shell.folders = folders;
            environment.iter().for_each(|(name, value)| shell.scope.set(name, vec![value.clone()], true));
            walk(shell)
        });
        self.has_code = true;
        self.output.get_or_insert_default().push(&output);
    }

    pub fn inner(&mut self, words: Vec<Value>) {
        self.inner_with(words, self.stdin);
    }

    pub fn inner_with(&mut self, words: Vec<Value>, stdin: &Value) {
        let action = self.action;
        self.in_child(self.folders.clone(), |shell| shell.run_inner(action, words, stdin));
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

    fn script(&mut self, words: &[Value], by_shebang: bool) {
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
    fn script_text(&mut self, file: &Value) -> Vec<String> {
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
