//! Runs Rust futures on the JS thread. One that is ready at once costs no more than a resolved Promise.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Wake, Waker};

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use napi::bindgen_prelude::*;
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use napi::{check_status, sys};

use super::js;

/// Gets a task polled, from any thread. It keeps Node alive until the task ends and takes the function away.
#[derive(Default)]
struct Alarm(Mutex<Option<ThreadsafeFunction<(), (), (), Status, false>>>);

impl Alarm {
    fn set(&self, function: Option<ThreadsafeFunction<(), (), (), Status, false>>) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = function;
    }
}

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        if let Some(function) = &*self.0.lock().unwrap_or_else(PoisonError::into_inner) {
            function.call((), ThreadsafeFunctionCallMode::NonBlocking);
        }
    }
}

/// Polls a task once, and tells whether it has ended. A panic ends it.
fn step(task: &mut LocalBoxFuture<'static, ()>, waker: &Waker) -> bool {
    catch_unwind(AssertUnwindSafe(|| task.poll_unpin(&mut Context::from_waker(waker)).is_ready())).unwrap_or(true)
}

/// Starts a task now, and goes on with it whenever it is woken.
pub fn spawn(env: Env, mut task: LocalBoxFuture<'static, ()>) -> Result<()> {
    if step(&mut task, Waker::noop()) {
        return Ok(());
    }
    let alarm = Arc::new(Alarm::default());
    let (slot, own_alarm) = (RefCell::new(Some(task)), alarm.clone());
    let resume: Function<(), ()> = env.create_function_from_closure("resume", move |_| {
        let Some(mut task) = slot.take() else { return Ok(()) };
        if step(&mut task, &Waker::from(own_alarm.clone())) {
            own_alarm.set(None);
        } else {
            slot.replace(Some(task));
        }
        Ok(())
    })?;
    alarm.set(Some(resume.build_threadsafe_function().build()?));
    // The first poll had no waker to leave behind.
    resume.call(())
}

/// A Promise of the value that `work` makes. An error or a panic rejects it, an `InvalidArg` with a `TypeError`.
pub fn promise(env: Env, work: impl Future<Output = Result<Unknown<'static>>> + 'static) -> Result<Unknown<'static>> {
    let (mut deferred, mut promise) = (ptr::null_mut(), ptr::null_mut());
    // SAFETY: this is the thread of `env`, inside a call from JavaScript.
    check_status!(unsafe { sys::napi_create_promise(env.raw(), &mut deferred, &mut promise) })?;
    let settle = AssertUnwindSafe(work).catch_unwind().map(move |outcome| {
        let outcome = outcome.unwrap_or_else(|_| Err(Error::from_reason("pi-portcullis failed on this call.")));
        js::take_exception(env);
        // SAFETY: tasks are polled only inside calls from JavaScript, and `deferred` is settled once. Settling fails
        // only when the environment is closing.
        unsafe {
            match outcome {
                Ok(value) => sys::napi_resolve_deferred(env.raw(), deferred, value.raw()),
                Err(error) => sys::napi_reject_deferred(env.raw(), deferred, js::error_value(env, error).raw()),
            }
        };
    });
    spawn(env, settle.boxed_local())?;
    // SAFETY: `promise` was made in the handle scope of this call.
    Ok(unsafe { Unknown::from_raw_unchecked(env.raw(), promise) })
}

/// The value that `work` makes if it is ready at once, and else a Promise of it.
pub fn value_or_promise(
    env: Env,
    work: impl Future<Output = Result<Unknown<'static>>> + 'static,
) -> Result<Unknown<'static>> {
    let mut work = work.boxed_local();
    (&mut work).now_or_never().unwrap_or_else(|| promise(env, work))
}
