//! What bash and shfmt make of a script.

use std::io::{Seek, Write};
use std::process::{Command, Output, Stdio};
use std::sync::Once;

use serde_json::Value;

fn bash(arguments: &[&str]) -> Output {
    static CHECK_VERSION: Once = Once::new();
    let folder = tempfile::tempdir().unwrap();
    let run = |arguments: &[&str]| {
        let mut bash = Command::new("bash");
        bash.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path))).env("HOME", folder.path());
        bash.current_dir(&folder).arg("--norc").args(arguments).stdin(Stdio::null());
        bash.output().expect("these tests need bash on PATH")
    };
    CHECK_VERSION.call_once(|| {
        let recent = run(&["-c", "(( BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 502 ))"]).status.success();
        assert!(recent, "these tests need bash 5.2 or later first on PATH");
    });
    run(arguments)
}

/// Whether `bash -n` accepts the script. It runs nothing.
pub fn bash_accepts(script: &str, extglob: bool) -> bool {
    // Some errors in `[[ … ]]` stop bash with no message and no failing status, so see whether it reads to the end.
    const LAST_LINE: &str = "# read to the end";
    let escaped = if script.ends_with('\\') { " " } else { "" };
    let script = format!("{script}{escaped}\n\n{LAST_LINE}");
    let output = bash(&[if extglob { "-O" } else { "+O" }, "extglob", "-n", "-v", "-c", "--", &script]);
    let echoed = String::from_utf8_lossy(&output.stderr);
    let complains = echoed.lines().any(|line| line.starts_with("bash: -c: line ") && !line.contains("warning:"));
    output.status.success() && echoed.contains(LAST_LINE) && !complains
}

/// Runs a script of made-up commands in a restricted shell that can find no program, and lists those that it tried.
pub fn bash_tries(script: &str) -> Vec<String> {
    const PRELUDE: &str = r#"exec 9>&1 >/dev/null; PATH=/dev/null FUNCNEST=3 set=1 list=(1 2); readonly FUNCNEST
        command_not_found_handle() { printf '%s\0' "$1" >&9; }; set -r"#;
    let output = bash(&["-c", &format!("{PRELUDE}\n{script}")]);
    String::from_utf8_lossy(&output.stdout).split_terminator('\0').map(str::to_owned).collect()
}

/// The simple commands that shfmt finds, each with its name if that is plain text. `None` if it refuses the script.
pub fn shfmt_finds(script: &str) -> Option<Vec<Option<String>>> {
    let mut input = tempfile::tempfile().unwrap();
    input.write_all(script.as_bytes()).unwrap();
    input.rewind().unwrap();
    let output = Command::new("shfmt").args(["--language-dialect", "bash", "--to-json"]).stdin(input).output();
    let output = output.expect("these tests need shfmt on PATH: run them with `npm test`, or install shfmt");
    output.status.success().then(|| {
        let mut names = Vec::new();
        collect_calls(&serde_json::from_slice(&output.stdout).expect("shfmt prints JSON"), &mut names);
        names
    })
}

fn collect_calls(node: &Value, names: &mut Vec<Option<String>>) {
    match node {
        Value::Array(items) => items.iter().for_each(|item| collect_calls(item, names)),
        Value::Object(fields) => {
            if node["Type"] == "CallExpr"
                && let Some(parts) = node["Args"][0]["Parts"].as_array()
            {
                let literal = (parts.len() == 1 && parts[0]["Type"] == "Lit").then(|| &parts[0]["Value"]);
                names.push(literal.and_then(Value::as_str).filter(|name| !name.contains('\\')).map(str::to_owned));
            } else if node["Type"] == "DeclClause" {
                names.push(node["Variant"]["Value"].as_str().map(str::to_owned));
            }
            fields.values().for_each(|field| collect_calls(field, names));
        }
        _ => {}
    }
}
