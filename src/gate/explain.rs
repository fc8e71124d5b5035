//! Says what the gate would do with a call, and why, part by part.

use futures_util::future::LocalBoxFuture;
use serde::Serialize;
use serde_with::skip_serializing_none;

use super::Gate;
use super::case::{Case, Received};
use super::check::{Inquiry, unless};
use super::classification::Classification;
use super::display::{Offsets, TextSpan, escape, escape_all};
use super::rating::Rating;
use crate::judge::{Ruling, Ticket};
use crate::policy::{Finding, Risk};

/// Its strings are escaped as for the dialog.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Explanation {
    #[serde(flatten)]
    pub classification: Classification,
    pub open: bool,
    /// The verdict is the fallback's, since the judge was not asked.
    pub needs_judge: bool,
    pub parts: Vec<ExplainedPart>,
}

#[skip_serializing_none]
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct ExplainedPart {
    pub text: String,
    /// In the command as given.
    pub span: TextSpan,
    /// The index of the part that runs it.
    pub parent: Option<usize>,
    /// The script that it runs.
    pub script: Option<String>,
    #[cfg_attr(test, ts(type = "Risk"))]
    pub risk: Risk,
    pub effects: Vec<String>,
    /// What the rules did not understand.
    pub open: Option<String>,
    pub findings: Vec<ExplainedFinding>,
    pub user_rule: Option<String>,
    pub approved: bool,
}

#[skip_serializing_none]
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct ExplainedFinding {
    pub rule: &'static str,
    #[cfg_attr(test, ts(type = "Risk"))]
    pub risk: Risk,
    pub reason: String,
    pub safer: Option<&'static str>,
    pub subjects: Vec<String>,
    pub patterns: Vec<String>,
}

impl Gate {
    /// What `check` would do, without a question, the breaker or the log.
    pub async fn explain(
        &self,
        received: Received,
        asks_judge: bool,
        abort: LocalBoxFuture<'static, ()>,
    ) -> Explanation {
        let work = async {
            let ticket = Ticket::default();
            let inquiry = Inquiry {
                host: self.host(),
                ticket: &ticket,
                conversation: None,
                uses_approvals: true,
                is_early: false,
            };
            let case = self.open_case(received, None, inquiry.host.clone(), true).await;
            let mut rating = self.with_terms(&case, &inquiry, |terms| Rating::of(&case, terms));
            let needs_judge = rating.needs_judge() && !asks_judge && self.refusals.borrow().ruling_on(&case).is_none();
            if needs_judge {
                self.with_terms(&case, &inquiry, |terms| rating.apply(&Ruling::default(), &case, terms));
                rating.classification.reason = case.summary().1.into();
                rating.classification.category = case.summary().2.into();
            } else if rating.needs_judge() {
                rating = self.weigh(&case, &inquiry).await.0;
            }
            explanation(&case, rating, needs_judge)
        };
        let aborted = || Explanation {
            classification: Classification::aborted(),
            open: true,
            needs_judge: false,
            parts: Vec::new(),
        };
        unless(abort, work).await.unwrap_or_else(aborted)
    }
}

fn explanation(case: &Case, rating: Rating, needs_judge: bool) -> Explanation {
    let offsets = Offsets::new(case.command().unwrap_or_default());
    let finding = |Finding { rule, reason, subjects, patterns }: &Finding| ExplainedFinding {
        rule: rule.id,
        risk: rule.risk,
        reason: escape(reason),
        safer: rule.safer,
        subjects: escape_all(subjects),
        patterns: escape_all(patterns),
    };
    let parts = case.assessment.parts.iter().zip(&rating.standings).map(|(part, standing)| ExplainedPart {
        text: escape(&part.text),
        span: offsets.span(part.span),
        parent: part.parent,
        script: part.script.map(|script| escape(&case.assessment.scripts[script].name)),
        risk: part.risk(),
        effects: escape_all(&part.effects),
        open: part.open.as_deref().map(escape),
        findings: part.findings.iter().map(finding).collect(),
        user_rule: standing.user_rule().map(escape),
        approved: standing.is_approved(),
    });
    let parts = parts.collect();
    let mut classification = rating.classification;
    let Classification { reason, category, rule, error_detail, raw_response, .. } = &mut classification;
    for text in [reason, category].into_iter().chain(rule).chain(error_detail).chain(raw_response) {
        *text = escape(text);
    }
    Explanation { classification, open: case.assessment.is_open(), needs_judge, parts }
}
