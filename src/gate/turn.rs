//! The calls of the assistant's current message: their changes, which their siblings must see, and their early requests.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::{AbortHandle, LocalBoxFuture, Shared, ready};

use super::case::Received;
use crate::judge::Ticket;
use crate::workspace::Changes;

/// Bounds the calls of a host that reports no results and no messages.
const MAX_CALLS: usize = 256;

pub type Foreseen = Shared<LocalBoxFuture<'static, Arc<Changes>>>;

/// A call that is on its way or running.
pub struct Pending {
    id: String,
    pub received: Received,
    pub ticket: Rc<Ticket>,
    /// `None` once the call is blocked.
    changes: RefCell<Option<Foreseen>>,
    early: Option<AbortHandle>,
    pub is_cleared: Cell<bool>,
}

impl Pending {
    pub fn new(id: &str, received: Received, early: Option<(Foreseen, AbortHandle)>) -> Self {
        let (changes, early) = early.unzip();
        Self {
            id: id.into(),
            received,
            ticket: Rc::default(),
            changes: changes.into(),
            early,
            is_cleared: false.into(),
        }
    }

    pub fn set_changes(&self, changes: Option<&Changes>) {
        self.changes.replace(changes.map(|changes| ready(Arc::new(changes.clone())).boxed_local().shared()));
    }

    pub fn changes(&self) -> Option<Foreseen> {
        self.changes.borrow().clone()
    }

    /// Cancels the requests that only this call waits for.
    pub fn stop_judging(&self) {
        self.early.iter().for_each(AbortHandle::abort);
        drop(self.ticket.take());
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        self.stop_judging();
    }
}

/// Dropping a call may cancel a request and so run the host's code. Hence each method hands back what it removes, to
/// be dropped when the turn is no longer borrowed.
#[derive(Default)]
pub struct Turn {
    /// The number of the current message, where the host reports messages.
    pub message: Option<u64>,
    messages: u64,
    calls: VecDeque<Rc<Pending>>,
}

impl Turn {
    pub fn find(&self, id: &str) -> Option<Rc<Pending>> {
        self.calls.iter().find(|pending| pending.id == id).cloned()
    }

    pub fn siblings_of(&self, id: Option<&str>) -> Vec<Foreseen> {
        let others = self.calls.iter().filter(|pending| id.is_some_and(|id| pending.id != id));
        others.filter_map(|pending| pending.changes()).collect()
    }

    #[must_use]
    pub fn add(&mut self, pending: Rc<Pending>) -> Option<Rc<Pending>> {
        if let Some(earlier) = self.calls.iter_mut().find(|earlier| earlier.id == pending.id) {
            return Some(std::mem::replace(earlier, pending));
        }
        self.calls.push_back(pending);
        if self.calls.len() > MAX_CALLS { self.calls.pop_front() } else { None }
    }

    #[must_use]
    pub fn remove(&mut self, id: &str) -> Option<Rc<Pending>> {
        self.calls.remove(self.calls.iter().position(|pending| pending.id == id)?)
    }

    #[must_use]
    pub fn end_message(&mut self, another_starts: bool) -> VecDeque<Rc<Pending>> {
        self.messages += 1;
        self.message = another_starts.then_some(self.messages);
        std::mem::take(&mut self.calls)
    }
}
