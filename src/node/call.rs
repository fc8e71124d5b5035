//! Reads calls, events and the environment from JavaScript.

use std::ffi::CString;
use std::sync::Arc;

use napi::bindgen_prelude::*;
use serde::Deserialize;

use super::js::{self, Js};
use super::json;
use crate::effects::Call;
use crate::gate::case::{Flaw, Received};
use crate::gate::observe::Event;
use crate::judge::Environment;
use crate::workspace::Host;

pub fn read_call(call: Js) -> Result<Received> {
    call_of(js::get(call, c"tool")?, js::get(call, c"input")?, js::get(call, c"cwd")?)
}

pub fn call_of(tool: Js, input: Js, cwd: Js) -> Result<Received> {
    let (tool, cwd) = (required_text(tool, "tool", "A call")?, required_text(cwd, "cwd", "A call")?);
    let (input, flaw) = json::copy(input);
    // Programs disagree on where such a text ends, so what is rated might not be what runs.
    let texts = [Some(cwd.as_str()), input["command"].as_str(), input["path"].as_str()];
    let has_nul = texts.into_iter().flatten().any(|text| text.contains('\0'));
    let flaw = flaw.or_else(|| has_nul.then(|| Flaw::Unreadable("The call holds a NUL character.".into())));
    Ok(Received { call: Arc::new(Call { tool, input, cwd }), flaw })
}

pub fn read_event(event: Js) -> Result<Event> {
    let id = || required_text(js::get(event, c"id")?, "id", "This event");
    Ok(match required_text(js::get(event, c"type")?, "type", "An event")?.as_str() {
        "message" => Event::Message,
        "call" => Event::Call { id: id()?, received: read_call(js::get(event, c"call")?)? },
        "result" => Event::Result { id: id()?, is_error: js::get(event, c"isError")?.coerce_to_bool()? },
        "user" => Event::User(
            js::string(js::get(event, c"text")?)
                .ok_or_else(|| js::type_error("This event needs a string as its text."))?,
        ),
        "cancel" => Event::Cancel,
        other => {
            return Err(js::type_error(format!(
                "An event's type is message, call, result, user or cancel, not {other}."
            )));
        }
    })
}

fn required_text(value: Js, name: &str, owner: &str) -> Result<String> {
    let text = js::string(value).filter(|text| !text.is_empty());
    text.ok_or_else(|| js::type_error(format!("{owner} needs a string as its {name}.")))
}

/// `process.env`, which in a worker thread is not the process's own environment.
fn process_env(env: Env) -> Result<Js> {
    js::get(js::global(env, c"process")?, c"env")
}

pub fn read_host(env: Env) -> Host {
    let variables = process_env(env).ok();
    Host::new(Host::VARIABLES.map(|name| js::string(js::get(variables?, &CString::new(name).ok()?).ok()?)))
}

pub fn read_environment(env: Env) -> Environment {
    process_env(env).ok().and_then(|all| Environment::deserialize(json::lossy(all)).ok()).unwrap_or_default()
}
