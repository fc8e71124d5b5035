//! Rates recorded calls as the gate would now, with the user's settings and approvals. It runs nothing, asks no judge
//! and writes nothing.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use ignore::WalkBuilder;
use serde::{Deserialize, Serialize};

use super::lines::{Line, read_lines};
use super::ranking::{Ranked, Ranking};
use super::recording::{Recorded, Step};
use super::shown;
use super::suggestion::{Suggestion, Suggestions};
use crate::effects::Call;
use crate::gate::approvals::Store;
use crate::gate::case::{Case, Level};
use crate::gate::classification::Verdict;
use crate::gate::display::escape;
use crate::gate::log::command_of;
use crate::gate::rating::{Rating, Terms};
use crate::gate::settings::Settings;
use crate::gate::settings_files::SettingsFiles;
use crate::gate::shapes::{Shape, can_store};
use crate::judge::Redactor;
use crate::policy::Context;
use crate::workspace::{Changes, Footprint, Host};

/// Each call is rated against each sibling, so a codemode script's thousands of calls are taken in batches.
const SIBLINGS_IN_VIEW: usize = 50;
const PROGRESS_EVERY: Duration = Duration::from_secs(1);

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct ReplayOptions {
    /// Session or traffic files, and folders to search for `.jsonl` files.
    pub files: Vec<String>,
    /// Stands in for the folder of every call.
    pub cwd: Option<String>,
    /// Whether to fill `stops`.
    pub list: Option<bool>,
}

#[derive(Debug, Clone, Copy, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ReplayProgress {
    pub calls: u32,
    pub bytes: f64,
    pub total_bytes: f64,
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ReplayReport {
    pub files: u32,
    /// The sum of `allow`, `judge`, `ask` and `deny`.
    pub calls: u32,
    pub allow: u32,
    pub judge: u32,
    pub ask: u32,
    pub deny: u32,
    /// The prompts that are left when each is answered with "always in this project", where that is on offer.
    pub ask_after_approvals: u32,
    /// The rules that asked or denied most often.
    pub rules: Vec<Ranked>,
    /// The programs and tools that were left to the judge most often.
    pub open: Vec<Ranked>,
    pub suggestions: Vec<Suggestion>,
    pub stops: Vec<ReplayedStop>,
    pub problems: Vec<String>,
}

/// A call that would ask or be denied.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ReplayedStop {
    pub file: String,
    pub line: u32,
    pub verdict: Verdict,
    pub risk: Level,
    pub command: String,
    pub reason: String,
}

/// What holds for the calls in one folder.
struct Place {
    cwd: String,
    project: String,
    host: Host,
    settings: Settings,
}

/// What the agent of the session being read has done.
#[derive(Default)]
struct Agent {
    cwd: Option<String>,
    footprint: Footprint,
    /// The changes of the calls that have no result yet, by id.
    running: HashMap<String, Changes>,
}

struct Replay<'a> {
    options: &'a ReplayOptions,
    host: &'a Host,
    redactor: &'a Redactor,
    places: HashMap<String, Rc<Place>>,
    /// By project: the user's approvals, and those that answering "always" would have added.
    approved: HashSet<(String, Shape)>,
    granted: HashSet<(String, Shape)>,
    rules: Ranking,
    open: Ranking,
    suggestions: Suggestions,
    notices: HashSet<String>,
    report: ReplayReport,
}

