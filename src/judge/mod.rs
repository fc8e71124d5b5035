//! Asks a model about the calls that the rules leave open: a screen of the call alone, then a review with a little of
//! the conversation. It gives opinions; the gate decides what they permit.

mod conversation;
mod courier;
mod direct;
mod model;
mod outage;
mod prompt;
mod protocol;
mod redact;
mod retry;
mod runtime;
mod secrets;
mod transport;
mod verdict;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use serde::Deserialize;
use serde_json::Value;
use sha2::{Digest as _, Sha256};

pub use conversation::Digest;
pub use courier::Ticket;
pub use direct::Endpoint;
pub use model::Model;
pub use prompt::{Subject, with_parsed_args};
pub use redact::Redactor;
pub use transport::{Cost, Reply, Request, Stage, Transport, Usage};
pub use verdict::{Opinion, RISKS, read_verdict};

use crate::policy::Risk;
use courier::{Courier, Errand};
use direct::{Direct, Route};

pub type Key = [u8; 32];
pub type Environment = HashMap<String, String>;

/// A hash of several texts, in which no text can run into the next.
pub fn key_of<T: AsRef<[u8]>>(texts: impl IntoIterator<Item = T>) -> Key {
    let add = |hash: Sha256, text: T| hash.chain_update((text.as_ref().len() as u64).to_le_bytes()).chain_update(text);
    texts.into_iter().fold(Sha256::new(), add).finalize().into()
}

