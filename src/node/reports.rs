//! The exports that read pi's and the gate's files: the settings, the log and sessions.

use futures_util::future::join;
use napi::bindgen_prelude::*;
use napi_derive::napi;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::mpsc;

use super::call::{read_environment, read_host};
use super::js::{self, Js};
use super::{json, task};
use crate::gate::reports::history::History;
use crate::gate::reports::replay;
use crate::gate::settings::Settings;
use crate::gate::settings_files::SettingsFiles;
use crate::gate::worker::off_thread;
use crate::judge::Redactor;

#[napi(catch_unwind)]
pub fn read_settings(env: Env, cwd: String) -> Result<Js> {
    js::data(env, &SettingsFiles::read(&read_host(env), &std::path::absolute(cwd)?.to_string_lossy()))
}

#[napi(catch_unwind)]
pub fn read_log(env: Env, query: Js) -> Result<Js> {
    let history = History::read(js::thrown(env, options(query))?, &read_host(env), &redactor(env));
    js::data(env, &history.map_err(Error::from_reason)?)
}

#[napi(catch_unwind)]
pub fn replay(env: Env, request: Js) -> Result<Js> {
    let (options, on_progress) = (options(request), js::callback(request, c"onProgress"));
    let (host, redactor) = (read_host(env), redactor(env));
    task::promise(env, async move {
        let (options, on_progress) = (options?, on_progress?);
        let (sender, mut receiver) = mpsc::unbounded_channel();
        let job = off_thread(move || replay::replay(&options, &host, &redactor, |progress| _ = sender.send(progress)));
        let relay = async {
            while let (Some(progress), Some(callback)) = (receiver.recv().await, &on_progress) {
                js::call(callback, env, js::data(env, &progress)?)?;
            }
            Ok::<_, Error>(())
        };
        let (report, relayed) = join(job, relay).await;
        relayed?;
        let report = report.unwrap_or_else(|| Err("The replay failed, which is a fault in pi-portcullis.".into()));
        js::data(env, &report.map_err(Error::from_reason)?)
    })
}

fn options<T: DeserializeOwned>(value: Js) -> Result<T> {
    serde_json::from_value(json::lossy(value)).map_err(js::type_error)
}

fn redactor(env: Env) -> Redactor {
    Settings::read(&Value::Null, &Value::Null).0.judge.redactor(&read_environment(env))
}
