//! The recipes that `make` would run for some goals. Both sides of a conditional count.

mod expansion;
mod goals;

use std::collections::HashMap;

use super::{Task, UNKNOWN};
use crate::workspace::{Disk, path};
use expansion::outside_references;

const MAX_INCLUDES: usize = 32;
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
}
