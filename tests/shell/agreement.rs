//! The parser agrees with `bash -n`, and finds every command that shfmt finds or bash tries to run.

use pi_portcullis::shell::{MAX_DEPTH, ParseError, parse};

use crate::peers::{bash_accepts, bash_tries, shfmt_finds};
use crate::scripts::Scripts;
use crate::survey::Survey;

/// How many scripts each property tries. `SHELL_SEEDS` asks for a longer run.
fn seeds() -> u64 {
    std::env::var("SHELL_SEEDS").map_or(400, |count| count.parse().expect("SHELL_SEEDS is a number"))
}

fn generated(make: fn(&mut Scripts) -> String) -> impl Iterator<Item = String> {
    (0..seeds()).map(move |seed| make(&mut Scripts::seeded(seed)))
}

fn corpus() -> impl Iterator<Item = String> {
    let lines = include_str!("corpus.txt").lines().filter(|line| !line.is_empty() && !line.starts_with("# "));
    lines.map(|line| line.replace('⏎', "\n").replace('␍', "\r"))
}

fn assert_no_fault(scripts: impl Iterator<Item = String>, fault: fn(&str) -> Option<String>) {
    let faults: Vec<String> = scripts.filter_map(|script| Some(format!("{script:?}: {}", fault(&script)?))).collect();
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
}

/// The parser takes extended globs only where they change nothing else, so it may side with either setting.
fn disagrees_with_bash(script: &str) -> Option<String> {
    let parsed = parse(script, MAX_DEPTH);
    if [false, true].into_iter().any(|extglob| bash_accepts(script, extglob) == parsed.is_ok()) {
        return None;
    }
    match parsed {
        Ok(list) => (!Survey::of(&list).has_unknown).then(|| "bash refuses it".to_owned()),
        Err(ParseError::Syntax { at, problem, .. }) => Some(format!("bash accepts it, but {problem} at {at}")),
        Err(ParseError::Limit(limit)) => Some(limit.to_owned()),
    }
}

/// What the parser finds in a script that it understands fully.
fn understood(script: &str) -> Option<Survey> {
    let survey = Survey::of(&parse(script, MAX_DEPTH).ok()?);
    for span in &survey.spans {
        assert!(script.get(span.start..span.end).is_some(), "{span:?} is not in {script:?}");
    }
    (!survey.has_unknown).then_some(survey)
}

fn misses_what_shfmt_finds(script: &str) -> Option<String> {
    let (survey, theirs) = (understood(script)?, shfmt_finds(script)?);
    let names = survey.names();
    // Unlike bash, shfmt takes CR for a blank, `!(` for a glob, `--` for a command and `time` always for a keyword.
    if ["\r", "!(", "time -p --"].iter().any(|quirk| script.contains(quirk)) || names.contains(&"time") {
        return None;
    }
    let missed: Vec<&String> = theirs.iter().flatten().filter(|name| !names.contains(&name.as_str())).collect();
    (!missed.is_empty() || survey.commands.len() < theirs.len()).then(|| format!("shfmt finds {theirs:?}: {missed:?}"))
}

fn misses_what_bash_tries(script: &str) -> Option<String> {
    let survey = understood(script)?;
    // A name with an expansion or braces in it can become any probe.
    let names: Vec<&str> = survey.names().into_iter().filter(|name| !name.contains('{')).collect();
    if names.len() < survey.commands.len() {
        return None;
    }
    let is_probe = |name: &&String| name.strip_prefix('p').is_some_and(|number| number.parse::<u32>().is_ok());
    let tried = bash_tries(script);
    let missed: Vec<&String> = tried.iter().filter(is_probe).filter(|probe| !names.contains(&probe.as_str())).collect();
    (!missed.is_empty()).then(|| format!("bash runs {missed:?}"))
}

#[test]
fn agrees_with_bash_on_the_corpus() {
    assert_no_fault(corpus(), disagrees_with_bash);
}

#[test]
fn agrees_with_bash_on_generated_scripts() {
    assert_no_fault(generated(Scripts::valid), disagrees_with_bash);
}

#[test]
fn agrees_with_bash_on_damaged_scripts() {
    assert_no_fault(generated(Scripts::damaged), disagrees_with_bash);
}

#[test]
fn finds_what_shfmt_finds_in_the_corpus() {
    assert_no_fault(corpus(), misses_what_shfmt_finds);
}

#[test]
fn finds_what_shfmt_finds_in_generated_scripts() {
    assert_no_fault(generated(Scripts::valid), misses_what_shfmt_finds);
}

#[test]
fn finds_what_shfmt_finds_in_damaged_scripts() {
    assert_no_fault(generated(Scripts::damaged), misses_what_shfmt_finds);
}

#[test]
fn finds_what_bash_runs_in_generated_scripts() {
    assert_no_fault(generated(Scripts::valid), misses_what_bash_tries);
}

#[test]
fn finds_what_bash_runs_in_damaged_scripts() {
    assert_no_fault(generated(Scripts::damaged), misses_what_bash_tries);
}

/// The properties above pass over a script that one side gives up on, so most must be compared.
#[test]
fn most_generated_scripts_are_compared() {
    let count = |holds: fn(&str) -> bool| (0..100).filter(|&seed| holds(&Scripts::seeded(seed).valid())).count();
    assert!(count(|script| understood(script).is_some()) >= 85);
    assert!(count(|script| shfmt_finds(script).is_some()) >= 70);
    assert!(count(|script| !bash_tries(script).is_empty()) >= 85);
}
