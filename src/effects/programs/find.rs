//! `find` and `fd`: the files that an expression selects, and what is done to them.

use crate::effects::bash::Folders;
use crate::effects::run::{Run, Sweep};
use crate::effects::spec::Invocation;
use crate::effects::spec::format::{Mark, Role};
use crate::effects::value::{FILE, UNKNOWN, Value, readable, texts};
use crate::workspace::{Filter, Reach, Selection};

const MAX_NESTING: usize = 16;
const MAX_ACTIONS: usize = 16;
const PLAIN_TESTS: &str = "-empty -executable -readable -writable -nouser -nogroup -false";
const TESTS_WITH_VALUE: &str = "-amin -anewer -atime -Bmin -Btime -cmin -cnewer -ctime -flags -fstype -gid -group -ilname \
    -inum -iregex -links -lname -mmin -mtime -newer -perm -regex -samefile -size -uid -used -user -xtype";
const PLAIN_OPTIONS: &str = "-true -depth -d -mount -xdev -noleaf -daystart -nowarn -ignore_readdir_race -quit";

enum Step<'v> {
    Print,
    /// Prints something other than plain paths.
    Report,
    Delete,
    Write(&'v Value),
    Run {
        words: &'v [Value],
        in_its_folder: bool,
    },
}

/// Reads an expression into a filter that selects the files on which one of its steps is taken.
struct Expression<'v> {
    words: &'v [Value],
    chosen: usize,
    steps: Vec<Step<'v>>,
    selection: Selection,
    doubt: Option<String>,
}

impl<'v> Expression<'v> {
    fn take(&mut self, names: &[&str]) -> bool {
        let found = self.words.first().is_some_and(|word| names.contains(&word.text.as_str()));
        self.words = &self.words[usize::from(found)..];
        found
    }

    fn next(&mut self) -> Option<&'v Value> {
        let (word, rest) = self.words.split_first()?;
        self.words = rest;
        Some(word)
    }

    fn alternatives(&mut self, depth: usize) -> Filter {
        let mut alternatives = Vec::new();
        loop {
            let mut tests = Vec::new();
            while self.words.first().is_some_and(|word| !matches!(word.text.as_str(), "-o" | "-or" | ")")) {
                if !self.take(&["-a", "-and"]) {
                    let test = self.test(depth).unwrap_or_else(|| {
                        self.doubt.get_or_insert("`find` has an expression that the rules can't read".into());
                        Filter::Unknown
                    });
                    tests.push(test);
                }
            }
            alternatives.push(Filter::All(tests));
            if !self.take(&["-o", "-or"]) {
                return Filter::Any(alternatives);
            }
        }
    }

    fn test(&mut self, depth: usize) -> Option<Filter> {
        let word = self.next().filter(|_| depth < MAX_NESTING && self.steps.len() < MAX_ACTIONS)?.text.as_str();
        let listed = |names: &str| names.split(' ').any(|name| name == word);
        let step = match word {
            "!" | "-not" => return Some(Filter::Not(Box::new(self.test(depth + 1)?))),
            "(" => return Some(self.alternatives(depth + 1)).filter(|_| self.take(&[")"])),
            "-name" | "-iname" => {
                return Some(self.value()?.map_or(Filter::Unknown, |glob| Filter::name(glob, word == "-iname")));
            }
            "-path" | "-ipath" | "-wholename" => {
                return Some(self.value()?.map_or(Filter::Unknown, |glob| Filter::path(glob, word == "-ipath")));
            }
            "-type" => {
                return Some(
                    self.value()?
                        .and_then(|letter| letter.parse().ok())
                        .filter(|letter| "fdl".contains(*letter))
                        .map_or(Filter::Unknown, Filter::Type),
                );
            }
            "-prune" => return Some(Filter::Prune),
            "-maxdepth" | "-mindepth" | "-regextype" => {
                match (word, self.value()?.and_then(|depth| depth.parse().ok())) {
                    ("-maxdepth", Some(depth)) => self.selection.max_depth = depth,
                    ("-mindepth", Some(depth)) => self.selection.min_depth = depth,
                    _ => {}
                }
                return Some(Filter::True);
            }
            _ if listed(PLAIN_OPTIONS) => return Some(Filter::True),
            _ if listed(PLAIN_TESTS) => return Some(Filter::Unknown),
            _ if listed(TESTS_WITH_VALUE) || word.starts_with("-newer") => {
                return self.value().map(|_| Filter::Unknown);
            }
            "-print" | "-print0" => Step::Print,
            "-ls" => Step::Report,
            "-printf" => self.value().map(|_| Step::Report)?,
            "-delete" => Step::Delete,
            "-fprint" | "-fprint0" | "-fls" => Step::Write(self.next()?),
            "-fprintf" => Step::Write(self.next().filter(|_| self.next().is_some())?),
            "-exec" | "-execdir" | "-ok" | "-okdir" => {
                let ends = |at: &usize| {
                    self.words[*at].is(";") || self.words[*at].is("+") && *at > 0 && self.words[at - 1].is("{}")
                };
                let end = (0..self.words.len()).find(ends).unwrap_or(self.words.len());
                let words = &self.words[..end];
                self.words = self.words.get(end + 1..).unwrap_or_default();
                Step::Run { words, in_its_folder: word.ends_with("dir") }
            }
            _ => {
                self.doubt.get_or_insert(format!("`find` has the unknown test {}", readable(word)));
                return None;
            }
        };
        let answer = if matches!(step, Step::Run { .. }) { Filter::Unknown } else { Filter::True };
        self.steps.push(step);
        Some(if self.steps.len() == self.chosen + 1 { Filter::Select } else { answer })
    }

    /// A test's value, if it is known. One that may split into more of the expression is not understood.
    fn value(&mut self) -> Option<Option<&'v str>> {
        self.next().filter(|value| !value.splits).map(Value::known)
    }
}

