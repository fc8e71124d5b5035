//! Decides whether a call runs: settings, thresholds, modes, approvals, the breaker and the log.
//!
//! A `Gate` lives on one thread, its embedder's. Its futures leave that thread only for slow rules, the approvals file
//! and the network. No `RefCell` is borrowed while the embedder's code runs, since that may call the gate again.

pub mod approvals;
pub mod breaker;
pub mod case;
pub mod check;
pub mod classification;
pub mod dialog;
pub mod display;
mod ending;
pub mod explain;
pub mod log;
mod notices;
pub mod observe;
mod private_file;
pub mod rating;
mod refusals;
pub mod reports;
pub mod settings;
pub mod settings_files;
pub mod shapes;
mod turn;
pub mod user_rules;
pub mod worker;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use futures_util::future::LocalBoxFuture;
use serde::Serialize;

pub use notices::Notices;

use crate::judge::{Digest, Judge, Redactor, Session, Usage};
use crate::policy::Risk;
use crate::workspace::{Footprint, Host};
use approvals::{Approval, ListedApproval, Scope, Store};
use breaker::Breaker;
use classification::{Outcome, Source};
use display::escape;
use log::{Journal, LogEntry};
use refusals::Refusals;
use settings::{Fallback, Mode, Settings};
use turn::Turn;

/// What the gate needs from the program that it runs in.
pub trait Embedder: Session {
    /// The machine, by the environment as it is now.
    fn host(&self) -> Host;
    /// `None` where the embedder gives no conversation.
    fn conversation(&self) -> Option<Result<Digest, String>>;
    fn notices(&self) -> &RefCell<Notices>;
    fn show(&self, activity: Activity);
    /// Runs a task on the gate's thread, with nobody waiting for it.
    fn spawn(&self, task: LocalBoxFuture<'static, ()>);
}

/// Ordered, so that `max` is the one to show.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Activity {
    Idle,
    Judging,
    Waiting,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Status {
    pub mode: Mode,
    #[cfg_attr(test, ts(type = "Risk"))]
    pub block_level: Risk,
    pub fallback: Fallback,
    /// `provider/id`, or `none:` and why.
    pub judge: String,
    pub review: bool,
    /// During an outage.
    pub judge_paused: bool,
    pub breaker: Breaker,
    #[cfg_attr(test, ts(type = "Record<Outcome, number>"))]
    pub decisions: BTreeMap<Outcome, usize>,
    #[cfg_attr(test, ts(type = "Record<Source, number>"))]
    pub sources: BTreeMap<Source, usize>,
    /// The attempts sent to the judge.
    pub requests: u32,
    pub usage: Usage,
    pub notices: Vec<String>,
    pub log_path: String,
    pub approvals_path: String,
}

/// The state of one agent session.
pub struct Gate {
    embedder: Rc<dyn Embedder>,
    /// With the notices about them.
    settings: RefCell<(Rc<Settings>, Vec<String>)>,
    pub mode: Cell<Mode>,
    judge: Judge,
    breaker: Cell<Breaker>,
    refusals: RefCell<Refusals>,
    session_approvals: RefCell<Vec<Approval>>,
    turn: RefCell<Turn>,
    footprint: RefCell<Arc<Footprint>>,
    digest: RefCell<Digest>,
    journal: RefCell<Journal>,
    /// Knows the environment's secrets. Reading those is too slow for each call that the rules settle.
    redactor: RefCell<Option<Redactor>>,
    /// Held by the check whose question the user is looking at.
    floor: tokio::sync::Mutex<()>,
    /// How many checks are at each `Activity`.
    activities: Cell<[usize; 3]>,
}

impl Gate {
    pub fn new(embedder: Rc<dyn Embedder>, settings: Settings, notices: Vec<String>) -> Self {
        notices.iter().for_each(|notice| embedder.notice(notice.clone()));
        Self {
            mode: Cell::new(settings.mode),
            settings: RefCell::new((Rc::new(settings), notices)),
            judge: Judge::new(embedder.clone()),
            embedder,
            breaker: Cell::default(),
            refusals: RefCell::default(),
            session_approvals: RefCell::default(),
            turn: RefCell::default(),
            footprint: RefCell::default(),
            digest: RefCell::default(),
            journal: RefCell::default(),
            redactor: RefCell::default(),
            floor: tokio::sync::Mutex::default(),
            activities: Cell::default(),
        }
    }

