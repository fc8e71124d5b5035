//! The recipes that `make` would run for some goals. Both sides of a conditional count.

use std::collections::{HashMap, HashSet};

use super::{Task, UNKNOWN};
use crate::workspace::tokens::is_secret_name;
use crate::workspace::{Disk, Kind, Place, path};

const MAX_INCLUDES: usize = 32;
const MAX_VARIABLE_DEPTH: usize = 16;
/// Variables can double each other without end.
const MAX_EXPANSION_BYTES: usize = 4 << 20;
const BUILT_IN: &[(&str, &str)] = &[("CC", "cc"), ("CXX", "c++"), ("AR", "ar"), ("RM", "rm -f")];

pub struct Request<'a> {
    pub folder: &'a str,
    pub file: Option<&'a str>,
    pub goals: &'a [&'a str],
    /// From the command line, where they beat the makefile's own.
    pub overrides: &'a [(&'a str, &'a str)],
    /// The variables that the call has put into the environment.
    pub environment: &'a dyn Fn(&str) -> Option<String>,
    pub dry: bool,
    pub silent: bool,
    pub remakes_all: bool,
}

#[derive(Default, Clone)]
struct Rule {
    targets: Vec<String>,
    prerequisites: Vec<String>,
    recipe: Vec<String>,
    conditional: bool,
}

struct Makefile<'a> {
    disk: &'a Disk<'a>,
    request: &'a Request<'a>,
    task: Task,
    variables: HashMap<String, String>,
    rules: Vec<Rule>,
    exported: Vec<String>,
    /// The secret variables of the environment that the line being expanded holds.
    secrets: Vec<String>,
    includes: usize,
    expanded_bytes: usize,
}

pub fn task(disk: &Disk, request: &Request) -> Task {
    let variables = BUILT_IN
        .iter()
        .chain(&[("CURDIR", request.folder)])
        .map(|(name, value)| (name.to_string(), value.to_string()))
        .collect();
    let mut makefile = Makefile {
        disk,
        request,
        task: Task::default(),
        variables,
        rules: Vec::new(),
        exported: Vec::new(),
        secrets: Vec::new(),
        includes: 0,
        expanded_bytes: 0,
    };
    // A make inside a recipe gets the same overrides.
    let overrides = request.overrides.iter().map(|(name, value)| format!(" {name}='{}'", value.replace('\'', r"'\''")));
    makefile.variables.insert("MAKE".into(), format!("make{}", overrides.collect::<String>()));
    let names = request.file.map_or(vec!["GNUmakefile", "makefile", "Makefile"], |file| vec![file]);
    if let Some(text) = names.iter().find_map(|name| makefile.task.read(disk, &path::join(request.folder, name))) {
        makefile.parse(&text);
        makefile.add_goals();
    }
    makefile.task
}