pub fn find(run: &mut Run, call: &Invocation) {
    run.take_all(Role::Text, &call.operands);
    if matches!(call.operands.as_slice(), [only] if only.is("--help") || only.is("--version")) {
        return;
    }
    let options = call
        .operands
        .iter()
        .take_while(|word| matches!(word.text.as_str(), "-H" | "-L" | "-P" | "-E" | "-x" | "-s"))
        .count();
    let words = &call.operands[options..];
    let (roots, words) =
        words.split_at(words.iter().take_while(|word| !word.text.starts_with(['-', '(', '!'])).count());
    if roots.iter().any(|root| root.text.starts_with(UNKNOWN)) {
        run.doubt("an argument of `find` is only known at run time");
    }
    let read = |chosen| {
        let selection = Selection {
            follows_links: texts(&call.operands[..options]).any(|option| option == "-L"),
            ..Selection::tree("", Vec::new())
        };
        let mut expression = Expression { words, chosen, steps: Vec::new(), selection, doubt: None };
        let mut filter = expression.alternatives(0);
        if expression.steps.is_empty() {
            filter = Filter::All(vec![filter, Filter::Select]);
        }
        expression.selection.filter = filter;
        expression
    };
    let mut first = read(0);
    if let Some(doubt) = first.doubt.take().or_else(|| first.next().map(|_| "`find` has an unmatched `)`".into())) {
        run.doubt(doubt);
    }
    if first.steps.is_empty() {
        first.steps.push(Step::Print);
    }
    // With `-depth`, which `-delete` implies, `-prune` does nothing.
    let prunes_in_vain = texts(words).any(|word| matches!(word, "-delete" | "-depth" | "-d"))
        && texts(words).any(|word| word == "-prune");
    if prunes_in_vain {
        run.doubt("`find -prune` does nothing where it works depth first");
    }
    for (index, step) in first.steps.iter().enumerate() {
        let files = listing(run, roots, if index == 0 { first.selection.clone() } else { read(index).selection });
        match step {
            Step::Print => run.output.get_or_insert_default().push(&files),
            Step::Report => run.output.get_or_insert_default().push(&Value::unknown()),
            Step::Delete => run.delete(&files, false),
            Step::Write(file) => run.take(Role::Write, file),
            Step::Run { words, in_its_folder: false } => run.inner(substitute(words, "{}", &files)),
            Step::Run { words, .. } => {
                let absolute = match run.folders.single() {
                    Some(folder) if !texts(roots).any(|root| root.starts_with('/')) => {
                        files.with_text(format!("{folder}/{}", files.text))
                    }
                    _ => files,
                };
                let outer = std::mem::replace(&mut run.folders, Folders::unknown());
                run.inner(substitute(words, "{}", &absolute));
                run.folders = outer;
            }
        }
    }
}