/// It blocks, and needs a stack as large as a worker's.
pub fn replay(
    options: &ReplayOptions,
    host: &Host,
    redactor: &Redactor,
    mut show: impl FnMut(ReplayProgress),
) -> Result<ReplayReport, String> {
    let files = find_files(&options.files)?;
    let size = |path: &PathBuf| path.metadata().map_or(0, |found| found.len());
    let total_bytes = files.iter().map(size).sum::<u64>() as f64;
    let mut replay = Replay::new(options, host, redactor);
    let (mut done, mut shown_at) = (0, Instant::now());
    for path in &files {
        let mut agent = Agent::default();
        let read = read_lines(path, "a pi session or a list of commands", |line| {
            replay.take(path, &line, &mut agent)?;
            if shown_at.elapsed() >= PROGRESS_EVERY {
                shown_at = Instant::now();
                show(ReplayProgress { calls: replay.report.calls, bytes: (done + line.offset) as f64, total_bytes });
            }
            Ok(())
        });
        done += size(path);
        match read {
            Ok(problems) => {
                replay.report.files += 1;
                replay.report.problems.extend(problems);
            }
            Err(problem) if options.files.iter().any(|named| path == Path::new(named)) => return Err(problem),
            Err(problem) => replay.report.problems.push(problem),
        }
    }
    Ok(replay.finish())
}

fn find_files(names: &[String]) -> Result<Vec<PathBuf>, String> {
    let mut files = Vec::new();
    for name in names {
        let earlier = files.len();
        if !Path::new(name).is_dir() {
            files.push(name.into());
            continue;
        }
        for entry in WalkBuilder::new(name).standard_filters(false).sort_by_file_name(Ord::cmp).build() {
            let path = entry.map_err(|error| escape(&format!("Cannot read {error}")))?.into_path();
            if path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("jsonl")) && path.is_file() {
                files.push(path);
            }
        }
        if files.len() == earlier {
            return Err(format!("{} holds no .jsonl file.", escape(name)));
        }
    }
    Ok(files)
}

impl<'a> Replay<'a> {
    fn new(options: &'a ReplayOptions, host: &'a Host, redactor: &'a Redactor) -> Self {
        let mut report = ReplayReport::default();
        let stored = Store::of(host).read().map_err(|problem| report.problems.push(escape(&problem)));
        Self {
            options,
            host,
            redactor,
            places: HashMap::new(),
            approved: stored.into_iter().flatten().map(|approval| (approval.project, approval.shape)).collect(),
            granted: HashSet::new(),
            rules: Ranking::default(),
            open: Ranking::default(),
            suggestions: Suggestions::default(),
            notices: HashSet::new(),
            report,
        }
    }

    fn take(&mut self, path: &Path, line: &Line, agent: &mut Agent) -> Result<(), String> {
        let Step { starts_session, cwd, calls, succeeded } = Step::read(line.text)?;
        if starts_session {
            *agent = Agent::default();
        }
        agent.cwd = cwd.or(agent.cwd.take());
        if !calls.is_empty() {
            let cwd = self.options.cwd.as_ref().or(agent.cwd.as_ref()).filter(|cwd| Path::new(cwd).has_root());
            let place = self.place(cwd.ok_or("no absolute cwd is known for its call; give one with --cwd")?);
            let mut calls = calls.into_iter().peekable();
            while calls.peek().is_some() {
                for case in assess(calls.by_ref().take(SIBLINGS_IN_VIEW), &place, agent) {
                    self.count(&case, &place, path, line);
                }
            }
        }
        if let Some(changes) = succeeded.and_then(|id| agent.running.remove(&id)) {
            agent.footprint.record(&changes);
        }
        Ok(())
    }

    fn place(&mut self, cwd: &str) -> Rc<Place> {
        if let Some(place) = self.places.get(cwd) {
            return place.clone();
        }
        let files = SettingsFiles::read(self.host, cwd);
        let (settings, notices) = Settings::read(&files.settings, &files.project_settings);
        let is_new = |notice: &String| self.notices.insert(notice.clone());
        self.report
            .problems
            .extend(files.notices.into_iter().chain(notices).filter(is_new).map(|notice| escape(&notice)));
        let host = Host { workspaces: settings.workspaces.clone(), ..self.host.clone() };
        let place = Rc::new(Place { cwd: cwd.to_owned(), project: host.project_of(cwd), host, settings });
        self.places.insert(cwd.to_owned(), place.clone());
        place
    }

