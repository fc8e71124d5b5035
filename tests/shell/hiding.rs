//! Places where bash runs a command or only holds its text. Bash itself confirms each one, with a made-up command `p`.

use pi_portcullis::shell::{MAX_DEPTH, parse};

use crate::peers::bash_tries;
use crate::survey::Survey;

/// The scripts under `heading` in hiding.txt, each with what the parser finds in it.
fn section(heading: &str) -> Vec<(String, Survey)> {
    let lines = include_str!("hiding.txt").lines().skip_while(|line| *line != heading).skip(1);
    let scripts = lines.take_while(|line| !line.is_empty()).map(|line| {
        let script = line.replace('⏎', "\n").replace('␍', "\r");
        let list = parse(&script, MAX_DEPTH).unwrap_or_else(|error| panic!("{script:?}: {error:?}"));
        (script, Survey::of(&list))
    });
    let scripts: Vec<_> = scripts.collect();
    assert!(!scripts.is_empty(), "hiding.txt has nothing under {heading}");
    scripts
}

fn bash_runs_probe(script: &str) -> bool {
    bash_tries(script).iter().any(|name| name == "p")
}

#[test]
fn finds_a_command_that_runs() {
    for (script, survey) in section("[runs]") {
        assert!(survey.names().contains(&"p") && !survey.has_unknown, "{script:?}");
        assert!(bash_runs_probe(&script), "bash runs nothing in {script:?}");
    }
}

#[test]
fn finds_no_command_in_text() {
    for (script, survey) in section("[text]") {
        assert!(!survey.names().contains(&"p") && !survey.has_unknown, "{script:?}");
        assert!(!bash_runs_probe(&script), "bash runs the text in {script:?}");
    }
}

/// What bash does with these depends on its version.
#[test]
fn stands_an_unknown_command_where_bash_reads_twice() {
    for (script, survey) in section("[unknown]") {
        assert!(survey.has_unknown, "{script:?}");
    }
}