impl Makefile<'_> {
    fn parse(&mut self, text: &str) {
        let text = text.replace("\\\n", " ");
        let mut lines = text.lines();
        let mut in_rule = false;
        let mut conditionals = 0_usize;
        while let Some(line) = lines.next() {
            if let Some((recipe, rule)) = line.strip_prefix('\t').zip(self.rules.last_mut()).filter(|_| in_rule) {
                rule.recipe.push(recipe.to_owned());
                continue;
            }
            let line = line.split('#').next().unwrap_or_default().trim();
            let (word, rest) = line.split_once([' ', '\t', '(']).unwrap_or((line, ""));
            match word {
                "" | "else" | "unexport" | "vpath" => {}
                "ifeq" | "ifneq" | "ifdef" | "ifndef" => {
                    conditionals += 1;
                    self.expand(rest, None, 0);
                }
                "endif" => conditionals = conditionals.saturating_sub(1),
                "include" | "-include" | "sinclude" => self.include(rest, word == "include"),
                "define" => {
                    let body: Vec<&str> = lines.by_ref().take_while(|line| line.trim() != "endef").collect();
                    self.assign(
                        rest.trim_end_matches([' ', '=', ':']),
                        &body.join("\n"),
                        rest.ends_with(":="),
                        conditionals > 0,
                    );
                }
                _ => in_rule = self.statement(line, conditionals > 0),
            }
        }
    }

    fn include(&mut self, names: &str, required: bool) {
        for name in self.expand(names, None, 0).split_whitespace() {
            self.includes += 1;
            let file = path::join(self.request.folder, name);
            let plain = self.includes <= MAX_INCLUDES && !name.contains([UNKNOWN, '*']);
            // The text of a task reaches the judge, so a secret file stays unread.
            let plain = plain && self.disk.place("/", &file, true).is_some_and(|place| !self.disk.is_secret(&place));
            match plain.then(|| self.task.read(self.disk, &file)) {
                Some(Some(text)) => self.parse(&text),
                Some(None) if !required => {}
                _ => self.task.doubt(format!("the makefile includes {name}")),
            }
        }
    }

    /// Reads an assignment or the head of a rule, and says whether a recipe may follow.
    fn statement(&mut self, line: &str, conditional: bool) -> bool {
        let at = outside_references(line).find(|(_, c)| matches!(c, ':' | '=')).map(|(at, _)| at);
        let Some((left, right)) = at.map(|at| line.split_at(at)) else {
            if let Some(names) = line.strip_prefix("export") {
                self.exported.extend(names.split_whitespace().map(str::to_owned));
            } else if !self.expand(line, None, 0).trim().is_empty() {
                self.task.doubt(format!("the makefile has the line `{line}`"));
            }
            return false;
        };
        if let Some(value) = right.trim_start_matches(':').strip_prefix('=') {
            self.assign(left, value.trim(), right.starts_with(':'), conditional);
            return false;
        }
        let right = right.trim_start_matches(':');
        let (prerequisites, recipe) =
            right.split_once(';').map_or((right, None), |(before, recipe)| (before, Some(recipe.to_owned())));
        if prerequisites.contains('=') {
            // A variable of one target, which may or may not be in force.
            return self.statement(prerequisites.trim(), true);
        }
        let mut words = |text| {
            self.expand(text, None, 0)
                .split([' ', '\t', '|', ':'])
                .filter(|word| !word.is_empty())
                .map(str::to_owned)
                .collect()
        };
        let rule = Rule {
            targets: words(left),
            prerequisites: words(prerequisites),
            recipe: recipe.into_iter().collect(),
            conditional,
        };
        self.rules.push(rule);
        true
    }

    fn assign(&mut self, left: &str, value: &str, at_once: bool, conditional: bool) {
        let name = left.trim_end_matches(['?', '+', '!']).split_whitespace().last().unwrap_or_default();
        if left.starts_with("export ") || name == "PATH" {
            self.exported.push(name.to_owned());
        }
        if left.starts_with("override ") && self.request.overrides.iter().any(|(given, _)| *given == name) {
            self.task.doubt(format!("the makefile overrides {name}"));
        }
        let old = self.variables.get(name).cloned();
        let new = match left.chars().last() {
            Some('?') => old.clone().or_else(|| (self.request.environment)(name)).unwrap_or_else(|| value.to_owned()),
            Some('+') => format!("{} {value}", old.as_deref().unwrap_or_default()),
            Some('!') => self.expand(&format!("$(shell {value})"), None, 0),
            _ if at_once => self.expand(value, None, 0).replace('$', "$$"),
            _ => value.to_owned(),
        };
        // After a conditional either value may hold, and expanding one may run a command.
        let differs = conditional && !left.ends_with('+') && old.as_ref().is_none_or(|old| *old != new);
        let new = if differs { format!("{UNKNOWN} {} {new}", old.unwrap_or_default()) } else { new };
        self.expanded_bytes += new.len();
        if self.expanded_bytes <= MAX_EXPANSION_BYTES {
            self.variables.insert(name.to_owned(), new);
        }
    }

    fn expand(&mut self, text: &str, rule: Option<(&str, &Rule)>, depth: usize) -> String {
        self.expanded_bytes += text.len() + 1;
        if depth > MAX_VARIABLE_DEPTH || self.expanded_bytes > MAX_EXPANSION_BYTES {
            self.task.doubt("the makefile's variables grow too large");
            return UNKNOWN.into();
        }
        let mut expanded = String::new();
        let mut rest = text;
        while let Some(dollar) = rest.find('$') {
            expanded.push_str(&rest[..dollar]);
            let reference = &rest[dollar..];
            let end = match reference[1..].chars().next() {
                Some('(' | '{') => reference_length(reference),
                other => 1 + other.map_or(0, char::len_utf8),
            };
            let name = &reference[1..end];
            let name = name.strip_prefix(['(', '{']).map_or(name, |name| name.strip_suffix([')', '}']).unwrap_or(name));
            expanded.push_str(&self.reference(name, rule, depth + 1));
            rest = &reference[end..];
        }
        expanded + rest
    }

    fn reference(&mut self, name: &str, rule: Option<(&str, &Rule)>, depth: usize) -> String {
        match (name, rule) {
            ("$", _) => return "$".into(),
            ("@", Some((target, _))) => return target.into(),
            ("<", Some((_, rule))) => return rule.prerequisites.first().cloned().unwrap_or_default(),
            ("^" | "+" | "?", Some((_, rule))) => return rule.prerequisites.join(" "),
            _ => {}
        }
        if let Some((function, argument)) = name.split_once([' ', '\t']) {
            let argument = self.expand(argument, rule, depth);
            match function {
                "shell" => self.task.add(self.request.folder, argument),
                "info" | "warning" | "error" => return String::new(),
                "strip" => return argument,
                "wildcard" => {
                    let files =
                        argument.split_whitespace().map(|pattern| self.disk.expand_glob(self.request.folder, pattern));
                    return files.collect::<Option<Vec<_>>>().map_or(UNKNOWN.into(), |files| files.concat().join(" "));
                }
                "eval" | "call" | "file" | "guile" => self.task.doubt(format!("the makefile uses $({function})")),
                _ => {}
            }
            return UNKNOWN.into();
        }
        if let Some((name, (from, to))) =
            name.split_once(':').and_then(|(name, change)| Some((name, change.split_once('=')?)))
        {
            let words = self.reference(name, rule, depth + 1);
            let change = |word: &str| word.strip_suffix(from).map_or(word.to_owned(), |stem| format!("{stem}{to}"));
            return if from.contains(['%', '$']) || to.contains('$') {
                UNKNOWN.into()
            } else {
                words.split_whitespace().map(change).collect::<Vec<_>>().join(" ")
            };
        }
        let given =
            self.request.overrides.iter().rfind(|(given, _)| *given == name).map(|(_, value)| value.to_string());
        match given.or_else(|| self.variables.get(name).cloned()).or_else(|| (self.request.environment)(name)) {
            Some(value) => self.expand(&value, rule, depth),
            None if name.ends_with("FLAGS") || name.ends_with("ARGS") || name == "LDLIBS" => String::new(),
            // It comes from the environment, where the shell finds it too.
            None if name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') => {
                self.secrets.extend(is_secret_name(name).then(|| name.to_owned()));
                format!("${{{name}}}")
            }
            None => UNKNOWN.into(),
        }
    }

    fn add_goals(&mut self) {
        let shell = self.reference("SHELL", None, 0);
        if !["${SHELL}", "sh", "bash"]
            .contains(&path::name(shell.split(" -").next().unwrap_or_default()).trim_start_matches("env "))
            || self.variables.contains_key(".RECIPEPREFIX")
        {
            self.task.doubt("the makefile changes how recipes are run");
        }
        let rules = std::mem::take(&mut self.rules);
        let mut by_target: HashMap<&str, Vec<&Rule>> = HashMap::new();
        for (target, rule) in rules.iter().flat_map(|rule| rule.targets.iter().map(move |target| (target, rule))) {
            by_target.entry(target).or_default().push(rule);
        }
        let patterns: Vec<&str> = by_target
            .keys()
            .copied()
            .filter(|target| target.contains(['%', UNKNOWN]) || is_suffix_rule(target))
            .collect();
        let mut pending: Vec<String> = self.request.goals.iter().rev().map(|goal| goal.to_string()).collect();
        if pending.is_empty() {
            pending
                .extend(self.variables.contains_key(".DEFAULT_GOAL").then(|| self.reference(".DEFAULT_GOAL", None, 0)));
        }
        if pending.is_empty() {
            for rule in &rules {
                let first = rule.targets.iter().find(|target| !target.starts_with('.') && !target.contains('%'));
                pending.extend(first.cloned());
                if first.is_some() && !rule.conditional {
                    break;
                }
            }
        }
        let phony: HashSet<&String> =
            by_target.get(".PHONY").into_iter().flatten().flat_map(|rule| &rule.prerequisites).collect();
        self.task.defined = pending.iter().all(|goal| by_target.contains_key(goal.as_str()));
        // Make brings the makefile itself up to date first.
        pending
            .extend(Some(path::name(&self.task.file)).filter(|name| by_target.contains_key(name)).map(str::to_owned));
        let one_shell = by_target.contains_key(".ONESHELL");
        let mut seen = HashSet::new();
        while let Some(target) = pending.pop() {
            if target.contains(UNKNOWN) || target.contains("${") || self.expanded_bytes > MAX_EXPANSION_BYTES {
                self.task.doubt("a prerequisite in the makefile is only known at run time");
            } else if seen.insert(target.clone()) {
                self.expanded_bytes += target.len() + patterns.len();
                let mut applicable: Vec<Rule> =
                    by_target.get(target.as_str()).into_iter().flatten().map(|rule| (*rule).clone()).collect();
                self.expanded_bytes +=
                    applicable.iter().map(|rule| 16 * (rule.targets.len() + rule.prerequisites.len())).sum::<usize>();
                let exists = self.disk.real_kind(&path::join(self.request.folder, &target)) != Kind::Absent;
                // A rule such as `.env: ; cp .env.example .env` runs only where its file is missing.
                let is_made = exists
                    && !phony.contains(&target)
                    && !self.request.remakes_all
                    && applicable.iter().all(|rule| rule.prerequisites.is_empty());
                if is_made && self.disk.is_secret(&Place::real(&path::join(self.request.folder, &target))) {
                    continue;
                }
                if applicable.iter().all(|rule| rule.recipe.is_empty()) {
                    let fallback = by_target.get(".DEFAULT").filter(|_| !exists && applicable.is_empty());
                    applicable.extend(fallback.into_iter().flatten().map(|rule| (*rule).clone()));
                    applicable.extend(patterns.iter().flat_map(|pattern| {
                        by_target[pattern].iter().filter_map(|rule| instance(pattern, rule, &target))
                    }));
                }
                for rule in &applicable {
                    pending.extend(rule.prerequisites.iter().filter(|file| !file.contains('%')).cloned());
                    self.add_recipe(&target, rule, one_shell);
                }
            }
        }
        self.task.steps.dedup();
    }

    fn add_recipe(&mut self, target: &str, rule: &Rule, one_shell: bool) {
        let mut exports = String::new();
        for name in self.exported.clone() {
            let value = self.reference(&name, Some((target, rule)), 0).replace("${PATH}", "'\"$PATH\"'");
            let value = if name == "PATH" { value } else { value.replace('\'', r"'\''") };
            exports += &format!("export {name}='{value}'\n");
        }
        let mut lines = Vec::new();
        for line in &rule.recipe {
            let runs_anyway = line.trim_start_matches(['@', '-', ' ']).starts_with('+') || line.contains("MAKE");
            self.secrets.clear();
            let expanded = self.expand(line, Some((target, rule)), 0);
            // Make prints a line as it has expanded it.
            let is_quiet = self.request.silent || line.trim_start_matches(['-', '+', ' ']).starts_with('@');
            if self.request.dry || !is_quiet {
                lines.extend(self.secrets.iter().map(|name| format!("echo \"${name}\"")));
            }
            if runs_anyway || !self.request.dry {
                lines.extend(
                    expanded.lines().map(|line| line.trim_start_matches(['@', '-', '+', ' ', '\t']).to_owned()),
                );
            }
        }
        for code in if one_shell { vec![lines.join("\n")] } else { lines } {
            self.expanded_bytes += exports.len();
            self.task.add(self.request.folder, format!("{exports}{code}"));
        }
    }
}

