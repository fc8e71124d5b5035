//! Any call gets a well-formed rating, and what is not understood is never allowed. No call is run.
//!
//! An input is a bash command, or a JSON object with `tool` and `input`.

#![no_main]

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use pi_portcullis::effects::Call;
use pi_portcullis::policy::{Assessment, Context, Risk, assess, assess_at_once};
use pi_portcullis::shell::{MAX_DEPTH, parse};
use pi_portcullis::workspace::{Footprint, Host};
use serde_json::{Value, json};

const COMMITTED: &[(&str, &str)] = &[
    ("app/.gitignore", ".env\nbuild\n"),
    ("app/src/a.js", "export const a = 1;\n"),
    ("app/src/b.js", "export const b = 2;\n"),
    ("app/package.json", r#"{"scripts": {"pretest": "rm -rf build", "test": "vitest", "loop": "npm run loop"}}"#),
    ("app/Makefile", "OUT = build\nall: clean\n\tcc -o $(OUT)/a a.c\nclean:\n\trm -rf $(OUT)\n"),
    ("app/justfile", "clean dir='build':\n    rm -rf {{dir}}\n"),
    ("app/run.sh", "#!/bin/sh\ncd \"$(dirname \"$0\")\" && \"$@\"\n"),
];

const UNCOMMITTED: &[(&str, &str)] = &[
    ("app/src/b.js", "export const b = 3;\n"),
    ("app/notes.md", "The only copy.\n"),
    ("app/.env", "TOKEN=made-up\n"),
    ("app/build/out.js", ""),
    (".ssh/id_ed25519", "made-up\n"),
    (".pi/agent/settings.json", "{}"),
];

/// A scratch home that holds the project `app`, with work in it that could be lost.
static HOST: LazyLock<Host> = LazyLock::new(|| {
    let home = tempfile::Builder::new().prefix("pi-portcullis-fuzz-").tempdir().unwrap().keep();
    write(&home, COMMITTED);
    for arguments in ["init -q", "add .", "-c user.name=dev -c user.email=dev@example.com commit -qm Start"] {
        let mut git = Command::new("git");
        git.args(arguments.split(' ')).current_dir(home.join("app")).env("HOME", &home);
        assert!(git.status().unwrap().success());
    }
    write(&home, UNCOMMITTED);
    Host::new([Some(home.to_str().unwrap().to_owned()), None, None])
});

fn write(home: &Path, files: &[(&str, &str)]) {
    for (name, text) in files {
        let path = home.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
}

fn rate(tool: &str, input: Value) -> Assessment {
    let call = Call { tool: tool.to_owned(), input, cwd: format!("{}/app", HOST.home) };
    let context = Context { host: &HOST, footprint: &Footprint::default(), siblings: &[], explain: true };
    let assessment = assess(&call, context);
    if let Some(quick) = assess_at_once(&call, context) {
        assert_eq!((quick.risk(), quick.is_open()), (assessment.risk(), assessment.is_open()));
    }
    for (index, part) in assessment.parts.iter().enumerate() {
        assert!(part.parent.is_none_or(|parent| parent < index));
        assert!(part.script.is_none_or(|script| script < assessment.scripts.len()));
    }
    assessment
}

fn check_command(command: &str) {
    let assessment = rate("bash", json!({ "command": command }));
    assert!(assessment.parts.iter().all(|part| command.get(part.span.start..part.span.end).is_some()));
    if parse(command, MAX_DEPTH).is_err() {
        assert!(assessment.is_open() || assessment.risk() >= Risk::Medium);
    }
    // Bash has run the first line before it reads the next, so nothing that follows makes it milder.
    let after_force_push = rate("bash", json!({ "command": format!("git push --force\n{command}") }));
    assert!(after_force_push.risk() >= Risk::Medium);
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut call: Value = serde_json::from_str(text).unwrap_or_default();
    match call.get_mut("input").map(Value::take) {
        Some(input) => _ = rate(call["tool"].as_str().unwrap_or("bash"), input),
        None => check_command(text),
    }
});
