//! What is known of a word, a variable or a stream before the command runs.

use std::rc::Rc;

use crate::bytes::ByteSet;
use crate::workspace::Selection;
pub use crate::workspace::tasks::UNKNOWN;

// The placeholders are Unicode noncharacters. A command that holds one only makes itself less understood.

/// Stands for harmless words: ids, numbers or dates, never a flag or a way out of a folder.
pub const WORD: char = '\u{FDD1}';
/// Stands for any of the paths in `Value::files`.
pub const FILE: char = '\u{FDD2}';
/// Stands for a folder in which a tool chain keeps installed software, wherever that is.
pub const SOFTWARE_FOLDER: &str = "/opt/…";

/// A finding names no more than this many, so tracking more adds nothing.
const MAX_SECRETS: usize = 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SecretKind {
    /// A file, a store or the whole environment.
    Named,
    Variable,
    /// A file that merely lies in a tree which is taken whole.
    Swept,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Secret {
    pub name: String,
    pub kind: SecretKind,
    /// The action that reads it. A variable gets one when a command first takes it.
    pub reader: Option<usize>,
}

/// Where a value's content comes from.
#[derive(Debug, Clone, Default)]
pub struct Taint {
    pub secrets: Vec<Rc<Secret>>,
    pub download: bool,
}

impl Taint {
    pub fn secret(name: String, kind: SecretKind, reader: Option<usize>) -> Self {
        Self { secrets: vec![Rc::new(Secret { name, kind, reader })], download: false }
    }

    pub fn add(&mut self, other: &Self) {
        self.download |= other.download;
        for secret in &other.secrets {
            if self.secrets.len() < MAX_SECRETS && !self.secrets.contains(secret) {
                self.secrets.push(secret.clone());
            }
        }
    }

    /// Makes an action the reader of the secret variables that it is given.
    pub fn claim(&mut self, action: usize) {
        for secret in self.secrets.iter_mut().filter(|secret| secret.reader.is_none()) {
            *secret = Rc::new(Secret { name: secret.name.clone(), kind: secret.kind, reader: Some(action) });
        }
    }

    pub fn drop_variables(&mut self) {
        self.secrets.retain(|secret| secret.kind != SecretKind::Variable);
    }

    pub fn is_secret(&self) -> bool {
        !self.secrets.is_empty()
    }
}

#[derive(Debug, Clone, Default)]
pub enum Origin {
    #[default]
    Spelt,
    Glob,
    /// A match of a glob that ends in `*` alone, and so takes all that a folder holds.
    Everything,
    /// The id of a process that this command started.
    OwnProcess,
    /// The words that this action prints.
    Printed(usize),
    /// The path of a process substitution, with what can be read from it.
    Pipe(Rc<Value>),
    /// The whole content of the file at this real path.
    Content(Rc<str>),
}

#[derive(Debug, Clone, Default)]
pub struct Value {
    pub text: String,
    pub taint: Taint,
    pub files: Option<Rc<Selection>>,
    /// Some of `files` may have been filtered out.
    pub thinned: bool,
    /// Its unknown part may turn into several arguments.
    pub splits: bool,
    pub origin: Origin,
}

impl<T: Into<String>> From<T> for Value {
    fn from(text: T) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

impl Value {
    pub fn unknown() -> Self {
        UNKNOWN.into()
    }

    pub fn word() -> Self {
        WORD.into()
    }

    pub fn tainted(taint: Taint) -> Self {
        Self { taint, ..Self::unknown() }
    }

    /// The lines that a program prints for a selection of files.
    pub fn listing(selection: Selection) -> Self {
        Self { thinned: !selection.filter.is_exact(), files: Some(Rc::new(selection)), ..FILE.into() }
    }

    /// Words with a space between each two.
    pub fn joined(words: &[Self]) -> Self {
        let mut joined = Self::default();
        for (index, word) in words.iter().enumerate() {
            joined.text.extend((index > 0).then_some(' '));
            joined.push(word);
        }
        joined
    }

    /// Another text from the same sources.
    pub fn with_text(&self, text: impl Into<String>) -> Self {
        let text = text.into();
        let taint = if is_known(&text) { Taint::default() } else { self.taint.clone() };
        Self {
            text,
            taint,
            files: self.files.clone(),
            thinned: self.thinned,
            splits: self.splits,
            origin: self.origin.clone(),
        }
    }

    /// Its text, if all of that is known.
    pub fn known(&self) -> Option<&str> {
        is_known(&self.text).then_some(&self.text)
    }

    pub fn is(&self, text: &str) -> bool {
        self.text == text
    }

    /// Whether some of it could be anything at all.
    pub fn is_opaque(&self) -> bool {
        !self.text.is_ascii() && (self.text.contains(UNKNOWN) || self.files.is_none() && self.text.contains(FILE))
    }

    /// The file of which it is the whole content, with nothing added.
    pub fn source_file(&self) -> Option<Self> {
        match &self.origin {
            Origin::Content(file) if !self.splits && self.text.chars().eq([UNKNOWN]) => Some((&**file).into()),
            _ => None,
        }
    }

    pub fn is_words(&self) -> bool {
        let harmless = |word: &str| {
            !word.starts_with(['-', '.'])
                && word.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.' | WORD))
        };
        self.text.split_whitespace().all(harmless)
    }

    pub fn push(&mut self, other: &Self) {
        let mixed = matches!((&self.files, &other.files), (Some(a), Some(b)) if !Rc::ptr_eq(a, b));
        if self.text.is_empty() {
            self.origin = other.origin.clone();
        } else if !other.text.is_empty() {
            self.origin = Origin::Spelt;
        }
        self.text.push_str(&other.text);
        self.text.extend(mixed.then_some(UNKNOWN));
        self.taint.add(&other.taint);
        self.files = self.files.take().or_else(|| other.files.clone());
        self.thinned |= other.thinned;
        self.splits |= other.splits;
    }

    /// A value that may be either of two.
    pub fn or(mut self, other: &Self) -> Self {
        self.taint.add(&other.taint);
        let same_files = self.files.as_ref().map(Rc::as_ptr) == other.files.as_ref().map(Rc::as_ptr);
        if self.text == other.text && same_files {
            let same_origin = std::mem::discriminant(&self.origin) == std::mem::discriminant(&other.origin)
                && !matches!(self.origin, Origin::Printed(_) | Origin::Pipe(_) | Origin::Content(_));
            Self {
                thinned: self.thinned || other.thinned,
                origin: if same_origin { self.origin } else { Origin::Glob },
                ..self
            }
        } else if self.is_words() && other.is_words() {
            Self { taint: self.taint, ..Self::word() }
        } else {
            Self::tainted(self.taint)
        }
    }

    /// Any one line of this stream, or any selection of its lines.
    pub fn some_lines(&self) -> Self {
        match self.text.trim_end_matches('\n') {
            line if self.files.is_some() && !line.contains('\n') => Self { thinned: true, ..self.with_text(line) },
            _ if self.is_words() => Self { taint: self.taint.clone(), origin: self.origin.clone(), ..Self::word() },
            _ => Self::tainted(self.taint.clone()),
        }
    }
}

pub fn is_known(text: &str) -> bool {
    text.is_ascii() || !text.contains([UNKNOWN, WORD, FILE])
}

/// Text for a person, with `…` for what is not known yet.
pub fn readable(text: &str) -> String {
    if is_known(text) { text.to_owned() } else { text.replace([UNKNOWN, WORD, FILE], "…") }
}

/// Words as one line of shell text, placeholders kept.
pub fn quote_all<'v>(words: impl IntoIterator<Item = &'v str>) -> String {
    let mut line = String::with_capacity(128);
    for (index, word) in words.into_iter().enumerate() {
        line.extend((index > 0).then_some(' '));
        static PLAIN: ByteSet = ByteSet::alphanumeric_and(b"_-+=/.,:@%^");
        if word.is_empty() || word.bytes().any(|byte| !PLAIN.has(byte) && byte.is_ascii()) {
            line.extend(["'", &word.replace('\'', r"'\''"), "'"]);
        } else {
            line.push_str(word);
        }
    }
    line
}

pub fn texts(values: &[Value]) -> impl Iterator<Item = &str> {
    values.iter().map(|value| value.text.as_str())
}
