//! `grep` and its like. A search that merely passes a secret file shows it only if the pattern matches there.

use regex::RegexBuilder;

use crate::effects::SecretKind;
use crate::effects::run::{Run, Sweep};
use crate::effects::spec::Invocation;
use crate::effects::spec::format::{Mark, Prints, Role};
use crate::effects::value::{Origin, Value, texts};
use crate::workspace::{Filter, Glob, Kind, Place, Reach, Selection, Text, path};

/// The ripgrep types under which a secret file can fall.
const DATA_TYPES: &[&str] = &["all", "config", "json", "sh", "tf", "toml", "txt", "xml", "yaml"];

pub struct Search {
    /// In the syntax of the `regex` crate. `None` where the patterns are not known.
    pattern: Option<String>,
    ignore_case: bool,
    /// Lines that do not match are printed too.
    every_line: bool,
}

impl Sweep {
    /// In ripgrep a glob that includes also beats the ignore files and the rule on hidden files.
    pub fn add_ripgrep_glob(&mut self, glob: &str) {
        match glob.strip_prefix('!') {
            Some(glob) => self.exclude.push(glob.to_owned()),
            None => {
                self.include.push(glob.to_owned());
                self.exclude.clear();
                (self.reach, self.skips_hidden) = (Reach::All, false);
            }
        }
    }
}

impl Search {
    pub fn of_tool(pattern: &str, literal: bool, ignore_case: bool) -> Self {
        Self {
            pattern: Some(if literal { regex::escape(pattern) } else { pattern.to_owned() }),
            ignore_case,
            every_line: false,
        }
    }

    /// Also gives the operands that are files.
    fn of_call<'c>(run: &mut Run, call: &'c Invocation, extended: bool) -> (Self, &'c [Value]) {
        let from_flags = call.values_with(Role::Pattern).next().is_some() || call.has("--file --files");
        let (first, files) = call.operands.split_at(usize::from(!from_flags).min(call.operands.len()));
        run.take_all(Role::Pattern, first);
        let translate = |line: &str| match (call.is_marked(Mark::Fixed), extended || call.is_marked(Mark::Extended)) {
            (true, _) => regex::escape(line),
            (_, true) => line.to_owned(),
            _ => from_basic(line),
        };
        let patterns: Option<Vec<&str>> =
            first.iter().chain(call.values_with(Role::Pattern)).map(Value::known).collect();
        let alternatives = |patterns: Vec<&str>| {
            patterns
                .iter()
                .flat_map(|pattern| pattern.split('\n'))
                .map(|line| format!("(?:{})", translate(line)))
                .collect::<Vec<_>>()
                .join("|")
        };
        let pattern = patterns.filter(|_| !call.has("--file")).map(alternatives);
        (
            Self {
                pattern,
                ignore_case: call.is_marked(Mark::IgnoreCase) || call.name == "ag",
                every_line: call.is_marked(Mark::EveryLine),
            },
            files,
        )
    }

    /// `None` where that can't be told.
    fn prints_from(&self, run: &Run, place: &Place) -> Option<bool> {
        if self.every_line {
            return Some(true);
        }
        let mut builder = RegexBuilder::new(self.pattern.as_ref()?);
        let regex =
            builder.case_insensitive(self.ignore_case).multi_line(true).crlf(true).size_limit(1 << 20).build().ok()?;
        match run.shell.disk.text(&place.real) {
            Text::Known(text) => Some(regex.is_match(&text)),
            Text::Rewritten(_) => Some(true),
            Text::Absent => Some(false),
            // Of a binary file only the name is printed.
            Text::Unreadable => {
                (run.shell.disk.kind(&place.real) == Kind::Folder || !is_text_name(&place.real)).then_some(false)
            }
        }
    }

    /// Searches a file or, with a sweep, a tree. Gives the secret files that it passes without a match.
    pub fn look(&self, run: &mut Run, file: &Value, sweep: Option<&Sweep>) -> Vec<String> {
        let mut passed: Vec<(String, Place)> = Vec::new();
        if matches!(file.origin, Origin::Glob | Origin::Everything) || file.files.is_some() {
            passed.extend(run.secrets_named(file).into_iter().map(|place| (place.named.clone(), place)));
            run.has_source = true;
        } else {
            run.take(Role::Show, file);
        }
        if let Some(sweep) = sweep.filter(|_| !file.is_opaque() && !run.shown.is_secret()) {
            passed.extend(run.secrets_below(file, sweep));
        }
        let mut unmatched = Vec::new();
        for (spelt, place) in passed.into_iter().take_while(|_| !run.shell.disk.has_put_off()).collect::<Vec<_>>() {
            match self.prints_from(run, &place) {
                Some(true) => run.shown.add(&run.secret_at(&place, SecretKind::Swept)),
                Some(false) => unmatched.push(spelt),
                None => run.doubt(format!("the search may match in {}", run.shell.disk.display(&place.real))),
            }
        }
        unmatched
    }
}

