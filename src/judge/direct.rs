//! The direct transport: HTTP to the endpoint in the settings.

use std::cell::Cell;
use std::collections::HashMap;
use std::error::Error;

use futures_util::future::LocalBoxFuture;
use reqwest::{Certificate, Client, NoProxy, Proxy, RequestBuilder, redirect};
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::model::Model;
use super::protocol::{Api, Dialect, streamed_reply};
use super::runtime;
use super::transport::{Reply, Request, Transport};

const MAX_BODY_BYTES: usize = 1 << 20;

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Endpoint {
    pub api: Api,
    pub base_url: Url,
    pub model: String,
    pub api_key_env: Option<String>,
}

impl Endpoint {
    pub fn model(&self) -> Model {
        Model { provider: self.base_url.host_str().unwrap_or_default().into(), id: self.model.clone(), kind: None }
    }
}

/// An endpoint with all that the environment says about reaching it.
#[derive(Clone, PartialEq, Eq)]
pub struct Route {
    endpoint: Endpoint,
    key: Option<String>,
    proxy: Option<String>,
    no_proxy: Option<String>,
    extra_certificates: Option<String>,
}

impl Route {
    pub fn new(endpoint: &Endpoint, environment: &HashMap<String, String>) -> Result<Self, String> {
        let variable = |name: &str| environment.get(name).map(|value| value.trim()).filter(|value| !value.is_empty());
        let either_case = |name: &str| variable(name).or_else(|| variable(&name.to_uppercase())).map(str::to_owned);
        let key = endpoint.api_key_env.as_deref().map(|name| {
            variable(name).map(str::to_owned).ok_or(format!("{name}, which endpoint.apiKeyEnv names, is not set"))
        });
        Ok(Self {
            endpoint: endpoint.clone(),
            key: key.transpose()?,
            proxy: either_case(&format!("{}_proxy", endpoint.base_url.scheme())).or_else(|| either_case("all_proxy")),
            no_proxy: either_case("no_proxy"),
            extra_certificates: variable("NODE_EXTRA_CA_CERTS").map(str::to_owned),
        })
    }

    fn client(&self) -> Result<Client, Box<dyn Error>> {
        // A redirect would take the key and the call to a host that the user never named.
        let mut builder = Client::builder().no_proxy().redirect(redirect::Policy::none());
        if let Some(proxy) = &self.proxy {
            builder =
                builder.proxy(Proxy::all(proxy)?.no_proxy(self.no_proxy.as_deref().and_then(NoProxy::from_string)));
        }
        if let Some(path) = self.extra_certificates.as_ref().filter(|_| self.endpoint.base_url.scheme() == "https") {
            let bundle = std::fs::read(path).map_err(|error| format!("NODE_EXTRA_CA_CERTS ({path}): {error}"))?;
            for certificate in Certificate::from_pem_bundle(&bundle)? {
                builder = builder.add_root_certificate(certificate);
            }
        }
        Ok(builder.user_agent(concat!("pi-portcullis/", env!("CARGO_PKG_VERSION"))).build()?)
    }
}

pub struct Direct {
    pub route: Route,
    client: Client,
    dialect: Cell<Dialect>,
}

impl Direct {
    pub fn new(route: Route) -> Result<Self, String> {
        let client = route.client().map_err(|error| with_causes(&*error))?;
        Ok(Self { route, client, dialect: Cell::default() })
    }

    async fn post(&self, request: &Request, dialect: Dialect) -> Reply {
        let Endpoint { api, base_url, model, .. } = &self.route.endpoint;
        let mut url = base_url.clone();
        url.set_path(&api.path(base_url.path()));
        let mut post = self.client.post(url).json(&api.body(model, request, dialect));
        for (name, value) in api.headers(self.route.key.as_deref()) {
            post = post.header(name, value);
        }
        match runtime::run(exchange(*api, post)).await {
            Ok(Ok(reply)) => reply,
            Ok(Err(error)) => Reply::failed(with_causes(&error.without_url())),
            Err(panic) => Reply::failed(panic.to_string()),
        }
    }
}

impl Transport for Direct {
    fn attempt<'a>(&'a self, request: &'a Request) -> LocalBoxFuture<'a, Reply> {
        Box::pin(async move {
            let mut dialect = self.dialect.get();
            loop {
                let reply = self.post(request, dialect).await;
                if dialect.after(&reply) == dialect {
                    return reply;
                }
                dialect = dialect.after(&reply);
                self.dialect.set(dialect);
            }
        })
    }
}

async fn exchange(api: Api, post: RequestBuilder) -> reqwest::Result<Reply> {
    let mut response = post.send().await?;
    let mut body = Vec::new();
    while body.len() <= MAX_BODY_BYTES
        && let Some(chunk) = response.chunk().await?
    {
        body.extend_from_slice(&chunk);
    }
    let headers: HashMap<_, _> = response
        .headers()
        .iter()
        .filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.into())))
        .collect();
    let text = String::from_utf8_lossy(&body);
    let json: Value = serde_json::from_str(&text).unwrap_or_default();
    let complaint = || json["error"]["message"].as_str().unwrap_or(&text).trim().to_owned();
    let unusable = |error: String| Reply { permanent: true, ..Reply::failed(error) };
    let reply = if body.len() > MAX_BODY_BYTES {
        unusable(format!("the response is over the limit of {MAX_BODY_BYTES} bytes"))
    } else if !response.status().is_success() {
        Reply { error: Some(complaint()).filter(|error| !error.is_empty()), ..Reply::default() }
    } else if headers.get("content-type").is_some_and(|kind: &String| kind.starts_with("text/event-stream")) {
        streamed_reply(&text)
    } else {
        api.reply(&json).unwrap_or_else(|| unusable(format!("the response does not fit endpoint.api: {}", complaint())))
    };
    Ok(Reply { status: Some(response.status().as_u16()), headers, ..reply })
}

fn with_causes(error: &dyn Error) -> String {
    error.source().map_or_else(|| error.to_string(), |cause| format!("{error}: {}", with_causes(cause)))
}
