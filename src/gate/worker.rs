//! Runs slow work off the caller's thread, a few jobs at a time.

use std::thread;

use tokio::sync::{Semaphore, oneshot};

/// The rules recurse as deep as their stated limits allow.
const STACK_BYTES: usize = 64 << 20;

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
