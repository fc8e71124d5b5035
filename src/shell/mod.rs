//! Bash text to a syntax tree with spans.

mod ast;

pub use ast::*;

/// Why a text has no syntax tree.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ParseError {
    /// Bash would refuse the text too. It would first run the lines in `before`.
    Syntax { at: usize, problem: &'static str, before: List },
    /// The text passes a stated limit, which the string names.
    Limit(&'static str),
}

/// Parses a whole script.
pub fn parse(_text: &str) -> Result<List, ParseError> {
    Err(ParseError::Syntax { at: 0, problem: "no parser yet", before: List::new() })
}
