//! Text that bash rewrites before it parses it (backticks, heredoc bodies), and the way back to the original.

use std::ops::Range;

use super::Span;
use super::parser::Parser;

/// Where a stretch of an excerpt starts, in the excerpt and in its source.
#[derive(Clone, Copy)]
struct Stretch {
    offset: usize,
    source: usize,
}

/// Stretches of a source text, joined.
pub(super) struct Excerpt {
    pub text: String,
    /// In order, and never empty.
    stretches: Vec<Stretch>,
}

impl Excerpt {
    pub fn starting_at(source: usize) -> Self {
        Self { text: String::new(), stretches: vec![Stretch { offset: 0, source }] }
    }

    pub fn push(&mut self, source: &str, range: Range<usize>) {
        let offset = self.text.len();
        let adjoins = self.stretches.last().is_some_and(|last| last.source + (offset - last.offset) == range.start);
        if !adjoins && !range.is_empty() {
            self.stretches.push(Stretch { offset, source: range.start });
        }
        self.text.push_str(&source[range]);
    }
}

/// The excerpts that lead from the outermost text to the one being parsed.
pub(super) struct Origin<'a> {
    stretches: &'a [Stretch],
    outer: Option<&'a Origin<'a>>,
}

impl Origin<'_> {
    pub fn locate(&self, span: Span) -> Span {
        // `byte` picks the stretch, so that an end stays with the last byte that it covers.
        let in_source = |offset: usize, byte: usize| {
            let stretch = self.stretches[self.stretches.partition_point(|stretch| stretch.offset <= byte) - 1];
            stretch.source + (offset - stretch.offset)
        };
        let last_byte = span.end.saturating_sub(1).max(span.start);
        let span = Span { start: in_source(span.start, span.start), end: in_source(span.end, last_byte) };
        self.outer.map_or(span, |outer| outer.locate(span))
    }
}

impl Parser<'_> {
    /// Runs `parse` on an excerpt of this parser's text.
    pub fn in_excerpt<T>(&self, excerpt: &Excerpt, parse: impl FnOnce(&mut Parser) -> T) -> T {
        let origin = Origin { stretches: &excerpt.stretches, outer: self.origin };
        parse(&mut Parser::new(&excerpt.text, Some(&origin), self.budget))
    }
}
