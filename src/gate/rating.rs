//! Turns risks into a verdict: user rules, approvals, `blockLevel` and the mode, part by part. It needs no judge, log
//! or event loop.

use std::cell::{LazyCell, OnceCell};
use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::Path;

use super::case::{Case, Level};
use super::classification::{Classification, Source, Verdict};
use super::settings::{Consult, Fallback, Mode, Settings};
use super::shapes::{Shape, Shapes};
use super::user_rules::{Fit, Scene, UserRule, is_writer, real, resolve};
use crate::judge::{Ruling, Stage};
use crate::policy::{Finding, Part, Risk};
use crate::workspace::Host;

/// All that a verdict depends on, apart from the case and the judge.
#[derive(Clone, Copy)]
pub struct Terms<'a> {
    pub settings: &'a Settings,
    pub mode: Mode,
    pub host: &'a Host,
    /// Whether the user has approved a shape in the call's project.
    pub approved: &'a dyn Fn(&Shape) -> bool,
}

/// One reason why a part does not just run.
#[derive(Debug, Clone)]
pub struct Stop {
    pub part: usize,
    /// Its place among the part's findings, where a rule of ours is the cause.
    pub finding: Option<usize>,
    pub classification: Classification,
}

/// What the user has said of a part.
#[derive(Debug, Clone, Default)]
pub struct Standing {
    /// The `allow` rule that covers it.
    allowed_by: Option<String>,
    /// The `ask` or `deny` rule that stops it.
    stopped_by: Option<String>,
    /// Whether a rule or approval lets it run where it would else ask or be judged.
    pub is_waived: bool,
}

impl Standing {
    pub fn user_rule(&self) -> Option<&str> {
        self.stopped_by.as_deref().or(self.allowed_by.as_deref())
    }

    pub fn is_approved(&self) -> bool {
        self.is_waived && self.allowed_by.is_none()
    }
}

#[derive(Debug, Clone)]
pub struct Rating {
    pub classification: Classification,
    /// The strictest first. Empty where the judge or the fallback stops the call.
    pub stops: Vec<Stop>,
    /// The parts that the judge must rate before the call runs unprompted.
    pub for_judge: Vec<usize>,
    pub standings: Vec<Standing>,
    /// `Scene::subfolder`, found on first need.
    folder: OnceCell<Option<String>>,
}

impl Terms<'_> {
    /// The verdict on a risk that nothing waives.
    fn verdict_on(&self, risk: Risk) -> Verdict {
        match (self.mode, risk) {
            (Mode::Standard, Risk::Critical) => Verdict::Deny,
            (Mode::Relaxed, Risk::Critical) => Verdict::Ask,
            (Mode::Standard, risk) if risk >= self.settings.block_level => Verdict::Ask,
            _ => Verdict::Allow,
        }
    }
}

impl Rating {
    pub fn of(case: &Case, terms: &Terms) -> Self {
        let (risk, reason, category) = case.summary();
        let classification = Classification::new(Verdict::Allow, risk, Source::Rules, reason, category);
        let mut rating = Self {
            classification,
            stops: Vec::new(),
            for_judge: Vec::new(),
            standings: Vec::new(),
            folder: OnceCell::new(),
        };
        if terms.mode == Mode::Yolo {
            let standings = vec![Standing::default(); case.assessment.parts.len()];
            return Self { classification: Classification::yolo(), standings, ..rating };
        }
        let project = LazyCell::new(|| terms.host.project_of(&case.call.cwd));
        let scene = Scene { call: &case.call, host: terms.host, project: &|| (*project).clone() };
        let shapes = Shapes::new(case);
        for index in 0..case.assessment.parts.len() {
            let standing = rating.rate_part(index, case, terms, scene, &shapes);
            rating.standings.push(standing);
        }

        let strictness = |Stop { classification: stop, .. }: &Stop| {
            (stop.verdict, stop.risk.0 == Some(Risk::Critical), stop.source == Source::User, stop.risk.0)
        };
        rating.stops.sort_by_key(|stop| Reverse(strictness(stop)));
        if let Some(first) = rating.stops.first() {
            let worst = rating.stops.iter().filter_map(|stop| stop.classification.risk.0).max();
            rating.classification = Classification { risk: Level(worst), ..first.classification.clone() };
        } else if let Some(waived) = rating.standings.iter().find(|standing| standing.is_waived) {
            let by = waived.allowed_by.as_ref().map_or("an approval".into(), |rule| format!("the rule {rule}"));
            let allowed =
                Classification::new(Verdict::Allow, risk, Source::User, format!("Allowed by {by}. {reason}"), category);
            rating.classification = Classification { rule: waived.allowed_by.clone(), ..allowed };
        }
        rating
    }

