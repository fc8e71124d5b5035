//! Word expansion: tildes, substitutions, splitting and globs.

use std::borrow::{Borrow, Cow};
use std::rc::Rc;

use super::{Interpreter, braces, is_name};
use crate::bytes::ByteSet;
use crate::effects::value::{Origin, UNKNOWN, Value, WORD, is_known};
use crate::shell::{Command, CommandKind, List, Piece, Word};
use crate::workspace::{Glob, path};

/// An argument as it is being put together.
#[derive(Default)]
struct Field {
    value: Value,
    /// The places of its unquoted glob characters.
    live: Vec<usize>,
    /// It has quotes, so it stays even when empty.
    quoted: bool,
}

impl Field {
    fn push_unquoted(&mut self, text: &str) {
        static LIVE: ByteSet = ByteSet::of(b"*?[](");
        let start = self.value.text.len();
        self.live.extend(text.bytes().enumerate().filter(|(_, byte)| LIVE.has(*byte)).map(|(at, _)| start + at));
        self.value.text.push_str(text);
        self.value.origin = Origin::Spelt;
    }

    /// The glob that it is, if any.
    fn pattern(&self) -> Option<String> {
        let text = &self.value.text;
        let has = |wanted: &[u8]| self.live.iter().any(|at| wanted.contains(&text.as_bytes()[*at]));
        (has(b"*?(") || has(b"[") && has(b"]")).then(|| {
            let mut pattern = String::new();
            let mut from = 0;
            for &at in &self.live {
                // An extended glob is not followed, and the backslash makes it unknown.
                pattern.extend([
                    Glob::escape(&text[from..at]).as_str(),
                    if &text[at..=at] == "(" { "\\" } else { &text[at..=at] },
                ]);
                from = at + 1;
            }
            pattern + &Glob::escape(&text[from..])
        })
    }
}

