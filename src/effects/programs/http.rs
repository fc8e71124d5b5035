//! HTTP clients: whether a request only fetches, and what it sends where.

use crate::effects::run::{Run, Writing, host_of, is_loopback};
use crate::effects::spec::Invocation;
use crate::effects::spec::format::{Mark, Role};
use crate::effects::value::{Value, WORD, is_known};
use crate::rules;
use crate::workspace::path;
use crate::workspace::tokens::{is_secret_name, looks_like_password};

/// Rates a request of curl or wget, whose marked flags are not yet taken.
fn request(run: &mut Run, call: &mut Invocation, urls: &[Value]) {
    let local = urls.iter().all(|url| is_loopback(host_of(&url.text)));
    run.take_all(Role::Url, urls);
    for header in call.marked(Mark::Header) {
        // Its role is `text`, which counts a secret in it as sent in the open.
        run.passed.secrets.retain(|secret| {
            !header.taint.secrets.contains(secret)
                || urls.iter().chain(call.values_with(Role::Data)).any(|other| other.taint.secrets.contains(secret))
        });
        run.credentials.add(&header.taint);
        let (name, value) = header.text.split_once(':').unwrap_or(("", &header.text));
        let is_password = is_secret_name(name) && value.split_whitespace().any(looks_like_password)
            || call.values("--user").any(|user| user.is(&header.text)) && !name.is_empty();
        if is_password && !local {
            run.credential(&header.with_text(value));
        }
        if header.text.starts_with('@')
            || header.is_opaque() && !header.taint.is_secret() && !local
            || name.to_ascii_lowercase().contains("method")
        {
            run.doubt("a header holds something that the rules can't rate");
        }
    }
    let files: Vec<Value> = call
        .values_with(Role::Data)
        .filter_map(|data| run.data(data))
        .chain(call.values_with(Role::Upload).cloned())
        .collect();
    let has_body = call.flags.iter().any(|given| {
        matches!(given.flag.value, Some(Role::Data | Role::Upload)) || given.flag.mark == Some(Mark::Body)
    });
    let method = match call.marked(Mark::Method).next_back() {
        Some(method) => method.text.to_ascii_uppercase(),
        None if has_body && !call.has("--get") => "POST".into(),
        None => "GET".into(),
    };
    if matches!(method.as_str(), "GET" | "HEAD" | "OPTIONS") && files.is_empty() && (!has_body || call.has("--get")) {
        return;
    }
    if local {
        return run.doubt(format!("it sends {method} to a server on this machine"));
    }
    let addresses = urls.iter().map(|url| url.text.split('?').next().unwrap_or_default());
    let shape = [call.name.as_str(), &method]
        .into_iter()
        .chain(addresses)
        .chain(files.iter().map(|file| file.text.as_str()))
        .collect::<Vec<_>>()
        .join(" ");
    run.shape = Some(Some(shape));
    call.add_act(if method == "DELETE" {
        &rules::REMOTE_DELETE
    } else if files.is_empty() {
        &rules::REMOTE_CHANGE
    } else {
        &rules::REMOTE_UPLOAD
    });
}

/// The file that a URL is saved as.
fn saved_name(url: &Value) -> Value {
    let address = url.text.split(['?', '#']).next().unwrap_or_default();
    let name = address
        .split_once("://")
        .map_or(address, |(_, rest)| rest)
        .split_once('/')
        .map_or("", |(_, file)| path::name(file));
    url.with_text(if name.is_empty() { "index.html" } else { name })
}

pub fn curl(run: &mut Run, call: &mut Invocation) {
    let urls: Vec<Value> = call.operands.iter().chain(call.values("--url")).cloned().collect();
    request(run, call, &urls);
    if call.has("--verbose") {
        run.shown.add(&run.credentials.clone());
    }
    if call.has("--remote-name") {
        urls.iter().for_each(|url| run.take(Role::Write, &saved_name(url)));
    }
}

