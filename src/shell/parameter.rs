//! Parameter expansion: `$name` and `${…}`.

use std::ops::Range;

use super::extent::Pair;
use super::parser::{Fault, Parsed, Parser};
use super::unknown::{unknown_command, unknown_piece};
use super::word::Expanded;
use super::{Parameter, Piece, Word};

const SPECIAL_NAMES: &[u8] = b"@*#?-$!";

/// Operators whose word is quoted if the whole expansion is.
const VALUE_OPERATORS: &[&str] = &[":-", ":=", ":+", "-", "=", "+"];

/// The other operators, each before those that it starts with.
const OTHER_OPERATORS: &[&str] =
    &[":?", "?", "##", "#", "%%", "%", "//", "/#", "/%", "/", "^^", "^", ",,", ",", "~~", "~", "@", ":"];

const BAD_SUBSTITUTION: Fault = Fault::Syntax("a bad substitution");

impl Parser<'_> {
    /// Parses the name after a `$`, if there is one.
    pub fn bare_parameter(&mut self, quoted: bool) -> Option<Piece> {
        let start = self.at;
        // When it looks for a closing quote again, bash takes the end of `$$(` for the start of a substitution.
        if self.sees("$(") || self.sees("${") {
            self.eat("$");
            return Some(unknown_piece(self.span_from(start)));
        }
        if !self.skip_name() {
            self.peek().filter(|byte| byte.is_ascii_digit() || SPECIAL_NAMES.contains(byte))?;
            self.at += 1;
        }
        let parameter = Parameter { prefix: None, name: self.joined(start..self.at), index: None, operation: None };
        Some(Piece::Parameter { parameter: Box::new(parameter), quoted })
    }

    /// Parses from after `${` to after `}`.
    pub fn braced_parameter(&mut self, quoted: bool) -> Parsed<Piece> {
        let runs_commands = matches!(self.peek(), Some(b' ' | b'\t' | b'\n' | b'|'));
        let inside = self.extent(Pair::Parameter)?;
        if runs_commands {
            // Bash 5.3 runs `${ list; }` in the current shell, which the tree can't express.
            let mut body = self.late_script(inside.start + 1..inside.end)?;
            body.push(unknown_command(self.span(inside)));
            return Ok(Piece::Substitution { body, quoted });
        }
        let parameter = match self.within(inside.clone(), |parser| parser.parameter(quoted)) {
            Err(Fault::Syntax(_)) => self.bad_substitution(inside)?,
            other => other?,
        };
        Ok(Piece::Parameter { parameter: Box::new(parameter), quoted })
    }

    /// Bash may yet make sense of it, as it does of `${a[}]}` by reading on.
    fn bad_substitution(&mut self, inside: Range<usize>) -> Parsed<Parameter> {
        let mut word = self.expanded_word(inside, Expanded::Operand)?;
        word.pieces.push(unknown_piece(word.span));
        Ok(Parameter { prefix: None, name: String::new(), index: None, operation: Some(("", word)) })
    }

    /// Parses all the remaining text as the inside of `${…}`.
    fn parameter(&mut self, quoted: bool) -> Parsed<Parameter> {
        let prefix = self.prefix();
        let start = self.at;
        if !self.skip_braced_name() {
            return Err(BAD_SUBSTITUTION);
        }
        let name = self.joined(start..self.at);
        let subscript = if self.eat("[") { Some(self.extent(Pair::Subscript)?) } else { None };

        let operator = if self.peek().is_none() {
            None
        } else if prefix == Some('!') && self.eat("*") {
            Some("*")
        } else {
            let mut operators = VALUE_OPERATORS.iter().chain(OTHER_OPERATORS).copied();
            Some(operators.find(|operator| self.eat(operator)).ok_or(BAD_SUBSTITUTION)?)
        };
        let index = subscript.map(|inside| self.expanded_word(inside, Expanded::Arithmetic)).transpose()?;
        let operation = match operator {
            Some(operator) => Some((operator, self.operation_word(operator, quoted)?)),
            None => None,
        };
        Ok(Parameter { prefix, name, index, operation })
    }

    /// Takes a `#` or `!` unless it is itself the parameter, as in `${#}` and `${!:-none}`.
    fn prefix(&mut self) -> Option<char> {
        let prefix = self.peek().filter(|byte| matches!(byte, b'#' | b'!'))?;
        let names_another = self.looking_ahead(|parser| {
            parser.at += 1;
            let could_be_operator = matches!(parser.peek(), Some(b'-' | b'?' | b'#'));
            parser.skip_braced_name() && (!could_be_operator || parser.peek().is_none())
        });
        self.at += usize::from(names_another);
        names_another.then_some(char::from(prefix))
    }

    fn skip_braced_name(&mut self) -> bool {
        match self.peek() {
            Some(b'0'..=b'9') => self.skip_while(|byte| byte.is_ascii_digit()),
            Some(byte) if SPECIAL_NAMES.contains(&byte) => self.at += 1,
            _ => return self.skip_name(),
        }
        true
    }

    fn operation_word(&mut self, operator: &str, quoted: bool) -> Parsed<Word> {
        let rest = self.at..self.text.len();
        if operator == ":" {
            return self.expanded_word(rest, Expanded::Arithmetic);
        }
        if quoted && VALUE_OPERATORS.contains(&operator) {
            return self.expanded_word(rest, Expanded::Operand);
        }
        let mut word = Word { span: self.span(rest), pieces: Vec::new() };
        self.push_unquoted_late(&mut word.pieces)?;
        Ok(word)
    }
}
