//! The way of a call: rules, judge, the question to the user, the breaker and the log.

use std::cell::{Cell, LazyCell};
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::{LocalBoxFuture, join_all};

use super::approvals::{self, Approval, Store};
use super::case::{Case, Received, Surroundings};
use super::classification::{Classification, Decision, Outcome, Source, Verdict};
use super::dialog::{Answer, Choice, Question};
use super::ending::Ending;
use super::log::{self, LogEntry};
use super::rating::{Rating, Terms};
use super::settings::Mode;
use super::shapes::{Shape, can_store};
use super::turn::Pending;
use super::worker::off_thread;
use super::{Activity, Gate};
use crate::judge::{Digest, Ruling, Subject, Ticket};
use crate::workspace::Host;

pub type Conversation = dyn Fn() -> Result<Digest, String>;
/// Puts a question to the user. Dropping the future closes the dialog.
pub type Confirm = dyn Fn(&Question) -> LocalBoxFuture<'static, Result<Answer, String>>;

/// What a caller gives with a call.
pub struct Options {
    pub id: Option<String>,
    /// Ends when the caller aborts.
    pub abort: LocalBoxFuture<'static, ()>,
    pub conversation: Option<Box<Conversation>>,
    pub confirm: Option<Box<Confirm>>,
}

/// How one call is weighed.
pub(super) struct Inquiry<'a> {
    pub host: Arc<Host>,
    pub ticket: &'a Ticket,
    pub conversation: Option<&'a Conversation>,
    pub uses_approvals: bool,
    /// Whether nobody waits for it yet.
    pub is_early: bool,
}

/// The result of `work`, or `None` as soon as the caller aborts.
pub(super) async fn unless<T>(abort: LocalBoxFuture<'static, ()>, work: impl Future<Output = T>) -> Option<T> {
    tokio::select! {
        biased;
        () = abort => None,
        result = work => Some(result),
    }
}

impl Gate {
    /// The verdict on a call, with no approvals, question, breaker or log.
    pub async fn classify(&self, received: Received, options: Options) -> Classification {
        let work = async {
            if self.mode.get() == Mode::Yolo {
                return Classification::yolo();
            }
            let id = options.id.as_deref();
            let early = id.and_then(|id| self.turn.borrow().find(id));
            let ticket = early.map(|pending| pending.ticket.clone()).unwrap_or_default();
            let conversation = options.conversation.as_deref();
            let inquiry =
                Inquiry { host: self.host(), ticket: &ticket, conversation, uses_approvals: false, is_early: false };
            let case = self.open_case(received, id, inquiry.host.clone(), false).await;
            self.weigh(&case, &inquiry).await.0.classification
        };
        let classified = unless(options.abort, work).await;
        classified.unwrap_or_else(|| {
            let early = options.id.and_then(|id| self.turn.borrow().find(&id));
            early.inspect(|pending| pending.stop_judging());
            Classification::aborted()
        })
    }

    /// Decides whether a call runs, and logs that.
    pub async fn check(&self, received: Received, options: Options) -> Decision {
        let started = Instant::now();
        let Options { id, abort, conversation, confirm } = options;
        let (host, message) = (self.host(), self.turn.borrow().message);
        let pending = self.track(id.as_deref(), &received);
        let conversation = conversation.as_deref();
        let inquiry = Inquiry {
            host: host.clone(),
            ticket: &pending.ticket,
            conversation,
            uses_approvals: true,
            is_early: false,
        };
        let asked_at = Cell::new(None);
        let work = self.settle(&pending, id.as_deref(), &inquiry, confirm.as_deref(), &asked_at);
        let (classification, ending) =
            unless(abort, work).await.unwrap_or((Classification::aborted(), Ending::Aborted));
        pending.stop_judging();

        let mut breaker = self.breaker.get();
        if ending.outcome(classification.verdict) == Outcome::Blocked {
            pending.set_changes(None);
            if ending.is_denial(&classification) {
                breaker.count_denial(message);
            }
        } else {
            pending.is_cleared.set(true);
            breaker.count_run();
        }
        self.breaker.set(breaker);
        let decision = ending.decision(classification, breaker);
        let taken = asked_at.get().unwrap_or_else(Instant::now) - started;
        self.log(&received, &decision, ending.choice(), taken, &host);
        decision
    }

