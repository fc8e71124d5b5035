//! Takes each flag's value and each operand in the role that its spec gives it.

use super::{Run, Sweep, Writing};
use crate::effects::Effect;
use crate::effects::bash::is_name;
use crate::effects::spec::Invocation;
use crate::effects::spec::format::{Mark, Role};
use crate::effects::value::{Value, readable};
use crate::rules;
use crate::workspace::Kind;
use crate::workspace::tasks::FAR_REACHING;

impl Run<'_, '_> {
    /// The `chdir` flags come first, since every other path starts from them.
    pub(super) fn flags(&mut self, call: &Invocation) {
        call.values_with(Role::Chdir).for_each(|value| self.take_from_flag(Role::Chdir, value));
        for given in &call.flags {
            match given.flag.value.unwrap_or(Role::Text) {
                Role::Chdir => {}
                Role::Setting => given.values.iter().for_each(|value| self.setting(call.program(), value)),
                role if role.is_program() => self.start(role, &given.values),
                role => given.values.iter().for_each(|value| self.take_from_flag(role, value)),
            }
        }
    }

    /// Bash leaves the tilde of `--out=~/x` alone, but many programs expand it themselves.
    fn take_from_flag(&mut self, role: Role, value: &Value) {
        if value.text.starts_with('~') {
            self.take(role, &value.with_text(self.shell.disk.host.expand_home(&value.text)));
        } else {
            self.take(role, value);
        }
    }

    /// Takes each operand in the role that the spec gives it.
    pub fn operands(&mut self, call: &Invocation) {
        let roles = call.roles();
        if roles.and_then(|roles| call.role_of(roles, 0)).is_some_and(|role| matches!(role, Role::Project | Role::Edit))
        {
            self.check_for_subcommand(call);
        }
        for (index, operand) in call.operands.iter().enumerate() {
            match roles.and_then(|roles| call.role_of(roles, index)) {
                Some(role) if role.is_program() => return self.start(role, &call.operands[index..]),
                Some(Role::Show) if call.is_marked(Mark::Recursive) => self.show_tree(operand),
                Some(Role::Copy) if !self.dry && call.is_marked(Mark::Exclude) => {
                    self.copy_tree(operand, &Sweep { anchored: true, ..Sweep::of(call) })
                }
                Some(role) => self.take(role, operand),
                None => {
                    self.passed.add(&operand.taint);
                    if call.doubt.is_none() {
                        self.doubt(format!("`{}` has the unexpected argument {}", call.name, readable(&operand.text)));
                    }
                }
            }
        }
    }

    /// A tool that takes paths may also have subcommands that its spec lacks, as in `tox exec`.
    fn check_for_subcommand(&mut self, call: &Invocation) {
        let Some(verb) = call
            .operands
            .first()
            .filter(|first| call.subcommand().is_empty() && FAR_REACHING.contains(&first.text.as_str()))
        else {
            return;
        };
        if self.places(verb, true).iter().any(|place| self.shell.disk.kind(&place.real) == Kind::Absent) {
            self.doubt(format!("`{} {}` is not a known command", call.name, verb.text));
        }
    }

    pub fn take_all<'v>(&mut self, role: Role, values: impl IntoIterator<Item = &'v Value>) {
        values.into_iter().for_each(|value| self.take(role, value));
    }

    pub fn take(&mut self, role: Role, value: &Value) {
        if !matches!(role, Role::Credential | Role::Connection | Role::Env) {
            self.passed.add(&value.taint);
        }
        match role {
            Role::Text | Role::Name | Role::Pattern | Role::List | Role::Setting => {}
            Role::Credential => self.credential(value),
            Role::Connection => self.connection(value),
            Role::Read => self.use_file(value),
            Role::Show => self.show_file(value),
            Role::Upload | Role::Copy if self.dry => self.show_file(value),
            Role::Copy => self.copy_tree(value, &Sweep::default()),
            Role::Upload => self.upload(value, &Sweep::default()),
            Role::Data => drop(self.data(value)),
            Role::Create => self.touch(value),
            Role::Edit => self.edit(value),
            Role::Write => {
                let outlet = self.open_outlet(value, Writing::Replace { authored: false });
                self.outlets.push(outlet);
            }
            Role::Output => self.fill(value),
            Role::Delete => self.delete_pattern(value),
            Role::Project => self.project(value),
            Role::Chdir => self.folders = self.shell.folders_at(&self.folders, value, true),
            Role::Url => self.fetch(value),
            Role::Host => self.contact(value),
            Role::Package => self.package(value),
            Role::Env => match value.text.split_once('=').filter(|(name, _)| is_name(name)) {
                Some((name, text)) => {
                    self.variable(name, &value.with_text(text));
                    self.environment.push((name.to_owned(), value.with_text(text)));
                }
                None if is_name(&value.text) => {}
                None => self.doubt("a variable's name is only known at run time"),
            },
            Role::Shell => self.shell_code(value, &[]),
            Role::Sql => self.sql(value),
            Role::SqlFile => self.sql_file(value),
            Role::Open => {
                self.has_code = true;
                if value.taint.download {
                    self.check_code(value);
                }
                self.doubt("it takes code or an argument that the rules can't rate");
            }
            Role::Command
            | Role::NodeTool
            | Role::PythonTool
            | Role::Module
            | Role::ShellWords
            | Role::Script
            | Role::Code => {
                self.start(role, std::slice::from_ref(value));
            }
        }
    }

    pub fn credential(&mut self, value: &Value) {
        self.credentials.add(&value.taint);
        if value.known().is_some_and(|text| text.len() > 1) {
            self.add(Effect::Act {
                rule: &rules::SECRET_LITERAL,
                subject: "a password or token".into(),
                pattern: None,
            });
        }
    }

    fn package(&mut self, value: &Value) {
        let text = value.text.as_str();
        if text.starts_with(['.', '/']) {
            self.project(&value.with_text(text.split('[').next().unwrap_or(text)));
        } else if !self.dry {
            self.add_package(&rules::PACKAGE_ADD, text);
        }
    }
}
