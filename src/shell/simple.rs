//! Simple commands: assignments, words and redirects in any order.

use super::assignment::Leading;
use super::parser::{Fault, Parsed, Parser};
use super::unknown::{name_changes_when_first, unknown_piece};
use super::word::Syntax;
use super::{Command, CommandKind, Piece, Word};

/// Whether bash's grammar lets the arguments of this command be array assignments.
fn takes_arrays(name: &Word) -> bool {
    const BUILTINS: &[&str] = &["alias", "declare", "eval", "export", "let", "local", "readonly", "typeset"];
    matches!(&name.pieces[..], [Piece::Literal(text)] if BUILTINS.contains(&text.as_str()))
}

impl Parser<'_> {
    pub fn simple_or_function(&mut self) -> Parsed<Command> {
        let start = self.at;
        let command = self.simple(false)?;
        let end = self.at;
        let lone_word = matches!(&command.kind, CommandKind::Simple { assignments, words }
            if assignments.is_empty() && words.len() == 1 && command.redirects.is_empty());
        if lone_word && self.eat_empty_parentheses() {
            let name = self.joined(start..end).trim_end_matches([' ', '\t']).to_owned();
            return self.function(start, name);
        }
        Ok(command)
    }

    /// Parses a simple command and the blanks after it. After `coproc`, it stops at a word that names the coprocess.
    pub fn simple(&mut self, after_coproc: bool) -> Parsed<Command> {
        let (start, mut end) = (self.at, self.at);
        let (mut assignments, mut words, mut redirects) = (Vec::new(), Vec::new(), Vec::new());
        // Bash stops looking for subscripts and arrays at a redirect, unless only redirects came before it.
        let mut full_assignments = true;
        let mut arguments = Syntax::Argument;
        loop {
            if let Some(redirect) = self.redirect()? {
                redirects.push(redirect);
                full_assignments &= assignments.is_empty();
                arguments = Syntax::Argument;
            } else if !self.at_word() {
                break;
            } else if !words.is_empty() {
                words.push(self.word(arguments)?);
            } else {
                match self.assignment_or_name(full_assignments)? {
                    Leading::Assignment(assignment) => assignments.push(assignment),
                    Leading::Name(mut name) => {
                        if self.in_substitution && !redirects.is_empty() && name_changes_when_first(&name) {
                            name.pieces.push(unknown_piece(name.span));
                        }
                        if full_assignments && takes_arrays(&name) {
                            arguments = Syntax::Declaration;
                        }
                        words.push(name);
                    }
                }
            }
            end = self.at;
            self.skip_blanks();
            if after_coproc && words.len() == 1 && assignments.is_empty() && redirects.is_empty() {
                if self.at_compound() {
                    break;
                }
                self.refuse_reserved_word()?;
            }
        }
        if end == start {
            return Err(Fault::Syntax("a missing command"));
        }
        Ok(Command { span: self.span(start..end), kind: CommandKind::Simple { assignments, words }, redirects })
    }
}
