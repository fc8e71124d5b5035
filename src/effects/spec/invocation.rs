//! Splits a command's words into subcommands, flags and operands.

use super::format::{Act, Flag, FlagStyle, Logic, Mark, Operands, OtherFlags, Prints, Role, Spec};
use super::{EXACT_FIT, Key, KnownFlag, Layer, Program};
use crate::effects::value::{UNKNOWN, Value, readable};

static PLAIN: Flag = Flag {
    value: None,
    count: None,
    attached: false,
    does: None,
    instead: None,
    dry: false,
    args: None,
    prints: None,
    mark: None,
};

/// A flag as it stands in a command.
#[derive(Debug)]
pub struct Given {
    pub spelt: String,
    spellings: &'static str,
    pub flag: &'static Flag,
    pub values: Vec<Value>,
}

impl Given {
    /// `names` are separated by spaces.
    pub fn is<'t>(&self, names: &'t str) -> bool {
        let words = |text: &'t str| text.as_bytes().split(|byte| *byte == b' ');
        words(names).any(|name| self.spelt.as_bytes() == name || words(self.spellings).any(|spelling| spelling == name))
    }

    /// A switch with a value, such as `--dry-run=false`, may mean the opposite.
    pub(super) fn is_plainly_on(&self) -> bool {
        self.flag.value.is_some() || self.values.iter().all(|value| value.is("true"))
    }
}

#[derive(Default)]
pub struct Invocation {
    /// The program and its subcommands.
    pub name: String,
    pub flags: Vec<Given>,
    pub operands: Vec<Value>,
    /// How many operands come before `--`.
    pub before_dashes: Option<usize>,
    /// The first thing that is not understood.
    pub doubt: Option<String>,
    pub acts: Vec<Act>,
    pub dry: bool,
    pub prints: Option<Prints>,
    /// The words after an alias, which another command takes.
    pub aliased: Option<Vec<Value>>,
    /// The tables that apply, the most specific first. The first `own` are those of the whole command.
    pub(super) layers: Vec<&'static Layer>,
    own: usize,
    program_length: usize,
    keys: Option<&'static Program>,
    /// The keys that fit the subcommands so far, with how closely.
    candidates: Vec<(&'static Key, usize)>,
    depth: usize,
    pub(super) asks_for_help: bool,
}

impl Invocation {
    /// Gives `None` for a program that has no spec.
    pub fn parse(program: &str, arguments: &[Value]) -> Option<Self> {
        let keys = Program::named(program)?;
        let candidates = keys.roots().map(|key| (key, 0)).collect();
        let mut call = Self {
            name: String::with_capacity(32) + program,
            program_length: program.len(),
            keys: Some(keys),
            candidates,
            ..Self::default()
        };
        call.take_layers();
        if matches!(arguments, [only] if only.is("--version"))
            && call.find("--version").is_none_or(|known| known.flag.value.is_some())
        {
            call.asks_for_help = true;
        } else {
            call.read(arguments);
        }
        call.settle_meaning();
        Some(call)
    }

