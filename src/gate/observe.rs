//! Follows what the session does, and starts judging each call as soon as it is complete.

use std::rc::Rc;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::{AbortHandle, Abortable};

use super::Gate;
use super::case::{Case, Received};
use super::check::Inquiry;
use super::settings::Mode;
use super::turn::Pending;

pub enum Event {
    /// An assistant message starts.
    Message,
    /// A tool call is complete, though not yet checked.
    Call {
        id: String,
        received: Received,
    },
    Result {
        id: String,
        is_error: bool,
    },
    User(String),
    /// The run has ended or was aborted.
    Cancel,
}

impl Gate {
    pub fn observe(self: &Rc<Self>, event: Event) {
        match event {
            Event::Message | Event::Cancel => {
                let ended = self.turn.borrow_mut().end_message(matches!(event, Event::Message));
                drop(ended);
            }
            Event::Call { id, received } => self.foresee(&id, received),
            Event::Result { id, is_error } => self.note_result(&id, is_error),
            Event::User(text) => self.digest.borrow_mut().add_user_message(text),
        }
    }

    fn foresee(self: &Rc<Self>, id: &str, received: Received) {
        let is_known = self.turn.borrow().find(id).is_some_and(|pending| pending.received == received);
        if is_known || self.mode.get() == Mode::Yolo || self.breaker.get().tripped {
            return;
        }
        let host = self.host();
        let case =
            self.open_case(received.clone(), Some(id), host.clone(), false).map(Rc::<Case>::new).boxed_local().shared();
        let changes = case.clone().map(|case| Arc::new(case.assessment.changes.clone())).boxed_local().shared();
        let (handle, registration) = AbortHandle::new_pair();
        let pending = Rc::new(Pending::new(id, received, Some((changes, handle))));
        let (gate, ticket) = (self.clone(), pending.ticket.clone());
        let replaced = self.turn.borrow_mut().add(pending);
        drop(replaced);
        let judging = async move {
            let inquiry = Inquiry { host, ticket: &ticket, conversation: None, uses_approvals: true, is_early: true };
            gate.weigh(&*case.await, &inquiry).await;
        };
        self.embedder.spawn(Abortable::new(judging, registration).map(drop).boxed_local());
    }

    fn note_result(&self, id: &str, is_error: bool) {
        let Some(pending) = self.turn.borrow_mut().remove(id) else { return };
        let call = &pending.received.call;
        self.digest.borrow_mut().add_call(&call.tool, &call.input, is_error);
        // A command that fails, as a test run may, has still made the file that it was redirected to.
        let has_run = (!is_error || call.tool == "bash") && pending.is_cleared.get();
        if let Some(changes) = pending.changes().filter(|_| has_run).and_then(FutureExt::now_or_never) {
            Arc::make_mut(&mut self.footprint.borrow_mut()).record(&changes);
        }
    }
}
