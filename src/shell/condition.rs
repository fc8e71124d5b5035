//! The expression of `[[ … ]]`, checked against its grammar and kept as a flat row of words.

use super::parser::{Fault, Parsed, Parser};
use super::word::Syntax;
use super::{Piece, Word};

const UNARY_LETTERS: &[u8] = b"abcdefghknoprstuvwxzGLNORS";
const COMPARISONS: &[&str] = &["=", "==", "!=", "-nt", "-ot", "-ef", "-eq", "-ne", "-lt", "-le", "-gt", "-ge"];
const MALFORMED: Fault = Fault::Syntax("a malformed `[[ … ]]`");

fn literal(word: &Word) -> &str {
    if let [Piece::Literal(text)] = &word.pieces[..] { text } else { "" }
}

impl Parser<'_> {
    /// Parses from after `[[` to after `]]`.
    pub fn condition(&mut self) -> Parsed<Vec<Word>> {
        let mut words = Vec::new();
        let mut open_groups = 0_usize;
        loop {
            self.skip_lines()?;
            if self.push_operator("(", &mut words) {
                open_groups += 1;
                continue;
            }
            if self.sees_keyword(&["!"]) {
                self.push_operator("!", &mut words);
                continue;
            }
            self.test(&mut words)?;
            while open_groups > 0 && self.push_operator(")", &mut words) {
                open_groups -= 1;
                self.skip_lines()?;
            }
            if !self.push_operator("&&", &mut words) && !self.push_operator("||", &mut words) {
                return if open_groups == 0 && self.eat_keyword("]]") { Ok(words) } else { Err(MALFORMED) };
            }
        }
    }

    /// Parses a lone word, or a unary or binary test.
    fn test(&mut self, words: &mut Vec<Word>) -> Parsed<()> {
        let first = self.operand(Syntax::Name)?;
        let unary = matches!(literal(&first).as_bytes(), [b'-', letter] if UNARY_LETTERS.contains(letter));
        words.push(first);
        self.skip_blanks();
        let syntax = if unary {
            Syntax::Argument
        } else if self.sees_keyword(&["=~"]) {
            self.push_operator("=~", words);
            Syntax::Regex
        } else if self.sees_keyword(COMPARISONS) {
            words.push(self.word(Syntax::Name)?);
            Syntax::Argument
        } else if !self.at_word() && (self.push_operator("<", words) || self.push_operator(">", words)) {
            Syntax::Argument
        } else {
            return Ok(());
        };
        words.push(self.operand(syntax)?);
        self.skip_lines()
    }

    fn operand(&mut self, syntax: Syntax) -> Parsed<Word> {
        self.skip_blanks();
        if self.sees_keyword(&["]]"]) { Err(MALFORMED) } else { self.next_word(syntax) }
    }

    fn push_operator(&mut self, operator: &str, words: &mut Vec<Word>) -> bool {
        let start = self.at;
        let found = self.eat(operator);
        if found {
            words.push(Word { span: self.span_from(start), pieces: vec![Piece::Literal(operator.to_owned())] });
        }
        found
    }
}
