//! Compound commands, function definitions and coprocesses.

use std::rc::Rc;

use super::extent::Pair;
use super::parser::{Fault, Parsed, Parser};
use super::unknown::{alone, unknown_command};
use super::word::{Expanded, Syntax};
use super::{CaseArm, Command, CommandKind, List, Piece, Word};

const OPENERS: &[&str] = &["{", "[[", "if", "while", "until", "for", "select", "case"];

impl Parser<'_> {
    pub fn command(&mut self) -> Parsed<Command> {
        let start = self.at;
        if self.at_compound() {
            self.compound()
        } else if self.eat_keyword("function") {
            self.function_after_keyword(start)
        } else if self.eat_keyword("coproc") {
            self.coproc(start)
        } else {
            self.refuse_reserved_word()?;
            self.simple_or_function()
        }
    }

    pub fn at_compound(&mut self) -> bool {
        self.peek() == Some(b'(') || self.sees_keyword(OPENERS)
    }

    /// Parses a compound command and its redirects.
    fn compound(&mut self) -> Parsed<Command> {
        let start = self.at;
        let kind = self.nested(Self::compound_kind)?;
        let mut redirects = Vec::new();
        let mut end = self.at;
        self.skip_blanks();
        while let Some(redirect) = self.redirect()? {
            redirects.push(redirect);
            end = self.at;
            self.skip_blanks();
        }
        // A reserved word may follow `}` or `)` directly, but not a redirect.
        if !redirects.is_empty() && self.at_word() {
            return Err(Fault::Syntax("a word after a compound command"));
        }
        Ok(Command { span: self.span(start..end), kind, redirects })
    }

    fn compound_kind(&mut self) -> Parsed<CommandKind> {
        if self.eat("(") {
            self.subshell_or_arithmetic()
        } else if self.eat_keyword("{") {
            self.group().map(CommandKind::Group)
        } else if self.eat_keyword("[[") {
            self.condition().map(CommandKind::Test)
        } else if self.eat_keyword("if") {
            self.if_clause()
        } else if self.eat_keyword("while") {
            self.while_clause(false)
        } else if self.eat_keyword("until") {
            self.while_clause(true)
        } else if self.eat_keyword("for") {
            self.skip_blanks();
            if self.eat("((") { self.arithmetic_for() } else { self.for_clause() }
        } else if self.eat_keyword("select") {
            self.for_clause()
        } else if self.eat_keyword("case") {
            self.case_clause()
        } else {
            Err(Fault::Syntax("a function body that is not a compound command"))
        }
    }

    fn list_until(&mut self, keyword: &str, problem: &'static str) -> Parsed<List> {
        let list = self.list()?;
        if self.eat_keyword(keyword) { Ok(list) } else { Err(Fault::Syntax(problem)) }
    }

    fn group(&mut self) -> Parsed<List> {
        self.list_until("}", "an unclosed `{`")
    }

    fn subshell_or_arithmetic(&mut self) -> Parsed<CommandKind> {
        let start = self.at;
        let mut misread = None;
        if self.eat("(") {
            let inside = self.extent(Pair::Arithmetic)?;
            if self.eat(")") {
                return self.expanded_word(inside, Expanded::Arithmetic).map(CommandKind::Arithmetic);
            }
            // Bash reads this text again from a buffer, in which it mistakes heredocs and a final newline.
            misread = (self.sees("\n") || self.joined(inside.clone()).contains("<<")).then(|| self.span(inside));
            self.at = start;
        }
        let mut body = self.list()?;
        self.expect(")", "an unclosed `(`")?;
        body.extend(misread.map(unknown_command));
        Ok(CommandKind::Subshell(body))
    }

    fn if_clause(&mut self) -> Parsed<CommandKind> {
        let mut branches = Vec::new();
        loop {
            branches.push((self.list_until("then", "an `if` without `then`")?, self.list()?));
            if !self.eat_keyword("elif") {
                break;
            }
        }
        let otherwise = if self.eat_keyword("else") { Some(self.list()?) } else { None };
        if !self.eat_keyword("fi") {
            return Err(Fault::Syntax("an `if` without `fi`"));
        }
        Ok(CommandKind::If { branches, otherwise })
    }

    fn while_clause(&mut self, until: bool) -> Parsed<CommandKind> {
        let condition = self.list_until("do", "a loop without `do`")?;
        Ok(CommandKind::While { condition, body: self.list_until("done", "a loop without `done`")?, until })
    }

    fn for_clause(&mut self) -> Parsed<CommandKind> {
        let name = self.name_as_written()?;
        self.skip_blanks();
        if self.sees_keyword(&["{"]) {
            return Err(Fault::Syntax("a loop without `do`"));
        }
        let mut words = None;
        if !self.eat(";") {
            self.skip_lines()?;
            if self.eat_keyword("in") {
                words = Some(self.words()?);
                self.eat(";");
            }
        }
        Ok(CommandKind::For { name, words, body: self.for_body()? })
    }

    fn words(&mut self) -> Parsed<Vec<Word>> {
        let mut words = Vec::new();
        self.skip_blanks();
        while self.at_word() {
            words.push(self.word(Syntax::Argument)?);
            self.skip_blanks();
        }
        Ok(words)
    }

    fn arithmetic_for(&mut self) -> Parsed<CommandKind> {
        let inside = self.extent(Pair::Arithmetic)?;
        self.expect(")", "an unclosed `((`")?;
        let header = self.expanded_word(inside, Expanded::Arithmetic)?;
        let semicolons = |piece: &Piece| if let Piece::Quoted(text) = piece { text.matches(';').count() } else { 0 };
        if header.pieces.iter().map(semicolons).sum::<usize>() != 2 {
            return Err(Fault::Syntax("a `for ((…))` without three expressions"));
        }
        self.skip_blanks();
        self.eat(";");
        Ok(CommandKind::ArithmeticFor { header, body: self.for_body()? })
    }

    fn for_body(&mut self) -> Parsed<List> {
        self.skip_lines()?;
        if self.eat_keyword("do") {
            self.list_until("done", "a loop without `done`")
        } else if self.eat_keyword("{") {
            self.group()
        } else {
            Err(Fault::Syntax("a loop without `do`"))
        }
    }

    fn case_clause(&mut self) -> Parsed<CommandKind> {
        let subject = self.next_word(Syntax::Argument)?;
        self.skip_lines()?;
        if !self.eat_keyword("in") {
            return Err(Fault::Syntax("a `case` without `in`"));
        }
        let mut arms = Vec::new();
        loop {
            self.skip_lines()?;
            if self.eat_keyword("esac") {
                return Ok(CommandKind::Case { subject, arms });
            }
            let patterns = self.case_patterns()?;
            let body = self.optional_list()?;
            let falls_through = self.eat(";;&") || self.eat(";&");
            if !falls_through && !self.eat(";;") && !self.sees_keyword(&["esac"]) {
                return Err(Fault::Syntax("a `case` without `esac`"));
            }
            arms.push(CaseArm { patterns, body, falls_through });
        }
    }

    fn case_patterns(&mut self) -> Parsed<Vec<Word>> {
        self.eat("(");
        let mut patterns = Vec::new();
        loop {
            patterns.push(self.next_word(Syntax::Argument)?);
            self.skip_blanks();
            if !self.eat("|") {
                self.expect(")", "a `case` pattern without `)`")?;
                return Ok(patterns);
            }
        }
    }

    /// Bash takes any word as the name of a function or loop variable, and never expands it.
    fn name_as_written(&mut self) -> Parsed<String> {
        self.skip_blanks();
        let start = self.at;
        self.next_word(Syntax::Name)?;
        Ok(self.joined(start..self.at))
    }

    fn function_after_keyword(&mut self, start: usize) -> Parsed<Command> {
        let name = self.name_as_written()?;
        self.eat_empty_parentheses();
        self.function(start, name)
    }

    pub fn eat_empty_parentheses(&mut self) -> bool {
        let start = self.at;
        let found = ["(", ")"].iter().all(|token| {
            self.skip_blanks();
            self.eat(token)
        });
        if !found {
            self.at = start;
        }
        found
    }

    /// Parses the body of a function whose definition began at `start`.
    pub fn function(&mut self, start: usize, name: String) -> Parsed<Command> {
        self.skip_lines()?;
        let body = Rc::new(self.compound()?);
        Ok(self.around(start, body.span.end, CommandKind::Function { name, body }))
    }

    /// A command from `start` in this text to `end` in the outermost one.
    fn around(&self, start: usize, end: usize, kind: CommandKind) -> Command {
        let mut span = self.span_from(start);
        span.end = end;
        Command { span, kind, redirects: Vec::new() }
    }

    fn coproc(&mut self, start: usize) -> Parsed<Command> {
        self.skip_blanks();
        let command = if self.at_compound() { self.compound()? } else { self.named_or_simple_coproc()? };
        Ok(self.around(start, command.span.end, CommandKind::Coproc(Box::new(command))))
    }

    fn named_or_simple_coproc(&mut self) -> Parsed<Command> {
        self.refuse_reserved_word()?;
        let start = self.at;
        let first = self.simple(true)?;
        let CommandKind::Simple { assignments, words } = &first.kind else { return Ok(first) };
        let ([], [name], []) = (&assignments[..], &words[..], &first.redirects[..]) else { return Ok(first) };
        if !self.at_compound() {
            return Ok(first);
        }
        let body = self.compound()?;
        if matches!(name.pieces[..], [Piece::Literal(_) | Piece::Quoted(_)]) {
            return Ok(body);
        }
        // Bash expands the name. The tree has no place for it, so it stays as a command of its own.
        Ok(self.around(start, body.span.end, CommandKind::Group(vec![alone(first), alone(body)])))
    }
}
