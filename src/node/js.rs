//! Small steps in JavaScript that may throw. Each turns the exception into an `Err`, so none is left pending.
//!
//! A `Js` value is a handle that lasts until the current call from JavaScript returns: never keep one across an await.

use std::cell::Cell;
use std::ffi::CStr;
use std::mem::MaybeUninit;
use std::ptr;
use std::rc::Rc;

use napi::bindgen_prelude::*;
use napi::{JsError, JsTypeError, sys};
use serde::Serialize;
use tokio::sync::oneshot;

const SHORT_TEXT_BYTES: usize = 2048;

pub type Js = Unknown<'static>;
pub type Callback = FunctionRef<Js, Js>;

pub fn env_of(value: Js) -> Env {
    Env::from_raw(value.value().env)
}

/// Converts a Rust value that napi knows.
pub fn make(env: Env, value: impl ToNapiValue) -> Result<Js> {
    // SAFETY: this is the thread of `env`, and the handle is new.
    unsafe { Ok(Unknown::from_raw_unchecked(env.raw(), ToNapiValue::to_napi_value(env.raw(), value)?)) }
}

/// Converts plain data.
pub fn data(env: Env, value: &impl Serialize) -> Result<Js> {
    make(env, env.to_js_value(value)?)
}

pub fn cast<T: FromNapiValue>(value: Js) -> Result<T> {
    T::from_unknown(value)
}

pub fn is(value: Js, kind: ValueType) -> bool {
    value.get_type().is_ok_and(|found| found == kind)
}

pub fn is_absent(value: Js) -> bool {
    matches!(value.get_type(), Ok(ValueType::Undefined | ValueType::Null))
}

pub fn type_error(message: impl ToString) -> Error {
    Error::new(Status::InvalidArg, message)
}

pub fn error_value(env: Env, error: Error) -> Js {
    match error.status {
        Status::InvalidArg => JsTypeError::from(error).into_unknown(env),
        _ => JsError::from(error).into_unknown(env),
    }
}

/// Makes a synchronous export throw the same kinds of error as a Promise rejects with.
pub fn thrown<T>(env: Env, result: Result<T>) -> Result<T> {
    result.map_err(|error| {
        take_exception(env);
        Error::from(error_value(env, error))
    })
}

/// Clears the pending exception, if there is one, and gives it.
pub fn take_exception(env: Env) -> Option<Js> {
    let mut exception = ptr::null_mut();
    // SAFETY: this is the thread of `env`. With nothing pending, the result is `undefined`.
    let exception = unsafe {
        (sys::napi_get_and_clear_last_exception(env.raw(), &mut exception) == sys::Status::napi_ok)
            .then(|| Unknown::from_raw_unchecked(env.raw(), exception))
    };
    exception.filter(|exception| !is(*exception, ValueType::Undefined))
}

pub fn caught<T>(env: Env, result: Result<T>) -> Result<T> {
    result.inspect_err(|_| {
        take_exception(env);
    })
}

/// A property, or `undefined` where `owner` is no object.
pub fn get(owner: Js, key: &CStr) -> Result<Js> {
    if !matches!(owner.get_type()?, ValueType::Object | ValueType::Function) {
        return make(env_of(owner), ());
    }
    caught(env_of(owner), Object::from_raw(owner.value().env, owner.raw()).get_c_named_property_unchecked(key))
}

pub fn global(env: Env, name: &CStr) -> Result<Js> {
    caught(env, env.get_global()?.get_c_named_property_unchecked(name))
}

pub fn string(value: Js) -> Option<String> {
    // napi's own conversion walks the string twice, first for its length.
    let (mut buffer, mut length) = ([MaybeUninit::<u8>::uninit(); SHORT_TEXT_BYTES], 0);
    // SAFETY: `value` is a live value of this thread. Node refuses any but a string, and else fills `length` bytes of the buffer.
    let start = unsafe {
        let text = buffer.as_mut_ptr().cast();
        let status = sys::napi_get_value_string_utf8(value.value().env, value.raw(), text, buffer.len(), &mut length);
        (status == sys::Status::napi_ok).then_some(())?;
        std::slice::from_raw_parts(text.cast::<u8>(), length)
    };
    // With room for one more character and the NUL, nothing was cut.
    if length + 5 <= SHORT_TEXT_BYTES { str::from_utf8(start).ok().map(str::to_owned) } else { cast(value).ok() }
}

