//! The user's `allow`, `ask` and `deny` rules. `allow` matches only what is certain; the others match generously.

use std::path::{Component, Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use serde::Deserialize;
use wildmatch::WildMatchPattern;

use crate::effects::Call;
use crate::policy::Part;
use crate::workspace::Host;

/// Only `*` is special: a `?` in a command is literal.
type Wildcard = WildMatchPattern<'*', '\0'>;

const READERS: &[&str] = &["read", "grep", "find", "ls"];
const WRITERS: &[&str] = &["write", "edit"];
/// Stands in the text of a part for a value that is only known later.
const UNKNOWN: char = '…';
const MAX_PATH_BYTES: usize = 4096;
const OPERATORS: [char; 3] = [';', '|', '&'];
/// How many options may stand between a program and its subcommand.
const MAX_OPTION_WORDS: usize = 12;

pub fn is_file_tool(tool: &str) -> bool {
    READERS.contains(&tool) || is_writer(tool)
}

pub fn is_writer(tool: &str) -> bool {
    WRITERS.contains(&tool)
}

/// How surely a rule matches a part.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    No,
    /// Depending on values that are only known when it runs.
    Perhaps,
    /// In another spelling, or through a kindred tool.
    InEffect,
    Exactly,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct UserRule {
    pub text: String,
    tool: String,
    target: Target,
}

#[derive(Debug, Clone)]
enum Target {
    Tool(Wildcard),
    Command(CommandPattern),
    Path(PathPattern),
}

/// Where a part is rated.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub call: &'a Call,
    pub host: &'a Host,
    pub project: &'a dyn Fn() -> String,
}

impl Scene<'_> {
    /// The folder of a shell call, from the project's root, unless it is that root.
    pub fn subfolder(&self) -> Option<String> {
        let cwd = matches!(self.call.tool.as_str(), "bash" | "powershell").then(|| real(Path::new(&self.call.cwd)))?;
        let below = cwd.strip_prefix((self.project)()).unwrap_or(&cwd);
        Some(below.display().to_string()).filter(|below| !below.is_empty())
    }
}

impl TryFrom<String> for UserRule {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let (tool, pattern) = match text.trim().split_once('(') {
            Some((tool, rest)) => (tool.trim(), Some(rest.strip_suffix(')').ok_or("it lacks the closing )")?.trim())),
            None => (text.trim(), None),
        };
        if tool.is_empty() || tool.contains(char::is_whitespace) || pattern == Some("") {
            return Err("write it as tool or tool(pattern), such as bash(git push *)".into());
        }
        let tool = tool.to_lowercase();
        let target = match pattern {
            None | Some("*") => Target::Tool(Wildcard::new_case_insensitive(&tool)),
            Some(pattern) if matches!(tool.as_str(), "bash" | "powershell") => {
                Target::Command(CommandPattern::new(&pattern.replace(char::is_whitespace, " ")))
            }
            Some(pattern) if is_file_tool(&tool) => Target::Path(PathPattern::new(pattern)?),
            Some(_) => return Err("only bash, powershell and the file tools take a pattern".into()),
        };
        Ok(Self { text, tool, target })
    }
}

impl UserRule {
    pub fn fit(&self, part: &Part, scene: Scene) -> Fit {
        let tool = scene.call.tool.as_str();
        match &self.target {
            Target::Tool(name) if name.matches(tool) || tool == "mcp" && name.matches(&part.text) => Fit::Exactly,
            Target::Tool(_) if is_of_server(if tool == "mcp" { &part.text } else { tool }, &self.tool) => Fit::InEffect,
            Target::Command(pattern) if tool == self.tool && tool == "bash" => pattern.fit(&part.text, part.exact),
            Target::Command(pattern) if tool == self.tool => {
                pattern.fit_unparsed(scene.call.input["command"].as_str().unwrap_or_default())
            }
            Target::Path(pattern) if tool == "bash" => {
                let (known, words) =
                    if is_writer(&self.tool) { (&part.changes, "") } else { (&part.reads, part.text.as_str()) };
                // A program that the rules do not know may read any path that it is given.
                let words = words.split(' ').filter(|word| (1..=MAX_PATH_BYTES).contains(&word.len()));
                let named = words.map(|word| absolute(word.trim_matches(['\'', '"']), scene));
                let paths = named.flat_map(|path| [real(&path), path]).chain(known.iter().map(PathBuf::from));
                pattern.fit(&paths.collect::<Vec<_>>(), scene).min(Fit::InEffect)
            }
            Target::Path(pattern) if is_file_tool(tool) && is_writer(tool) == is_writer(&self.tool) => {
                let real = pattern.fit(&part.paths.iter().map(PathBuf::from).collect::<Vec<_>>(), scene);
                let named = scene.call.input["path"].as_str().map(|path| absolute(path, scene));
                let fit = real.max(pattern.fit(named.as_slice(), scene).min(Fit::InEffect));
                if tool == self.tool { fit } else { fit.min(Fit::InEffect) }
            }
            _ => Fit::No,
        }
    }