    fn read(&mut self, mut words: &[Value]) {
        let (mut opaque, mut previous) = (false, "");
        loop {
            if let Some(alias) = self.field(|spec| spec.alias.as_deref()) {
                self.aliased = Some(alias.split(' ').map(Value::from).chain(words.iter().cloned()).collect());
                return;
            }
            let Some((word, rest)) = words.split_first().filter(|_| !self.has_too_many_flags()) else { break };
            words = rest;
            let after_flag = std::mem::replace(&mut previous, &word.text).starts_with("--");
            let takes_flags = self.before_dashes.is_none();
            if takes_flags && word.is("--") {
                self.before_dashes = Some(self.operands.len());
            } else if takes_flags && word.text.len() > 1 && word.text.starts_with('-') {
                self.read_flag(word, &mut words);
            } else if !self.descend(word, words) {
                let role =
                    self.roles().and_then(|roles| roles.leading.get(self.operands.len()).copied().or(roles.repeated));
                // It is more likely the value of the unknown flag before it, and the command is open anyway.
                let unknown = self
                    .flags
                    .last_mut()
                    .filter(|given| after_flag && given.spellings.is_empty() && given.values.is_empty());
                if let Some(given) = unknown.filter(|_| role == Some(Role::Package) && self.doubt.is_some()) {
                    given.values.push(word.clone());
                    continue;
                }
                // A variable such as DATABASE_URL holds an address, not flags.
                let is_address = role == Some(Role::Connection) && word.taint.is_secret();
                opaque |= takes_flags && !is_address && (word.text.starts_with(UNKNOWN) || word.splits);
                self.operands.push(word.clone());
                if role.is_some_and(Role::is_program) {
                    self.operands.extend_from_slice(std::mem::take(&mut words));
                }
            }
        }
        let splits = self.flags.iter().flat_map(|given| &given.values).any(|value| value.splits);
        if (opaque || splits) && (!self.accepts_other_flags() || self.layers.iter().any(|layer| layer.has_risky_flag)) {
            self.doubt(format!("an argument of `{}` is only known at run time", self.name));
        }
    }

    /// Takes a word as the next subcommand, if some key has it there.
    fn descend(&mut self, word: &Value, later: &[Value]) -> bool {
        if !self.operands.is_empty() || word.known().is_none() || self.before_dashes.is_some() && self.roles().is_some()
        {
            return false;
        }
        // Where the word could be an operand, a `*` takes it only if the rest of its key follows.
        let may_be_operand = self.roles().is_some();
        let goes_on = |key: &Key| {
            let mut later = later.iter().filter(|word| !word.text.starts_with('-'));
            (self.depth + 1..key.words.len())
                .all(|depth| later.next().is_some_and(|word| key.fit(depth, &word.text).is_some()))
        };
        let fit = |key: &Key| {
            key.fit(self.depth, &word.text).filter(|fit| *fit == EXACT_FIT || !may_be_operand || goes_on(key))
        };
        let first = self.keys.filter(|_| self.depth == 0).into_iter().flat_map(|keys| keys.keys_for(&word.text));
        let candidates = first.map(|key| (key, 0)).chain(self.candidates.iter().copied());
        let fitting: Vec<_> = candidates.filter_map(|(key, earlier)| Some((key, earlier + fit(key)?))).collect();
        if fitting.is_empty() {
            return false;
        }
        self.candidates = fitting;
        self.depth += 1;
        self.name.extend([" ", &word.text]);
        self.take_layers();
        // A flag that came too early to be known may have been read the wrong way.
        let early = self.flags.iter().find(|given| given.spellings.is_empty() && self.find(&given.spelt).is_some());
        if let Some(given) = early {
            self.doubt(format!("the flag {} stands before its subcommand", given.spelt));
        }
        true
    }

    fn take_layers(&mut self) {
        self.candidates.sort_by_key(|(key, fit)| (std::cmp::Reverse(*fit), key.alternatives, key.entry));
        let whole = self
            .candidates
            .iter()
            .filter(|(key, _)| key.words.len() == self.depth)
            .map(|(key, _)| Layer::get(key.entry));
        self.own = whole.clone().count();
        self.layers.retain(|layer| !layer.spec.local_flags);
        let inherited = self.layers.len();
        self.layers.extend(whole.clone().chain(whole.filter_map(|layer| layer.like)));
        self.layers.rotate_left(inherited);
    }