pub fn invoke(owner: Js, method: &CStr, arguments: impl JsValuesTupleIntoVec) -> Result<Js> {
    caught(env_of(owner), cast::<Function<_, Js>>(get(owner, method)?)?.apply(owner, arguments))
}

pub fn call(callback: &Callback, env: Env, argument: Js) -> Result<Js> {
    caught(env, callback.borrow_back(&env)?.call(argument))
}

/// The function in an option, which may be left out.
pub fn callback(options: Js, key: &CStr) -> Result<Option<Callback>> {
    match get(options, key)? {
        value if is_absent(value) => Ok(None),
        value if is(value, ValueType::Function) => cast(value).map(Some),
        _ => Err(type_error(format!("{} must be a function.", key.to_string_lossy()))),
    }
}

/// A function that gives its first argument to `handle`.
pub fn function(env: Env, handle: impl Fn(Js) + 'static) -> Result<Js> {
    let function: Function<Js, ()> = env.create_function_from_closure("portcullis", move |call| {
        let argument = if call.length() == 0 { make(*call.env, ())? } else { call.get(0)? };
        // napi lets a panic in a closure abort the process.
        drop(std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| handle(argument))));
        Ok(())
    })?;
    make(env, function)
}

/// Any value, kept beyond the current call.
pub struct Kept(Option<ObjectRef<false>>, Env);

impl Kept {
    pub fn new(value: Js) -> Result<Self> {
        let env = env_of(value);
        let mut holder = Object::new(&env)?;
        holder.set_c_named_property(c"value", value)?;
        Ok(Self(Some(holder.create_ref()?), env))
    }

    pub fn get(&self) -> Result<Js> {
        let holder = self.0.as_ref().ok_or_else(|| Error::from_reason("The value is gone."))?;
        get(make(self.1, holder.get_value(&self.1)?)?, c"value")
    }

    /// The value, or its result where it is a function.
    pub fn fetch(&self) -> Result<Js> {
        let value = self.get()?;
        if is(value, ValueType::Function) {
            caught(self.1, cast::<Function<(), Js>>(value)?.call(()))
        } else {
            Ok(value)
        }
    }
}

impl Drop for Kept {
    fn drop(&mut self) {
        drop(self.0.take().map(|holder| holder.unref(&self.1)));
    }
}

/// Calls `callback` with `request` plus a `signal`, and awaits its result. `read` gets that result or what was thrown.
/// The signal fires if the future is dropped before then.
pub fn call_and_wait<T: 'static>(
    callback: &Callback,
    request: Js,
    read: fn(std::result::Result<Js, Js>) -> T,
) -> Result<impl Future<Output = Option<T>> + use<T>> {
    let env = env_of(request);
    let controller = make(env, cast::<Function<(), Js>>(global(env, c"AbortController")?)?.new_instance(())?)?;
    cast::<Object>(request)?.set_c_named_property(c"signal", get(controller, c"signal")?)?;
    let mut cancel = CancelOnDrop(Some(Kept::new(controller)?));

    let (sender, receiver) = oneshot::channel();
    let sender = Rc::new(Cell::new(Some(sender)));
    let settle = |wrap: fn(Js) -> std::result::Result<Js, Js>| {
        let sender = sender.clone();
        function(env, move |value| drop(sender.take().map(|sender| sender.send(read(wrap(value))))))
    };
    // Through a Promise, a throw, a rejection and a plain value all end the same way.
    let start = invoke(global(env, c"Promise")?, c"resolve", request)?;
    let called = invoke(start, c"then", make(env, callback.borrow_back(&env)?)?)?;
    invoke(called, c"then", FnArgs::from((settle(Ok)?, settle(Err)?)))?;
    // A Promise that never settles may be collected. Holding the sender keeps that from looking like an answer.
    Ok(async move {
        let _sender = sender;
        let result = receiver.await.ok();
        cancel.disarm();
        result
    })
}

struct CancelOnDrop(Option<Kept>);

impl CancelOnDrop {
    fn disarm(&mut self) {
        self.0 = None;
    }
}

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        drop(self.0.as_ref().map(|controller| invoke(controller.get()?, c"abort", ())));
    }
}

/// The message of what was thrown, and of its causes.
pub fn message_of(thrown: Js) -> String {
    let causes =
        std::iter::successors(Some(thrown), |error| get(*error, c"cause").ok().filter(|cause| !is_absent(*cause)));
    let messages: Vec<_> =
        causes.take(4).filter_map(|error| string(error).or_else(|| string(get(error, c"message").ok()?))).collect();
    if messages.is_empty() { "the callback threw".into() } else { messages.join(": ") }
}
