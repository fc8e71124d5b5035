//! An AbortSignal as a future.

use std::future::pending;
use std::rc::Rc;
use std::task::Poll;

use futures_util::FutureExt;
use futures_util::future::{LocalBoxFuture, poll_fn, ready};
use napi::bindgen_prelude::*;
use tokio::sync::Notify;

use super::js::{self, Js, Kept};

/// Ends when `signal` is aborted, and never where there is none.
pub fn aborted(signal: Js) -> Result<LocalBoxFuture<'static, ()>> {
    if js::is_absent(signal) {
        return Ok(pending().boxed_local());
    }
    if is_aborted(signal)? {
        return Ok(ready(()).boxed_local());
    }
    let signal = Kept::new(signal)?;
    let wait = async move {
        // Most calls are settled in their first poll, and need no listener.
        let mut is_first = true;
        poll_fn(|context| {
            if !std::mem::take(&mut is_first) {
                return Poll::Ready(());
            }
            context.waker().wake_by_ref();
            Poll::Pending
        })
        .await;
        // A signal that cannot be listened to counts as aborted.
        if let Ok(Some(listener)) = Listener::add(signal) {
            listener.fired.notified().await;
        }
    };
    Ok(wait.boxed_local())
}

fn is_aborted(signal: Js) -> Result<bool> {
    js::cast(js::get(signal, c"aborted")?).map_err(|_| js::type_error("signal must be an AbortSignal."))
}

/// Leaves the signal when dropped, since one signal may serve a whole session.
struct Listener {
    signal: Kept,
    function: Kept,
    fired: Rc<Notify>,
}

impl Listener {
    /// `None` if the signal has fired already.
    fn add(signal: Kept) -> Result<Option<Self>> {
        let target = signal.get()?;
        if is_aborted(target)? {
            return Ok(None);
        }
        let fired = Rc::new(Notify::new());
        let notify = fired.clone();
        let function = js::function(js::env_of(target), move |_| notify.notify_one())?;
        js::invoke(target, c"addEventListener", FnArgs::from(("abort", function)))?;
        Ok(Some(Self { signal, function: Kept::new(function)?, fired }))
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        let remove =
            || js::invoke(self.signal.get()?, c"removeEventListener", FnArgs::from(("abort", self.function.get()?)));
        drop(remove());
    }
}
