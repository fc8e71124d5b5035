//! The builtins that change the shell's own state. The others are specs like any program.

use super::flow::Outcome;
use super::scope::Binding;
use super::{Folders, Interpreter, MAX_ELEMENTS};
use crate::effects::run::Run;
use crate::effects::value::{Origin, Taint, Value, is_known, texts};
use crate::effects::{Effect, SecretKind};
use crate::workspace::{Kind, path};

const HARMLESS_SHELL_OPTIONS: &[&str] =
    &["errexit", "nounset", "pipefail", "xtrace", "verbose", "noclobber", "errtrace", "allexport", "monitor"];
const HARMLESS_SHOPTS: &[&str] = &["nullglob", "failglob", "extglob", "nocasematch", "inherit_errexit", "checkwinsize"];

impl Interpreter<'_> {
    pub(super) fn builtin(&mut self, action: usize, words: &[Value], stdin: &Value) -> Option<Outcome> {
        let (name, arguments) = words.split_first()?;
        let flag_count =
            arguments.iter().take_while(|word| word.text.len() > 1 && word.text.starts_with(['-', '+'])).count();
        let (flags, operands) = arguments.split_at(flag_count);
        let has = |letters: &str| flags.iter().any(|flag| flag.text.contains(|c| letters.contains(c)));
        let mut output = Value::default();
        match name.text.as_str() {
            "cd" | "pushd" => return Some(self.change_folder(operands.first(), has("P"), name.is("pushd"))),
            "popd" => self.folders = self.folders.or(&self.remembered_folder("DIRSTACK")),
            "pwd" => {
                output = self
                    .folders
                    .single()
                    .filter(|_| !has("P"))
                    .map_or_else(Value::unknown, |folder| format!("{folder}\n").into())
            }
            "exit" => self.folders = self.folders.dead(),
            "return" | "break" | "continue" => {
                self.jumps =
                    Some(self.jumps.as_ref().map_or_else(|| self.folders.clone(), |jumps| jumps.or(&self.folders)));
            }
            "command" if has("vV") => output = Value::unknown(),
            "command" | "builtin" | "exec" => {
                let operands = if has("a") { operands.get(1..)? } else { operands };
                return self.nested(|shell| shell.dispatch(operands.to_vec(), stdin, false));
            }
            "export" | "declare" | "typeset" | "local" | "readonly" => {
                if has("fnlu") && !has("pF") {
                    self.add(
                        action,
                        Effect::Unknown(format!("`{}` has a flag that changes how names are read", name.text)),
                    );
                }
                output = self.declare(action, operands, name.is("export") || has("x"), has("p"));
            }
            "unset" if has("f") => operands.iter().for_each(|name| self.scope.define(&name.text, Binding::Doubtful)),
            "unset" => self.set_each(action, operands, &Value::default()),
            "read" | "mapfile" | "readarray" => self.read(action, name.is("read"), arguments, stdin),
            "getopts" => self.set_each(action, &[operands.get(1)?.clone(), "OPTARG".into()], &Value::unknown()),
            "printf" if arguments.first().is_some_and(|first| first.text.starts_with("-v")) => {
                let value = operands.iter().skip(1).fold(Value::unknown(), Value::or);
                let name = Some(flags[0].with_text(&flags[0].text[2..])).filter(|name| !name.text.is_empty());
                self.set_each(action, &[name.or(operands.first().cloned())?], &value);
            }
            "let" => arguments.iter().for_each(|expression| self.evaluate(expression)),
            "test" | "[" => self.test(&arguments[..arguments.len().saturating_sub(usize::from(name.is("[")))]),
            "set" if arguments.is_empty() => output = whole_environment(action),
            "set" => self.set_options(action, arguments),
            "shift" => {
                let certain = self.conditions == 0 && self.repeated.is_none() && arguments.is_empty();
                let parameters = self
                    .options
                    .positional
                    .take()
                    .filter(|parameters| certain && parameters.len() <= MAX_ELEMENTS || parameters.len() < 2);
                self.options.positional =
                    parameters.map(|all| all.iter().take(1).chain(all.iter().skip(2)).cloned().collect());
            }
            "shopt" if !has("su") || texts(operands).all(|option| HARMLESS_SHOPTS.contains(&option)) => {}
            "eval" => output = self.eval(action, arguments, stdin),
            "source" | "." => output = self.source(action, arguments, stdin),
            "trap" => {
                if let [code, _, ..] = operands
                    && !code.is("-")
                {
                    // It may run at any time from now to the end.
                    output = self.subshell(|shell| shell.eval(action, &operands[..1], stdin));
                    self.traps.push((action, code.clone()));
                    if texts(&operands[1..])
                        .any(|signal| signal.eq_ignore_ascii_case("debug") || signal.eq_ignore_ascii_case("return"))
                    {
                        self.add(action, Effect::Unknown("a trap runs between the other commands".into()));
                    }
                }
            }
            _ => return None,
        }
        Some(self.outcome(output))
    }

    /// Notes a test of whether a file exists, whose answer the next command may depend on.
    pub(super) fn test(&mut self, words: &[Value]) {
        self.check_subscripts(words);
        self.tested = None;
        let negated = words.first().is_some_and(|word| word.is("!"));
        let [operator, file] = &words[usize::from(negated)..] else { return };
        let place =
            self.folders.single().zip(file.known()).and_then(|(folder, file)| self.disk.place(folder, file, true));
        let file = place
            .filter(|place| (operator.is("-f") || operator.is("-e")) && self.disk.real_kind(&place.real) == Kind::File);
        self.tested = file.map(|place| (place.real, negated));
    }

    fn change_folder(&mut self, target: Option<&Value>, physical: bool, push: bool) -> Outcome {
        // Its error would quote the target.
        target.into_iter().for_each(|target| self.show(&target.taint));
        let before = self.folders.clone();
        let home = self.variable("HOME");
        let after = match target.or(home.first().filter(|_| !push)) {
            Some(target) if target.is("-") => self.remembered_folder("OLDPWD"),
            Some(target) => self.folders_at(&before, target, physical),
            None => Folders::unknown(),
        };
        let exists = |folder: &String| {
            let removed = |real: &str| {
                !self.removed.is_empty() && path::ancestors(real).any(|above| self.removed.contains(above))
            };
            self.disk
                .place("/", folder, true)
                .is_some_and(|place| self.disk.kind(&place.real) == Kind::Folder && !removed(&place.real))
        };
        let certain = after.known().is_some_and(|folders| folders.iter().all(exists));
        let old = before.single().filter(|_| certain).map_or_else(Value::unknown, Value::from);
        if push {
            // Only one level is followed.
            let stacked = self.scope.variable("DIRSTACK").is_some();
            self.scope.set("DIRSTACK", vec![if stacked { Value::unknown() } else { old.clone() }], false);
        }
        self.scope.set("OLDPWD", vec![old], false);
        self.folders = if before.is_dead() { after.dead() } else { after };
        Outcome { output: Value::default(), on_failure: if certain { before.dead() } else { before } }
    }

    /// Where a path leads from some folders. `cd` drops `..` by its text, unless it is `physical`.
    pub fn folders_at(&self, from: &Folders, target: &Value, physical: bool) -> Folders {
        let target = path::from_native(&target.text);
        let root = ["/".to_owned()];
        let from = if target.starts_with('/') { Some(&root[..]) } else { from.known() };
        let lead = |folder: &String| match physical {
            true => self.disk.place(folder, &target, true).map(|place| place.real),
            false => Some(path::normalize(&path::join(folder, &target))),
        };
        let known = is_known(&target);
        from.filter(|_| known)
            .and_then(|from| from.iter().map(lead).collect())
            .map_or_else(Folders::unknown, Folders::of)
    }

    fn remembered_folder(&self, name: &str) -> Folders {
        self.scope
            .variable(name)
            .and_then(|elements| elements.first()?.known())
            .map_or_else(Folders::unknown, Folders::one)
    }

    fn declare(&mut self, action: usize, operands: &[Value], export: bool, print: bool) -> Value {
        let mut output = if operands.is_empty() { whole_environment(action) } else { Value::default() };
        for operand in operands {
            let (name, value) = match operand.text.split_once('=') {
                Some((name, _)) if name.ends_with(['+', ']']) => {
                    (name.split(['+', '[']).next().unwrap_or(name), Value::unknown().or(operand))
                }
                Some((name, value)) => (name, operand.with_text(value)),
                None if print => {
                    output.push(&self.variable(&operand.text).iter().fold(Value::unknown(), Value::or));
                    continue;
                }
                None if export && is_name(&operand.text) => {
                    let elements = self.variable(&operand.text);
                    self.scope.set(&operand.text, elements, true);
                    continue;
                }
                None => (operand.text.as_str(), Value::unknown()),
            };
            self.check_subscripts(std::slice::from_ref(operand));
            if value.text.starts_with('(') {
                self.add(action, Effect::Unknown("a quoted array is expanded a second time".into()));
            }
            if is_name(name) {
                self.assign(name, vec![value], export);
            } else {
                self.add(action, Effect::Unknown("the names of the variables are only known at run time".into()));
            }
        }
        output
    }

    fn set_each(&mut self, action: usize, names: &[Value], value: &Value) {
        for name in texts(names) {
            if is_name(name) {
                self.assign(name, vec![value.clone()], false);
            } else {
                self.add(action, Effect::Unknown("a variable's name is only known at run time".into()));
            }
        }
    }

    fn read(&mut self, action: usize, is_read: bool, arguments: &[Value], stdin: &Value) {
        let mut names = Vec::new();
        let mut words = arguments.iter();
        while let Some(word) = words.next() {
            match word.text.strip_prefix('-') {
                Some(letters) if letters.contains('C') => {
                    self.add(action, Effect::Unknown("`mapfile` runs a callback".into()))
                }
                Some(letters) if letters.ends_with(|c| if is_read { "dinNptu" } else { "dnOsuc" }.contains(c)) => {
                    _ = words.next()
                }
                Some(_) => {}
                None => names.push(word.clone()),
            }
        }
        let line = if stdin.text.is_empty() || names.len() > 1 && !stdin.is_words() {
            Value::unknown().or(stdin)
        } else {
            stdin.some_lines()
        };
        if names.is_empty() {
            names.push(if is_read { "REPLY" } else { "MAPFILE" }.into());
        }
        self.set_each(action, &names, &Value { origin: Origin::Glob, ..line });
    }

    fn set_options(&mut self, action: usize, arguments: &[Value]) {
        let mut words = arguments.iter();
        while let Some(word) = words.next() {
            let Some(letters) = word.text.strip_prefix(['-', '+']).filter(|_| !word.is("--") && !word.is("-")) else {
                self.options.positional = None;
                return;
            };
            let named = letters.ends_with('o').then(|| words.next()).flatten().map(|option| option.text.as_str());
            let on = word.text.starts_with('-');
            if letters.contains('e') || named == Some("errexit") {
                self.options.exit_on_error = on && self.conditions == 0;
            }
            self.options.tracing |= on && (letters.contains('x') || named == Some("xtrace"));
            if letters.contains(|c| !"euxvoaCEm".contains(c))
                || named.is_some_and(|option| !HARMLESS_SHELL_OPTIONS.contains(&option))
            {
                self.add(action, Effect::Unknown("`set` changes how later commands are read".into()));
            }
        }
    }

    fn eval(&mut self, action: usize, words: &[Value], stdin: &Value) -> Value {
        let code = Value::joined(&words[words.iter().take_while(|word| word.is("--")).count()..]);
        Run::new(self, action, stdin).check_code(&code);
        let mut output = self.leavable(|shell| shell.run_nested(action, &code.text, stdin));
        output.taint.add(&code.taint);
        output
    }

    fn source(&mut self, action: usize, arguments: &[Value], stdin: &Value) -> Value {
        let Some(text) = arguments.first().and_then(|file| Run::new(self, action, stdin).sourced_text(file)) else {
            return Value::default();
        };
        let outer = (arguments.len() > 1).then(|| self.options.positional.replace(arguments.into()));
        let output = self.leavable(|shell| shell.run_nested(action, &text, stdin));
        if let Some(parameters) = outer {
            self.options.positional = parameters;
        }
        output
    }
}

pub fn whole_environment(action: usize) -> Value {
    Value::tainted(Taint::secret("the environment".into(), SecretKind::Named, Some(action)))
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}
