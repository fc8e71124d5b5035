//! Finds where a bracketed construct ends, as bash does before it looks at the meaning of the inside.
//!
//! The two readings differ. Single quotes, for one, hide a closing bracket even where they will not count as quotes.

use std::ops::Range;

use super::parser::{Fault, Parsed, Parser};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pair {
    /// `${…}`
    Parameter,
    /// `name[…]`
    Subscript,
    /// One level of `((…))` or `$((…))`
    Arithmetic,
    /// `$[…]`
    OldArithmetic,
    /// `(…)` in an extended glob or a regular expression
    Pattern,
    DoubleQuotes,
}

impl Pair {
    /// The byte that opens a further level, the one that closes a level, and the problem if it never comes.
    fn delimiters(self) -> (Option<u8>, u8, &'static str) {
        match self {
            Self::Parameter => (None, b'}', "an unclosed `${`"),
            Self::Subscript | Self::OldArithmetic => (Some(b'['), b']', "an unclosed `[`"),
            Self::Arithmetic | Self::Pattern => (Some(b'('), b')', "an unclosed `(`"),
            Self::DoubleQuotes => (None, b'"', "an unclosed `\"`"),
        }
    }
}

impl<'a> Parser<'a> {
    /// Moves from after an opening bracket to after its partner, and gives what lies between them.
    pub fn extent(&mut self, pair: Pair) -> Parsed<Range<usize>> {
        let start = self.at;
        let skipped = self.skip_pair(pair);
        self.budget.spend(self.at - start)?;
        skipped.map(|()| start..self.at - 1)
    }

    fn skip_pair(&mut self, pair: Pair) -> Parsed<()> {
        let (open, close, unclosed) = pair.delimiters();
        let quoted = pair == Pair::DoubleQuotes;
        let mut levels = 1_usize;
        while levels > 0 {
            let byte = self.peek().ok_or(Fault::Syntax(unclosed))?;
            self.take_character();
            match byte {
                _ if byte == close => levels -= 1,
                _ if Some(byte) == open => levels += 1,
                b'\\' => _ = self.take_character(),
                b'`' => _ = self.escaped_until(b'`')?,
                b'\'' if !quoted => _ = self.single_quoted()?,
                b'"' => self.skip_pair(Pair::DoubleQuotes)?,
                b'$' => self.skip_expansion(pair)?,
                b'<' | b'>' if matches!(pair, Pair::Parameter | Pair::Subscript) && self.eat("(") => {
                    self.skip_substitution()?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Moves past what a `$` starts, if bash looks for that inside `pair`.
    fn skip_expansion(&mut self, pair: Pair) -> Parsed<()> {
        let sees_all = matches!(pair, Pair::Parameter | Pair::Subscript | Pair::DoubleQuotes);
        if pair != Pair::DoubleQuotes && self.eat("'") {
            self.escaped_until(b'\'').map(drop)
        } else if pair != Pair::Pattern && self.eat("(") {
            self.skip_substitution()
        } else if sees_all && self.eat("{") {
            self.nested(|parser| parser.skip_pair(Pair::Parameter))
        } else if sees_all && self.eat("[") {
            self.nested(|parser| parser.skip_pair(Pair::OldArithmetic))
        } else {
            self.eat("$");
            Ok(())
        }
    }

    fn skip_substitution(&mut self) -> Parsed<()> {
        if self.sees("(") {
            return self.nested(|parser| parser.skip_pair(Pair::Arithmetic));
        }
        let start = self.at;
        if let Some(&end) = self.substitution_ends.get(&start).filter(|&&end| end <= self.text.len()) {
            self.at = end;
            return Ok(());
        }
        let pending = self.heredocs.len();
        self.substitution_body()?;
        self.heredocs.truncate(pending);
        self.substitution_ends.insert(start, self.at);
        Ok(())
    }

    /// Moves from after a `'` to after the next, and gives the text between them.
    pub fn single_quoted(&mut self) -> Parsed<&'a str> {
        let text = self.take_raw(|byte| byte != b'\'');
        self.expect("'", "an unclosed `'`")?;
        Ok(text)
    }

    /// Moves to after the next `close` that no backslash escapes, and gives what lies before it.
    pub fn escaped_until(&mut self, close: u8) -> Parsed<Range<usize>> {
        let start = self.at;
        loop {
            self.take_raw(|byte| byte != close && byte != b'\\');
            match self.take_character() {
                "" => {
                    return Err(Fault::Syntax(if close == b'`' { "an unclosed backtick" } else { "an unclosed `'`" }));
                }
                "\\" => _ = self.take_character(),
                _ => return Ok(start..self.at - 1),
            }
        }
    }
}
