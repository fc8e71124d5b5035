//! The judge, the dialog and the conversation, as JavaScript gives them.

use std::collections::HashMap;

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use napi::bindgen_prelude::*;
use serde::Deserialize;

use super::js::{self, Callback, Js, Kept};
use super::json;
use crate::gate::check::Confirm;
use crate::gate::dialog::{Answer, Question};
use crate::judge::{Digest, Reply, Request, Transport, Usage};

/// The host transport: the `judge` option.
pub struct JsJudge(pub Callback, pub Env);

impl Transport for JsJudge {
    fn attempt<'a>(&'a self, request: &'a Request) -> LocalBoxFuture<'a, Reply> {
        let read = |outcome: std::result::Result<Js, Js>| {
            let reply = outcome.map_or_else(|thrown| read_response(thrown, Some(js::message_of(thrown))), read_reply);
            reply.unwrap_or_else(|error| Reply::failed(error.reason.clone()))
        };
        Box::pin(async move {
            match js::data(self.1, request).and_then(|request| js::call_and_wait(&self.0, request, read)) {
                Ok(reply) => reply.await.unwrap_or_else(|| Reply::failed("the callback's result could not be read")),
                Err(error) => Reply::failed(error.reason.clone()),
            }
        })
    }
}

fn read_reply(reply: Js) -> Result<Reply> {
    if let Some(text) = js::string(reply) {
        return Ok(Reply { text, ..Reply::default() });
    }
    if !js::is_absent(js::get(reply, c"risk")?) {
        return Ok(Reply { text: json::lossy(reply).to_string(), ..Reply::default() });
    }
    let error = Some(js::get(reply, c"error")?).filter(|error| !js::is_absent(*error)).map(js::message_of);
    Ok(Reply {
        text: js::string(js::get(reply, c"text")?).unwrap_or_default(),
        answers: json::lossy(js::get(reply, c"answers")?),
        finish_reason: js::string(js::get(reply, c"finishReason")?),
        usage: Usage::deserialize(json::lossy(js::get(reply, c"usage")?)).ok(),
        ..read_response(reply, error)?
    })
}

/// The status and headers of a reply, or of an error.
fn read_response(response: Js, error: Option<String>) -> Result<Reply> {
    let mut headers = js::get(response, c"headers")?;
    if js::is(js::get(headers, c"entries")?, ValueType::Function) {
        headers = js::invoke(js::global(js::env_of(response), c"Object")?, c"fromEntries", headers)?;
    }
    let headers = json::lossy(headers);
    let headers: HashMap<_, _> = (headers.as_object().into_iter().flatten())
        .map(|(name, value)| (name.to_lowercase(), value.as_str().map_or_else(|| value.to_string(), str::to_owned)))
        .collect();
    let status = u16::deserialize(json::lossy(js::get(response, c"status")?)).ok();
    Ok(Reply { error, status, headers, ..Reply::default() })
}

pub fn confirm_with(callback: Callback, env: Env) -> Box<Confirm> {
    let read = |outcome: std::result::Result<Js, Js>| {
        outcome.map(|answer| Answer::read(&json::lossy(answer))).map_err(js::message_of)
    };
    Box::new(move |question: &Question| {
        let answer = js::data(env, question).and_then(|question| js::call_and_wait(&callback, question, read));
        async move { answer.map_err(problem)?.await.unwrap_or(Err("the answer could not be read".into())) }
            .boxed_local()
    })
}

/// Reads a conversation from its end, only as far as a review needs it.
pub fn read_conversation(conversation: &Kept) -> std::result::Result<Digest, String> {
    let read = || {
        let messages = conversation.fetch()?;
        if !messages.is_array()? {
            return Err(js::type_error("it is not an array"));
        }
        let (env, list) = (js::env_of(messages), js::cast::<Object>(messages)?);
        let mut digest = Digest::default();
        for index in (0..list.get_array_length_unchecked()?).rev() {
            if digest.is_full() {
                break;
            }
            let entry: Js = js::caught(env, list.get_element(index))?;
            let message =
                Some(js::get(entry, c"message")?).filter(|inner| js::is(*inner, ValueType::Object)).unwrap_or(entry);
            let role = js::string(js::get(message, c"role")?);
            if role.map_or(js::is(entry, ValueType::String), |role| digest.wants(&role)) {
                digest.read_earlier(&json::lossy(message));
            }
        }
        Ok(digest)
    };
    read().map_err(|error| format!("the conversation could not be read: {}", problem(error)))
}

pub fn problem(error: Error) -> String {
    error.reason.clone()
}