    /// How a rule that spans several commands, such as `bash(curl * | sh)`, fits a call. No single part would match it.
    pub fn fit_call(&self, scene: Scene) -> Fit {
        let (Target::Command(CommandPattern { joined: Some(joined), .. }), Some(command)) =
            (&self.target, scene.call.input["command"].as_str())
        else {
            return Fit::No;
        };
        if scene.call.tool == self.tool && joined.matches(&spaced(command)) { Fit::InEffect } else { Fit::No }
    }
}

/// Whether `name` is such as `mcp__jira`, and `tool` is one of that server's.
fn is_of_server(tool: &str, name: &str) -> bool {
    name.starts_with("mcp__") && tool.to_lowercase().strip_prefix(name).is_some_and(|rest| rest.starts_with("__"))
}

/// A command line with one space around each word and operator.
fn spaced(line: &str) -> String {
    let apart = OPERATORS.iter().fold(line.to_owned(), |line, sign| line.replace(*sign, &format!(" {sign} ")));
    format!(" {} ", apart.split_whitespace().collect::<Vec<_>>().join(" "))
}

#[derive(Debug, Clone)]
struct CommandPattern {
    text: String,
    exact: Wildcard,
    any_case: Wildcard,
    /// For a pattern with an operator: the same, anywhere in a `spaced` line.
    joined: Option<Wildcard>,
}

impl CommandPattern {
    fn new(text: &str) -> Self {
        // Other agents write `git push:*` for a prefix.
        let loose = text.strip_suffix(":*").map_or_else(|| text.to_owned(), |start| format!("{start}*"));
        // A pasted rule may have extra spaces, and quotes that a parsed part has lost.
        let words: Vec<_> =
            loose.split_whitespace().map(|word| word.trim_matches(['\'', '"', '‘', '’', '“', '”'])).collect();
        let joined = || Wildcard::new_case_insensitive(&format!("*{}*", spaced(text)));
        Self {
            text: text.into(),
            exact: Wildcard::new(text),
            any_case: Wildcard::new_case_insensitive(&words.join(" ")),
            joined: text.contains(OPERATORS).then(joined),
        }
    }

    fn fit(&self, text: &str, is_exact: bool) -> Fit {
        let known = if is_exact { text } else { text.split(UNKNOWN).next().unwrap_or_default() };
        // A last `*` takes whatever the unknown values turn out to be, but not the next command of an unparsed text.
        let is_certain = is_exact || self.text.ends_with('*') && !text.contains(OPERATORS) && !text.contains('\n');
        if is_certain && matches(&self.exact, known, known.len() == text.len()) {
            return Fit::Exactly;
        }
        if spellings(text).any(|spelling| matches(&self.any_case, &spelling, true)) {
            return Fit::InEffect;
        }
        let fixed_start = self.text.split('*').next().unwrap_or_default();
        let could_become = |known: String| known.contains(' ') && fixed_start.starts_with(known.trim_end());
        if !is_exact && spellings(&format!("{} ", known.trim_end_matches([' ', '\'']))).any(could_become) {
            return Fit::Perhaps;
        }
        Fit::No
    }

    /// For a shell that we do not parse, only a single plain command matches exactly.
    fn fit_unparsed(&self, command: &str) -> Fit {
        const JOINERS: [char; 11] = [';', '|', '&', '\n', '\r', '(', ')', '{', '}', '`', '>'];
        let mut pieces = command.trim().split(JOINERS);
        if !pieces.any(|piece| matches(&self.any_case, piece.trim(), true)) {
            Fit::No
        } else if command.trim().contains(JOINERS) || command.contains('$') {
            Fit::InEffect
        } else {
            Fit::Exactly
        }
    }
}

/// `git push *` also matches a plain `git push`, where that is the whole command.
fn matches(pattern: &Wildcard, text: &str, is_whole: bool) -> bool {
    pattern.matches(text) || is_whole && pattern.matches(&format!("{text} "))
}

