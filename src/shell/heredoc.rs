//! Heredocs: the delimiter where the redirect stands, and the body after the line.

use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

use super::excerpt::Excerpt;
use super::parser::{Parsed, Parser};
use super::unknown::unknown_piece;
use super::word::Expanded;
use super::{Piece, RedirectKind, Word};

pub(super) struct PendingHeredoc {
    delimiter: String,
    /// Whether the delimiter was quoted, which makes the body plain text.
    quoted: bool,
    strips_tabs: bool,
    /// Whether bash could spell the delimiter otherwise, and so end the body elsewhere.
    uncertain: bool,
    body: Rc<OnceCell<Word>>,
}

impl PendingHeredoc {
    /// If `line` ends the body, how much of it is left to be parsed as commands.
    fn ends_at(&self, line: &str, in_substitution: bool) -> Option<usize> {
        let stripped = if self.strips_tabs { line.trim_start_matches('\t') } else { line };
        if line == self.delimiter || stripped == self.delimiter {
            return Some(0);
        }
        // In `$(…)` bash also accepts a line that starts with the delimiter and holds a `)`.
        stripped.strip_prefix(&self.delimiter).filter(|rest| in_substitution && rest.contains(')')).map(str::len)
    }
}

impl Parser<'_> {
    /// Parses from after `<<` to the end of the delimiter.
    pub fn heredoc(&mut self) -> Parsed<RedirectKind> {
        let strips_tabs = self.eat("-");
        self.skip_blanks();
        let start = self.at;
        let word = self.target()?;
        let written = self.joined(start..self.at);
        let texts = word.pieces.iter().map(|piece| match piece {
            Piece::Literal(text) | Piece::Quoted(text) => Some(text.as_str()),
            _ => None,
        });
        // Bash reprints expansions in a delimiter, and gives these bytes a meaning of its own.
        let plain = texts.collect::<Option<String>>().filter(|text| !text.contains(['\u{1}', '\u{7f}', '\u{fffd}']));
        let body = Rc::new(OnceCell::new());
        self.follows_heredoc = true;
        self.heredocs.push(PendingHeredoc {
            // Bash 5.2 runs a substitution from its own print of it, in which `<< -E` becomes `<<-E`.
            uncertain: plain.is_none() || (self.in_substitution && written.starts_with('-')),
            delimiter: plain.unwrap_or_else(|| written.replace(['\'', '"', '\\'], "")),
            quoted: written.contains(['\'', '"', '\\']),
            strips_tabs,
            body: Rc::clone(&body),
        });
        Ok(RedirectKind::Heredoc(body))
    }

    /// Reads the bodies of the line that has just ended.
    pub fn read_heredocs(&mut self) -> Parsed<()> {
        for heredoc in std::mem::take(&mut self.heredocs) {
            let start = self.at;
            // If the previous body ended in the middle of a line, bash reads this one before the rest of that line.
            let out_of_order = !self.text[..start].ends_with('\n') && !self.rest().is_empty();
            let (excerpt, end) = self.heredoc_text(&heredoc);
            self.budget.spend(self.at - start)?;
            let span = self.span(start..end);
            let mut pieces = Vec::new();
            if heredoc.quoted {
                pieces.push(Piece::Quoted(excerpt.text));
            } else {
                self.in_excerpt(&excerpt, |parser| {
                    parser.push_expanded_late(Expanded::Heredoc, &mut pieces)?;
                    // A substitution in the body may have left a heredoc of its own open.
                    parser.at = parser.text.len();
                    parser.read_heredocs()
                })?;
            }
            if heredoc.uncertain || out_of_order {
                pieces.push(unknown_piece(span));
            }
            heredoc.body.get_or_init(|| Word { span, pieces });
        }
        Ok(())
    }

    /// Moves past a body and its delimiter. Gives the body and where it ends.
    fn heredoc_text(&mut self, heredoc: &PendingHeredoc) -> (Excerpt, usize) {
        let mut excerpt = Excerpt::starting_at(self.at);
        let mut parts = Vec::new();
        let mut line = String::new();
        while self.at < self.text.len() {
            let start = self.at;
            self.logical_line(!heredoc.quoted, &mut parts);
            line.clear();
            line.extend(parts.iter().map(|part| &self.text[part.clone()]));
            if let Some(left) = heredoc.ends_at(line.strip_suffix('\n').unwrap_or(&line), self.in_substitution) {
                if left > 0 {
                    self.step_back(left + usize::from(line.ends_with('\n')), &parts);
                }
                return (excerpt, start);
            }
            let mut tabs = if heredoc.strips_tabs { line.len() - line.trim_start_matches('\t').len() } else { 0 };
            for part in &parts {
                let dropped = tabs.min(part.len());
                tabs -= dropped;
                excerpt.push(self.text, part.start + dropped..part.end);
            }
        }
        (excerpt, self.at)
    }

    /// Moves past a line and its newline, leaving in `parts` what stands between its continuations.
    fn logical_line(&mut self, continues: bool, parts: &mut Vec<Range<usize>>) {
        parts.clear();
        loop {
            let start = self.at;
            let Some(length) = self.rest().find('\n') else {
                self.at = self.text.len();
                return parts.push(start..self.at);
            };
            let backslashes = self.rest()[..length].bytes().rev().take_while(|&byte| byte == b'\\').count();
            self.at += length + 1;
            if !continues || backslashes % 2 == 0 {
                return parts.push(start..self.at);
            }
            parts.push(start..self.at - 2);
        }
    }

    /// Puts the cursor `bytes` before the end of the line made of `parts`.
    fn step_back(&mut self, mut bytes: usize, parts: &[Range<usize>]) {
        for part in parts.iter().rev() {
            if bytes <= part.len() {
                self.at = part.end - bytes;
                return;
            }
            bytes -= part.len();
        }
    }
}