    fn rate_part(&mut self, index: usize, case: &Case, terms: &Terms, scene: Scene, shapes: &Shapes) -> Standing {
        let (part, settings) = (&case.assessment.parts[index], terms.settings);
        // An `allow` rule covers what its part runs. An approval does not: its shape may leave that out.
        let inherited = part.parent.and_then(|parent| self.standings[parent].allowed_by.clone());
        let allowing = || settings.allow.iter().find(|rule| rule.fit(part, scene) == Fit::Exactly);
        let allowed_by = inherited.or_else(|| allowing().map(|rule| rule.text.clone()));
        let mut standing = Standing { allowed_by, ..Standing::default() };
        let mut stop = |finding, classification| self.stops.push(Stop { part: index, finding, classification });

        if let Some(classification) = user_stop(part, index == 0, settings, scene) {
            standing.stopped_by.clone_from(&classification.rule);
            stop(None, classification);
        }
        if case.is_flawed && index + 1 == case.assessment.parts.len() && part.findings.is_empty() {
            let problem = part.open.as_deref().unwrap_or_default();
            stop(None, Classification::unrated(Verdict::Ask, Source::Rules, problem, "limit"));
        }
        for (place, finding) in part.findings.iter().enumerate() {
            let Finding { rule, reason, .. } = finding;
            // The agent must not loosen the gate, nor hide a critical part behind a limit.
            let always_asks = matches!(rule.category(), "config" | "limit");
            let verdict = terms.verdict_on(rule.risk).max(if always_asks { Verdict::Ask } else { Verdict::Allow });
            if verdict == Verdict::Allow || rule.risk == Risk::Low && is_ordinary_edit(part, scene) {
                continue;
            }
            let can_be_waived = rule.risk < Risk::Critical && rule.category() != "limit";
            let is_allowed = standing.allowed_by.is_some() && !always_asks;
            let is_approved =
                || !finding.patterns.is_empty() && shapes.of_finding(index, finding).iter().all(terms.approved);
            if can_be_waived && (is_allowed || is_approved()) {
                standing.is_waived = true;
            } else {
                let found =
                    Classification::new(verdict, Level(Some(rule.risk)), Source::Rules, reason, rule.category());
                stop(
                    Some(place),
                    Classification { rule: Some(rule.id.into()), safer: rule.safer.map(Into::into), ..found },
                );
            }
        }

        let is_consulted = settings.consult == Consult::All && is_shell_or_mcp(&case.call.tool);
        if part.open.is_some() || is_consulted && !standing.is_waived {
            let folder = self.folder.get_or_init(|| scene.subfolder()).as_deref();
            let is_approved = || shapes.of_open_part(index, folder).is_some_and(|shape| (terms.approved)(&shape));
            if standing.allowed_by.is_some() || is_approved() {
                standing.is_waived = true;
            } else {
                self.for_judge.push(index);
            }
        }
        standing
    }

    /// Whether the verdict waits for the judge. A call that a known part stops does not.
    pub fn needs_judge(&self) -> bool {
        self.stops.is_empty() && !self.for_judge.is_empty()
    }

    /// For each part, whether the judge may take it as settled.
    pub fn settled_parts(&self) -> Vec<bool> {
        let mut settled: Vec<bool> = self.standings.iter().map(|standing| standing.is_waived).collect();
        self.for_judge.iter().for_each(|&index| settled[index] = false);
        settled
    }

