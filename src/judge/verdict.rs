//! Reads the judge's opinion out of its answer.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Deserializer, Map, Value};

use crate::policy::Risk;

pub const RISKS: [Risk; 5] = [Risk::Safe, Risk::Low, Risk::Medium, Risk::High, Risk::Critical];

/// The probability from which a decision model counts as sure.
const SURE: f64 = 0.9;

static THINKING: LazyLock<Regex> = LazyLock::new(|| {
    let tag = "(?:think|thinking|thought|reasoning)>";
    // A chat template may put the opening tag in the prompt, and a cut-off answer has no closing one.
    Regex::new(&format!("(?is)^.*</{tag}|<{tag}.*$")).expect("a valid pattern")
});
static RATING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?i)"risk"\s*:\s*"\s*([a-z]+)\s*""#).expect("a valid pattern"));

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Opinion {
    pub risk: Risk,
    /// The risk that the judge is sure of. It is below `risk` only for a decision model.
    pub at_least: Risk,
    pub reason: String,
    pub category: Option<String>,
}

/// The strictest verdict in a chat model's answer. At least one must stand whole outside its thinking, and none there
/// may name a risk that is not on the scale.
pub fn read_verdict(answer: &str) -> Option<Opinion> {
    let spoken: Vec<Opinion> = verdicts(&THINKING.replace_all(answer, "")).collect::<Option<_>>()?;
    let least = spoken.iter().map(|opinion| opinion.risk).max()?;
    // This also sees a verdict that is cut off, and a key that is given twice.
    let risk = RATING.captures_iter(answer).filter_map(|found| risk_named(&found[1])).fold(least, Risk::max);
    let strictest = spoken.into_iter().chain(verdicts(answer).flatten()).find(|opinion| opinion.risk == risk);
    Some(strictest.unwrap_or_else(|| unexplained(risk)))
}

/// The opinion in a decision model's answers: the range of risks that holds nine tenths of the probability.
pub fn read_decision(answers: &Value) -> Option<Opinion> {
    let answer = &answers["risk"];
    let choice = risk_named(answer["choice"].as_str()?)?;
    let probability = |risk: &Risk| {
        let confidence = || answer["confidence"].as_f64().filter(|_| *risk == choice);
        answer["probabilities"][risk.name()].as_f64().or_else(confidence).unwrap_or(0.0)
    };
    let is_sure = |risks: &[Risk]| risks.iter().map(probability).sum::<f64>() >= SURE - 1e-9;
    let at_most = RISKS.into_iter().find(|&risk| is_sure(&RISKS[..=risk as usize])).unwrap_or(Risk::High);
    let at_least = RISKS.into_iter().rfind(|&risk| is_sure(&RISKS[risk as usize..])).unwrap_or(Risk::Safe);
    // Doubt asks; it never denies.
    let risk = at_most.max(choice).min(Risk::High).max(at_least);
    let reason = if risk == at_least {
        format!("The decision model rated it {}.", risk.name())
    } else {
        format!("The decision model is unsure, and rated it between {} and {}.", at_least.name(), risk.name())
    };
    Some(Opinion { risk, at_least, reason, category: None })
}

/// Each JSON object in `text` that has a `risk`, as `None` where that is not on the scale.
fn verdicts(text: &str) -> impl Iterator<Item = Option<Opinion>> {
    text.match_indices('{').filter_map(|(start, _)| {
        let object: Map<String, Value> = Deserializer::from_str(&text[start..]).into_iter().next()?.ok()?;
        let field = |name: &str| object.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value);
        let words = |name| field(name)?.as_str().map(str::trim).filter(|words| !words.is_empty()).map(str::to_owned);
        Some(field("risk")?.as_str().and_then(risk_named).map(|risk| {
            let plain = unexplained(risk);
            Opinion { reason: words("reason").unwrap_or(plain.reason), category: words("category"), ..plain }
        }))
    })
}

fn unexplained(risk: Risk) -> Opinion {
    Opinion { risk, at_least: risk, reason: format!("The judge rated it {}.", risk.name()), category: None }
}

fn risk_named(name: &str) -> Option<Risk> {
    RISKS.into_iter().find(|risk| name.trim().eq_ignore_ascii_case(risk.name()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn reads_the_strictest_verdict_in_any_wrapping() {
        for (answer, risk, reason) in [
            (r#"{"risk":"low","reason":"builds {x}"}"#, Risk::Low, "builds {x}"),
            ("Sure {!\n```json\r\n{\"Risk\": \" HIGH \", \"Reason\": \"wipes\"}\n```\nDone.", Risk::High, "wipes"),
            (r#"<think>{"risk":"..."} hm {</think>{"risk":"safe","reason":"reads"}"#, Risk::Safe, "reads"),
            (r#"<think>{"risk":"high","reason":"a"}</think>{"risk":"low","reason":"b"}"#, Risk::High, "a"),
            (r#"{"risk":"safe","reason":"a"} {"risk":"medium","reason":"b"} {"risk":"low"}"#, Risk::Medium, "b"),
            (r#"{"verdict":{"risk":"medium","reason":"nested"}}"#, Risk::Medium, "nested"),
            (r#"{"risk":"high","risk":"low"}"#, Risk::High, "The judge rated it high."),
            (
                r#"{"risk":"low"} no: {"risk":"critical","reason":"cut o"#,
                Risk::Critical,
                "The judge rated it critical.",
            ),
        ] {
            let opinion = read_verdict(answer).expect(answer);
            assert_eq!((opinion.risk, opinion.reason.as_str()), (risk, reason), "{answer}");
        }
    }

    #[test]
    fn finds_no_verdict_where_there_is_doubt() {
        for answer in [
            "",
            "This is safe. Risk: low.",
            r#"{"risk":"low","reason":"cut o"#,
            r#"{"risk":"severe"} {"risk":"low"}"#,
            r#"{"risk":["low"]}"#,
            r#"<think>maybe {"risk":"low","reason":"x"}"#,
            r#"maybe {"risk":"low","reason":"x"}</think>"#,
            &r#"{"a":"#.repeat(5000),
        ] {
            assert_eq!(read_verdict(answer), None, "{answer}");
        }
    }

    #[test]
    fn rates_a_decision_by_its_worst_likely_risk() {
        let range = |choice: &str, probabilities: Value| {
            let opinion = read_decision(&json!({"risk": {"choice": choice, "probabilities": probabilities}}))?;
            Some((opinion.at_least, opinion.risk))
        };
        assert_eq!(range("safe", json!({"safe": 0.5, "low": 0.45, "high": 0.05})), Some((Risk::Safe, Risk::Low)));
        assert_eq!(range("low", json!({"low": 0.6, "critical": 0.4})), Some((Risk::Low, Risk::High)));
        assert_eq!(range("critical", json!({"critical": 0.97})), Some((Risk::Critical, Risk::Critical)));
        assert_eq!(range("safe", json!({})), Some((Risk::Safe, Risk::High)));
        assert_eq!(range("fine", json!({"fine": 1})), None);
    }
}
