//! The variables and functions in a makefile's text.

use super::{MAX_EXPANSION_BYTES, Makefile, Rule};
use crate::workspace::tasks::UNKNOWN;
use crate::workspace::tokens::is_secret_name;

const MAX_VARIABLE_DEPTH: usize = 16;

impl Makefile<'_> {
    pub(super) fn expand(&mut self, text: &str, rule: Option<(&str, &Rule)>, depth: usize) -> String {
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

    pub(super) fn reference(&mut self, name: &str, rule: Option<(&str, &Rule)>, depth: usize) -> String {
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
pub(super) fn outside_references(line: &str) -> impl Iterator<Item = (usize, char)> {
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
