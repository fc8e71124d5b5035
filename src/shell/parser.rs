//! The parser's state: a cursor that looks through line continuations, and the limits on depth and work.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::Range;

use super::excerpt::Origin;
use super::heredoc::PendingHeredoc;
use super::{MAX_PASSES, Span, TOO_DEEP, TOO_MUCH_WORK};

/// Short texts get the work budget of this length, so that depth alone limits them.
const SMALLEST_BUDGETED_LENGTH: usize = 16 * 1024;

pub(super) enum Fault {
    Syntax(&'static str),
    Limit(&'static str),
}

pub(super) type Parsed<T> = Result<T, Fault>;

/// What is left of the limits, shared with the parsers of excerpts.
pub(super) struct Budget {
    levels: Cell<usize>,
    bytes: Cell<usize>,
}

impl Budget {
    pub fn new(length: usize, levels: usize) -> Self {
        let bytes = length.max(SMALLEST_BUDGETED_LENGTH).saturating_mul(MAX_PASSES);
        Self { levels: Cell::new(levels), bytes: Cell::new(bytes) }
    }

    pub fn spend(&self, bytes: usize) -> Parsed<()> {
        self.bytes.set(self.bytes.get().checked_sub(bytes).ok_or(Fault::Limit(TOO_MUCH_WORK))?);
        Ok(())
    }
}

pub(super) struct Parser<'a> {
    pub text: &'a str,
    pub at: usize,
    pub origin: Option<&'a Origin<'a>>,
    pub budget: &'a Budget,
    /// Heredocs whose bodies start after the next newline.
    pub heredocs: Vec<PendingHeredoc>,
    pub in_substitution: bool,
    /// Whether a heredoc came earlier in the innermost substitution.
    pub follows_heredoc: bool,
    /// Where each `$(…)` that was skipped ends, by its start. Without this, nested skips take exponential time.
    pub substitution_ends: BTreeMap<usize, usize>,
}

/// Whether the byte ends an unquoted word.
pub(super) fn is_metacharacter(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>')
}

pub(super) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, origin: Option<&'a Origin<'a>>, budget: &'a Budget) -> Self {
        Self {
            text,
            at: 0,
            origin,
            budget,
            heredocs: Vec::new(),
            in_substitution: false,
            follows_heredoc: false,
            substitution_ends: BTreeMap::new(),
        }
    }

    /// The text from the cursor on, with its line continuations.
    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    /// The next byte, after any line continuations.
    pub fn peek(&mut self) -> Option<u8> {
        let bytes = self.text.as_bytes();
        loop {
            let byte = *bytes.get(self.at)?;
            if byte != b'\\' || bytes.get(self.at + 1) != Some(&b'\n') {
                return Some(byte);
            }
            self.at += 2;
        }
    }

    /// Moves past `token` if it comes next.
    pub fn eat(&mut self, token: &str) -> bool {
        let start = self.at;
        for byte in token.bytes() {
            if self.peek() != Some(byte) {
                self.at = start;
                return false;
            }
            self.at += 1;
        }
        true
    }

    pub fn sees(&mut self, token: &str) -> bool {
        self.looking_ahead(|parser| parser.eat(token))
    }

    pub fn expect(&mut self, token: &str, problem: &'static str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { Err(Fault::Syntax(problem)) }
    }

    /// Runs `look` and puts the cursor back.
    pub fn looking_ahead<T>(&mut self, look: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.at;
        let seen = look(self);
        self.at = start;
        seen
    }

    /// Takes bytes while `wanted` holds. It must treat all bytes outside ASCII alike.
    pub fn take_raw(&mut self, wanted: impl Fn(u8) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.bytes().position(|byte| !wanted(byte)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    /// Takes one character as it stands, or nothing at the end.
    pub fn take_character(&mut self) -> &'a str {
        let rest = self.rest();
        let length = rest.chars().next().map_or(0, char::len_utf8);
        self.at += length;
        &rest[..length]
    }

    /// Moves past a run of ASCII bytes, which line continuations may break.
    pub fn skip_while(&mut self, wanted: impl Fn(u8) -> bool) {
        while self.peek().is_some_and(&wanted) {
            self.at += 1;
        }
    }

    /// Moves past a variable's name if one comes next.
    pub fn skip_name(&mut self) -> bool {
        let found = self.peek().is_some_and(|byte| is_name_byte(byte) && !byte.is_ascii_digit());
        if found {
            self.skip_while(is_name_byte);
        }
        found
    }

    /// The text in `range` without its line continuations.
    pub fn joined(&self, range: Range<usize>) -> String {
        let text = &self.text[range];
        if text.contains('\n') { text.replace("\\\n", "") } else { text.to_owned() }
    }

    /// Moves past blanks and a comment, to the next token.
    pub fn skip_blanks(&mut self) {
        self.skip_while(|byte| matches!(byte, b' ' | b'\t'));
        if self.peek() == Some(b'#') {
            self.take_raw(|byte| byte != b'\n');
        }
    }

    /// Moves past blanks, comments, newlines and the heredoc bodies that follow them.
    pub fn skip_lines(&mut self) -> Parsed<()> {
        self.skip_blanks();
        while self.eat("\n") {
            self.read_heredocs()?;
            self.skip_blanks();
        }
        Ok(())
    }

    /// Whether a word starts, or goes on, at the cursor.
    pub fn at_word(&mut self) -> bool {
        match self.peek() {
            Some(b'<' | b'>') => self.at_process_substitution(),
            Some(byte) => !is_metacharacter(byte),
            None => false,
        }
    }

    pub fn at_process_substitution(&mut self) -> bool {
        self.sees("<(") || self.sees(">(")
    }

    /// Moves past `keyword` if it is the whole of the next word.
    pub fn eat_keyword(&mut self, keyword: &str) -> bool {
        let start = self.at;
        let found = self.eat(keyword) && !self.at_word();
        if !found {
            self.at = start;
        }
        found
    }

    /// Whether the next word is one of `keywords`.
    pub fn sees_keyword(&mut self, keywords: &[&str]) -> bool {
        let first = self.peek();
        let mut candidates = keywords.iter().filter(|keyword| keyword.bytes().next() == first);
        self.looking_ahead(|parser| candidates.any(|keyword| parser.eat_keyword(keyword)))
    }

    /// Where `range` lies in the outermost text.
    pub fn span(&self, range: Range<usize>) -> Span {
        let span = Span { start: range.start, end: range.end };
        self.origin.map_or(span, |origin| origin.locate(span))
    }

    pub fn span_from(&self, start: usize) -> Span {
        self.span(start..self.at)
    }

    /// Runs `parse` one level deeper.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let levels = self.budget.levels.get();
        self.budget.levels.set(levels.checked_sub(1).ok_or(Fault::Limit(TOO_DEEP))?);
        let parsed = parse(self);
        self.budget.levels.set(levels);
        parsed
    }

    /// Runs `parse` as if `range` were all the text, and puts the cursor back.
    pub fn within<T>(&mut self, range: Range<usize>, parse: impl FnOnce(&mut Self) -> T) -> T {
        let (text, at) = (self.text, self.at);
        (self.text, self.at) = (&text[..range.end], range.start);
        let parsed = parse(self);
        (self.text, self.at) = (text, at);
        parsed
    }
}
