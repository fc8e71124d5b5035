//! Walks a whole syntax tree and lists what is in it.

use pi_portcullis::shell::{Command, CommandKind, List, Piece, RedirectKind, Span, Word};

#[derive(Default)]
pub struct Survey {
    /// The first word of each simple command, if it has no expansion.
    pub commands: Vec<Option<String>>,
    /// Whether the parser stood an unknown command somewhere.
    pub has_unknown: bool,
    pub spans: Vec<Span>,
}

pub fn text_of(word: &Word) -> Option<String> {
    let texts = word.pieces.iter().map(|piece| match piece {
        Piece::Literal(text) | Piece::Quoted(text) => Some(text.as_str()),
        _ => None,
    });
    texts.collect()
}

impl Survey {
    pub fn of(list: &List) -> Self {
        let mut survey = Self::default();
        survey.list(list);
        survey
    }

    pub fn names(&self) -> Vec<&str> {
        self.commands.iter().filter_map(Option::as_deref).collect()
    }

    fn list(&mut self, list: &List) {
        for chain in list {
            let pipelines = [&chain.first].into_iter().chain(chain.rest.iter().map(|(_, pipeline)| pipeline));
            pipelines.flat_map(|pipeline| &pipeline.commands).for_each(|command| self.command(command));
        }
    }

    fn command(&mut self, command: &Command) {
        self.spans.push(command.span);
        self.kind(&command.kind);
        for redirect in &command.redirects {
            self.spans.push(redirect.span);
            match &redirect.kind {
                RedirectKind::Heredoc(body) => self.word(body.get().expect("every heredoc gets its body")),
                RedirectKind::Read(word)
                | RedirectKind::Write(word)
                | RedirectKind::Append(word)
                | RedirectKind::ReadWrite(word)
                | RedirectKind::DuplicateInput(word)
                | RedirectKind::DuplicateOutput(word)
                | RedirectKind::HereString(word) => self.word(word),
            }
        }
    }

    fn kind(&mut self, kind: &CommandKind) {
        match kind {
            CommandKind::Simple { assignments, words } => {
                if let Some(name) = words.first() {
                    self.commands.push(text_of(name));
                    self.has_unknown |= matches!(&name.pieces[..], [Piece::Parameter { parameter, .. }]
                        if parameter.name.is_empty());
                }
                for assignment in assignments {
                    self.spans.push(assignment.span);
                    self.words(assignment.index.iter().chain([&assignment.value]));
                }
                self.words(words);
            }
            CommandKind::Subshell(body) | CommandKind::Group(body) => self.list(body),
            CommandKind::If { branches, otherwise } => {
                let lists = branches.iter().flat_map(|(condition, body)| [condition, body]);
                lists.chain(otherwise).for_each(|list| self.list(list));
            }
            CommandKind::While { condition, body, .. } => {
                self.list(condition);
                self.list(body);
            }
            CommandKind::For { words, body, .. } => {
                self.words(words.iter().flatten());
                self.list(body);
            }
            CommandKind::ArithmeticFor { header, body } => {
                self.word(header);
                self.list(body);
            }
            CommandKind::Case { subject, arms } => {
                self.word(subject);
                for arm in arms {
                    self.words(&arm.patterns);
                    self.list(&arm.body);
                }
            }
            CommandKind::Function { body, .. } => self.command(body),
            CommandKind::Coproc(body) => self.command(body),
            CommandKind::Test(words) => self.words(words),
            CommandKind::Arithmetic(word) => self.word(word),
        }
    }

    fn words<'a>(&mut self, words: impl IntoIterator<Item = &'a Word>) {
        words.into_iter().for_each(|word| self.word(word));
    }

    fn word(&mut self, word: &Word) {
        self.spans.push(word.span);
        for piece in &word.pieces {
            match piece {
                Piece::Literal(_) | Piece::Quoted(_) => {}
                Piece::Parameter { parameter, .. } => {
                    self.words(parameter.index.iter().chain(parameter.operation.iter().map(|(_, word)| word)));
                }
                Piece::Substitution { body, .. } | Piece::Process { body, .. } => self.list(body),
                Piece::Arithmetic(word) => self.word(word),
                Piece::Array(words) => self.words(words),
            }
        }
    }
}