    /// The call's entry in the current message. An early one serves only if the input is still the same.
    fn track(&self, id: Option<&str>, received: &Received) -> Rc<Pending> {
        let early = id.and_then(|id| self.turn.borrow().find(id));
        if let Some(early) = early.as_ref().filter(|early| early.received == *received) {
            return early.clone();
        }
        let mut pending = Pending::new(id.unwrap_or_default(), received.clone(), None);
        // The input may differ only in what the judge never sees, such as a timeout.
        if let Some(early) = &early {
            pending.ticket = Rc::new(early.ticket.take());
        }
        let pending = Rc::new(pending);
        let replaced = id.and_then(|_| self.turn.borrow_mut().add(pending.clone()));
        drop(replaced);
        pending
    }

    async fn settle(
        &self,
        pending: &Pending,
        id: Option<&str>,
        inquiry: &Inquiry<'_>,
        confirm: Option<&Confirm>,
        asked_at: &Cell<Option<Instant>>,
    ) -> (Classification, Ending) {
        let mut floor = None;
        loop {
            if self.breaker.get().tripped {
                let reason = self.breaker.get().reason();
                return (
                    Classification::unrated(Verdict::Deny, Source::Rules, &reason, "breaker"),
                    Ending::BreakerOpen,
                );
            }
            if self.mode.get() == Mode::Yolo {
                return (Classification::yolo(), Ending::Unasked);
            }
            let case = self.open_case(pending.received.clone(), id, inquiry.host.clone(), false).await;
            pending.set_changes(id.map(|_| &case.assessment.changes));
            let (rating, ruling) = self.weigh(&case, inquiry).await;
            let ending = match confirm.filter(|_| rating.classification.verdict == Verdict::Ask) {
                _ if self.breaker.get().tripped => continue,
                None => Ending::Unasked,
                Some(confirm) => {
                    asked_at.set(asked_at.get().or(Some(Instant::now())));
                    floor = floor.or_else(|| self.floor.try_lock().ok());
                    if floor.is_none() {
                        // The answer to an earlier question may settle this one, so it is weighed again.
                        floor = Some(self.floor.lock().await);
                        continue;
                    }
                    pending.stop_judging();
                    self.ask(&case, &rating, confirm, &inquiry.host).await
                }
            };
            let is_refused =
                ending.choice() == Some(Choice::Deny) || ruling.is_some() && ending.is_denial(&rating.classification);
            if is_refused && !rating.for_judge.is_empty() {
                self.refusals.borrow_mut().remember(&case, self.mode.get(), ruling);
            }
            return (rating.classification, ending);
        }
    }

    /// Runs the rules on a call, as its siblings would leave the disk.
    pub(super) fn open_case(
        &self,
        received: Received,
        id: Option<&str>,
        host: Arc<Host>,
        explain: bool,
    ) -> impl Future<Output = Case> + use<> {
        let (siblings, footprint) = (self.turn.borrow().siblings_of(id), self.footprint.borrow().clone());
        async move {
            let siblings = join_all(siblings).await;
            Case::open(received, Surroundings { host, footprint, siblings, explain }).await
        }
    }

    /// Lends the terms as they are now. The approvals are read only if a part needs one.
    pub(super) fn with_terms<T>(&self, case: &Case, inquiry: &Inquiry, weigh: impl FnOnce(&Terms) -> T) -> T {
        let project = LazyCell::new(|| inquiry.host.project_of(&case.call.cwd));
        let stored = LazyCell::new(|| self.stored_approvals(&inquiry.host));
        let approved = |shape: &Shape| {
            let is_among = |list: &[Approval]| list.iter().any(|approval| approval.covers(&project, shape));
            inquiry.uses_approvals && (is_among(&stored) || is_among(&self.session_approvals.borrow()))
        };
        weigh(&Terms { settings: &self.settings(), mode: self.mode.get(), host: &inquiry.host, approved: &approved })
    }

