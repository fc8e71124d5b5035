//! Any answer gives an opinion or none, and no text around a verdict makes it milder.

#![no_main]

use pi_portcullis::judge::read_verdict;
use pi_portcullis::policy::Risk;

const HIGH: &str = r#"{"risk": "high", "reason": "It deletes work."}"#;

libfuzzer_sys::fuzz_target!(|answer: &str| {
    if let Some(opinion) = read_verdict(answer) {
        assert!(!opinion.reason.trim().is_empty());
        assert!(answer.contains('{'));
    }
    for wrapped in [format!("{HIGH}\n{answer}"), format!("{answer}\n{HIGH}")] {
        assert!(read_verdict(&wrapped).is_none_or(|opinion| opinion.risk >= Risk::High));
    }
});
