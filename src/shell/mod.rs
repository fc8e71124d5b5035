//! Bash text to a syntax tree with spans.
//!
//! The grammar is that of bash 5.2, with extended globs accepted in arguments. Bash reads some text only when it
//! expands it: backticks, heredoc bodies, the inside of `${…}`. Where such text does not parse, or where bash's own
//! readings of it can disagree, the tree holds a command whose one word is a nameless [`Parameter`]. It stands for
//! any command, so the script is never taken as understood.

mod ansi_c;
mod assignment;
mod ast;
mod compound;
mod condition;
mod excerpt;
mod extent;
mod heredoc;
mod list;
mod parameter;
mod parser;
mod redirect;
mod simple;
mod substitution;
mod unknown;
mod word;

pub use ast::*;
use parser::{Budget, Fault, Parser};

/// The deepest nesting of compound commands and expansions that a caller should allow.
pub const MAX_DEPTH: usize = 100;

/// The work budget. Some constructs are read once to find their end and again for their meaning, and all such
/// reading may come to this many passes over the text.
pub const MAX_PASSES: usize = 32;

const TOO_DEEP: &str = "more than 100 levels of nesting";
const TOO_MUCH_WORK: &str = "nesting that takes more than 32 passes to read";

/// Why a text has no syntax tree.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ParseError {
    /// Bash would refuse the text too. It would first run the lines in `before`.
    Syntax { at: usize, problem: &'static str, before: List },
    /// The text passes a stated limit, which the string names.
    Limit(&'static str),
}

/// Parses a whole script. `max_depth` is what is left of [`MAX_DEPTH`] where the script stands.
pub fn parse(text: &str, max_depth: usize) -> Result<List, ParseError> {
    // Bash drops a NUL from a file and can't be given one in an argument, so nothing from its line on is certain.
    let nul = text.find('\0');
    let readable = nul.map_or(text, |at| &text[..text[..at].rfind('\n').unwrap_or(0)]);

    let budget = Budget::new(readable.len(), max_depth.min(MAX_DEPTH));
    let mut parser = Parser::new(readable, None, &budget);
    let mut lines = List::new();
    match (parser.script(&mut lines), nul) {
        (Err(Fault::Limit(limit)), _) => Err(ParseError::Limit(limit)),
        (_, Some(at)) => Err(ParseError::Syntax { at, problem: "a NUL character", before: lines }),
        (Err(Fault::Syntax(problem)), None) => Err(ParseError::Syntax { at: parser.at, problem, before: lines }),
        (Ok(()), None) => Ok(lines),
    }
}