    fn rate(&self, case: &Case, place: &Place, with_granted: bool) -> Rating {
        let approved = |shape: &Shape| {
            let key = (place.project.clone(), shape.clone());
            self.approved.contains(&key) || with_granted && self.granted.contains(&key)
        };
        let Place { settings, host, .. } = place;
        Rating::of(case, &Terms { settings, mode: settings.mode, host, approved: &approved })
    }

    fn count(&mut self, case: &Case, place: &Place, path: &Path, line: &Line) {
        let rating = self.rate(case, place, false);
        let why = &rating.classification;
        self.report.calls += 1;
        match why.verdict {
            Verdict::Allow if rating.needs_judge() => {
                self.report.judge += 1;
                return self.open.add(open_name(case, &rating));
            }
            Verdict::Allow => return self.report.allow += 1,
            Verdict::Deny => self.report.deny += 1,
            Verdict::Ask => {
                self.report.ask += 1;
                self.suggestions.add(case, &rating, &place.host);
                self.answer_always(case, place);
            }
        }
        self.rules.add(why.rule.as_ref().unwrap_or(&why.category));
        if self.options.list == Some(true) {
            let mut redactor = self.redactor.clone();
            self.report.stops.push(ReplayedStop {
                file: escape(&path.to_string_lossy()),
                line: line.number,
                verdict: why.verdict,
                risk: why.risk,
                command: escape(&command_of(&case.call, &mut redactor)),
                reason: shown(&why.reason, &redactor),
            });
        }
    }

    fn answer_always(&mut self, case: &Case, place: &Place) {
        let rating = self.rate(case, place, true);
        if rating.classification.verdict == Verdict::Ask {
            self.report.ask_after_approvals += 1;
            let shapes = rating.shapes_to_remember(case);
            if can_store(&shapes, &case.call, self.redactor.clone()) {
                self.granted.extend(shapes.into_iter().map(|shape| (place.project.clone(), shape)));
            }
        }
    }

    fn finish(mut self) -> ReplayReport {
        let gone = self.places.keys().filter(|cwd| !Path::new(cwd).is_dir()).count();
        if gone > 0 {
            let advice = "so their calls are rated as if no file were there. --cwd names a folder to use instead.";
            self.report.problems.push(format!("{gone} of the {} folders no longer exist, {advice}", self.places.len()));
        }
        ReplayReport {
            rules: self.rules.top(escape),
            open: self.open.top(|name| shown(name, self.redactor)),
            suggestions: self.suggestions.top(),
            ..self.report
        }
    }
}

/// Rates the calls of one message, each with the changes of the others in view.
fn assess(recorded: impl Iterator<Item = Recorded>, place: &Place, agent: &mut Agent) -> Vec<Case> {
    let context = Context { host: &place.host, footprint: &agent.footprint, siblings: &[], explain: false };
    let first_look =
        |Recorded { id, tool, input }| (id, Case::assess(Call { tool, input, cwd: place.cwd.clone() }, context));
    let (ids, mut cases): (Vec<_>, Vec<_>) = recorded.map(first_look).unzip();
    if cases.len() > 1 {
        let changes: Vec<&Changes> = cases.iter().map(|case| &case.assessment.changes).collect();
        let second_look = |(index, case): (usize, &Case)| {
            let siblings = [&changes[..index], &changes[index + 1..]].concat();
            Case::assess(Call::clone(&case.call), Context { siblings: &siblings, ..context })
        };
        cases = cases.iter().enumerate().map(second_look).collect();
    }
    let running = ids.into_iter().zip(&cases).filter_map(|(id, case)| Some((id?, case.assessment.changes.clone())));
    agent.running.extend(running);
    cases
}

/// The program of the first part that goes to the judge, or the tool.
fn open_name<'a>(case: &'a Case, rating: &Rating) -> &'a str {
    let part =
        rating.for_judge.first().map(|&index| &case.assessment.parts[index]).filter(|_| case.call.tool == "bash");
    let program = part.and_then(|part| part.text.split_whitespace().find(|word| !word.contains('=')));
    program.unwrap_or(&case.call.tool)
}
