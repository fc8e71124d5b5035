//! Gets one opinion for one request: from the cache, from the same request in flight, or by attempts and retries.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::rc::Rc;
use std::time::Instant;

use futures_util::FutureExt;
use futures_util::future::{LocalBoxFuture, Shared, WeakShared};
use lru::LruCache;
use tokio::sync::Semaphore;

use super::outage::Outage;
use super::redact::Redactor;
use super::retry::Retry;
use super::transport::{Reply, Request, Transport, Usage};
use super::verdict::{Opinion, read_decision, read_verdict};
use super::{Failure, Key, Session, runtime};

const CACHED_OPINIONS: NonZeroUsize = NonZeroUsize::new(1024).expect("not zero");
const REQUESTS_AT_ONCE: usize = 8;
/// A longer answer is unreadable.
const ANSWER_BYTES: usize = 256 << 10;
const REASON_BYTES: usize = 600;
const CATEGORY_BYTES: usize = 60;

type Delivery = LocalBoxFuture<'static, Result<Opinion, Failure>>;

/// The requests made for one tool call. It keeps their results, failures too, so that none is sent twice. A request
/// is cancelled when no ticket holds it any more.
#[derive(Default)]
pub struct Ticket(RefCell<HashMap<Key, Shared<Delivery>>>);

impl Ticket {
    /// Moves the requests to a new ticket.
    pub fn take(&self) -> Self {
        Self(self.0.take().into())
    }
}

/// A request with all that it takes to send it.
pub struct Errand {
    pub key: Key,
    pub request: Request,
    pub transport: Rc<dyn Transport>,
    pub redactor: Redactor,
}

pub struct Courier {
    session: Rc<dyn Session>,
    cache: RefCell<LruCache<Key, Opinion>>,
    in_flight: RefCell<HashMap<Key, WeakShared<Delivery>>>,
    slots: Semaphore,
    pub outage: RefCell<Outage>,
    pub attempts: Cell<u32>,
    pub usage: RefCell<Usage>,
}

impl Courier {
    pub fn new(session: Rc<dyn Session>) -> Self {
        Self {
            session,
            cache: RefCell::new(LruCache::sparse(CACHED_OPINIONS)),
            in_flight: RefCell::default(),
            slots: Semaphore::new(REQUESTS_AT_ONCE),
            outage: RefCell::default(),
            attempts: Cell::default(),
            usage: RefCell::default(),
        }
    }

    /// The opinion, and whether it came from the cache.
    pub async fn ask(self: &Rc<Self>, errand: Errand, ticket: &Ticket) -> Result<(Opinion, bool), Failure> {
        let key = errand.key;
        let own = ticket.0.borrow().get(&key).cloned();
        if own.is_none()
            && let Some(opinion) = self.cache.borrow_mut().get(&key)
        {
            return Ok((opinion.clone(), true));
        }
        let delivery = own.or_else(|| self.in_flight.borrow().get(&key)?.upgrade()).unwrap_or_else(|| {
            let flight = Flight { courier: self.clone(), key };
            let delivery = async move { flight.courier().deliver(errand).await }.boxed_local().shared();
            self.in_flight.borrow_mut().extend(delivery.downgrade().map(|weak| (key, weak)));
            delivery
        });
        ticket.0.borrow_mut().insert(key, delivery.clone());
        Ok((delivery.await?, false))
    }

    async fn deliver(&self, mut errand: Errand) -> Result<Opinion, Failure> {
        let retry = Retry::read(&self.session.retry()?, |notice| self.session.notice(notice));
        let _slot = self.slots.acquire().await;
        let started = Instant::now();
        let admitted = self.outage.borrow_mut().admit(started);
        admitted.map_err(|problem| format!("it is paused after repeated failures. The last was: {problem}"))?;

        match self.persist(&errand, retry).await {
            Ok(reply) => {
                self.outage.take();
                let opinion = read(&reply, &mut errand)?;
                self.cache.borrow_mut().put(errand.key, opinion.clone());
                Ok(opinion)
            }
            Err((problem, timed_out)) => {
                let problem = Failure::detail(&problem, &mut errand.redactor);
                let outage_starts = self.outage.borrow_mut().strike(&problem, timed_out, started, Instant::now());
                if outage_starts {
                    let plan = "The fallback now applies at once, and the judge is tried again later.";
                    self.session.notice(format!("The judge keeps failing ({problem}). {plan}"));
                }
                Err(problem.into())
            }
        }
    }

    /// Attempts until there is a reply, or a problem and whether it was a timeout.
    async fn persist(&self, errand: &Errand, retry: Retry) -> Result<Reply, (String, bool)> {
        let mut retries_done = 0;
        loop {
            self.attempts.set(self.attempts.get().saturating_add(1));
            let (reply, timed_out) = tokio::select! {
                biased;
                reply = errand.transport.attempt(&errand.request) => (reply, false),
                () = runtime::sleep(retry.timeout) => {
                    (Reply::failed(format!("timed out after {} ms", retry.timeout.as_millis())), true)
                }
            };
            if let Some(usage) = reply.usage {
                *self.usage.borrow_mut() += usage;
                self.session.spent(&errand.request.model.clone().unwrap_or_default(), usage);
            }
            let Some(problem) = reply.problem() else { return Ok(reply) };
            match retry.delay(&reply, retries_done) {
                Ok(Some(delay)) => runtime::sleep(delay).await,
                Ok(None) => return Err((problem, timed_out)),
                Err(too_long) => return Err((format!("{too_long}. {problem}"), false)),
            }
            retries_done += 1;
        }
    }
}

/// Takes a request off the list of those in flight when it ends or is cancelled.
struct Flight {
    courier: Rc<Courier>,
    key: Key,
}

impl Flight {
    /// A method, so that an async block captures the whole guard.
    fn courier(&self) -> &Courier {
        &self.courier
    }
}

impl Drop for Flight {
    fn drop(&mut self) {
        self.courier.in_flight.borrow_mut().remove(&self.key);
    }
}

fn read(reply: &Reply, errand: &mut Errand) -> Result<Opinion, Failure> {
    let redactor = &mut errand.redactor;
    let (opinion, raw) = match &reply.answers {
        _ if reply.text.len() > ANSWER_BYTES => (None, reply.text.clone()),
        answers if errand.request.classifier.is_some() && !answers.is_null() => {
            (read_decision(answers), answers.to_string())
        }
        _ => (read_verdict(&reply.text), reply.text.clone()),
    };
    if let Some(opinion) = opinion {
        let category = opinion.category.map(|category| redactor.note(&category, CATEGORY_BYTES));
        return Ok(Opinion { reason: redactor.note(&opinion.reason, REASON_BYTES), category, ..opinion });
    }
    let finish = reply.finish_reason.as_deref().unwrap_or("unknown");
    let tokens = reply.usage.map_or("tokens not reported".into(), |usage| {
        format!("{} input and {} output tokens", usage.input + usage.cache_read + usage.cache_write, usage.output)
    });
    let is_empty = raw.trim().is_empty();
    let problem =
        format!("its answer was {} (finish reason: {finish}; {tokens})", if is_empty { "empty" } else { "unreadable" });
    Err(Failure {
        detail: Failure::detail(&problem, redactor),
        raw_response: (!is_empty).then(|| Failure::detail(&raw, redactor)),
    })
}
