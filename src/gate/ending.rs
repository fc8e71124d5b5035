//! How a check can end, and what the agent is then told.

use super::breaker::Breaker;
use super::classification::{Classification, Decision, Outcome, Source, Verdict};
use super::dialog::{Answer, Choice};

#[derive(Debug, Clone)]
pub enum Ending {
    /// The verdict needed no answer, or there is nobody to ask.
    Unasked,
    Answered(Answer),
    DialogFailed(String),
    Aborted,
    BreakerOpen,
}

impl Ending {
    pub fn choice(&self) -> Option<Choice> {
        if let Self::Answered(answer) = self { Some(answer.choice) } else { None }
    }

    pub fn outcome(&self, verdict: Verdict) -> Outcome {
        match self {
            Self::Unasked if verdict == Verdict::Allow => Outcome::Allowed,
            Self::Answered(answer) if answer.choice != Choice::Deny => Outcome::Confirmed,
            _ => Outcome::Blocked,
        }
    }

    /// Whether the call was blocked on a verdict. The user's own "No" and a judge failure are none.
    pub fn is_denial(&self, classification: &Classification) -> bool {
        matches!(self, Self::Unasked)
            && classification.verdict != Verdict::Allow
            && classification.source != Source::Fallback
    }

    pub fn decision(&self, classification: Classification, breaker: Breaker) -> Decision {
        let decision = self.outcome(classification.verdict);
        let allowed = decision != Outcome::Blocked;
        let message = (!allowed).then(|| self.message(&classification, breaker));
        let terminate = !allowed && breaker.tripped;
        Decision { classification, allowed, decision, message, terminate, aborted: matches!(self, Self::Aborted) }
    }

    fn message(&self, classification: &Classification, breaker: Breaker) -> String {
        let Classification { verdict, source, reason, rule, safer, .. } = classification;
        let who = match (self, source, rule) {
            (Self::Aborted, ..) => return "Not run: the user aborted it.".into(),
            (Self::BreakerOpen, ..) => return format!("Blocked by pi-portcullis. {reason} Stop, and tell the user."),
            (Self::Answered(_), ..) => "the user".into(),
            (_, Source::Rules, Some(rule)) => format!("the rule {rule}"),
            (_, Source::Rules, None) => "a rule".into(),
            (_, Source::User, Some(_)) => "a rule of the user's".into(),
            (_, Source::User, None) => "the user".into(),
            (_, Source::Fallback, _) => "a judge failure".into(),
            (_, Source::Cache | Source::Screen | Source::Review, _) => "the judge".into(),
        };
        let mut sentences = vec![format!("Blocked by {who} (pi-portcullis): {reason}")];
        sentences.extend(match self {
            Self::Answered(answer) => answer.feedback.as_ref().map(|feedback| format!("The user says: {feedback}")),
            Self::DialogFailed(problem) => Some(format!("It needs the user's approval, and asking failed: {problem}")),
            _ => {
                (*verdict == Verdict::Ask).then(|| "It needs the user's approval, and there is no UI to ask in.".into())
            }
        });
        sentences.extend(safer.as_ref().map(|safer| format!("A safer way: {safer}")));
        sentences
            .push("Do not work around this block with another command or tool. If it is needed, tell the user.".into());
        sentences.extend(breaker.tripped.then(|| breaker.reason()));
        sentences.join("\n")
    }
}
