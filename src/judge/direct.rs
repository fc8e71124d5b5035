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
use super::protocol::{Api, Dialect, failure_in, streamed_reply};
use super::runtime;
use super::transport::{Reply, Request, Transport};

const MAX_BODY_BYTES: usize = 1 << 20;
const PROXY_SCHEMES: [&str; 6] = ["http", "https", "socks4", "socks4a", "socks5", "socks5h"];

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
        // As in pi, HTTP_PROXY serves https too.
        let proxies = [endpoint.base_url.scheme(), "http", "all"];
        let port = endpoint.base_url.port_or_known_default();
        Ok(Self {
            endpoint: endpoint.clone(),
            key: key.transpose()?,
            proxy: proxies.iter().find_map(|kind| either_case(&format!("{kind}_proxy"))),
            no_proxy: either_case("no_proxy").map(|list| exempt_hosts(&list, port)),
            extra_certificates: variable("NODE_EXTRA_CA_CERTS").map(str::to_owned),
        })
    }

    fn client(&self) -> Result<Client, Box<dyn Error>> {
        // A redirect would take the key and the call to a host that the user never named.
        let mut builder = Client::builder().no_proxy().redirect(redirect::Policy::none());
        let proxy_scheme = self.proxy.as_ref().and_then(|proxy| Some(proxy.split_once("://")?.0.to_lowercase()));
        // reqwest would pass such a proxy by.
        if let Some(scheme) = proxy_scheme.as_deref().filter(|scheme| !PROXY_SCHEMES.contains(scheme)) {
            return Err(format!("the proxy's scheme is {scheme}, not one of {}", PROXY_SCHEMES.join(", ")).into());
        }
        if let Some(proxy) = &self.proxy {
            builder =
                builder.proxy(Proxy::all(proxy)?.no_proxy(self.no_proxy.as_deref().and_then(NoProxy::from_string)));
        }
        let uses_tls = self.endpoint.base_url.scheme() == "https" || proxy_scheme.as_deref() == Some("https");
        if let Some(path) = self.extra_certificates.as_ref().filter(|_| uses_tls) {
            let named = |error: Box<dyn Error>| format!("NODE_EXTRA_CA_CERTS ({path}): {}", with_causes(&*error));
            for certificate in read_certificates(path).map_err(named)? {
                builder = builder.add_root_certificate(certificate);
            }
        }
        Ok(builder.user_agent(concat!("pi-portcullis/", env!("CARGO_PKG_VERSION"))).build()?)
    }
}

/// Rewrites `NO_PROXY` for reqwest, which knows neither the ports, the `*.` nor the spaces that pi allows in it.
fn exempt_hosts(list: &str, port: Option<u16>) -> String {
    let hosts = list.split(',').flat_map(str::split_whitespace).filter_map(|entry| {
        let host = match entry.rsplit_once(':').filter(|(host, _)| host.ends_with(']') || !host.contains(':')) {
            Some((host, only_port)) => (only_port.parse().ok() == port).then_some(host)?,
            None => entry,
        };
        Some(host.trim_start_matches("*.").trim_matches(['[', ']']))
    });
    hosts.collect::<Vec<_>>().join(",")
}

fn read_certificates(path: &str) -> Result<Vec<Certificate>, Box<dyn Error>> {
    let bundle = std::fs::read(path)?;
    let certificates = Certificate::from_pem_bundle(bundle.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bundle))?;
    if certificates.is_empty() { Err("it holds no PEM certificate".into()) } else { Ok(certificates) }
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
        let endpoint @ Endpoint { api, base_url, .. } = &self.route.endpoint;
        let mut url = base_url.clone();
        url.set_path(&api.path(base_url.path()));
        let mut post = self.client.post(url).json(&api.body(&endpoint.model(), request, dialect));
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
                let next = dialect.after(request, &reply);
                if next == dialect {
                    return reply;
                }
                dialect = next;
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
    let unusable = |error: String| Reply { permanent: true, ..Reply::failed(error) };
    let reply = if body.len() > MAX_BODY_BYTES {
        unusable(format!("the response is over the limit of {MAX_BODY_BYTES} bytes"))
    } else if !response.status().is_success() {
        let error = failure_in(&json).map_or_else(|| Some(text.trim().to_owned()), |failure| failure.error);
        Reply { error: error.filter(|error| !error.is_empty()), ..Reply::default() }
    } else if headers.get("content-type").is_some_and(|kind: &String| kind.starts_with("text/event-stream")) {
        streamed_reply(&text)
    } else {
        api.reply(&json).unwrap_or_else(|| unusable(format!("the response does not fit endpoint.api: {}", text.trim())))
    };
    Ok(Reply { status: reply.status.or(Some(response.status().as_u16())), headers, ..reply })
}

fn with_causes(error: &dyn Error) -> String {
    error.source().map_or_else(|| error.to_string(), |cause| format!("{error}: {}", with_causes(cause)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn route(base_url: &str, variables: &[(&str, &str)]) -> Route {
        let endpoint = Endpoint {
            api: Api::OpenAi,
            base_url: base_url.parse().unwrap(),
            model: "small".into(),
            api_key_env: None,
        };
        Route::new(&endpoint, &variables.iter().map(|&(name, value)| (name.into(), value.into())).collect()).unwrap()
    }

    #[test]
    fn chooses_the_proxy_that_pi_would() {
        let all = [("ALL_PROXY", "all"), ("http_proxy", "plain"), ("HTTPS_PROXY", "secure")];
        let chosen = |base_url, count| route(base_url, &all[..count]).proxy.unwrap();
        assert_eq!([1, 2, 3].map(|count| chosen("https://localhost", count)), ["all", "plain", "secure"]);
        assert_eq!(chosen("http://localhost", 3), "plain");
    }

    #[test]
    fn reads_no_proxy_as_pi_does() {
        let list = "a:443, b:80 *.c,[::1]:443 [::2] ::3,10.0.0.0/8,*:443";
        let exempt = route("https://localhost", &[("NO_PROXY", list)]).no_proxy.unwrap();
        assert_eq!(exempt, "a,c,::1,::2,::3,10.0.0.0/8,*");
    }

    #[test]
    fn refuses_a_proxy_of_an_unknown_kind_without_showing_its_password() {
        let route = route("https://localhost", &[("HTTPS_PROXY", "pac://me:planted@localhost")]);
        let error = Direct::new(route).err().unwrap();
        assert!(error.contains("scheme is pac") && !error.contains("planted"), "{error}");
    }
}
