//! The one thread that drives timers and sockets. It starts when the judge is first needed.

use std::sync::LazyLock;
use std::time::Duration;

use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinError;
use tokio::time::Sleep;
use tokio_util::task::AbortOnDropHandle;

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let mut builder = Builder::new_multi_thread();
    builder.worker_threads(1).thread_name("portcullis-judge").enable_all();
    builder.build().expect("the system has no thread or file handle to spare")
});

/// A timer that any thread can await.
pub fn sleep(duration: Duration) -> Sleep {
    let _inside = RUNTIME.enter();
    tokio::time::sleep(duration)
}

/// Runs `future` on the runtime's thread, until it ends or the result is no longer awaited.
pub async fn run<T: Send + 'static>(future: impl Future<Output = T> + Send + 'static) -> Result<T, JoinError> {
    AbortOnDropHandle::new(RUNTIME.spawn(future)).await
}