fn is_text_name(file: &str) -> bool {
    !matches!(path::extension(file), "p12" | "pfx" | "jks" | "keystore" | "kdbx" | "gpg" | "kbx" | "db")
}

/// In a basic regular expression the backslash turns `(){}|+?` on, not off.
fn from_basic(pattern: &str) -> String {
    let mut extended = String::new();
    let mut characters = pattern.chars();
    while let Some(c) = characters.next() {
        match (c, if c == '\\' { characters.next() } else { None }) {
            (_, Some(operator @ ('(' | ')' | '{' | '}' | '|' | '+' | '?'))) => extended.push(operator),
            (_, Some(other)) => extended.extend(['\\', other]),
            ('(' | ')' | '{' | '}' | '|' | '+' | '?', _) => extended.extend(['\\', c]),
            _ => extended.push(c),
        }
    }
    extended
}

pub fn grep(run: &mut Run, call: &mut Invocation) {
    let in_git = call.program() == "git";
    let sweep = Sweep {
        reach: if in_git && !call.is_marked(Mark::NoIgnore) { Reach::Tracked } else { Reach::All },
        include: call.marked(Mark::Include).map(|glob| glob.text.clone()).collect(),
        ..Sweep::of(call)
    };
    let recursive = in_git || sweep.follows_links || call.is_marked(Mark::Recursive);
    let extended = call.name == "egrep";
    search(run, call, extended, recursive.then_some(&sweep));
}

pub fn ripgrep(run: &mut Run, call: &mut Invocation) {
    let unrestricted = call.flags.iter().filter(|given| given.is("--unrestricted")).count();
    let mut sweep = Sweep {
        follows_links: call.is_marked(Mark::Follow),
        skips_hidden: !call.is_marked(Mark::Hidden) && unrestricted < 2,
        reach: if call.is_marked(Mark::NoIgnore) || unrestricted > 0 { Reach::All } else { Reach::Unignored },
        ..Sweep::default()
    };
    call.marked(Mark::Include).for_each(|glob| sweep.add_ripgrep_glob(&glob.text));
    let source_only = call.is_marked(Mark::FileType)
        && call.marked(Mark::FileType).all(|name| name.known().is_some_and(|name| !DATA_TYPES.contains(&name)));
    if source_only && sweep.include.is_empty() {
        sweep.exclude.push("*".into());
    }
    search(run, call, true, Some(&sweep));
}

fn search(run: &mut Run, call: &mut Invocation, extended: bool, sweep: Option<&Sweep>) {
    let (search, files) = Search::of_call(run, call, extended);
    let here = [Value::from(".")];
    let reads_input = files.is_empty()
        && (sweep.is_none()
            || !run.stdin.text.is_empty() && call.program() != "git" && !call.is_marked(Mark::Recursive));
    if reads_input {
        return;
    }
    let mut files = if files.is_empty() { here.to_vec() } else { files.to_vec() };
    if call.program() == "git"
        && files
            .iter()
            .any(|file| run.places(file, true).iter().all(|place| run.shell.disk.kind(&place.real) == Kind::Absent))
    {
        // A revision or a pattern of paths, which may stand for any file.
        files = here.to_vec();
    }
    let names_only = call.is_marked(Mark::NamesOnly);
    if matches!(call.prints, Some(Prints::Summary | Prints::Word)) || names_only && !run.shell.is_captured() {
        run.has_source = true;
        return run.take_all(Role::List, &files);
    }
    let unmatched: Vec<String> = files.iter().flat_map(|file| search.look(run, file, sweep)).collect();
    if names_only {
        run.shown = Default::default();
        run.output = listing(run, &files, sweep, &unmatched);
    }
}

/// The files that a search for names may print.
fn listing(run: &Run, files: &[Value], sweep: Option<&Sweep>, unmatched: &[String]) -> Option<Value> {
    if let [listed] = files
        && listed.files.is_some()
    {
        return Some(listed.some_lines());
    }
    files.iter().all(|file| file.known().is_some()).then_some(())?;
    let sweep = sweep.cloned().unwrap_or_default();
    let plain = |glob: &String| !glob.contains(['/', '{']);
    let included = sweep.include.iter().map(|glob| Filter::name(glob, false)).collect();
    let mut tests = vec![Filter::Type('f')];
    tests.extend((!sweep.include.is_empty() && sweep.include.iter().all(plain)).then_some(Filter::Any(included)));
    tests.extend(unmatched.iter().map(|file| Filter::Not(Box::new(Filter::path(&Glob::escape(file), false)))));
    tests.push(Filter::Select);
    let selection = Selection {
        filter: Filter::All(tests),
        ..sweep.selection(run.folders.single()?, texts(files).map(str::to_owned).collect())
    };
    Some(Value { thinned: true, ..Value::listing(selection) })
}