/// A command as written, and without its assignments, quotes, program's folder and options before the subcommand.
fn spellings(text: &str) -> impl Iterator<Item = String> {
    let words: Vec<_> =
        text.split(' ').map(|word| word.trim_matches(['\'', '"'])).skip_while(|word| word.contains('=')).collect();
    let program = words.first().and_then(|path| path.rsplit('/').next()).unwrap_or_default().to_owned();
    let is_option = |index: usize| words[index].starts_with('-') || words[index - 1].starts_with('-');
    let options = (1..words.len()).take(MAX_OPTION_WORDS).take_while(|&index| is_option(index)).count();
    let rests: Vec<_> = (1..=options + 1).map(|start| words.get(start..).unwrap_or_default().join(" ")).collect();
    std::iter::once(text.to_owned()).chain(rests.into_iter().map(move |rest| format!("{program} {rest}")))
}

#[derive(Debug, Clone)]
struct PathPattern {
    /// The folders before the first wildcard, as written.
    base: String,
    /// The rest, and the same in any letter case.
    below: [GlobMatcher; 2],
    /// Whether it is one name, such as `*.pem`, which `ask` and `deny` find in any folder.
    is_name: bool,
}

impl PathPattern {
    fn new(pattern: &str) -> Result<Self, String> {
        let pattern = if cfg!(windows) { pattern.replace('\\', "/") } else { pattern.to_owned() };
        let wildcard = pattern.find(['*', '?', '[', '{']);
        let split = wildcard.map_or(pattern.len(), |at| pattern[..at].rfind('/').map_or(0, |slash| slash + 1));
        let is_name = !pattern.contains('/') && !matches!(pattern.as_str(), "~" | "." | "..");
        // A path with no wildcard stands for itself and all below it.
        let (base, glob) = match pattern.split_at(split) {
            _ if is_name => ("", pattern.as_str()),
            (base, "") => (base, "**"),
            halves => halves,
        };
        let compile = |any_case| {
            let glob = GlobBuilder::new(glob).literal_separator(true).case_insensitive(any_case).build();
            glob.map(|glob| glob.compile_matcher()).map_err(|error| error.kind().to_string())
        };
        Ok(Self { base: base.into(), below: [compile(false)?, compile(true)?], is_name })
    }

    /// `paths` are all that a part may mean, so each must match for an exact fit.
    fn fit(&self, paths: &[PathBuf], scene: Scene) -> Fit {
        if paths.is_empty() {
            return Fit::No;
        }
        let named = resolve(&self.base, scene.project, scene.host);
        let bases = [real(&named), named];
        let [exact, any_case] = &self.below;
        let is_below = |path: &PathBuf, glob: &GlobMatcher| {
            bases.iter().any(|base| path.strip_prefix(base).is_ok_and(|rest| glob.is_match(rest)))
        };
        let has_name = |path: &PathBuf| self.is_name && path.iter().any(|name| any_case.is_match(name));
        // A link that the project holds could point a relative rule anywhere.
        let is_trusted = self.base.starts_with('~') || Path::new(&self.base).is_absolute() || bases[0] == bases[1];
        if is_trusted && paths.iter().all(|path| is_below(path, exact)) {
            Fit::Exactly
        } else if paths.iter().any(|path| is_below(path, any_case) || has_name(path)) {
            Fit::InEffect
        } else {
            Fit::No
        }
    }
}

fn absolute(path: &str, scene: Scene) -> PathBuf {
    resolve(path, &|| scene.call.cwd.clone(), scene.host)
}

/// Expands `~`, and collapses `.` and `..` without looking at the disk.
pub fn resolve(path: &str, folder: &dyn Fn() -> String, host: &Host) -> PathBuf {
    let whole = match Path::new(path).strip_prefix("~") {
        Ok(rest) => Path::new(&host.home).join(rest),
        Err(_) if Path::new(path).is_absolute() => path.into(),
        Err(_) => Path::new(&folder()).join(path),
    };
    let mut resolved = PathBuf::new();
    for component in whole.components() {
        if component == Component::ParentDir {
            resolved.pop();
        } else {
            resolved.push(component);
        }
    }
    resolved
}

/// `path` with the links resolved in as much of it as exists.
pub fn real(path: &Path) -> PathBuf {
    let through = |folder: &Path| Some(dunce::canonicalize(folder).ok()?.join(path.strip_prefix(folder).ok()?));
    path.ancestors().find_map(through).unwrap_or_else(|| path.to_owned())
}
