//! `sed`, whose scripts can read and write files and run commands.

use crate::effects::run::Run;
use crate::effects::spec::Invocation;
use crate::effects::spec::format::Role;
use crate::effects::value::{Value, WORD};

pub fn sed(run: &mut Run, call: &Invocation) {
    let in_place = call.has("--in-place");
    let mut operands = call.operands.as_slice();
    // BSD sed takes the backup's suffix as a word of its own.
    if let [suffix, rest @ ..] = operands
        && in_place
        && (suffix.text.is_empty() || matches!(suffix.text.as_str(), ".bak" | ".orig"))
    {
        operands = rest;
    }
    let (first, files) = operands.split_at(usize::from(!call.has("--expression --file")).min(operands.len()));
    run.take_all(Role::Pattern, first);
    for script in first.iter().chain(call.values("--expression")) {
        let mut reader = Reader { rest: &script.text, files: Vec::new() };
        if script.is_opaque() || reader.commands().is_none() {
            run.doubt("the sed script runs a command, or is not understood");
        }
        reader.files.into_iter().for_each(|(role, file)| run.take(role, &script.with_text(file)));
    }
    if call.values("--in-place").any(|suffix| suffix.text.contains(['/', '*'])) {
        run.doubt("sed puts its backups elsewhere");
    }
    run.take_all(if in_place { Role::Edit } else { Role::Show }, files);
    if in_place && files.iter().all(|file| file.known().is_some()) {
        run.output = Some(Value::default());
    }
}

struct Reader<'s> {
    rest: &'s str,
    files: Vec<(Role, &'s str)>,
}

impl<'s> Reader<'s> {
    fn next(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    fn until(&mut self, ends: &[char]) -> &'s str {
        let (taken, rest) = self.rest.split_at(self.rest.find(ends).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken.trim()
    }

    /// Skips to the end of a pattern or replacement. In a pattern a bracket expression may hold the delimiter.
    fn delimited(&mut self, delimiter: char, is_pattern: bool) -> Option<()> {
        loop {
            match self.next()? {
                c if c == delimiter => return Some(()),
                '\\' => drop(self.next()),
                '[' if is_pattern => {
                    self.rest = self.rest.strip_prefix('^').unwrap_or(self.rest);
                    self.rest = self.rest.strip_prefix(']').unwrap_or(self.rest);
                    while let Some(c) = self.next().filter(|c| *c != ']') {
                        if c == '[' && self.rest.starts_with(':') {
                            self.rest = self.rest.split_once(":]")?.1;
                        }
                    }
                }
                _ => {}
            }
        }
    }

    /// Gives `None` for `e` and for anything unknown.
    fn commands(&mut self) -> Option<()> {
        while let Some(c) = self.next() {
            match c {
                '/' => self.delimited('/', true)?,
                '\\' => self.next().and_then(|delimiter| self.delimited(delimiter, true))?,
                's' | 'y' => {
                    let delimiter = self.next()?;
                    self.delimited(delimiter, c == 's')?;
                    self.delimited(delimiter, false)?;
                    self.rest =
                        self.rest.trim_start_matches(|flag: char| flag.is_ascii_digit() || "gpiImM".contains(flag));
                }
                'w' | 'W' | 'r' | 'R' => {
                    let file = self.until(&['\n']);
                    self.files.push((if matches!(c, 'w' | 'W') { Role::Write } else { Role::Show }, file));
                }
                'a' | 'i' | 'c' => while self.until(&['\n']).ends_with('\\') && self.next().is_some() {},
                '#' => drop(self.until(&['\n'])),
                ':' | 'b' | 't' | 'T' => drop(self.until(&['\n', ';', '}'])),
                _ if c.is_ascii_digit()
                    || c.is_whitespace()
                    || c == WORD
                    || ",$!~+;{}=IMdDgGhHlnNpPqQxzF".contains(c) => {}
                _ => return None,
            }
        }
        Some(())
    }
}
