//! Command, process and arithmetic substitution.

use std::mem;
use std::ops::Range;

use super::excerpt::Excerpt;
use super::extent::Pair;
use super::parser::{Fault, Parsed, Parser};
use super::unknown::{unknown_command, unknown_piece};
use super::word::Expanded;
use super::{List, Piece, Span};

/// Bash's own test of the inside of `$((…))`, which knows quotes but no substitutions.
fn has_balanced_parentheses(text: &str) -> bool {
    let (mut levels, mut quote) = (0_usize, None);
    let mut bytes = text.bytes();
    while let Some(byte) = bytes.next() {
        match (byte, quote) {
            (b'\\', None | Some(b'"')) => _ = bytes.next(),
            (_, Some(close)) if byte == close => quote = None,
            (b'\'' | b'"', None) => quote = Some(byte),
            (b'(', None) => levels += 1,
            (b')', None) if levels == 0 => return false,
            (b')', None) => levels -= 1,
            _ => {}
        }
    }
    levels == 0
}

impl Parser<'_> {
    /// Parses what the `$` before the cursor starts, if anything.
    pub fn expansion(&mut self, quoted: bool) -> Parsed<Option<Piece>> {
        let piece = if self.eat("(") {
            if self.sees("(") {
                self.nested(|parser| parser.arithmetic_or_substitution(quoted))?
            } else {
                Piece::Substitution { body: self.substitution_body()?, quoted }
            }
        } else if self.eat("{") {
            self.nested(|parser| parser.braced_parameter(quoted))?
        } else if self.eat("[") {
            self.nested(|parser| {
                let inside = parser.extent(Pair::OldArithmetic)?;
                parser.expanded_word(inside, Expanded::Arithmetic).map(Piece::Arithmetic)
            })?
        } else {
            return Ok(self.bare_parameter(quoted));
        };
        Ok(Some(piece))
    }

    pub fn process_substitution(&mut self) -> Parsed<Piece> {
        let writes = self.take_character() == ">";
        self.eat("(");
        let body = if self.sees("(") {
            self.nested(|parser| {
                let inside = parser.extent(Pair::Arithmetic)?;
                let mut body = parser.late_script(inside.clone())?;
                body.extend(parser.may_end_elsewhere(inside).map(unknown_command));
                Ok(body)
            })?
        } else {
            self.substitution_body()?
        };
        Ok(Piece::Process { body, writes })
    }

    /// Parses from after the `(` of a substitution to after its `)`.
    pub fn substitution_body(&mut self) -> Parsed<List> {
        let start = self.at;
        let outer_heredocs = mem::take(&mut self.heredocs);
        let was_inside = mem::replace(&mut self.in_substitution, true);
        let followed_heredoc = mem::take(&mut self.follows_heredoc);
        let body = self.nested(Self::optional_list);
        (self.in_substitution, self.follows_heredoc) = (was_inside, followed_heredoc);
        let unread = mem::replace(&mut self.heredocs, outer_heredocs);

        let mut body = body?;
        self.expect(")", "an unclosed `$(`")?;
        // Versions of bash disagree on whether the lines after `$(cat <<E)` are its body or commands.
        if !unread.is_empty() {
            body.push(unknown_command(self.span_from(start)));
            self.heredocs.extend(unread);
        }
        Ok(body)
    }

    /// Parses from between the two parentheses of `$((`.
    fn arithmetic_or_substitution(&mut self, quoted: bool) -> Parsed<Piece> {
        let start = self.at;
        self.eat("(");
        let expression = self.extent(Pair::Arithmetic)?;
        let after_expression = self.extent(Pair::Arithmetic)?;
        let inside = start..after_expression.end;
        let doubt = self.may_end_elsewhere(inside.clone());

        let closes_at_once = self.joined(after_expression).is_empty();
        if closes_at_once && has_balanced_parentheses(&self.text[expression.clone()]) {
            let mut word = self.expanded_word(expression, Expanded::Arithmetic)?;
            word.pieces.extend(doubt.map(unknown_piece));
            return Ok(Piece::Arithmetic(word));
        }
        let doubt = doubt.or(closes_at_once.then(|| self.span(expression)));
        let mut body = self.late_script(inside)?;
        body.extend(doubt.map(unknown_command));
        Ok(Piece::Substitution { body, quoted })
    }

    /// Bash ignores comments when it first looks for the end of `$((`, and honours them when it expands it.
    fn may_end_elsewhere(&self, inside: Range<usize>) -> Option<Span> {
        let text = self.joined(inside.clone());
        [" #", "\t#", "\n#"].iter().any(|comment| text.contains(comment)).then(|| self.span(inside))
    }

    /// Parses from after a backtick to after its partner.
    pub fn backticks(&mut self, context: Option<Expanded>) -> Parsed<Piece> {
        let inside = self.escaped_until(b'`')?;
        self.budget.spend(inside.len())?;
        let excerpt = self.within(inside.clone(), |parser| parser.unescaped(context == Some(Expanded::DoubleQuotes)));
        let mut body =
            self.nested(|parser| parser.in_excerpt(&excerpt, |inner| inner.late_script(0..excerpt.text.len())))?;
        // Here the meaning of `\"` depends on the double quotes that bash has dropped around the backticks.
        if matches!(context, Some(Expanded::Operand | Expanded::Arithmetic)) && excerpt.text.contains('\\') {
            body.push(unknown_command(self.span(inside)));
        }
        Ok(Piece::Substitution { body, quoted: context.is_some() })
    }

    /// The remaining text without the escapes that backticks remove.
    fn unescaped(&mut self, in_double_quotes: bool) -> Excerpt {
        let mut excerpt = Excerpt::starting_at(self.at);
        while let Some(byte) = self.peek() {
            let mut start = self.at;
            if byte == b'\\' {
                self.at += 1;
                let escaped = self.take_character();
                if matches!(escaped, "$" | "`" | "\\") || (in_double_quotes && escaped == "\"") {
                    start += 1;
                }
            }
            self.take_raw(|byte| byte != b'\\');
            excerpt.push(self.text, start..self.at);
        }
        excerpt
    }

    /// Parses commands that bash reads only when it runs them, so that a syntax error there fails no script.
    pub fn late_script(&mut self, range: Range<usize>) -> Parsed<List> {
        let outer_heredocs = mem::take(&mut self.heredocs);
        let was_inside = mem::replace(&mut self.in_substitution, false);
        let mut lines = List::new();
        let outcome = self.within(range.clone(), |parser| parser.script(&mut lines));
        (self.heredocs, self.in_substitution) = (outer_heredocs, was_inside);
        match outcome {
            Err(Fault::Syntax(_)) => lines.push(unknown_command(self.span(range))),
            other => other?,
        }
        Ok(lines)
    }
}
