//! The values of variables, `${…}` operations and arithmetic.

use super::{Interpreter, is_name};
use crate::effects::SecretKind;
use crate::effects::value::{Origin, Taint, Value};
use crate::shell::{Parameter, Word};
use crate::workspace::tokens::is_secret_name;
use crate::workspace::{Glob, path};

/// Trimming by a pattern tries each length.
const MAX_TRIMMED_BYTES: usize = 512;

impl Interpreter<'_> {
    /// The elements of a variable. One that the command has not set comes from an environment that is not known.
    pub fn variable(&self, name: &str) -> Vec<Value> {
        if let Some(elements) = self.scope.variable(name) {
            return elements.to_vec();
        }
        let positional =
            |index: usize| self.options.positional.as_ref().map(|all| all.get(index).cloned().unwrap_or_default());
        let host = self.disk.host;
        let value = match name {
            "@" | "*" => return self.positional_parameters(),
            "HOME" if !host.home.is_empty() => Some(path::from_native(&host.home).into()),
            "TMPDIR" => host.temp_dir.as_deref().map(|folder| path::from_native(folder).into()),
            "PWD" => self.folders.single().map(Value::from),
            "BASH_SOURCE" => positional(0),
            "!" => Some(Value { origin: Origin::OwnProcess, ..Value::word() }),
            "?" | "#" | "$" | "RANDOM" | "SECONDS" | "LINENO" | "PPID" | "BASHPID" | "UID" | "EUID" | "USER"
            | "LOGNAME" | "HOSTNAME" | "OSTYPE" | "PIPESTATUS" | "EPOCHSECONDS" => Some(Value::word()),
            "PATH" => Some("/usr/bin".into()),
            _ if is_secret_name(name) => {
                Some(Value::tainted(Taint::secret(format!("${name}"), SecretKind::Variable, None)))
            }
            _ => name.parse().ok().and_then(positional),
        };
        vec![value.unwrap_or_else(Value::unknown)]
    }

    pub(super) fn positional_parameters(&self) -> Vec<Value> {
        match &self.options.positional {
            Some(all) => all.iter().skip(1).cloned().collect(),
            None => vec![Value { splits: true, ..Value::unknown() }],
        }
    }

    pub(super) fn parameter(&mut self, parameter: &Parameter) -> Vec<Value> {
        let name = parameter.name.as_str();
        let mut elements = self.variable(name);
        let index = parameter.index.as_ref().map(|index| self.expand_whole(index));
        match index {
            Some(index) if index.is("@") || index.is("*") => {
                elements.iter_mut().for_each(|element| element.splits |= element.is_opaque())
            }
            Some(index) => {
                self.evaluate(&index);
                let chosen = index.text.parse().ok().and_then(|index: usize| elements.get(index).cloned());
                elements = vec![chosen.unwrap_or_else(|| elements.iter().fold(Value::unknown(), Value::or))];
            }
            None if name != "@" && name != "*" => elements.truncate(1),
            None => {}
        }
        if let Some((operator, word)) = &parameter.operation {
            let mark = self.scope.mark();
            let operand = self.expand_whole(word);
            self.scope.blur(mark);
            let value = if let [only] = elements.as_slice() {
                only.clone()
            } else {
                elements.iter().fold(Value::default(), Value::or)
            };
            let result = self.operate(name, value, operator, &operand);
            elements = vec![Value { splits: elements.len() > 1 && result.is_opaque(), ..result }];
        }
        match parameter.prefix {
            Some('#') => vec![Value::word()],
            Some(_) => match elements.first().and_then(Value::known).filter(|name| is_name(name)) {
                Some(name) => self.variable(name),
                None => {
                    self.doubt(&format!("${{!{name}}}"), "a variable is chosen at run time".into());
                    vec![Value::unknown()]
                }
            },
            None => elements,
        }
    }

    fn operate(&mut self, name: &str, value: Value, operator: &str, operand: &Value) -> Value {
        let is_set = value.known().map(|text| !text.is_empty());
        let unset_temp = name == "TMPDIR" && self.disk.host.temp_dir.is_none() && self.scope.variable(name).is_none();
        match operator {
            ":-" | "-" | ":=" | "=" => {
                let result = match is_set {
                    Some(true) => value,
                    Some(false) if operator.starts_with(':') => operand.clone(),
                    None if unset_temp => operand.clone(),
                    _ => value.or(operand),
                };
                if operator.ends_with('=') {
                    self.assign(name, vec![result.clone()], false);
                }
                result
            }
            ":+" | "+" if is_set == Some(true) => operand.clone(),
            ":+" | "+" => operand.clone().or(&Value::default()),
            ":?" | "?" => {
                self.show(&operand.taint);
                value
            }
            "@" if operand.is("P") => {
                self.doubt(&format!("${{{name}@P}}"), "a value is expanded as a prompt, which can run commands".into());
                Value::unknown().or(&value)
            }
            _ => {
                if operator == ":" {
                    self.evaluate(operand);
                }
                let edited =
                    value.known().zip(operand.known()).and_then(|(text, operand)| edit(text, operator, operand));
                let stays_a_word = value.is_words()
                    && matches!(operator, "#" | "##" | "%" | "%%" | ":")
                    && !value.text.contains(['-', '.']);
                edited.map_or_else(
                    || if stays_a_word { Value::word().or(&value) } else { Value::unknown().or(&value).or(operand) },
                    Value::from,
                )
            }
        }
    }

    pub(super) fn arithmetic(&mut self, word: &Word) {
        let expression = self.expand_whole(word);
        self.evaluate(&expression);
    }

    /// Each variable that an expression may assign holds some number afterwards.
    pub(super) fn evaluate(&mut self, expression: &Value) {
        self.check_subscripts(std::slice::from_ref(expression));
        let text = &expression.text;
        if text.contains('=') || text.contains("++") || text.contains("--") {
            for name in text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|name| is_name(name)) {
                self.assign(name, vec![Value::word()], false);
            }
        }
    }
}

/// Trims or replaces in a known text.
fn edit(text: &str, operator: &str, operand: &str) -> Option<String> {
    if let "/" | "//" = operator {
        let (from, to) = operand.split_once('/').unwrap_or((operand, ""));
        let plain = !from.is_empty()
            && !from.contains(['*', '?', '[', '#', '%'])
            && !to.contains(['&', '/'])
            && to.len() < MAX_TRIMMED_BYTES;
        return (plain && text.len() < MAX_TRIMMED_BYTES)
            .then(|| text.replacen(from, to, if operator == "/" { 1 } else { usize::MAX }));
    }
    let glob =
        Glob::new(operand, false).filter(|_| text.len() < MAX_TRIMMED_BYTES && operand.matches('*').count() <= 2)?;
    let mut cuts = (0..=text.len()).filter(|at| text.is_char_boundary(*at));
    let kept = match operator {
        "#" => cuts.find(|at| glob.matches(&text[..*at])).map(|at| &text[at..]),
        "##" => cuts.rfind(|at| glob.matches(&text[..*at])).map(|at| &text[at..]),
        "%" => cuts.rfind(|at| glob.matches(&text[*at..])).map(|at| &text[..at]),
        "%%" => cuts.find(|at| glob.matches(&text[*at..])).map(|at| &text[..at]),
        _ => return None,
    };
    Some(kept.unwrap_or(text).to_owned())
}
