//! The programs that an action starts: which one a word means, and whether it is what its name says.

use super::Run;
use crate::effects::spec::ecosystem_of;
use crate::effects::spec::format::{Ecosystem, Role};
use crate::effects::value::{Value, is_known, readable};
use crate::rules;
use crate::workspace::tasks::package::package_name;
use crate::workspace::{Kind, path};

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
const PYTHON_EXTENSIONS: &[&str] = &["py", "pyw"];

impl Run<'_, '_> {
    /// The name under which a command's first word has its spec. A script is rated here, and gives `None`.
    pub(super) fn program_name<'w>(&mut self, words: &'w [Value]) -> Option<&'w str> {
        let Some(word) = words[0].known() else {
            self.check_code(&words[0]);
            self.doubt("the program's name is only known at run time");
            return None;
        };
        let name = path::name(word.strip_suffix(".exe").unwrap_or(word));
        let is_launcher = || {
            LAUNCHERS.iter().any(|launcher| {
                word.strip_suffix(launcher).is_some_and(|folder| folder.is_empty() || folder.ends_with('/'))
            })
        };
        if PYTHON_EXTENSIONS.contains(&path::extension(word)) && !word.contains('/') {
            self.start(Role::Code, words);
            return None;
        }
        let Some(folder) = word[..word.len() - path::name(word).len()].strip_suffix('/') else {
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

    pub fn inner(&mut self, words: Vec<Value>) {
        self.inner_with(words, self.stdin);
    }

    pub fn inner_with(&mut self, words: Vec<Value>, stdin: &Value) {
        let action = self.action;
        self.in_child(self.folders.clone(), |shell| shell.run_inner(action, words, stdin));
    }
}
