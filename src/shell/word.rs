//! Words: unquoted text, quotes, and text that bash expands as if it stood in double quotes.

use std::ops::Range;

use super::extent::Pair;
use super::parser::{Fault, Parsed, Parser, is_metacharacter};
use super::unknown::{braces_make_syntax, decodes_to_syntax, straddles_single_quote, unknown_piece};
use super::{Piece, Word, ansi_c};

/// What a metacharacter means in unquoted text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Syntax {
    /// It ends the word. There are no extended globs, so `f+()` defines a function as it does by default.
    Name,
    /// It ends the word, but for the `(…)` of an extended glob.
    Argument,
    /// As `Argument`, and `name=(…)` is an array.
    Declaration,
    /// After `=~`, where `|` and `(…)` belong to the word.
    Regex,
    /// Inside brackets whose end is known, where it is text.
    Enclosed,
}

/// Text in which only `$`, backticks and some backslashes are special.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Expanded {
    DoubleQuotes,
    Heredoc,
    /// The word of a quoted `${name:-word}`.
    Operand,
    Arithmetic,
}

pub(super) fn push_literal(pieces: &mut Vec<Piece>, text: &str) {
    match pieces.last_mut() {
        Some(Piece::Literal(last)) => last.push_str(text),
        _ => pieces.push(Piece::Literal(text.to_owned())),
    }
}

pub(super) fn push_quoted(pieces: &mut Vec<Piece>, text: &str) {
    match pieces.last_mut() {
        Some(Piece::Quoted(last)) => last.push_str(text),
        _ => pieces.push(Piece::Quoted(text.to_owned())),
    }
}

fn starts_quote_or_expansion(byte: u8) -> bool {
    matches!(byte, b'\\' | b'\'' | b'"' | b'$' | b'`')
}

fn ends_in_glob_operator(pieces: &[Piece]) -> bool {
    match pieces.last() {
        Some(Piece::Literal(text)) => text.ends_with(['?', '*', '+', '@', '!']),
        Some(Piece::Parameter { parameter, .. }) => matches!(parameter.name.as_str(), "?" | "*" | "@" | "!"),
        _ => false,
    }
}