    fn read_flag(&mut self, word: &Value, rest: &mut &[Value]) {
        let text = word.text.as_str();
        let equals = text.bytes().position(|byte| byte == b'=');
        let (name, attached) = equals.map_or((text, None), |at| (&text[..at], Some(&text[at + 1..])));
        let as_words = self.layers.iter().find_map(|layer| layer.spec.flag_style) == Some(FlagStyle::Words);
        let other_spelling =
            || self.find(name.strip_prefix('-').filter(|name| name.starts_with('-')).unwrap_or(&format!("-{name}")));
        if let Some(known) = self.find(name).or_else(|| as_words.then(other_spelling)?) {
            return self.add_flag(name, known, attached.map(|value| word.with_text(value)), rest);
        }
        if let Some((length, known)) = self.find_by_prefix(text) {
            let value = known
                .flag
                .value
                .map(|_| word.with_text(attached.filter(|_| text.starts_with("--")).unwrap_or(&text[length..])));
            let value = value.filter(|value| !value.text.is_empty());
            if word.is_opaque() && value.is_none() {
                self.doubt(format!("a flag of `{}` is only known at run time", self.name));
            }
            return self.add_flag(name, known, value, rest);
        }
        if text.starts_with("--") || as_words || text[1..].bytes().all(|byte| byte.is_ascii_digit()) {
            return self.add_unlisted(name, attached.map(|value| word.with_text(value)), word);
        }
        for (at, letter) in text.char_indices().skip(1) {
            if self.has_too_many_flags() {
                return;
            }
            let name = ["-", &text[at..at + letter.len_utf8()]].concat();
            let after = &text[at + letter.len_utf8()..];
            match self.find(&name) {
                Some(known) if known.flag.value.is_some() => {
                    return self.add_flag(&name, known, (!after.is_empty()).then(|| word.with_text(after)), rest);
                }
                Some(known) => self.add_flag(&name, known, None, rest),
                None => self.add_unlisted(&name, None, word),
            }
        }
    }

    fn add_flag(&mut self, name: &str, known: &'static KnownFlag, attached: Option<Value>, rest: &mut &[Value]) {
        let flag = &known.flag;
        let mut values: Vec<Value> = attached.into_iter().collect();
        let wanted = match flag.value {
            Some(role) if role.is_program() && !matches!(role, Role::Script | Role::Code) => rest.len(),
            Some(_) if flag.count == Some(0) => rest.len(),
            Some(_) if !flag.attached => flag.count.unwrap_or(1).saturating_sub(values.len()),
            _ => 0,
        };
        let (taken, later) = rest.split_at(wanted.min(rest.len()));
        values.extend_from_slice(taken);
        *rest = later;
        self.flags.push(Given { spelt: name.to_owned(), spellings: &known.spellings, flag, values });
    }

    fn add_unlisted(&mut self, name: &str, attached: Option<Value>, word: &Value) {
        if name == "--help" && self.operands.is_empty() && attached.is_none() {
            self.asks_for_help = true;
            return;
        }
        // Many programs take any unique start of a long flag for that flag.
        let abbreviates = |layer: &&Layer| {
            layer
                .by_name
                .iter()
                .any(|(known, index)| known.starts_with(name) && super::is_risky(&layer.flags[*index].flag))
        };
        let is_number = name[1..].bytes().all(|byte| byte.is_ascii_digit());
        let harmless = self.accepts_other_flags()
            && !(name.starts_with("--") && self.layers.iter().any(abbreviates))
            && !(name.contains(UNKNOWN) && self.layers.iter().any(|layer| layer.has_risky_flag));
        if !is_number && !harmless && self.doubt.is_none() {
            let flag = if name.len() == 2 && word.text.len() < 40 { &word.text } else { name };
            self.doubt(format!("`{}` has the unknown flag {}", self.name, readable(flag)));
        }
        // A secret stays in sight even where the flag is not known.
        let values = attached.or_else(|| word.taint.is_secret().then(|| word.clone())).into_iter().collect();
        self.flags.push(Given { spelt: name.to_owned(), spellings: "", flag: &PLAIN, values });
    }

    fn find(&self, name: &str) -> Option<&'static KnownFlag> {
        self.layers.iter().find_map(|layer| Some(&layer.flags[*layer.by_name.get(name)?]))
    }

