//! Any text gives a tree or an error, with spans that lie in the text.

#![no_main]

#[path = "../../tests/shell/survey.rs"]
mod survey;

use pi_portcullis::shell::{MAX_DEPTH, ParseError, parse};
use survey::Survey;

fn survey(script: &str) -> Option<Survey> {
    let list = match parse(script, MAX_DEPTH) {
        Ok(list) => list,
        Err(ParseError::Syntax { at, before, .. }) => {
            assert!(script.is_char_boundary(at));
            before
        }
        Err(ParseError::Limit(_)) => return None,
    };
    let survey = Survey::of(&list);
    assert!(survey.spans.iter().all(|span| script.get(span.start..span.end).is_some()));
    Some(survey)
}

libfuzzer_sys::fuzz_target!(|script: &str| {
    // A line before the script changes nothing in it.
    if let (Some(alone), Some(second)) = (survey(script), survey(&format!("é\n{script}"))) {
        assert_eq!(alone.names(), second.names()[1..]);
        assert_eq!(alone.has_unknown, second.has_unknown);
    }
});
