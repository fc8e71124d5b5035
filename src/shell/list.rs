//! Scripts, lists, `&&` and `||` chains, and pipelines.

use super::parser::{Fault, Parsed, Parser};
use super::unknown::unknown_command;
use super::{Chain, Link, List, Pipeline};

/// Reserved words that end a list.
const CLOSERS: &[&str] = &["then", "elif", "else", "fi", "do", "done", "esac", "}"];

impl Parser<'_> {
    /// Parses all the text. After a fault, `lines` holds the lines that were complete, which bash would have run.
    pub fn script(&mut self, lines: &mut List) -> Parsed<()> {
        loop {
            self.skip_lines()?;
            if self.peek().is_none() {
                return Ok(());
            }
            let complete = lines.len();
            self.line(lines).inspect_err(|_| lines.truncate(complete))?;
        }
    }

    fn line(&mut self, chains: &mut List) -> Parsed<()> {
        loop {
            let separated = self.push_chain(chains)?;
            self.skip_blanks();
            if self.eat("\n") || self.peek().is_none() {
                return self.read_heredocs();
            }
            if !separated {
                return Err(Fault::Syntax("an unexpected token after a command"));
            }
        }
    }

    /// Parses chains up to whatever closes the enclosing construct. There may be none.
    pub fn optional_list(&mut self) -> Parsed<List> {
        let mut chains = List::new();
        loop {
            self.skip_lines()?;
            if matches!(self.peek(), None | Some(b')' | b';')) || self.sees_keyword(CLOSERS) {
                return Ok(chains);
            }
            if !self.push_chain(&mut chains)? && self.peek() != Some(b'\n') {
                return Ok(chains);
            }
        }
    }

    /// Parses one of the lists of a compound command.
    pub fn list(&mut self) -> Parsed<List> {
        let start = self.at;
        let mut chains = self.optional_list()?;
        if chains.is_empty() {
            return Err(Fault::Syntax("a missing command"));
        }
        if self.sees_keyword(&["then", "do"]) {
            self.doubt_after_heredoc(start, &mut chains);
        }
        Ok(chains)
    }

    /// Bash 5.2 runs a substitution from its own print of it. After a heredoc, the print can lose a `;`, and so join
    /// two commands, or put the body after the command that follows `then` or `do`.
    fn doubt_after_heredoc(&self, start: usize, chains: &mut List) {
        if self.in_substitution && self.follows_heredoc {
            chains.push(unknown_command(self.span_from(start)));
        }
    }

    /// Parses a chain, and tells whether a `;` or `&` ended it.
    fn push_chain(&mut self, chains: &mut List) -> Parsed<bool> {
        let first = self.pipeline()?;
        let mut rest = Vec::new();
        while let Some(link) = self.link() {
            self.skip_lines()?;
            rest.push((link, self.pipeline()?));
        }
        let background = !self.sees("&>") && self.eat("&");
        chains.push(Chain { first, rest, background });
        let start = self.at;
        let semicolon = !background && self.at_semicolon() && self.eat(";");
        if semicolon {
            self.doubt_after_heredoc(start, chains);
        }
        Ok(background || semicolon)
    }

    fn link(&mut self) -> Option<Link> {
        if self.eat("&&") { Some(Link::And) } else { self.eat("||").then_some(Link::Or) }
    }

    /// Whether a `;` comes next that does not end a `case` arm.
    pub fn at_semicolon(&mut self) -> bool {
        self.peek() == Some(b';') && !self.sees(";;") && !self.sees(";&")
    }

    fn pipeline(&mut self) -> Parsed<Pipeline> {
        let (mut negated, mut prefixed) = (false, false);
        loop {
            if self.eat_keyword("!") {
                negated = !negated;
            } else if self.eat_keyword("time") {
                for option in ["-p", "--"] {
                    self.skip_blanks();
                    self.eat_keyword(option);
                }
            } else {
                break;
            }
            prefixed = true;
            self.skip_blanks();
        }
        if prefixed && (matches!(self.peek(), None | Some(b'\n')) || self.at_semicolon()) {
            return Ok(Pipeline { negated, commands: Vec::new() });
        }

        let mut commands = vec![self.command()?];
        loop {
            self.skip_blanks();
            if self.peek() != Some(b'|') || self.sees("||") {
                return Ok(Pipeline { negated, commands });
            }
            self.at += 1;
            self.eat("&");
            self.skip_lines()?;
            commands.push(self.command()?);
        }
    }

    /// Fails at a reserved word that can't start a simple command.
    pub fn refuse_reserved_word(&mut self) -> Parsed<()> {
        if self.sees_keyword(CLOSERS) || self.sees_keyword(&["!", "in", "]]", "function", "coproc"]) {
            return Err(Fault::Syntax("a reserved word out of place"));
        }
        Ok(())
    }
}