    fn find_by_prefix(&self, text: &str) -> Option<(usize, &'static KnownFlag)> {
        let matching = self
            .layers
            .iter()
            .flat_map(|layer| layer.by_prefix.iter().map(|(prefix, index)| (prefix, &layer.flags[*index])));
        matching.into_iter().find(|(prefix, _)| text.starts_with(*prefix)).map(|(prefix, known)| (prefix.len(), known))
    }

    fn accepts_other_flags(&self) -> bool {
        self.layers.iter().find_map(|layer| layer.spec.other_flags) == Some(OtherFlags::Harmless)
    }

    /// Each flag is looked at again for each operand, so there is a limit.
    pub fn has_too_many_flags(&self) -> bool {
        self.flags.len() > 500
    }

    pub fn doubt(&mut self, doubt: String) {
        self.doubt.get_or_insert(doubt);
    }

    /// A field of the most specific table that has it.
    pub fn field<T>(&self, get: impl Fn(&'static Spec) -> Option<T>) -> Option<T> {
        self.layers[..self.own].iter().find_map(|layer| get(&layer.spec))
    }

    pub fn logic(&self) -> Option<Logic> {
        self.field(|spec| spec.logic)
    }

    pub fn roles(&self) -> Option<&'static Operands> {
        self.flags
            .iter()
            .rev()
            .find_map(|given| given.flag.args.as_ref())
            .or_else(|| self.field(|spec| spec.args.as_ref()))
    }

    /// The role of an operand, if it has one.
    pub fn role_of(&self, roles: &Operands, index: usize) -> Option<Role> {
        let trailing_from = self.operands.len().saturating_sub(roles.trailing.len()).max(roles.leading.len());
        match index.checked_sub(trailing_from) {
            Some(offset) if !roles.trailing.is_empty() => roles.trailing.get(offset).copied(),
            _ => roles.leading.get(index).copied().or(roles.repeated),
        }
    }

    /// For a made-up program, whose own name would mean nothing in a reason.
    pub fn name_after(&mut self, key: &str) {
        (self.name, self.program_length) = (key.to_owned(), key.len());
    }

    pub fn program(&self) -> &str {
        &self.name[..self.program_length]
    }

    /// It only asks for its help or its version.
    pub fn is_plain_help(&self) -> bool {
        self.asks_for_help && self.operands.is_empty()
    }

    /// The subcommands, such as `stash drop`.
    pub fn subcommand(&self) -> &str {
        self.name.get(self.program_length + 1..).unwrap_or_default()
    }

    pub fn has(&self, names: &str) -> bool {
        self.flags.iter().any(|given| given.is(names))
    }

    pub fn values<'c>(&'c self, names: &'c str) -> impl DoubleEndedIterator<Item = &'c Value> {
        self.flags.iter().filter(|given| given.is(names)).flat_map(|given| &given.values)
    }

    pub fn is_marked(&self, mark: Mark) -> bool {
        self.flags.iter().any(|given| given.flag.mark == Some(mark))
    }

    pub fn marked(&self, mark: Mark) -> impl DoubleEndedIterator<Item = &Value> {
        self.flags.iter().filter(move |given| given.flag.mark == Some(mark)).flat_map(|given| &given.values)
    }

    /// The values of the flags that have a role.
    pub fn values_with(&self, role: Role) -> impl Iterator<Item = &Value> {
        self.flags.iter().filter(move |given| given.flag.value == Some(role)).flat_map(|given| &given.values)
    }
}

impl Role {
    /// Whether it names a program, whose arguments are all the later words.
    pub fn is_program(self) -> bool {
        matches!(
            self,
            Self::Command
                | Self::NodeTool
                | Self::PythonTool
                | Self::Module
                | Self::ShellWords
                | Self::Script
                | Self::Code
        )
    }
}
