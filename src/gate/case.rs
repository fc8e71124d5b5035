//! A call together with what the rules made of it. Nothing that goes wrong in the rules gets past here.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use serde::Serialize;

use super::display::{Offsets, TextSpan};
use super::worker::off_thread;
use crate::effects::Call;
use crate::policy::{self, Assessment, Context, Finding, Part, Risk};
use crate::shell::Span;
use crate::workspace::{Changes, Footprint, Host};

/// Why a call cannot be rated in full. Such a call asks, and the judge has no say.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Flaw {
    TooLarge(String),
    Unreadable(String),
}

/// A call as it came from outside.
#[derive(Debug, Clone, PartialEq)]
pub struct Received {
    pub call: Arc<Call>,
    pub flaw: Option<Flaw>,
}

#[derive(Debug, Clone)]
pub struct Case {
    pub call: Arc<Call>,
    pub assessment: Assessment,
    /// Whether the last part stands for a `Flaw`.
    pub is_flawed: bool,
}

/// An owned `Context`, which can go to another thread.
#[derive(Debug, Clone, Default)]
pub struct Surroundings {
    pub host: Arc<Host>,
    pub footprint: Arc<Footprint>,
    pub siblings: Vec<Arc<Changes>>,
    pub explain: bool,
}

impl Surroundings {
    /// Runs the rules, and gives `None` if they panic.
    fn run<T>(&self, rules: impl FnOnce(Context) -> T) -> Option<T> {
        let siblings: Vec<&Changes> = self.siblings.iter().map(Arc::as_ref).collect();
        let context =
            Context { host: &self.host, footprint: &self.footprint, siblings: &siblings, explain: self.explain };
        catch_unwind(AssertUnwindSafe(|| rules(context))).ok()
    }
}

impl Case {
    /// Rates a call on this thread where that is quick, and else on another.
    pub async fn open(received: Received, surroundings: Surroundings) -> Self {
        let Received { call, flaw } = received;
        let assessment = if matches!(flaw, Some(Flaw::TooLarge(_))) {
            Some(Assessment::default())
        } else {
            match surroundings.run(|context| policy::assess_at_once(&call, context)) {
                Some(None) => {
                    let call = call.clone();
                    off_thread(move || surroundings.run(|context| policy::assess(&call, context))).await.flatten()
                }
                at_once => at_once.flatten(),
            }
        };
        Self::new(call, assessment, flaw)
    }

    /// Rates a call on this thread, which needs a stack as large as a worker's.
    pub fn assess(call: Call, context: Context) -> Self {
        let assessment = catch_unwind(AssertUnwindSafe(|| policy::assess(&call, context))).ok();
        Self::new(Arc::new(call), assessment, None)
    }

    fn new(call: Arc<Call>, assessment: Option<Assessment>, flaw: Option<Flaw>) -> Self {
        let crash = || Flaw::Unreadable("The rules failed on this call, which is a fault in pi-portcullis.".into());
        let flaw = flaw.or_else(|| assessment.is_none().then(crash));
        let mut case = Self { call, assessment: assessment.unwrap_or_default(), is_flawed: flaw.is_some() };
        let (problem, rule) = match flaw {
            None => return case,
            Some(Flaw::TooLarge(problem)) => (problem, Some(&crate::rules::LIMIT_EXCEEDED)),
            Some(Flaw::Unreadable(problem)) => (problem, None),
        };
        let finding = |rule| Finding { rule, reason: problem.clone(), subjects: Vec::new(), patterns: Vec::new() };
        case.assessment.parts.push(Part {
            span: Span { start: 0, end: case.command().map_or(0, str::len) },
            text: case.call.tool.clone(),
            findings: rule.map(finding).into_iter().collect(),
            open: Some(problem),
            ..Part::default()
        });
        case
    }

    /// The text that spans point into.
    pub fn command(&self) -> Option<&str> {
        matches!(self.call.tool.as_str(), "bash" | "powershell").then(|| self.call.input["command"].as_str()).flatten()
    }

    /// The parts that run `part`, from the nearest outwards.
    pub fn runners<'a>(&'a self, part: &Part) -> impl Iterator<Item = usize> + 'a {
        std::iter::successors(part.parent, |&index| self.assessment.parts[index].parent)
    }

    /// The name of the script whose text holds `part`.
    pub fn script_around(&self, part: &Part) -> Option<&str> {
        let script = self.runners(part).find_map(|index| self.assessment.parts[index].script)?;
        Some(&self.assessment.scripts[script].name)
    }

    /// The rules' word alone: the level, its reason and its category.
    pub fn summary(&self) -> (Level, &str, &'static str) {
        let open = self.assessment.parts.iter().find_map(|part| part.open.as_deref());
        match (self.assessment.worst(), open) {
            (Some((_, worst)), _) if open.is_none() || worst.rule.risk >= Risk::Medium => {
                (Level(Some(worst.rule.risk)), &worst.reason, worst.rule.category())
            }
            (_, Some(open)) => (Level(None), open, "open"),
            _ => (Level(Some(Risk::Safe)), "It only reads, and shows no secret.", "read"),
        }
    }

    pub fn policy_result(&self) -> PolicyResult<'_> {
        let (risk, reason, category) = self.summary();
        let mut findings = Vec::new();
        let offsets = Offsets::new(self.command().unwrap_or_default());
        for part in &self.assessment.parts {
            findings.extend(part.findings.iter().map(|Finding { rule, reason, .. }| PolicyFinding {
                rule: rule.id,
                risk: rule.risk,
                reason,
                span: offsets.span(part.span),
            }));
        }
        PolicyResult { risk, open: self.assessment.is_open(), reason, category, findings }
    }
}

/// A risk, or `unknown` for a call that is open and has nothing at medium or above.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(test, derive(ts_rs::TS), ts(type = r#"Risk | "unknown""#))]
pub struct Level(pub Option<Risk>);

impl Serialize for Level {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.0.map_or("unknown", Risk::name))
    }
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct PolicyResult<'a> {
    pub risk: Level,
    /// Whether some part was not understood.
    pub open: bool,
    pub reason: &'a str,
    pub category: &'a str,
    pub findings: Vec<PolicyFinding<'a>>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct PolicyFinding<'a> {
    pub rule: &'a str,
    #[cfg_attr(test, ts(type = "Risk"))]
    pub risk: Risk,
    pub reason: &'a str,
    pub span: TextSpan,
}
