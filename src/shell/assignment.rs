//! Assignments, with their subscripts and arrays.

use std::ops::Range;

use super::extent::Pair;
use super::parser::{Parsed, Parser, is_name_byte};
use super::unknown::{subscript_expands_again, subscript_may_end_elsewhere, unknown_piece};
use super::word::{Expanded, Syntax, push_literal};
use super::{Assignment, Piece, Word};

/// A word that stands where a command's name could.
pub(super) enum Leading {
    Assignment(Assignment),
    Name(Word),
}

impl Parser<'_> {
    /// With `full` unset, blanks end a subscript and a value can't be an array.
    pub fn assignment_or_name(&mut self, full: bool) -> Parsed<Leading> {
        let start = self.at;
        let named = self.skip_name();
        let name = start..self.at;
        let subscripted = named && (full || self.at_plain_subscript()) && self.eat("[");
        let subscript = if subscripted { Some(self.extent(Pair::Subscript)?) } else { None };

        let append = named && self.eat("+=");
        if append || (named && self.eat("=")) {
            let index = subscript.map(|inside| self.index(inside)).transpose()?;
            let (value_start, mut pieces) = (self.at, Vec::new());
            if full && self.eat("(") {
                pieces.push(self.array()?);
            }
            let value = self.finish_word(value_start, pieces, Syntax::Argument)?;
            let (span, name) = (self.span_from(start), self.joined(name));
            return Ok(Leading::Assignment(Assignment { span, name, index, append, value }));
        }

        let mut pieces = Vec::new();
        match subscript {
            Some(inside) => {
                push_literal(&mut pieces, &self.joined(name));
                self.push_enclosed("[", inside, "]", &mut pieces)?;
            }
            None => self.at = start,
        }
        self.finish_word(start, pieces, Syntax::Name).map(Leading::Name)
    }

    fn index(&mut self, inside: Range<usize>) -> Parsed<Word> {
        let mut index = self.expanded_word(inside.clone(), Expanded::Arithmetic)?;
        if subscript_may_end_elsewhere(&self.joined(inside)) {
            index.pieces.push(unknown_piece(index.span));
        }
        Ok(index)
    }

    fn at_plain_subscript(&mut self) -> bool {
        self.looking_ahead(|parser| {
            let opened = parser.eat("[");
            parser.skip_while(|byte| is_name_byte(byte) || b"$+-*/".contains(&byte));
            opened && parser.eat("]")
        })
    }

    /// Whether the text from `start` to the cursor is `name=`, `name+=` or the same with a subscript.
    pub fn follows_assignment_operator(&mut self, start: usize) -> bool {
        self.within(start..self.at, |parser| {
            parser.skip_name()
                && (!parser.eat("[") || parser.extent(Pair::Subscript).is_ok())
                && (parser.eat("=") || parser.eat("+="))
                && parser.peek().is_none()
        })
    }

    /// Parses from after the `(` of an array to after its `)`.
    pub fn array(&mut self) -> Parsed<Piece> {
        self.nested(|parser| {
            let (start, mut elements) = (parser.at, Vec::new());
            parser.skip_lines()?;
            while parser.at_word() {
                elements.push(parser.element()?);
                parser.skip_lines()?;
            }
            parser.expect(")", "an unclosed array")?;
            // In a substitution, bash 5.2 can overlook an array's backslashes, and so pair its quotes otherwise.
            if parser.in_substitution && parser.joined(start..parser.at).contains('\\') {
                let span = parser.span_from(start);
                elements.push(Word { span, pieces: vec![unknown_piece(span)] });
            }
            Ok(Piece::Array(elements))
        })
    }

    fn element(&mut self) -> Parsed<Word> {
        let (start, mut pieces) = (self.at, Vec::new());
        if self.eat("[") {
            let inside = self.extent(Pair::Subscript)?;
            self.push_enclosed("[", inside.clone(), "]", &mut pieces)?;
            if subscript_expands_again(&self.joined(inside.clone())) {
                pieces.push(unknown_piece(self.span(inside)));
            }
        }
        self.finish_word(start, pieces, Syntax::Argument)
    }
}