/// Gives a selection its roots, where they are known.
fn listing(run: &Run, roots: &[Value], selection: Selection) -> Value {
    let mut roots: Vec<&Value> = roots.iter().collect();
    let here = Value::from(".");
    roots.extend(roots.is_empty().then_some(&here));
    let absolute = roots.iter().all(|root| root.text.starts_with('/'));
    let roots: Option<Vec<String>> = roots.iter().map(|root| root.known().map(str::to_owned)).collect();
    match roots.zip(if absolute { Some("/") } else { run.folders.single() }) {
        Some((roots, folder)) => Value::listing(Selection { folder: folder.to_owned(), roots, ..selection }),
        None => Value::unknown(),
    }
}

/// Puts an item in the place of a marker in each word.
pub fn substitute(words: &[Value], marker: &str, item: &Value) -> Vec<Value> {
    let fill = |word: &Value| {
        let mut filled = Value::default();
        for (index, piece) in word.text.split(marker).enumerate() {
            if index > 0 {
                filled.push(&Value { splits: false, ..item.clone() });
            }
            filled.push(&word.with_text(piece));
        }
        filled
    };
    words.iter().map(|word| if word.text.contains(marker) { fill(word) } else { word.clone() }).collect()
}

pub fn fd(run: &mut Run, call: &Invocation) {
    run.take_all(Role::Text, &call.operands);
    let (pattern, roots) = call.operands.split_at(call.operands.len().min(1));
    let extensions: Vec<Filter> = call
        .values("--extension")
        .map(|name| {
            name.known()
                .map_or(Filter::Unknown, |name| Filter::name(&format!("*.{}", name.trim_start_matches('.')), true))
        })
        .collect();
    let plain =
        |text: &&str| text.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-') && !call.has("--full-path");
    let mut tests = vec![pattern.first().map_or(Filter::True, |pattern| {
        pattern.known().filter(plain).map_or(Filter::Unknown, |text| Filter::name(&format!("*{text}*"), true))
    })];
    tests.extend((!extensions.is_empty()).then_some(Filter::Any(extensions)));
    tests.extend([Filter::Unknown, Filter::Select]);
    let everything = call.has("--unrestricted");
    let reach = if everything || call.is_marked(Mark::NoIgnore) { Reach::All } else { Reach::Unignored };
    let sweep = Sweep {
        follows_links: call.is_marked(Mark::Follow),
        skips_hidden: !everything && !call.is_marked(Mark::Hidden),
        reach,
        ..Sweep::default()
    };
    let files =
        listing(run, roots, Selection { filter: Filter::All(tests), min_depth: 1, ..sweep.selection("", Vec::new()) });
    let command: Vec<Value> = call.values("--exec").filter(|word| !word.is(";")).cloned().collect();
    if command.is_empty() {
        run.output = Some(files);
        return;
    }
    let mut words = substitute(&command, "{}", &files);
    for marker in ["{/}", "{//}", "{.}", "{/.}"] {
        words = substitute(&words, marker, &Value::unknown());
    }
    if !words.iter().any(|word| word.text.contains(FILE)) {
        words.push(files);
    }
    run.inner(words);
}
