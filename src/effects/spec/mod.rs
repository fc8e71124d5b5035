//! The command specs of `commands/*.toml`, and the reading of a command's arguments by them.

pub mod format;
mod invocation;
mod meaning;

use std::sync::OnceLock;

use foldhash::{HashMap, HashMapExt};
use wildmatch::WildMatch;

use format::{Act, Flag, FlagForm, Role, Spec};
pub(super) use invocation::Invocation;

include!(concat!(env!("OUT_DIR"), "/specs.rs"));

static DECODED: [OnceLock<Box<Layer>>; ENTRIES.len()] = [const { OnceLock::new() }; ENTRIES.len()];
static INDEXED: [OnceLock<Box<Program>>; PROGRAMS.len()] = [const { OnceLock::new() }; PROGRAMS.len()];

/// A flag with all its spellings.
#[derive(Debug)]
struct KnownFlag {
    spellings: String,
    flag: Flag,
}

/// One table of a spec file, ready for use.
#[derive(Debug)]
struct Layer {
    spec: Spec,
    flags: Vec<KnownFlag>,
    by_name: HashMap<String, usize>,
    by_prefix: Vec<(String, usize)>,
    like: Option<&'static Layer>,
    /// Some flag of it writes, runs or shows more than the command would without.
    has_risky_flag: bool,
}

impl Layer {
    fn get(index: usize) -> &'static Self {
        DECODED[index].get_or_init(|| {
            let spec = serde_json::from_str(ENTRIES[index].1).expect("the build script has checked each spec");
            Box::new(Self::new(spec))
        })
    }

    fn new(mut spec: Spec) -> Self {
        let plain = |names: &str, value| {
            names
                .split_whitespace()
                .map(|name| (name.to_owned(), Flag { value, ..Flag::default() }))
                .collect::<Vec<_>>()
        };
        let described = std::mem::take(&mut spec.flags).into_iter().map(|(spellings, form)| match form {
            FlagForm::Short(role) => (spellings, Flag { value: Some(role), ..Flag::default() }),
            FlagForm::Full(flag) => (spellings, flag),
        });
        let all = described.chain(plain(&spec.switches, None)).chain(plain(&spec.options, Some(Role::Name)));
        let flags: Vec<_> = all.map(|(spellings, flag)| KnownFlag { spellings, flag }).collect();
        let (mut by_name, mut by_prefix) = (HashMap::with_capacity(flags.len()), Vec::new());
        for (index, known) in flags.iter().enumerate() {
            for name in known.spellings.split_whitespace() {
                match name.strip_suffix('*') {
                    Some(prefix) => by_prefix.push((prefix.to_owned(), index)),
                    None => drop(by_name.insert(name.to_owned(), index)),
                }
            }
        }
        by_prefix.sort_by_key(|(prefix, _)| std::cmp::Reverse(prefix.len()));
        let like = spec
            .like
            .as_deref()
            .and_then(|like| ENTRIES.binary_search_by_key(&like, |(key, _)| key).ok())
            .map(Self::get);
        let has_risky_flag = !spec.when.is_empty() || flags.iter().any(|known| is_risky(&known.flag));
        Self { spec, flags, by_name, by_prefix, like, has_risky_flag }
    }
}

fn is_risky(flag: &Flag) -> bool {
    !matches!(flag.value, None | Some(Role::Text | Role::Name | Role::Pattern | Role::List | Role::Read))
        || [&flag.does, &flag.instead].into_iter().flatten().any(|act| *act != Act::Read)
        || flag.prints == Some(format::Prints::Secret)
}

/// A word with a `*` fits as closely as it is long.
const EXACT_FIT: usize = 1000;

enum Alternative {
    Exact(&'static str),
    Wild(WildMatch, usize),
}

/// The subcommands of a table's key.
struct Key {
    words: Vec<Vec<Alternative>>,
    entry: usize,
    alternatives: usize,
}

impl Key {
    fn new(entry: usize) -> Self {
        let text = ENTRIES[entry].0;
        let alternative = |text: &'static str| match text.contains('*') {
            true => Alternative::Wild(WildMatch::new(text), text.len()),
            false => Alternative::Exact(text),
        };
        let words = text.split_whitespace().skip(1).map(|word| word.split('|').map(alternative).collect()).collect();
        Self { words, entry, alternatives: text.matches('|').count() }
    }

    /// How closely the subcommand at `depth` fits a word, if it does.
    fn fit(&self, depth: usize, word: &str) -> Option<usize> {
        let fits = self.words.get(depth)?.iter().filter_map(|alternative| match alternative {
            Alternative::Exact(text) => (*text == word).then_some(EXACT_FIT),
            Alternative::Wild(pattern, length) => pattern.matches(word).then_some(*length),
        });
        fits.max()
    }
}

/// The keys of one program.
#[derive(Default)]
struct Program {
    keys: Vec<Key>,
    /// The keys that may fit each first subcommand, and those that may fit any other word.
    by_subcommand: HashMap<&'static str, Vec<usize>>,
    wild: Vec<usize>,
    /// The keys with no subcommand.
    roots: Vec<usize>,
}

impl Program {
    fn named(name: &str) -> Option<&'static Self> {
        // Bytes compare inline, and most names differ in the first.
        let index = PROGRAMS.binary_search_by(|(known, _)| known.bytes().cmp(name.bytes())).ok()?;
        Some(INDEXED[index].get_or_init(|| Box::new(Self::new(PROGRAMS[index].1))))
    }

    fn new(entries: &[usize]) -> Self {
        let mut program = Self { keys: entries.iter().map(|entry| Key::new(*entry)).collect(), ..Self::default() };
        for (index, key) in program.keys.iter().enumerate() {
            match key.words.first() {
                None => program.roots.push(index),
                Some(word) if word.iter().any(|one| matches!(one, Alternative::Wild(..))) => program.wild.push(index),
                Some(word) => {
                    for alternative in word {
                        if let Alternative::Exact(text) = alternative {
                            program.by_subcommand.entry(text).or_default().push(index);
                        }
                    }
                }
            }
        }
        for indexes in program.by_subcommand.values_mut() {
            indexes.extend(&program.wild);
            indexes.sort_unstable();
        }
        program
    }

    fn roots(&self) -> impl Iterator<Item = &Key> {
        self.roots.iter().map(|index| &self.keys[*index])
    }

    fn keys_for(&self, subcommand: &str) -> impl Iterator<Item = &Key> + use<'_> {
        self.by_subcommand.get(subcommand).unwrap_or(&self.wild).iter().map(|index| &self.keys[*index])
    }
}

/// The family of packages under which a program is well known.
pub(super) fn ecosystem_of(program: &str) -> Option<format::Ecosystem> {
    Program::named(program)?.roots().find_map(|key| Layer::get(key.entry).spec.ecosystem)
}
