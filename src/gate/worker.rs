//! Runs slow work off the caller's thread, a few jobs at a time.

use std::thread;

use tokio::sync::{Semaphore, oneshot};

use crate::policy::STACK_BYTES;

static SLOTS: Semaphore = Semaphore::const_new(4);

/// The job's result, or `None` if it panicked or no thread could be had.
pub async fn off_thread<T: Send + 'static>(job: impl FnOnce() -> T + Send + 'static) -> Option<T> {
    let slot = SLOTS.acquire().await.ok()?;
    let (sender, receiver) = oneshot::channel();
    let run = move || {
        drop(sender.send(job()));
        drop(slot);
    };
    thread::Builder::new().name("portcullis-rules".into()).stack_size(STACK_BYTES).spawn(run).ok()?;
    receiver.await.ok()
}