impl Parser<'_> {
    /// Parses the word that must come next.
    pub fn next_word(&mut self, syntax: Syntax) -> Parsed<Word> {
        self.skip_blanks();
        let word = self.word(syntax)?;
        if word.pieces.is_empty() { Err(Fault::Syntax("a missing word")) } else { Ok(word) }
    }

    pub fn word(&mut self, syntax: Syntax) -> Parsed<Word> {
        self.finish_word(self.at, Vec::new(), syntax)
    }

    /// Parses the rest of a word that began at `start` with `pieces`.
    pub fn finish_word(&mut self, start: usize, mut pieces: Vec<Piece>, syntax: Syntax) -> Parsed<Word> {
        // Most words have one piece, and a first push would make room for four.
        pieces.reserve_exact(1);
        self.push_unquoted(syntax, &mut pieces)?;
        let span = self.span_from(start);
        // In `{name[index]}>file` the word is a redirect's variable, and bash evaluates its index.
        let names_descriptor = matches!(self.peek(), Some(b'<' | b'>')) && self.joined(start..self.at).ends_with("]}");
        if names_descriptor || braces_make_syntax(&pieces, &self.text[start..self.at]) {
            pieces.push(unknown_piece(span));
        }
        Ok(Word { span, pieces })
    }

    fn push_unquoted(&mut self, syntax: Syntax, pieces: &mut Vec<Piece>) -> Parsed<()> {
        let start = self.at;
        while let Some(byte) = self.peek() {
            match byte {
                b'\\' | b'\'' | b'"' | b'$' | b'`' => self.push_quote_or_expansion(byte, syntax, pieces)?,
                b'<' | b'>' if self.at_process_substitution() => pieces.push(self.process_substitution()?),
                _ if !is_metacharacter(byte) => {
                    let text = self.take_raw(|byte| !is_metacharacter(byte) && !starts_quote_or_expansion(byte));
                    push_literal(pieces, text);
                }
                _ if syntax == Syntax::Enclosed => push_literal(pieces, self.take_character()),
                b'|' if syntax == Syntax::Regex => push_literal(pieces, self.take_character()),
                b'(' if syntax == Syntax::Regex || (syntax != Syntax::Name && ends_in_glob_operator(pieces)) => {
                    self.at += 1;
                    let inside = self.extent(Pair::Pattern)?;
                    self.push_enclosed("(", inside, ")", pieces)?;
                }
                b'(' if syntax == Syntax::Declaration && self.follows_assignment_operator(start) => {
                    self.at += 1;
                    pieces.push(self.array()?);
                }
                _ => break,
            }
        }
        Ok(())
    }

    fn push_quote_or_expansion(&mut self, first: u8, syntax: Syntax, pieces: &mut Vec<Piece>) -> Parsed<()> {
        self.at += 1;
        match first {
            b'\\' if self.rest().is_empty() => push_quoted(pieces, "\\"),
            b'\\' => push_quoted(pieces, self.take_character()),
            b'\'' => push_quoted(pieces, self.single_quoted()?),
            b'"' => self.push_double_quoted(pieces)?,
            b'`' => pieces.push(self.backticks(None)?),
            _ if self.eat("\"") => self.push_double_quoted(pieces)?,
            _ if self.eat("'") => {
                let inside = self.escaped_until(b'\'')?;
                let decoded = ansi_c::decode(&self.text[inside.clone()]);
                push_quoted(pieces, &decoded);
                if syntax == Syntax::Enclosed && decodes_to_syntax(&self.text[inside.clone()], &decoded) {
                    pieces.push(unknown_piece(self.span(inside)));
                }
            }
            _ => match self.expansion(false)? {
                Some(piece) => pieces.push(piece),
                None => push_literal(pieces, "$"),
            },
        }
        Ok(())
    }

    fn push_double_quoted(&mut self, pieces: &mut Vec<Piece>) -> Parsed<()> {
        if self.eat("\"") {
            push_quoted(pieces, "");
            return Ok(());
        }
        self.push_expanded(Expanded::DoubleQuotes, pieces)?;
        self.expect("\"", "an unclosed `\"`")
    }

    fn push_expanded(&mut self, context: Expanded, pieces: &mut Vec<Piece>) -> Parsed<()> {
        while let Some(byte) = self.peek() {
            match byte {
                b'"' if context == Expanded::DoubleQuotes => break,
                b'"' if context == Expanded::Heredoc => push_quoted(pieces, self.take_character()),
                b'"' => self.at += 1,
                b'\\' => {
                    self.at += 1;
                    let escapes = match self.rest().bytes().next() {
                        Some(b'$' | b'`' | b'\\') => true,
                        Some(b'"') => context != Expanded::Heredoc,
                        Some(b'}') => context == Expanded::Operand,
                        _ => false,
                    };
                    push_quoted(pieces, if escapes { self.take_character() } else { "\\" });
                }
                b'`' => {
                    self.at += 1;
                    pieces.push(self.backticks(Some(context))?);
                }
                b'$' => {
                    self.at += 1;
                    match self.expansion(true)? {
                        Some(piece) => pieces.push(piece),
                        None if matches!(context, Expanded::DoubleQuotes | Expanded::Heredoc) => {
                            push_quoted(pieces, "$");
                        }
                        None => self.push_dollar_in_brackets(pieces)?,
                    }
                }
                _ => push_quoted(pieces, self.take_raw(|byte| !matches!(byte, b'"' | b'\\' | b'`' | b'$'))),
            }
        }
        Ok(())
    }

    /// In an operand or arithmetic, bash decodes `$'…'` and drops double quotes first, and then expands the result.
    /// So a `$` that starts nothing as written may still do so.
    fn push_dollar_in_brackets(&mut self, pieces: &mut Vec<Piece>) -> Parsed<()> {
        let start = self.at;
        let mut starts_something = false;
        if self.eat("'") {
            if let Ok(inside) = self.escaped_until(b'\'') {
                let written = &self.text[inside];
                let decoded = ansi_c::decode(written);
                if !decodes_to_syntax(written, &decoded) {
                    push_quoted(pieces, &decoded);
                    return Ok(());
                }
                starts_something = true;
            }
        } else {
            self.skip_while(|byte| matches!(byte, b'"' | b'\\'));
            starts_something = matches!(self.peek(), Some(b'(' | b'{' | b'[' | b'$'));
        }
        self.budget.spend(self.at - start)?;
        if starts_something {
            pieces.push(unknown_piece(self.span_from(start)));
        }
        push_quoted(pieces, "$");
        self.at = start;
        Ok(())
    }

    /// Runs `push` on text that bash reads only when it expands it, so that a syntax error there fails no script.
    fn push_late(
        &mut self,
        pieces: &mut Vec<Piece>,
        push: impl FnOnce(&mut Self, &mut Vec<Piece>) -> Parsed<()>,
    ) -> Parsed<()> {
        let span = self.span(self.at..self.text.len());
        match push(self, pieces) {
            Err(Fault::Syntax(_)) => pieces.push(unknown_piece(span)),
            other => other?,
        }
        Ok(())
    }

    /// Parses all the remaining text, which bash reads only when it expands it.
    pub fn push_expanded_late(&mut self, context: Expanded, pieces: &mut Vec<Piece>) -> Parsed<()> {
        self.push_late(pieces, |parser, pieces| parser.push_expanded(context, pieces))
    }

    pub fn expanded_word(&mut self, inside: Range<usize>, context: Expanded) -> Parsed<Word> {
        let mut word = Word { span: self.span(inside.clone()), pieces: Vec::new() };
        self.within(inside.clone(), |parser| parser.push_expanded_late(context, &mut word.pieces))?;
        if straddles_single_quote(&word.pieces, &self.text[inside]) {
            word.pieces.push(unknown_piece(word.span));
        }
        Ok(word)
    }

    /// Parses the unquoted text inside a pair of brackets, and keeps `open` and `close` around it.
    pub fn push_enclosed(
        &mut self,
        open: &str,
        inside: Range<usize>,
        close: &str,
        pieces: &mut Vec<Piece>,
    ) -> Parsed<()> {
        push_literal(pieces, open);
        self.within(inside, |parser| parser.push_unquoted_late(pieces))?;
        push_literal(pieces, close);
        Ok(())
    }

    /// Parses all the remaining text as unquoted, with metacharacters as plain text.
    pub fn push_unquoted_late(&mut self, pieces: &mut Vec<Piece>) -> Parsed<()> {
        self.push_late(pieces, |parser, pieces| parser.push_unquoted(Syntax::Enclosed, pieces))
    }
}
