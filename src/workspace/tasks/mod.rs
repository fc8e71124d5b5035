//! The bodies of the tasks that npm and its like, make, just and mise run.

pub mod just;
pub mod make;
pub mod mise;
pub mod package;

use super::{Disk, Text, path};

/// Stands in a body for text that is only known when the task runs.
pub const UNKNOWN: char = '\u{FDD0}';

/// What a task runs.
#[derive(Debug, Default)]
pub struct Task {
    /// The file that defines it.
    pub file: String,
    pub steps: Vec<Step>,
    /// What was not understood of its definition.
    pub gap: Option<String>,
    /// Its file names it. Otherwise only its name can speak for it.
    pub defined: bool,
}

/// Shell code that runs in a process of its own.
#[derive(Debug, PartialEq, Eq)]
pub struct Step {
    pub folder: String,
    pub code: String,
}

impl Task {
    fn add(&mut self, folder: &str, code: String) {
        self.steps.push(Step { folder: folder.to_owned(), code });
    }

    fn doubt(&mut self, gap: impl Into<String>) {
        self.gap.get_or_insert_with(|| gap.into());
    }

    /// The text of a file that defines tasks, with plain line ends, or `None` where there is no such file.
    fn read(&mut self, disk: &Disk, file: &str) -> Option<String> {
        let name = path::name(file);
        let text = match disk.text(file) {
            Text::Absent => return None,
            Text::Known(text) => text,
            Text::Rewritten(text) => {
                self.doubt(format!("{name} is rewritten before it is used"));
                text.unwrap_or_default()
            }
            Text::Unreadable => {
                self.doubt(format!("{name} is not a UTF-8 text file of a readable size"));
                String::new()
            }
        };
        if self.file.is_empty() {
            self.file = file.to_owned();
        }
        Some(if text.contains('\r') { text.replace("\r\n", "\n") } else { text })
    }

    /// The nearest folder, from `folder` up, that has one of some files, with that file's text.
    fn read_nearest<'f>(&mut self, disk: &Disk, folder: &'f str, names: &[&str]) -> Option<(&'f str, String)> {
        path::ancestors(folder)
            .find_map(|above| Some((above, names.iter().find_map(|name| self.read(disk, &path::join(above, name)))?)))
    }
}

/// Words that say that a task or subcommand does more than build.
pub const FAR_REACHING: &[&str] = &[
    "apply",
    "cloud",
    "data",
    "database",
    "db",
    "delete",
    "deploy",
    "destroy",
    "docker",
    "down",
    "drop",
    "exec",
    "force",
    "install",
    "live",
    "migrate",
    "nuke",
    "prod",
    "production",
    "prune",
    "publish",
    "purge",
    "push",
    "release",
    "remote",
    "remove",
    "reset",
    "secret",
    "secrets",
    "seed",
    "self-update",
    "ship",
    "staging",
    "sync",
    "upload",
    "volumes",
    "wipe",
];

/// Whether a task's name says that it builds, tests or tidies, and nothing more.
pub fn is_conventional(name: &str) -> bool {
    const EVERYDAY: &[&str] = &[
        "all",
        "bench",
        "build",
        "check",
        "ci",
        "clean",
        "clippy",
        "codegen",
        "compile",
        "coverage",
        "dev",
        "doc",
        "docs",
        "e2e",
        "fix",
        "fmt",
        "format",
        "gen",
        "generate",
        "lint",
        "prettier",
        "test",
        "tests",
        "tsc",
        "typecheck",
        "types",
        "unit",
        "validate",
        "verify",
        "vet",
    ];
    let name = name.to_ascii_lowercase();
    let words: Vec<&str> = name.split([':', '-', '_', '.']).collect();
    let says_what =
        |word: &&str| EVERYDAY.contains(word) && (words.len() == 1 || !matches!(*word, "all" | "dev" | "ci"));
    (words.first().is_some_and(says_what) || words.last().is_some_and(says_what))
        && !words.iter().any(|word| FAR_REACHING.contains(word) || !word.chars().all(char::is_alphanumeric))
}
