//! The options of `new Gate`, as the gate's view of the program that it runs in.

use std::cell::RefCell;
use std::ffi::CStr;
use std::rc::Rc;

use futures_util::future::LocalBoxFuture;
use napi::bindgen_prelude::*;
use serde::Serialize;
use serde_json::{Value, json};

use super::call::{read_environment, read_host};
use super::callbacks::{JsJudge, problem, read_conversation};
use super::js::{self, Callback, Js, Kept};
use super::{json, task};
use crate::gate::display::escape;
use crate::gate::{Activity, Embedder, Notices};
use crate::judge::{Digest, Environment, Model, Session, Transport, Usage};
use crate::workspace::Host;

type Fetched<T> = std::result::Result<T, String>;

pub struct JsEmbedder {
    env: Env,
    judge: Option<Rc<dyn Transport>>,
    retry: Option<Kept>,
    session_model: Option<Kept>,
    models: Option<Kept>,
    conversation: Option<Kept>,
    hints: Option<Callback>,
    on_notice: Option<Callback>,
    on_activity: Option<Callback>,
    on_usage: Option<Callback>,
    notices: RefCell<Notices>,
}

/// An option that is a value or a function that gives one.
pub fn kept(options: Js, key: &CStr) -> Result<Option<Kept>> {
    Some(js::get(options, key)?).filter(|value| !js::is_absent(*value)).map(Kept::new).transpose()
}

impl JsEmbedder {
    pub fn new(env: Env, options: Js) -> Result<Self> {
        Ok(Self {
            env,
            judge: js::callback(options, c"judge")?.map(|judge| Rc::new(JsJudge(judge, env)) as _),
            retry: kept(options, c"retry")?,
            session_model: kept(options, c"sessionModel")?,
            models: kept(options, c"models")?,
            conversation: kept(options, c"conversation")?,
            hints: js::callback(options, c"hints")?,
            on_notice: js::callback(options, c"onNotice")?,
            on_activity: js::callback(options, c"onActivity")?,
            on_usage: js::callback(options, c"onUsage")?,
            notices: RefCell::default(),
        })
    }

    /// Tells a listener, whose faults change no decision.
    fn tell(&self, listener: Option<&Callback>, news: &impl Serialize) {
        drop(listener.map(|listener| {
            let result = js::call(listener, self.env, js::data(self.env, news)?)?;
            // An async listener's rejection would end the process.
            if result.is_promise()? { js::invoke(result, c"catch", js::function(self.env, drop)?) } else { Ok(result) }
        }));
    }
}

fn fetch<T>(option: Option<&Kept>, name: &str, read: impl FnOnce(Js) -> Result<T>) -> Fetched<Option<T>> {
    let value = option.map(Kept::fetch).transpose().map(|value| value.filter(|value| !js::is_absent(*value)));
    let read = |value: Js| if value.is_promise()? { Err(js::type_error("it must not be async")) } else { read(value) };
    value
        .and_then(|value| value.map(read).transpose())
        .map_err(|error| format!("the {name} option failed: {}", problem(error)))
}

fn read_model(model: Js) -> Result<Model> {
    let field = |key| js::get(model, key).map(js::string);
    let (Some(provider), Some(id)) = (field(c"provider")?, field(c"id")?) else {
        return Err(js::type_error("a model needs a provider and an id"));
    };
    Ok(Model { provider, id, kind: field(c"type")? })
}

impl Session for JsEmbedder {
    fn transport(&self) -> Option<Rc<dyn Transport>> {
        self.judge.clone()
    }

    fn retry(&self) -> Fetched<Value> {
        fetch(self.retry.as_ref(), "retry", |retry| Ok(json::lossy(retry))).map(Option::unwrap_or_default)
    }

    fn session_model(&self) -> Fetched<Option<Model>> {
        fetch(self.session_model.as_ref(), "sessionModel", read_model)
    }

    fn models(&self) -> Fetched<Option<Vec<Model>>> {
        let read = |models| js::caught(self.env, js::cast::<Vec<Js>>(models))?.into_iter().map(read_model).collect();
        fetch(self.models.as_ref(), "models", read)
    }

    fn hints(&self, tool: &str) -> Fetched<Value> {
        let Some(hints) = &self.hints else { return Ok(Value::Null) };
        let hints = js::make(self.env, tool).and_then(|tool| js::call(hints, self.env, tool));
        hints.map(json::lossy).map_err(|error| format!("the hints option failed: {}", problem(error)))
    }

    fn environment(&self) -> Environment {
        read_environment(self.env)
    }

    fn notice(&self, message: String) {
        let message = escape(&message);
        if !self.notices.borrow_mut().add(&message) {
            return;
        }
        if self.on_notice.is_some() {
            return self.tell(self.on_notice.as_ref(), &message);
        }
        let warning = FnArgs::from((message, "PortcullisWarning"));
        drop(js::global(self.env, c"process").and_then(|process| js::invoke(process, c"emitWarning", warning)));
    }

    fn spent(&self, model: &Model, usage: Usage) {
        self.tell(self.on_usage.as_ref(), &json!({"provider": model.provider, "model": model.id, "usage": usage}));
    }
}

impl Embedder for JsEmbedder {
    fn host(&self) -> Host {
        read_host(self.env)
    }

    fn conversation(&self) -> Option<Fetched<Digest>> {
        self.conversation.as_ref().map(read_conversation)
    }

    fn notices(&self) -> &RefCell<Notices> {
        &self.notices
    }

    fn show(&self, activity: Activity) {
        self.tell(self.on_activity.as_ref(), &activity);
    }

    fn spawn(&self, task: LocalBoxFuture<'static, ()>) {
        // An early start that fails only costs time: the check does the work itself.
        drop(js::caught(self.env, task::spawn(self.env, task)));
    }
}
