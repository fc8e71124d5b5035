//! Programs that run other commands, or deal with processes and their environment.

use super::find::substitute;
use crate::effects::bash::{is_name, whole_environment};
use crate::effects::run::Run;
use crate::effects::spec::Invocation;
use crate::effects::spec::format::Role;
use crate::effects::value::{Origin, Value, texts};
use crate::rules;

/// Also `sudo` and `cross-env`, which take variables before the command too.
pub fn env(run: &mut Run, call: &Invocation) {
    let is_variable = |word: &&Value| word.text.split_once('=').is_some_and(|(name, _)| is_name(name));
    let (variables, command) = call.operands.split_at(call.operands.iter().take_while(is_variable).count());
    run.take_all(Role::Env, variables);
    if variables.iter().any(|variable| variable.splits) {
        run.doubt("a variable's value may split into a command");
    }
    if !command.is_empty() {
        run.start(Role::Command, command);
    } else if call.name == "env" && !call.has("--ignore-environment --split-string") {
        run.output = Some(whole_environment(run.action));
    }
}

pub fn printenv(run: &mut Run, call: &Invocation) {
    let mut output = if call.operands.is_empty() { whole_environment(run.action) } else { Value::unknown() };
    for name in &call.operands {
        let values = name.known().map_or_else(|| vec![whole_environment(run.action)], |name| run.shell.variable(name));
        output = values.iter().fold(output, Value::or);
    }
    output.taint.claim(run.action);
    run.output = Some(output);
}

pub fn shell(run: &mut Run, call: &Invocation) {
    run.tracing = call.has("-x -v") || call.values("-o").any(|option| option.is("xtrace"));
    match call.operands.split_first() {
        _ if call.has("-n") && !call.has("-i") => run.take_all(Role::List, &call.operands),
        Some((code, parameters)) if call.has("-c") => run.shell_code(code, parameters),
        Some((file, _)) if !call.has("-s") && !file.is("-") => run.start(Role::Script, &call.operands),
        _ => run.shell_code(run.stdin, &[&[Value::unknown()], &call.operands[..]].concat()),
    }
}

pub fn xargs(run: &mut Run, call: &Invocation) {
    let input = match call.values("--arg-file").next() {
        Some(file) => run.content(file),
        None => run.stdin.clone(),
    };
    let marker = call
        .values("-I --replace")
        .next()
        .map(|marker| marker.text.as_str())
        .or(call.has("--replace").then_some("{}"))
        .filter(|marker| !marker.is_empty());
    let plain = input.known().filter(|text| !text.contains(['"', '\'', '\\']) && !call.has("--null --delimiter"));
    let items: Vec<Value> = match plain {
        Some(text) if marker.is_some() => text.lines().map(|line| line.trim_start().into()).collect(),
        Some(text) => text.split_whitespace().map(Value::from).collect(),
        None => {
            let item = Value { thinned: input.thinned, ..input.some_lines() };
            vec![Value { splits: item.is_opaque(), ..item }]
        }
    };
    let command = if call.operands.is_empty() { vec!["echo".into()] } else { call.operands.clone() };
    run.has_source = true;
    // In batches the last word differs from run to run, which matters to `cp` and `mv`.
    if marker.is_none() && items.len() > 1 && call.has("--max-args --max-lines") {
        run.doubt("`xargs` splits its input into several commands");
    }
    match marker {
        Some(marker) => {
            items.iter().for_each(|item| run.inner_with(substitute(&command, marker, item), &Value::default()))
        }
        None => run.inner_with([command, items].concat(), &Value::default()),
    }
}

pub fn kill(run: &mut Run, call: &mut Invocation) {
    let (signal, processes) = match call.operands.as_slice() {
        [flag, signal, processes @ ..] if flag.is("-s") || flag.is("-n") => (signal.text.as_str(), processes),
        [flag, processes @ ..] if flag.text.starts_with('-') => (&flag.text[1..], processes),
        processes => ("", processes),
    };
    let is_own = |process: &Value| matches!(process.origin, Origin::OwnProcess) || process.text.starts_with('%');
    if matches!(signal, "0" | "l" | "L") || processes.iter().all(is_own) {
        return;
    }
    // Process ids differ each time, so an approval keeps the command that finds them.
    if let [Value { origin: Origin::Printed(finder), .. }] = processes
        && let Some(finder) = run.shell.actions.get(*finder).filter(|finder| finder.exact)
    {
        run.shape = Some(Some(format!("kill $({})", finder.text)));
    }
    if processes.iter().all(|process| process.text.parse::<u32>().is_ok_and(|id| id > 1)) {
        run.shape = Some(Some("kill <any process id>".into()));
    }
    let ends_everything = texts(processes).any(|process| matches!(process, "-1" | "1"));
    call.add_act(if ends_everything { &rules::SYSTEM_POWER } else { &rules::SYSTEM_KILL });
}
