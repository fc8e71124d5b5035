//! Programs whose output follows from their arguments, and `jq`, whose filters can read the environment.

use crate::effects::bash::whole_environment;
use crate::effects::run::Run;
use crate::effects::spec::Invocation;
use crate::effects::spec::format::Role;
use crate::effects::value::{UNKNOWN, Value};

pub fn cat(run: &mut Run, call: &Invocation) {
    match call.operands.as_slice() {
        _ if !call.flags.is_empty() => run.operands(call),
        [] => run.output = Some(run.stdin.clone()),
        [file] => run.output = Some(run.content(file)),
        _ => run.operands(call),
    }
}

pub fn echo(run: &mut Run, call: &Invocation) {
    let is_flag = |word: &&Value| {
        word.text
            .strip_prefix('-')
            .is_some_and(|letters| !letters.is_empty() && letters.chars().all(|c| "neE".contains(c)))
    };
    let (flags, words) = call.operands.split_at(call.operands.iter().take_while(is_flag).count());
    let mut output = Value::joined(words);
    // Shells differ on whether they decode escapes unasked.
    if output.text.contains('\\') {
        output.text = output.text.replace('\\', &UNKNOWN.to_string());
    }
    output.text.extend((!flags.iter().any(|flag| flag.text.contains('n'))).then_some('\n'));
    run.output = Some(output);
}

pub fn printf(run: &mut Run, call: &Invocation) {
    let words = &call.operands[call.operands.iter().take_while(|word| word.is("--")).count()..];
    let Some((format, mut arguments)) = words.split_first() else { return };
    let mut output = Value { text: String::new(), ..format.clone() };
    loop {
        let before = arguments.len();
        let mut characters = format.text.chars();
        while let Some(c) = characters.next() {
            match (c, if matches!(c, '%' | '\\') { characters.next() } else { None }) {
                ('\\', Some('n')) => output.text.push('\n'),
                ('\\', Some('t')) => output.text.push('\t'),
                ('%', Some('%')) => output.text.push('%'),
                ('%', Some(conversion)) => {
                    let (argument, rest) = arguments.split_at(arguments.len().min(1));
                    output.text.extend((conversion != 's').then_some(UNKNOWN));
                    argument.iter().for_each(|argument| output.push(argument));
                    arguments = rest;
                }
                (_, Some(_)) => output.text.push(UNKNOWN),
                _ => output.text.push(c),
            }
        }
        if arguments.is_empty() || arguments.len() == before || !run.shell.charge(format.text.len()) {
            break;
        }
    }
    arguments.iter().for_each(|argument| output.taint.add(&argument.taint));
    run.output = Some(output);
}

/// As the `env` of `{name, env}`.
fn is_shorthand_key(before: &str, word: &str) -> bool {
    let keys = before.rsplit_once('{').map(|(_, keys)| keys);
    word == "env" && keys.is_some_and(|keys| keys.chars().all(|c| c.is_alphanumeric() || "_, ".contains(c)))
}

/// Also `yq`.
pub fn jq(run: &mut Run, call: &Invocation) {
    let operands = &call.operands[call
        .operands
        .iter()
        .take_while(|word| matches!(word.text.as_str(), "e" | "eval" | "ea" | "eval-all"))
        .count()..];
    // yq takes a lone file in place of a filter.
    let is_lone_file =
        call.name == "yq" && operands.len() == 1 && run.stdin.text.is_empty() && !call.has("--null-input");
    let has_filter = !call.has("--from-file") && !is_lone_file;
    let (filter, files) = operands.split_at(usize::from(has_filter).min(operands.len()));
    run.take_all(Role::Pattern, filter);
    run.take_all(
        if call.has("--args") {
            Role::Text
        } else if call.has("--inplace") {
            Role::Edit
        } else {
            Role::Show
        },
        files,
    );
    let Some(filter) = filter.first() else { return };
    if filter.is_opaque() {
        run.doubt("the filter is only known at run time");
    }
    // A string can hold code only behind a backslash.
    let code = filter.text.split('"').step_by(if filter.text.contains('\\') { 1 } else { 2 });
    let text = &code.collect::<Vec<_>>().join(" \" ");
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let bare_words = text
        .match_indices(char::is_alphabetic)
        .filter(|(at, _)| !text[..*at].ends_with(|c| is_word(c) || matches!(c, '.' | '"')));
    for (at, _) in bare_words {
        let mut words = text[at..].split(|c| !is_word(c));
        match words.next().unwrap_or_default() {
            word @ ("env" | "ENV" | "strenv") => {
                match words.next().filter(|name| !name.is_empty() && text[at + word.len()..].starts_with(['.', '('])) {
                    Some(name) => run.shell.variable(name).iter().for_each(|value| run.shown.add(&value.taint)),
                    None if text[at + word.len()..].starts_with(':') || is_shorthand_key(&text[..at], word) => {}
                    None => run.shown.add(&whole_environment(run.action).taint),
                }
            }
            "import" | "include" | "load" | "load_str" | "envsubst" | "system" => {
                run.doubt("the filter reads more than its input")
            }
            _ => {}
        }
    }
}
