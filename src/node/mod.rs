//! The Node binding, and the only code that knows napi. It converts values and makes no decision.

mod call;
mod callbacks;
mod embedder;
#[cfg(test)]
mod generated;
mod js;
mod json;
pub mod reports;
mod signal;
mod task;

use std::rc::Rc;
use std::sync::{Arc, LazyLock};

use napi::bindgen_prelude::*;
use napi_derive::napi;
use serde::Deserialize;
use serde_json::Value;

use crate::gate::Gate;
use crate::gate::case::{Case, PolicyResult, Surroundings};
use crate::gate::check::{Conversation, Options};
use crate::gate::settings::{Mode, Settings};
use crate::workspace::{Footprint, Host};
use call::{call_of, read_call, read_event};
use embedder::{JsEmbedder, kept};
use js::Js;

/// A rating is mostly small allocations, which the system's allocator is slower at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[napi]
#[allow(non_upper_case_globals, reason = "napi exports a constant under its own name")]
pub const version: &str = env!("CARGO_PKG_VERSION");

static NO_FOOTPRINT: LazyLock<Arc<Footprint>> = LazyLock::new(Arc::default);

/// The variables whose values `rate` takes.
#[napi(catch_unwind)]
pub fn host_variables() -> Vec<&'static str> {
    Host::VARIABLES.into()
}

/// `evaluatePolicy` as JSON lists, or a Promise of that. index.js takes the call apart and parses the result, since reading
/// and making objects through Node-API would take a quarter of the whole time.
#[napi(catch_unwind)]
pub fn rate(env: Env, tool: Js, input: Js, cwd: Js, home: Js, agent_dir: Js, temp_dir: Js) -> Result<Js> {
    let received = js::thrown(env, call_of(tool, input, cwd))?;
    let host = Arc::new(Host::new([home, agent_dir, temp_dir].map(js::string)));
    let surroundings = Surroundings { host, footprint: NO_FOOTPRINT.clone(), siblings: Vec::new(), explain: false };
    task::value_or_promise(env, async move {
        let case = Case::open(received, surroundings).await;
        let PolicyResult { risk, open, reason, category, findings } = case.policy_result();
        let findings: Vec<_> =
            findings.iter().map(|one| (one.rule, one.risk, one.reason, one.span.start, one.span.end)).collect();
        js::make(env, serde_json::to_string(&(risk, open, reason, category, findings))?)
    })
}

#[napi(js_name = "Gate")]
pub struct JsGate(Rc<Gate>);

#[napi]
impl JsGate {
    #[napi(constructor, catch_unwind)]
    pub fn new(env: Env, options: Js) -> Result<Self> {
        let embedder = js::thrown(env, JsEmbedder::new(env, options))?;
        let (settings, notices) = js::thrown(env, read_settings(options))?;
        Ok(Self(Rc::new(Gate::new(Rc::new(embedder), settings, notices))))
    }

    #[napi(catch_unwind)]
    pub fn configure(&self, env: Env, options: Js) -> Result<()> {
        let (settings, notices) = js::thrown(env, read_settings(options))?;
        self.0.configure(settings, notices, js::get(options, c"incomplete")?.coerce_to_bool()?);
        Ok(())
    }

    #[napi(catch_unwind)]
    pub fn classify(&self, env: Env, call: Js, options: Js) -> Result<Js> {
        let (gate, received, options) = (self.0.clone(), read_call(call), read_options(env, options));
        task::promise(env, async move { js::data(env, &gate.classify(received?, options?).await) })
    }

    #[napi(catch_unwind)]
    pub fn check(&self, env: Env, call: Js, options: Js) -> Result<Js> {
        let (gate, received, options) = (self.0.clone(), read_call(call), read_options(env, options));
        task::promise(env, async move { js::data(env, &gate.check(received?, options?).await) })
    }

    #[napi(catch_unwind)]
    pub fn explain(&self, env: Env, call: Js, options: Js) -> Result<Js> {
        let asks_judge = js::get(options, c"judge").and_then(|judge| judge.coerce_to_bool());
        let (gate, received, options) = (self.0.clone(), read_call(call), read_options(env, options));
        task::promise(env, async move { js::data(env, &gate.explain(received?, asks_judge?, options?.abort).await) })
    }

    #[napi(catch_unwind)]
    pub fn observe(&self, env: Env, event: Js) -> Result<()> {
        js::thrown(env, read_event(event)).map(|event| self.0.observe(event))
    }

    #[napi(getter, catch_unwind)]
    pub fn mode(&self, env: Env) -> Result<Js> {
        js::data(env, &self.0.mode.get())
    }

    #[napi(setter, catch_unwind)]
    pub fn set_mode(&self, env: Env, mode: Js) -> Result<()> {
        let mode = Mode::deserialize(Value::from(js::string(mode).map(|name| name.to_lowercase())));
        let mode = mode.map_err(|_| js::type_error("The mode is standard, relaxed or yolo."));
        js::thrown(env, mode).map(|mode| self.0.mode.set(mode))
    }

    #[napi(catch_unwind)]
    pub fn reset(&self) {
        self.0.reset();
    }

    #[napi(catch_unwind)]
    pub fn status(&self, env: Env) -> Result<Js> {
        js::data(env, &self.0.status())
    }

    #[napi(catch_unwind)]
    pub fn recent(&self, env: Env) -> Result<Js> {
        js::data(env, &self.0.recent())
    }

    #[napi(catch_unwind)]
    pub fn approvals(&self, env: Env, cwd: Option<String>) -> Result<Js> {
        js::data(env, &self.0.approvals(cwd.as_deref()).map_err(Error::from_reason)?)
    }

    #[napi(catch_unwind)]
    pub fn revoke(&self, env: Env, id: Js) -> Result<Js> {
        let (gate, id) =
            (self.0.clone(), js::string(id).ok_or_else(|| js::type_error("An approval's id is a string.")));
        task::promise(env, async move { js::make(env, gate.revoke(id?).await.map_err(Error::from_reason)?) })
    }
}

fn read_settings(options: Js) -> Result<(Settings, Vec<String>)> {
    let option = |key| js::get(options, key).map(json::lossy);
    let (settings, notices) = Settings::read(&option(c"settings")?, &option(c"projectSettings")?);
    let given = Vec::<String>::deserialize(option(c"notices")?).unwrap_or_default();
    Ok((settings, [given, notices].concat()))
}

fn read_options(env: Env, options: Js) -> Result<Options> {
    let reader = |conversation| Box::new(move || callbacks::read_conversation(&conversation)) as Box<Conversation>;
    Ok(Options {
        id: js::string(js::get(options, c"id")?),
        abort: signal::aborted(js::get(options, c"signal")?)?,
        conversation: kept(options, c"conversation")?.map(reader),
        confirm: js::callback(options, c"confirm")?.map(|confirm| callbacks::confirm_with(confirm, env)),
    })
}