    /// Replaces the settings, and keeps the mode and all else of the session. Incomplete settings can only tighten.
    pub fn configure(&self, mut settings: Settings, notices: Vec<String>, is_incomplete: bool) {
        if is_incomplete {
            settings.tighten_to(&self.settings());
        }
        let (model, endpoint) = (settings.judge.model.clone(), settings.judge.endpoint.clone());
        let (earlier, earlier_notices) = self.settings.replace((Rc::new(settings), notices.clone()));
        if earlier.judge.model != model || earlier.judge.endpoint != endpoint {
            self.judge.resume();
        }
        self.redactor.take();
        let mended: Vec<_> =
            earlier_notices.iter().filter(|old| !notices.contains(old)).map(|old| escape(old)).collect();
        self.embedder.notices().borrow_mut().withdraw(|notice| mended.contains(notice));
        notices.into_iter().for_each(|notice| self.embedder.notice(notice));
    }

    /// Closes the breaker, ends the judge's pause and selects the standard mode.
    pub fn reset(&self) {
        self.breaker.take();
        self.judge.resume();
        self.mode.set(Mode::Standard);
    }

    pub fn status(&self) -> Status {
        let (settings, host) = (self.settings(), self.host());
        let judge = self.judge.status(&settings.judge);
        let journal = self.journal.borrow();
        Status {
            mode: self.mode.get(),
            block_level: settings.block_level,
            fallback: settings.fallback,
            judge: escape(&judge.name),
            review: judge.review,
            judge_paused: judge.paused,
            breaker: self.breaker.get(),
            decisions: journal.decisions.clone(),
            sources: journal.sources.clone(),
            requests: judge.attempts,
            usage: judge.usage,
            notices: self.embedder.notices().borrow().current(),
            log_path: log::path(&host).display().to_string(),
            approvals_path: Store::of(&host).path.display().to_string(),
        }
    }

    pub fn recent(&self) -> Vec<LogEntry> {
        self.journal.borrow().recent()
    }

    /// The approvals of the project that holds `cwd`, or of all projects.
    pub fn approvals(&self, cwd: Option<&str>) -> Result<Vec<ListedApproval>, String> {
        let host = self.host();
        let project = cwd.map(|cwd| host.project_of(cwd));
        let (stored, own) = (Store::of(&host).read()?, self.session_approvals.borrow());
        let all = stored
            .iter()
            .map(|approval| (approval, Scope::Always))
            .chain(own.iter().map(|approval| (approval, Scope::Session)));
        let is_wanted = |approval: &Approval| project.as_ref().is_none_or(|project| approval.project == *project);
        Ok(all.filter(|(approval, _)| is_wanted(approval)).map(|(approval, scope)| approval.listed(scope)).collect())
    }

    /// Ends an approval, and tells whether there was one.
    pub async fn revoke(&self, id: String) -> Result<bool, String> {
        let was_own = approvals::remove(&mut self.session_approvals.borrow_mut(), &id);
        let store = Store::of(&self.host());
        if !store.read()?.iter().any(|approval| approval.id() == id) {
            return Ok(was_own);
        }
        let removed = worker::off_thread(move || store.update(|list| approvals::remove(list, &id))).await;
        removed.unwrap_or_else(|| Err("The approvals could not be written.".into()))
    }

    fn settings(&self) -> Rc<Settings> {
        self.settings.borrow().0.clone()
    }

    fn host(&self) -> Arc<Host> {
        let mut host = self.embedder.host();
        host.workspaces.clone_from(&self.settings().workspaces);
        Arc::new(host)
    }

    fn redactor(&self) -> Redactor {
        let known =
            self.redactor.take().unwrap_or_else(|| self.settings().judge.redactor(&self.embedder.environment()));
        self.redactor.replace(Some(known.clone()));
        known
    }

    /// Shows an activity for as long as the result lives.
    fn busy(&self, activity: Activity) -> Busy<'_> {
        self.count_activity(activity, 1);
        Busy(self, activity)
    }

    fn count_activity(&self, activity: Activity, change: isize) {
        let shown = |counts: [usize; 3]| {
            [Activity::Waiting, Activity::Judging]
                .into_iter()
                .find(|&one| counts[one as usize] > 0)
                .unwrap_or(Activity::Idle)
        };
        let mut counts = self.activities.get();
        counts[activity as usize] = counts[activity as usize].saturating_add_signed(change);
        if shown(self.activities.replace(counts)) != shown(counts) {
            self.embedder.show(shown(counts));
        }
    }
}

struct Busy<'a>(&'a Gate, Activity);

impl Drop for Busy<'_> {
    fn drop(&mut self) {
        self.0.count_activity(self.1, -1);
    }
}