/// What the judge needs from the program that it runs in. An `Err` is a judge failure.
pub trait Session {
    /// The host transport, if there is one.
    fn transport(&self) -> Option<Rc<dyn Transport>>;
    /// The `retry.provider` block as it is now.
    fn retry(&self) -> Result<Value, String>;
    fn session_model(&self) -> Result<Option<Model>, String>;
    /// `None` where the host lists no models.
    fn models(&self) -> Result<Option<Vec<Model>>, String>;
    fn hints(&self, tool: &str) -> Result<Value, String>;
    fn environment(&self) -> Environment;
    /// Tells the user, once for each text.
    fn notice(&self, message: String);
    fn spent(&self, model: &Model, usage: Usage);
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Review {
    Auto,
    True,
    False,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct JudgeSettings {
    pub model: Option<String>,
    pub max_tokens: u32,
    pub temperature: Option<f64>,
    pub reasoning_effort: Option<String>,
    pub review: Review,
    pub endpoint: Option<Endpoint>,
    pub guidance: Option<String>,
    /// The setting that names the judge, where it is wrong. No other judge is asked in its place.
    #[serde(skip)]
    pub broken: Option<&'static str>,
}

impl JudgeSettings {
    pub fn redactor(&self, environment: &Environment) -> Redactor {
        let key_variable = self.endpoint.as_ref().and_then(|endpoint| endpoint.api_key_env.as_deref());
        Redactor::new(redact::secrets_of(environment, key_variable))
    }
}

/// Why there is no opinion. Both texts are redacted, and at most 2,000 characters.
#[derive(Debug, Clone)]
pub struct Failure {
    pub detail: String,
    pub raw_response: Option<String>,
}

impl Failure {
    const MAX_CHARS: usize = 2000;

    fn detail(text: &str, redactor: &mut Redactor) -> String {
        redactor.note(text, 1 << 16).chars().take(Self::MAX_CHARS).collect()
    }
}

impl From<String> for Failure {
    fn from(problem: String) -> Self {
        Self { detail: Self::detail(&problem, &mut Redactor::default()), raw_response: None }
    }
}

/// How far the judge got with a call.
#[derive(Debug, Clone, Default)]
pub struct Ruling {
    /// The last opinion, and the stage that gave it.
    pub opinion: Option<(Opinion, Stage)>,
    pub failure: Option<Failure>,
    /// Whether it took no request.
    pub cached: bool,
    /// Whether the judge did not see all that would run.
    pub incomplete: bool,
}

/// Who is asked at each stage.
struct Panel {
    screener: Option<Model>,
    /// `None` where there is no review.
    reviewer: Option<Option<Model>>,
}

pub struct JudgeStatus {
    pub name: String,
    pub review: bool,
    pub paused: bool,
    pub attempts: u32,
    pub usage: Usage,
}

pub struct Judge {
    session: Rc<dyn Session>,
    courier: Rc<Courier>,
    direct: RefCell<Option<Rc<Direct>>>,
}

impl Judge {
    pub fn new(session: Rc<dyn Session>) -> Self {
        Self { courier: Rc::new(Courier::new(session.clone())), session, direct: RefCell::default() }
    }

    /// Screens a call, and reviews it if the screen rates it at `block_level` or above.
    pub async fn rule_on(
        &self,
        subject: Subject<'_>,
        settings: &JudgeSettings,
        block_level: Risk,
        ticket: &Ticket,
        conversation: &dyn Fn() -> Result<Digest, String>,
    ) -> Ruling {
        let mut ruling = Ruling::default();
        let stages = async {
            let environment = self.session.environment();
            let panel = self.panel(settings, &environment)?;
            let transport = self.transport(settings, &environment)?;
            let mut redactor = settings.redactor(&environment);
            let mut facts = prompt::facts(subject, &self.session.hints(&subject.call.tool)?, &mut redactor);
            ruling.incomplete = redactor.incomplete;

            let errand = |request: Request, seen: &str, redactor: &Redactor| {
                let judge = format!("{:?} {:?}", request.model, settings.endpoint);
                let key = key_of([&judge, &request.system, seen]);
                Errand { key, request, transport: transport.clone(), redactor: redactor.clone() }
            };
            let screen = request(Stage::Screen, panel.screener, &facts, settings, &mut redactor);
            let seen = screen.prompt.clone();
            let (first, cached) = self.courier.ask(errand(screen, &seen, &redactor), ticket).await?;
            (ruling.opinion, ruling.cached) = (Some((first.clone(), Stage::Screen)), cached);

            let can_change = first.risk >= block_level && first.at_least < Risk::Critical;
            let Some(reviewer) = panel.reviewer.filter(|_| can_change) else { return Ok(()) };
            let digest = conversation()?;
            if digest.is_empty() && settings.review == Review::Auto && first.at_least == first.risk {
                return Ok(());
            }
            facts.insert("userMessages".into(), digest.user_messages(&mut redactor));
            let seen = prompt::to_json(&facts);
            facts.insert("recentCalls".into(), digest.calls(&redactor));
            let review = request(Stage::Review, reviewer, &facts, settings, &mut redactor);
            let (second, also_cached) = self.courier.ask(errand(review, &seen, &redactor), ticket).await?;
            let stands = first.at_least >= Risk::High && second.risk < first.at_least;
            ruling.opinion = Some((if stands { first } else { second }, Stage::Review));
            ruling.cached &= also_cached;
            Ok(())
        };
        let outcome: Result<(), Failure> = stages.await;
        Ruling { failure: outcome.err(), ..ruling }
    }

    pub fn status(&self, settings: &JudgeSettings) -> JudgeStatus {
        let panel = self.panel(settings, &self.session.environment());
        let name = match &panel {
            Ok(panel) => panel.screener.as_ref().map_or("the host's model".into(), Model::to_string),
            Err(problem) => format!("none: {problem}"),
        };
        JudgeStatus {
            name,
            review: panel.is_ok_and(|panel| panel.reviewer.is_some()),
            paused: self.courier.outage.borrow().is_paused(),
            attempts: self.courier.attempts.get(),
            usage: *self.courier.usage.borrow(),
        }
    }

    /// Ends the pause of an outage.
    pub fn resume(&self) {
        self.courier.outage.take();
    }

    fn panel(&self, settings: &JudgeSettings, environment: &Environment) -> Result<Panel, String> {
        let panel = |screener, reviewer, has_conversation: bool| {
            let reviews = settings.review == Review::True || settings.review == Review::Auto && has_conversation;
            Ok(Panel { screener, reviewer: reviews.then_some(reviewer) })
        };
        if let Some(key) = settings.broken {
            return Err(format!("the setting permissionGate.{key} is wrong"));
        }
        if let Some(endpoint) = &settings.endpoint {
            return panel(Some(endpoint.model()), Some(endpoint.model()), false);
        }
        self.session.transport().ok_or(NO_JUDGE)?;
        let own = self.session.session_model()?;
        let overriding = environment.get("PI_AUTO_GUARD_MODEL").map(|name| name.trim()).filter(|name| !name.is_empty());
        let Some(name) = overriding.or(settings.model.as_deref()) else { return panel(own.clone(), own, true) };
        let model = self.session.models()?.map_or_else(|| Ok(Model::named(name)), |all| Model::find(name, &all))?;
        if model.is_classifier() {
            return panel(Some(model), own, true);
        }
        let has_conversation = own.is_some_and(|own| own.provider == model.provider);
        panel(Some(model.clone()), Some(model), has_conversation)
    }

    fn transport(&self, settings: &JudgeSettings, environment: &Environment) -> Result<Rc<dyn Transport>, String> {
        let Some(endpoint) = &settings.endpoint else { return self.session.transport().ok_or(NO_JUDGE.into()) };
        let route = Route::new(endpoint, environment)?;
        let mut direct = self.direct.borrow_mut();
        match &*direct {
            Some(same) if same.route == route => Ok(same.clone()),
            _ => Ok(direct.insert(Rc::new(Direct::new(route)?)).clone()),
        }
    }
}

const NO_JUDGE: &str = "no judge is set up";

fn request(
    stage: Stage,
    model: Option<Model>,
    facts: &serde_json::Map<String, Value>,
    settings: &JudgeSettings,
    redactor: &mut Redactor,
) -> Request {
    let guidance = settings.guidance.as_deref();
    let is_classifier = model.as_ref().is_some_and(Model::is_classifier);
    Request {
        stage,
        system: prompt::instructions(stage, guidance, redactor),
        prompt: prompt::to_json(facts),
        model,
        max_tokens: settings.max_tokens,
        temperature: settings.temperature,
        reasoning_effort: settings.reasoning_effort.clone(),
        classifier: is_classifier.then(|| prompt::decision_context(facts, guidance, redactor)),
    }
}
