//! Redirects: a descriptor, an operator and a target.

use super::parser::{Fault, Parsed, Parser};
use super::unknown::{target_expands_again, unknown_piece};
use super::word::Syntax;
use super::{Descriptor, Piece, Redirect, RedirectKind, Word};

impl Parser<'_> {
    /// Parses a redirect if one comes next.
    pub fn redirect(&mut self) -> Parsed<Option<Redirect>> {
        let start = self.at;
        let Some(descriptor) = self.descriptor() else {
            self.at = start;
            return Ok(None);
        };
        let kind = if self.eat(">>") {
            RedirectKind::Append(self.target()?)
        } else if descriptor == Descriptor::OutputAndError && self.eat(">") {
            RedirectKind::Write(self.target()?)
        } else if self.eat(">&") {
            RedirectKind::DuplicateOutput(self.duplication_target()?)
        } else if self.eat(">|") || self.eat(">") {
            RedirectKind::Write(self.target()?)
        } else if self.eat("<<<") {
            RedirectKind::HereString(self.target()?)
        } else if self.eat("<<") {
            self.heredoc()?
        } else if self.eat("<&") {
            RedirectKind::DuplicateInput(self.duplication_target()?)
        } else if self.eat("<>") {
            RedirectKind::ReadWrite(self.target()?)
        } else {
            self.eat("<");
            RedirectKind::Read(self.target()?)
        };
        Ok(Some(Redirect { span: self.span_from(start), descriptor, kind }))
    }

    /// Moves to a redirect's operator. With no redirect here, the cursor is left anywhere.
    fn descriptor(&mut self) -> Option<Descriptor> {
        let first = self.peek()?;
        let start = self.at;
        let descriptor = match first {
            b'<' | b'>' => Descriptor::Default,
            b'&' => return (self.eat("&") && self.sees(">")).then_some(Descriptor::OutputAndError),
            b'0'..=b'9' => {
                self.skip_while(|byte| byte.is_ascii_digit());
                // Digits that overflow a C `int` are an ordinary word.
                Descriptor::Number(self.joined(start..self.at).parse::<i32>().ok()?.unsigned_abs())
            }
            b'{' if self.eat("{") && self.skip_name() && self.eat("}") => {
                Descriptor::Variable(self.joined(start + 1..self.at - 1))
            }
            _ => return None,
        };
        (matches!(self.peek(), Some(b'<' | b'>')) && !self.at_process_substitution()).then_some(descriptor)
    }

    pub fn target(&mut self) -> Parsed<Word> {
        self.skip_blanks();
        if self.looking_ahead(Self::descriptor).is_some() {
            return Err(Fault::Syntax("a redirect without a target"));
        }
        self.next_word(Syntax::Argument)
    }

    fn duplication_target(&mut self) -> Parsed<Word> {
        self.skip_blanks();
        let start = self.at;
        // The `-` is a token by itself: `>&-ls` runs `ls`.
        if self.eat("-") {
            return Ok(Word { span: self.span_from(start), pieces: vec![Piece::Literal("-".to_owned())] });
        }
        let mut word = self.next_word(Syntax::Argument)?;
        if target_expands_again(&word) {
            word.pieces.push(unknown_piece(word.span));
        }
        Ok(word)
    }
}
