//! `awk`, whose programs can read and write files, run commands and print the environment.

use crate::effects::bash::is_name;
use crate::effects::run::Run;
use crate::effects::spec::Invocation;
use crate::effects::spec::format::Role;

pub fn awk(run: &mut Run, call: &Invocation) {
    let (first, files) = call.operands.split_at(usize::from(!call.has("--file --source")).min(call.operands.len()));
    run.take_all(Role::Pattern, first);
    for program in first.iter().chain(call.values("--source")) {
        if program.is_opaque() {
            run.doubt("the awk program is only known at run time");
        }
        let tokens = tokens(&program.text);
        let mut printing_at = None;
        let mut depth = 0_usize;
        for (at, &token) in tokens.iter().enumerate() {
            let string =
                |offset: usize| tokens.get(at + offset).and_then(|token| token.strip_prefix('"')?.strip_suffix('"'));
            match token {
                "(" => depth += 1,
                ")" => depth = depth.saturating_sub(1),
                "print" | "printf" => printing_at = Some(depth),
                ";" | "}" => printing_at = None,
                // After a comma or an operator the statement goes on.
                "\n" if !matches!(tokens[..at].last(), Some(&("," | "\\" | "&&" | "||" | "\n"))) => printing_at = None,
                ">" if printing_at == Some(depth) && string(1) == Some("/dev/stderr") => {}
                ">" if printing_at == Some(depth) => {
                    string(1).into_iter().for_each(|file| run.take(Role::Write, &file.into()));
                    run.doubt("the awk program writes a file");
                }
                "system" => {
                    string(2).into_iter().for_each(|code| run.take(Role::Shell, &code.into()));
                    run.doubt("the awk program runs a command");
                }
                "getline" if !tokens[at..].iter().take(8).any(|token| *token == "<") => {}
                "|" | "getline" | "ENVIRON" | "ARGV" | "SYMTAB" | "@" => {
                    run.doubt(format!("the awk program uses {token}"))
                }
                _ => {}
            }
        }
    }
    for file in files {
        let assigns = file.text.split_once('=').is_some_and(|(name, _)| is_name(name));
        run.take(if assigns { Role::Text } else { Role::Show }, file);
    }
}

/// Words, strings, regular expressions and operators, without comments.
fn tokens(program: &str) -> Vec<&str> {
    let mut tokens: Vec<&str> = Vec::new();
    let mut rest = program;
    while let Some(first) = rest.chars().next() {
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let after_value = tokens.last().is_some_and(|last| {
            !matches!(*last, "print" | "return" | "case")
                && (last.ends_with(|c| is_word(c) || ")]\"".contains(c)) || matches!(*last, "++" | "--"))
        });
        let length = match first {
            '"' => quoted_length(rest, first),
            '/' if !after_value => quoted_length(rest, first),
            '#' => rest.find('\n').unwrap_or(rest.len()),
            _ if ["||", "&&", ">=", "++", "--"].iter().any(|operator| rest.starts_with(operator)) => 2,
            _ if first.is_ascii_digit() => rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()),
            _ => rest.find(|c| !is_word(c)).unwrap_or(rest.len()).max(first.len_utf8()),
        };
        if !matches!(first, ' ' | '\t' | '#') {
            tokens.push(&rest[..length]);
        }
        rest = &rest[length..];
    }
    tokens
}

/// A string or regular expression ends with its line at the latest. In the latter, brackets may hold the delimiter.
fn quoted_length(text: &str, delimiter: char) -> usize {
    let (mut escaped, mut bracketed) = (false, false);
    let end = text.char_indices().skip(1).find(|&(_, c)| {
        let ends = !escaped && (c == delimiter && !bracketed || c == '\n');
        bracketed = delimiter == '/' && (bracketed && c != ']' || !escaped && c == '[');
        escaped = !escaped && c == '\\';
        ends
    });
    end.map_or(text.len(), |(at, _)| at + 1)
}