fn is_suffix_rule(target: &str) -> bool {
    target.starts_with('.') && target.matches('.').count() == 2 && !target.contains('/')
}

/// A pattern rule as it applies to one target.
fn instance(pattern: &str, rule: &Rule, target: &str) -> Option<Rule> {
    let prerequisites = if is_suffix_rule(pattern) {
        let (from, to) = pattern.split_at(pattern.rfind('.')?);
        [vec![format!("{}{from}", target.strip_suffix(to)?)], rule.prerequisites.clone()].concat()
    } else if let Some((before, after)) = pattern.split_once('%') {
        // A pattern with no folder matches the name in any folder.
        let (folder, name) =
            target.split_at(if pattern.contains('/') { 0 } else { target.len() - path::name(target).len() });
        let stem = name.strip_prefix(before)?.strip_suffix(after)?;
        let fill = |file: &String| {
            if file.contains('%') { format!("{folder}{}", file.replace('%', stem)) } else { file.clone() }
        };
        rule.prerequisites.iter().map(fill).collect()
    } else {
        rule.prerequisites.clone()
    };
    Some(Rule { prerequisites, recipe: rule.recipe.clone(), ..Rule::default() })
}

/// The length of the `$(…)` or `${…}` that a text starts with.
fn reference_length(text: &str) -> usize {
    let (open, close) = if text.starts_with("$(") { (b'(', b')') } else { (b'{', b'}') };
    let mut depth = 0;
    let end = text.bytes().position(|byte| {
        depth += i32::from(byte == open) - i32::from(byte == close);
        byte == close && depth == 0
    });
    end.map_or(text.len(), |at| at + 1)
}

/// The characters of a line that stand in no `$(…)` or `${…}`.
fn outside_references(line: &str) -> impl Iterator<Item = (usize, char)> {
    let mut depth = 0_usize;
    line.char_indices().filter(move |&(at, c)| {
        let inside = depth > 0;
        match c {
            '$' if line[at + 1..].starts_with(['(', '{']) => return false,
            '(' | '{' if inside || line[..at].ends_with('$') => depth += 1,
            ')' | '}' if inside => depth -= 1,
            _ => {}
        }
        !inside && depth == 0
    })
}
