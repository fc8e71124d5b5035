//! The question to the user, with all that a dialog shows, and the answer.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use super::case::{Case, Level};
use super::classification::{Classification, Source};
use super::display::{Offsets, TextSpan, escape, escape_all, layout};
use super::rating::Rating;
use super::shapes::Shape;
use crate::judge::with_parsed_args;
use crate::policy::Risk;
use crate::shell::Span;

/// How many more parts are listed. The whole text is always there.
const MAX_LISTED: usize = 50;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Choice {
    Once,
    Session,
    Always,
    Deny,
}

#[derive(Debug, Clone)]
pub struct Answer {
    pub choice: Choice,
    /// Why not, for the agent.
    pub feedback: Option<String>,
}

impl Answer {
    /// Whatever is not a plain yes is a no.
    pub fn read(value: &Value) -> Self {
        let choice = if *value == true {
            Some(Choice::Once)
        } else {
            value.as_str().and_then(|_| Choice::deserialize(value).ok())
        };
        let feedback = value["deny"].as_str().map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned);
        Self { choice: choice.unwrap_or(Choice::Deny), feedback }
    }
}

/// A part that asks. Its strings are escaped.
#[skip_serializing_none]
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct AskingPart {
    /// The part itself. Inside a script, the line that the script would run.
    pub part: String,
    /// Where it stands in the question's `text`.
    pub span: TextSpan,
    /// The script that holds it.
    pub script: Option<String>,
    pub risk: Level,
    pub reason: String,
    pub safer: Option<String>,
    /// What would be lost, shown, sent or changed.
    pub subjects: Vec<String>,
}

/// What a dialog shows. Control characters and bidi marks are escaped, and only line feeds stay.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Question {
    pub tool: String,
    pub cwd: String,
    /// The whole command, or the call as a signature.
    pub text: String,
    #[serde(flatten)]
    pub lead: AskingPart,
    pub source: Source,
    pub category: String,
    pub also_asks: Vec<AskingPart>,
    /// Open parts that nobody has rated.
    pub not_understood: Vec<String>,
    /// Exactly what `session` and `always` would remember.
    pub patterns: Vec<String>,
    pub choices: Vec<Choice>,
    pub preselected: Choice,
}

impl Question {
    /// `shapes` are what an approval would remember, and `can_store` whether they may go to disk.
    pub fn new(case: &Case, rating: &Rating, shapes: &[Shape], can_store: bool) -> Self {
        let (call, parts) = (&case.call, &case.assessment.parts);
        let text = case.command().map_or_else(|| layout(&call.tool, &with_parsed_args(call)), str::to_owned);
        let offsets = Offsets::escaped(&text);
        let locate = |index: Option<usize>| {
            let part =
                index.map(|index| &parts[index]).filter(|part| call.tool == "bash" && part.span.start < part.span.end);
            let span = part.map_or(Span { start: 0, end: text.len() }, |part| part.span);
            let script = part.and_then(|part| case.script_around(part));
            let own_text = part.filter(|_| script.is_some()).map(|part| part.text.as_str());
            (
                escape(own_text.or(text.get(span.start..span.end)).unwrap_or(&text)),
                offsets.span(span),
                script.map(escape),
            )
        };
        let asking = |index: Option<usize>, why: &Classification, subjects: &[String]| {
            let (part, span, script) = locate(index);
            let (reason, safer) = (escape(&why.reason), why.safer.as_deref().map(escape));
            AskingPart { part, span, script, risk: why.risk, reason, safer, subjects: escape_all(subjects) }
        };

        let whole = &rating.classification;
        let mut stops = rating.stops.iter().take(MAX_LISTED).map(|stop| {
            let subjects = stop.finding.map_or(&[][..], |finding| &parts[stop.part].findings[finding].subjects);
            asking(Some(stop.part), &stop.classification, subjects)
        });
        let open: Vec<usize> = rating.for_judge.iter().copied().filter(|&index| parts[index].open.is_some()).collect();
        // The judge rates the call as a whole, so a part is marked only where it is the one open part.
        let only_open = open.first().copied().filter(|_| open.len() == 1);
        let lead = stops.next().unwrap_or_else(|| asking(only_open, whole, &[]));
        let is_unrated = !rating.stops.is_empty() || whole.source == Source::Fallback;
        let unrated = open.iter().filter(|_| is_unrated).take(MAX_LISTED);
        let offers = [
            (Choice::Once, true),
            (Choice::Session, !shapes.is_empty()),
            (Choice::Always, !shapes.is_empty() && can_store),
            (Choice::Deny, true),
        ];
        Self {
            tool: escape(&call.tool),
            cwd: escape(&call.cwd),
            text: escape(&text),
            lead: AskingPart { risk: whole.risk, ..lead },
            source: whole.source,
            category: escape(&whole.category),
            also_asks: stops.collect(),
            not_understood: unrated.map(|&index| locate(Some(index)).0).collect(),
            patterns: escape_all(shapes.iter().map(|shape| match &shape.script {
                Some(script) => format!("{} (until {script} changes)", shape.pattern),
                None => shape.pattern.clone(),
            })),
            choices: offers.into_iter().filter_map(|(choice, is_offered)| is_offered.then_some(choice)).collect(),
            preselected: if whole.risk.0 >= Some(Risk::High) { Choice::Deny } else { Choice::Once },
        }
    }
}