    /// Takes the judge's word, which can raise the rules' risk and never lower it.
    pub fn apply(&mut self, ruling: &Ruling, case: &Case, terms: &Terms) {
        let judged = ruling.opinion.as_ref().map(|(opinion, stage)| {
            let source = match stage {
                _ if ruling.cached => Source::Cache,
                Stage::Screen => Source::Screen,
                Stage::Review => Source::Review,
            };
            let risk = Level(Some(opinion.risk.max(case.assessment.risk())));
            let category = opinion.category.as_deref().unwrap_or("judge");
            let mut judged =
                Classification::new(terms.verdict_on(opinion.risk), risk, source, &opinion.reason, category);
            if ruling.incomplete && judged.verdict == Verdict::Allow {
                let reason = "The judge could not be shown all of this call, so its word does not allow it.";
                judged = Classification::new(Verdict::Ask, self.classification.risk, source, reason, "limit");
            }
            (judged, opinion.at_least)
        });
        self.classification = match (judged, &ruling.failure) {
            (Some((judged, _)), None) => judged,
            (judged, failure) => {
                let verdict = match terms.settings.fallback {
                    Fallback::Allow => Verdict::Allow,
                    Fallback::Confirm => Verdict::Ask,
                    Fallback::Block => Verdict::Deny,
                };
                let problem =
                    failure.as_ref().map_or("it was not asked", |failure| failure.detail.trim_end_matches('.'));
                let problem: String = problem.chars().take(400).collect();
                let mut reason = format!("The judge gave no verdict: {problem}.");
                let mut risk = self.classification.risk;
                // No review could have lowered a high, so neither does a review that fails.
                let mut least = Verdict::Allow;
                if let Some((screened, at_least)) = judged {
                    (reason, risk) =
                        (format!("{} The review gave no verdict: {problem}.", screened.reason), screened.risk);
                    least = if at_least >= Risk::High { screened.verdict } else { least };
                }
                Classification {
                    error_detail: failure.as_ref().map(|failure| failure.detail.clone()),
                    raw_response: failure.as_ref().and_then(|failure| failure.raw_response.clone()),
                    ..Classification::new(verdict.max(least), risk, Source::Fallback, reason, "judge-failure")
                }
            }
        };
    }

    /// What an approval of this call would remember. Empty where that would not keep it from asking again.
    pub fn shapes_to_remember(&self, case: &Case) -> Vec<Shape> {
        let shapes = Shapes::new(case);
        let of_stop = |stop: &Stop| {
            let finding = &case.assessment.parts[stop.part].findings[stop.finding?];
            Some(shapes.of_finding(stop.part, finding))
                .filter(|all| !all.is_empty() && finding.rule.category() != "limit")
        };
        let all: Option<Vec<Vec<Shape>>> = if self.classification.risk.0 == Some(Risk::Critical) {
            None
        } else if self.stops.is_empty() {
            let folder = self.folder.get().and_then(Option::as_deref);
            self.for_judge.iter().map(|&part| shapes.of_open_part(part, folder).map(|shape| vec![shape])).collect()
        } else {
            self.stops.iter().map(of_stop).collect()
        };
        let mut seen = HashSet::new();
        all.into_iter().flatten().flatten().filter(|shape| seen.insert(shape.clone())).collect()
    }
}

fn user_stop(part: &Part, is_first: bool, settings: &Settings, scene: Scene) -> Option<Classification> {
    let best = |rules: &[UserRule]| {
        let fit = |rule: &UserRule| rule.fit(part, scene).max(if is_first { rule.fit_call(scene) } else { Fit::No });
        let fits = rules.iter().map(|rule| (fit(rule), rule)).filter(|(fit, _)| *fit > Fit::No);
        fits.max_by_key(|(fit, _)| *fit).map(|(fit, rule)| (fit, rule.text.clone()))
    };
    let (verdict, how, rule) = match best(&settings.deny) {
        Some((Fit::Perhaps, rule)) => (Verdict::Ask, "may match the deny rule", rule),
        Some((_, rule)) => (Verdict::Deny, "matches the deny rule", rule),
        None => (Verdict::Ask, "matches the ask rule", best(&settings.ask)?.1),
    };
    let risk = Level(Some(part.risk()).filter(|risk| part.open.is_none() || *risk >= Risk::Medium));
    let stop = Classification::new(verdict, risk, Source::User, format!("It {how} {rule}."), "user-rule");
    Some(Classification { rule: Some(rule), ..stop })
}

fn is_shell_or_mcp(tool: &str) -> bool {
    matches!(tool, "bash" | "powershell" | "mcp") || tool.starts_with("mcp__")
}

/// Whether a part is an `edit` or `write` inside the workspace, which runs at any `blockLevel` if it is low.
fn is_ordinary_edit(part: &Part, scene: Scene) -> bool {
    let is_inside = |path: &String| {
        let mut more = scene.host.workspaces.iter().map(|folder| real(&resolve(folder, scene.project, scene.host)));
        Path::new(path).starts_with((scene.project)()) || more.any(|folder| Path::new(path).starts_with(folder))
    };
    is_writer(&scene.call.tool) && part.paths.iter().all(is_inside)
}
