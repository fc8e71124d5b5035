//! Variables and settings that change what a program does.

use super::Run;
use crate::effects::Effect;
use crate::effects::spec::Invocation;
use crate::effects::spec::format::Act;
use crate::effects::value::{Value, readable};
use crate::rules::{self};
use crate::workspace::tokens::{is_secret_name, looks_like_password};

impl Run<'_, '_> {
    /// Rates the setting of a variable.
    pub fn variable(&mut self, name: &str, value: &Value) {
        if name == "PATH" {
            if !value.text.split(':').all(|folder| self.is_program_folder(folder)) {
                self.doubt("PATH changes which programs run");
            }
        } else if value.known().is_some_and(looks_like_password) && is_secret_name(name) {
            self.add(Effect::Act { rule: &rules::SECRET_LITERAL, subject: name.to_owned(), pattern: None });
        } else {
            self.look_up("=", name, value);
        }
    }

    pub fn setting(&mut self, program: &str, setting: &Value) {
        let (key, value) = setting.text.split_once(['=', ' ']).unwrap_or((&setting.text, ""));
        self.passed.add(&setting.taint);
        self.look_up(&format!("{program}="), &key.to_ascii_lowercase(), &setting.with_text(value));
    }

    /// Rates a key and its value by the specs of a made-up program, such as `=` for variables.
    fn look_up(&mut self, table: &str, key: &str, value: &Value) {
        let Some(mut call) = Invocation::parse(table, &[key.into(), "--".into(), value.clone()]) else {
            return self.doubt(format!("{key} is not a known setting"));
        };
        if call.doubt.take().is_some() || call.acts.contains(&Act::Open) {
            self.doubt(format!("{} changes what programs do", readable(key)));
        }
        call.acts.retain(|act| *act != Act::Open);
        call.name_after(key);
        let before = (self.output.take(), self.has_code, self.has_source, self.passed.clone());
        self.operands(&call);
        self.acts(&mut call);
        (self.output, self.has_code, self.has_source, self.passed) = before;
    }
}