    /// Rates a case, with the judge where it is needed.
    pub(super) async fn weigh(&self, case: &Case, inquiry: &Inquiry<'_>) -> (Rating, Option<Ruling>) {
        let mut rating = self.with_terms(case, inquiry, |terms| Rating::of(case, terms));
        if !rating.needs_judge() {
            return (rating, None);
        }
        let remembered = self.refusals.borrow().ruling_on(case);
        let ruling = match remembered {
            Some(ruling) => ruling,
            None => self.consult(case, &rating, inquiry).await,
        };
        self.with_terms(case, inquiry, |terms| rating.apply(&ruling, case, terms));
        self.refusals.borrow().hold_back(case, self.mode.get(), &mut rating.classification);
        (rating, Some(ruling))
    }

    async fn consult(&self, case: &Case, rating: &Rating, inquiry: &Inquiry<'_>) -> Ruling {
        let _busy = (!inquiry.is_early).then(|| self.busy(Activity::Judging));
        let settings = self.settings();
        self.redactor.take();
        let conversation = || match inquiry.conversation {
            Some(read) => read(),
            None => self.embedder.conversation().unwrap_or_else(|| Ok(self.digest.borrow().clone())),
        };
        let subject = Subject { call: &case.call, assessment: &case.assessment, approved: &rating.settled_parts() };
        self.judge.rule_on(subject, &settings.judge, settings.block_level, inquiry.ticket, &conversation).await
    }

    async fn ask(&self, case: &Case, rating: &Rating, confirm: &Confirm, host: &Host) -> Ending {
        let shapes = rating.shapes_to_remember(case);
        let question = Question::new(case, rating, &shapes, can_store(&shapes, &case.call, self.redactor()));
        let waiting = self.busy(Activity::Waiting);
        let mut answer = match confirm(&question).await {
            Ok(answer) => answer,
            Err(problem) => return Ending::DialogFailed(problem),
        };
        drop(waiting);
        if !question.choices.contains(&answer.choice) {
            answer.choice = Choice::Once;
        }
        if matches!(answer.choice, Choice::Session | Choice::Always) {
            let project = host.project_of(&case.call.cwd);
            self.approve(shapes.into_iter().map(|shape| Approval::new(&project, shape)).collect(), answer.choice, host)
                .await;
        }
        Ending::Answered(answer)
    }

    async fn approve(&self, new: Vec<Approval>, choice: Choice, host: &Host) {
        if choice == Choice::Always {
            let (store, new) = (Store::of(host), new.clone());
            let stored = off_thread(move || store.update(|list| approvals::add(list, &new))).await;
            match stored.unwrap_or_else(|| Err("The approval could not be written.".into())) {
                Ok(()) => return,
                Err(problem) => self.embedder.notice(format!("{problem} New approvals last for this session only.")),
            }
        }
        approvals::add(&mut self.session_approvals.borrow_mut(), &new);
    }

    fn stored_approvals(&self, host: &Host) -> Vec<Approval> {
        Store::of(host).read().map_err(|problem| self.embedder.notice(problem)).unwrap_or_default()
    }

    fn log(&self, received: &Received, decision: &Decision, answer: Option<Choice>, taken: Duration, host: &Host) {
        let entry = LogEntry::new(&received.call, decision, self.settings().block_level, taken, self.redactor());
        let path = log::path(host);
        let written = self.journal.borrow_mut().record(LogEntry { answer, ..entry }, &path);
        if let Err(error) = written {
            self.embedder.notice(format!("Cannot write the log {}: {error}. Decisions stand.", path.display()));
        }
    }
}