impl Interpreter<'_> {
    pub(super) fn expand_all(&mut self, words: &[Word]) -> Vec<Value> {
        let mut values = Vec::with_capacity(words.len());
        words.iter().for_each(|word| self.expand_into(word, &mut values));
        values
    }

    /// The words of a simple command. The assignments that `export` and its like take are not split.
    pub(super) fn expand_command(&mut self, words: &[Word]) -> Vec<Value> {
        let literal = |word: &Word| {
            if let Some(Piece::Literal(text)) = word.pieces.first() { text.clone() } else { String::new() }
        };
        let declares = |word: &Word| matches!(word.pieces.as_slice(), [Piece::Literal(name)] if matches!(name.as_str(), "export" | "declare" | "typeset" | "local" | "readonly"));
        if !words.first().is_some_and(declares) {
            return self.expand_all(words);
        }
        let mut values = Vec::new();
        for word in words {
            if literal(word).contains('=') && !braces::may_expand(&word.pieces) {
                values.push(self.expand_whole(word))
            } else {
                self.expand_into(word, &mut values)
            }
        }
        values
    }

    pub(super) fn expand(&mut self, word: &Word) -> Vec<Value> {
        self.expand_all(std::slice::from_ref(word))
    }

    fn expand_into(&mut self, word: &Word, values: &mut Vec<Value>) {
        if !braces::may_expand(&word.pieces) {
            return self.fields(&word.pieces, values);
        }
        match braces::expand(&word.pieces) {
            Some(words) => words.iter().for_each(|pieces| self.fields(pieces, values)),
            None => self.stop("a brace expansion of more than 1 million characters or 32 levels"),
        }
    }

    /// A word that is neither split nor matched against files.
    pub(super) fn expand_whole(&mut self, word: &Word) -> Value {
        let mut value = Value::default();
        for (index, piece) in word.pieces.iter().enumerate() {
            match piece {
                Piece::Literal(text) if index == 0 => {
                    value.text.push_str(&self.expand_tilde(text, word.pieces.len() == 1))
                }
                Piece::Literal(text) | Piece::Quoted(text) => value.text.push_str(text),
                _ => {
                    for (index, element) in self.substitute(piece).iter().enumerate() {
                        value.text.extend((index > 0).then_some(' '));
                        value.push(element);
                    }
                }
            }
        }
        if word.pieces.len() > 1 {
            value.origin = Origin::Spelt;
        }
        self.charge(value.text.len());
        Value { splits: false, ..value }
    }

    /// The value of an assignment, in which a tilde also follows a colon.
    pub(super) fn expand_assigned(&mut self, word: &Word) -> Value {
        let value = self.expand_whole(word);
        let after_colon = word.pieces.iter().any(|piece| matches!(piece, Piece::Literal(text) if text.contains(":~/")));
        if after_colon {
            value.with_text(value.text.replace(":~/", &format!(":{}", self.expand_tilde("~/", true))))
        } else {
            value
        }
    }

    /// `ends_word` says that no other piece follows, which would make a lone `~` plain text.
    fn expand_tilde<'t>(&self, text: &'t str, ends_word: bool) -> Cow<'t, str> {
        let start = text.split_once("=~").filter(|(name, _)| is_name(name)).map_or(0, |(name, _)| name.len() + 1);
        let Some(rest) = text[start..].strip_prefix('~').filter(|rest| ends_word || rest.contains('/')) else {
            return text.into();
        };
        let (user, rest) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let folder = match user {
            "" => self.variable("HOME").first().map(|home| home.text.clone()),
            "+" => self.folders.single().map(str::to_owned),
            "root" => Some("/root".into()),
            _ if user == path::name(&self.disk.host.home) => Some(self.disk.host.home.clone()),
            _ => None,
        };
        format!("{}{}{rest}", &text[..start], folder.unwrap_or(UNKNOWN.into())).into()
    }

    fn fields(&mut self, pieces: &[impl Borrow<Piece>], values: &mut Vec<Value>) {
        let mut field = Field::default();
        for (index, piece) in pieces.iter().enumerate() {
            match piece.borrow() {
                Piece::Literal(text) if index == 0 && text.bytes().any(|byte| byte == b'~') => {
                    field.push_unquoted(&self.expand_tilde(text, pieces.len() == 1))
                }
                Piece::Literal(text) => field.push_unquoted(text),
                Piece::Quoted(text) => {
                    field.value.text.push_str(text);
                    field.quoted = true;
                }
                piece => {
                    let quoted = !matches!(
                        piece,
                        Piece::Parameter { quoted: false, .. } | Piece::Substitution { quoted: false, .. }
                    );
                    for (index, element) in self.substitute(piece).into_iter().enumerate() {
                        if index > 0 {
                            self.finish(std::mem::take(&mut field), values);
                        }
                        if quoted {
                            field.value.push(&element);
                            field.quoted = true;
                        } else {
                            self.split(&element, &mut field, values);
                        }
                    }
                }
            }
        }
        self.finish(field, values);
    }

    fn split(&mut self, value: &Value, field: &mut Field, values: &mut Vec<Value>) {
        for (index, text) in value.text.split([' ', '\t', '\n']).enumerate() {
            if index > 0 {
                self.finish(std::mem::take(field), values);
            }
            let alone = field.value.text.is_empty();
            field.value.push(&Value { text: String::new(), splits: text.contains(UNKNOWN), ..value.with_text(text) });
            field.push_unquoted(text);
            if alone {
                field.value.origin = value.origin.clone();
            }
        }
    }

    fn finish(&mut self, field: Field, values: &mut Vec<Value>) {
        if field.value.text.is_empty() && !field.quoted || !self.charge(field.value.text.len()) {
            return;
        }
        let Some(pattern) = field.pattern().filter(|_| !field.value.is_opaque()) else {
            return values.push(field.value);
        };
        let takes_all = path::name(pattern.trim_end_matches('/')).bytes().all(|byte| byte == b'*');
        let origin = if takes_all { Origin::Everything } else { Origin::Glob };
        let pattern = pattern.replace(WORD, "*");
        let root = ["/".to_owned()];
        let folders = if pattern.starts_with('/') { Some(&root[..]) } else { self.folders.known() };
        let matches = folders.filter(|_| is_known(&pattern)).and_then(|folders| {
            folders.iter().map(|folder| self.disk.expand_glob(folder, &pattern)).collect::<Option<Vec<_>>>()
        });
        match matches.map(|matches| matches.concat()) {
            None => values.push(Value { splits: true, ..Value::tainted(field.value.taint) }),
            Some(matches) if matches.is_empty() => values.push(Value { origin, ..field.value }),
            Some(matches) => {
                self.charge(matches.len() * super::WORK_PER_STEP);
                values.extend(matches.into_iter().map(|text| Value { origin: origin.clone(), ..text.into() }));
            }
        }
    }

    /// The elements that a piece other than plain text stands for.
    fn substitute(&mut self, piece: &Piece) -> Vec<Value> {
        self.captures += 1;
        let elements = self.nested(|shell| match piece {
            Piece::Literal(text) | Piece::Quoted(text) => vec![text.as_str().into()],
            Piece::Parameter { parameter, .. } => shell.parameter(parameter),
            Piece::Substitution { body, .. } => {
                let mut output = shell.subshell(|shell| shell.captured(body));
                output.text.truncate(output.text.trim_end_matches('\n').len());
                vec![output]
            }
            Piece::Process { body, writes } => {
                let stdin = if *writes { Value::unknown() } else { shell.inherited_input() };
                let output = shell.subshell(|shell| shell.list(body, &stdin).output);
                if *writes {
                    shell.show(&output.taint);
                }
                vec![Value { origin: Origin::Pipe(Rc::new(output)), .."/dev/fd/63".into() }]
            }
            Piece::Arithmetic(word) => {
                shell.arithmetic(word);
                vec![Value::word()]
            }
            Piece::Array(words) => vec![shell.expand_all(words).iter().fold(Value::unknown(), Value::or)],
        });
        self.captures -= 1;
        let elements = elements.unwrap_or_default();
        if self.charge(elements.iter().map(|element| element.text.len() + 64).sum()) { elements } else { Vec::new() }
    }

    /// The output of `$(…)`, where `$(<file)` reads a file.
    fn captured(&mut self, body: &List) -> Value {
        if let [chain] = body.as_slice()
            && let ([command @ Command { kind: CommandKind::Simple { assignments, words }, .. }], []) =
                (&chain.first.commands[..], &chain.rest[..])
            && assignments.is_empty()
            && words.is_empty()
        {
            return self
                .redirected(&command.redirects, &Value::unknown(), |shell, content| shell.outcome(content.clone()))
                .output;
        }
        self.list(body, &self.inherited_input()).output
    }

    fn inherited_input(&self) -> Value {
        self.stdin.clone().map(Value::tainted).unwrap_or_default()
    }
}