pub fn wget(run: &mut Run, call: &mut Invocation) {
    let urls = call.operands.clone();
    request(run, call, &urls);
    if call.has("--output-document --spider") {
        return;
    }
    run.take_all(Role::Chdir, call.values("--directory-prefix"));
    for name in urls.iter().map(saved_name) {
        // It picks another name rather than replace a file, unless told to.
        let writing = if call.has("--timestamping -c --continue") {
            Writing::Replace { authored: false }
        } else {
            Writing::Append
        };
        let outlet = run.open_outlet(&name, writing);
        run.outlets.push(outlet);
    }
}

pub fn gh_api(run: &mut Run, call: &mut Invocation) {
    run.take_all(Role::Name, &call.operands);
    let Some(endpoint) = call.operands.first().map(|endpoint| endpoint.text.trim_start_matches('/').to_owned()) else {
        return;
    };
    if endpoint.contains("://") && host_of(&endpoint) != "api.github.com" {
        run.doubt("`gh api` is given another host");
    }
    let fields: Vec<&str> = call.values("--field --raw-field").map(|field| field.text.as_str()).collect();
    let default = if fields.is_empty() && !call.has("--input") { "GET" } else { "POST" };
    let method =
        call.marked(Mark::Method).next_back().map_or(default.into(), |method| method.text.to_ascii_uppercase());
    let (rule, detail) = if endpoint == "graphql" {
        let queries: Vec<&str> = fields.iter().filter_map(|field| field.strip_prefix("query=")).collect();
        // An unknown value inside a string, such as an id, is taken for no more than that.
        let query: String = queries.concat().split('"').step_by(2).collect();
        if queries.is_empty() || query.starts_with('@') || !is_known(&query.replace(WORD, "")) {
            return run.doubt("the GraphQL query is only known at run time");
        }
        if !query.contains("mutation") {
            return;
        }
        let called = query
            .split('(')
            .rev()
            .skip(1)
            .filter_map(|before| before.trim_end().rsplit(|c: char| !c.is_alphanumeric()).next());
        let mut mutations: Vec<&str> = called.filter(|name| *name != "mutation").collect();
        mutations.sort_unstable();
        mutations.dedup();
        let deletes = mutations.iter().any(|name| name.starts_with("delete"));
        (if deletes { &rules::REMOTE_DELETE } else { &rules::REMOTE_CHANGE }, mutations.join(" "))
    } else if matches!(method.as_str(), "GET" | "HEAD") {
        return;
    } else if method == "POST" && matches!(path::name(&endpoint), "comments" | "replies" | "issues" | "gists") {
        let files = fields
            .iter()
            .copied()
            .filter(|field| field.contains("=@"))
            .chain(call.values("--input").map(|file| file.text.as_str()));
        (&rules::REMOTE_MESSAGE, files.chain(["<any text>"]).collect::<Vec<_>>().join(" "))
    } else {
        let kept = fields
            .iter()
            .copied()
            .filter(|field| !field.starts_with("body=") || field.starts_with("body=@"))
            .chain(call.values("--input").map(|file| file.text.as_str()));
        (
            if method == "DELETE" { &rules::REMOTE_DELETE } else { &rules::REMOTE_CHANGE },
            kept.collect::<Vec<_>>().join(" "),
        )
    };
    let any_number = |piece| if rule != &rules::REMOTE_DELETE && is_number(piece) { "<number>" } else { piece };
    let mut endpoint = endpoint.split('/').map(any_number).collect::<Vec<_>>().join("/");
    if rule == &rules::REMOTE_MESSAGE
        && endpoint.starts_with("repos/")
        && !endpoint.ends_with("/issues")
        && !endpoint.contains("..")
    {
        endpoint = format!("{}/<any thread>/comments", endpoint.split('/').take(3).collect::<Vec<_>>().join("/"));
    }
    let host = call.values("--hostname").map(|host| format!("{} ", host.text)).collect::<String>();
    run.shape = Some(Some(format!("gh api {method} {host}{endpoint} {detail}").trim_end().to_owned()));
    call.add_act(rule);
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_digit() || c == WORD)
}
