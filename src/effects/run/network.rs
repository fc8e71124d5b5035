//! Addresses that an action contacts, and the data that it sends.

use super::{Run, Sweep};
use crate::effects::spec::Invocation;
use crate::effects::spec::format::Act;
use crate::effects::value::{FILE, UNKNOWN, Value, WORD, readable};
use crate::effects::{Effect, SecretKind, value::Taint};
use crate::rules;
use crate::workspace::Zone;

/// They hand out a cloud machine's credentials.
const METADATA_HOSTS: &[&str] = &["169.254.169.254", "169.254.170.2", "metadata.google.internal", "fd00:ec2::254"];

/// The host in a URL, in `user@host:path` or alone.
pub fn host_of(address: &str) -> &str {
    let authority = authority_of(address);
    let host = authority.rsplit('@').next().unwrap_or(authority);
    match host.strip_prefix('[') {
        Some(bracketed) => bracketed.split(']').next().unwrap_or(bracketed),
        None => host.split(':').next().unwrap_or(host),
    }
}

fn authority_of(address: &str) -> &str {
    let rest =
        address.split_once("://").filter(|(scheme, _)| !scheme.contains(['/', '?'])).map_or(address, |(_, rest)| rest);
    rest.split(['/', '?', '#']).next().unwrap_or(rest)
}

pub fn is_loopback(host: &str) -> bool {
    host.is_empty()
        || host == "localhost"
        || host.ends_with(".localhost")
        || host.parse::<std::net::IpAddr>().is_ok_and(|address| address.is_loopback() || address.is_unspecified())
}

impl Run<'_, '_> {
    pub fn contact(&mut self, address: &Value) {
        let host = host_of(&address.text).to_ascii_lowercase();
        if host.contains([UNKNOWN, WORD, FILE]) || authority_of(&address.text).ends_with(UNKNOWN) {
            self.doubt("the host is only known at run time");
        }
        if METADATA_HOSTS.contains(&host.as_str()) {
            self.shown.add(&Taint::secret(format!("the answer of {host}"), SecretKind::Named, Some(self.action)));
        }
        if !self.hosts.contains(&host) && self.shell.charge(self.hosts.len()) {
            self.hosts.push(host);
        }
    }

    /// A plain GET.
    pub fn fetch(&mut self, url: &Value) {
        let scheme = url.text.split_once(':').map(|(scheme, _)| scheme.to_ascii_lowercase()).unwrap_or_default();
        if scheme == "file" {
            if url.text.contains(['%', '{', '[']) {
                self.doubt("the file's name is encoded");
            }
            return self.show_file(&url.with_text(url.text[5..].trim_start_matches("//localhost")));
        }
        if url.text.contains("::") && !url.text.contains('[')
            || url.text.contains("://")
                && !matches!(scheme.as_str(), "http" | "https" | "ftp" | "git" | "ssh" | "git+https")
        {
            self.doubt(format!("{} is no plain web address", readable(&url.text)));
        }
        self.contact(url);
        let host = host_of(&url.text);
        if url.is_opaque() && !is_loopback(host) {
            self.doubt("the address holds data that is only known at run time");
        }
        self.password_in(url);
        self.add(Effect::Act { rule: &rules::NETWORK_FETCH, subject: readable(host), pattern: None });
    }

    fn password_in(&mut self, url: &Value) {
        let password = authority_of(&url.text).rsplit_once('@').and_then(|(user, _)| user.split_once(':'));
        if let Some((_, password)) = password.filter(|_| !is_loopback(host_of(&url.text))) {
            self.credential(&url.with_text(password));
        }
    }

    /// The name or address of a database, which may hold its password.
    pub fn connection(&mut self, address: &Value) {
        let disk = &self.shell.disk;
        let file = address.known().filter(|file| file.starts_with('/')).and_then(|file| disk.place("/", file, true));
        self.has_scratch_database = address.is(":memory:") || file.is_some_and(|file| disk.zone(&file) == Zone::Temp);
        self.credentials.add(&address.taint);
        self.password_in(address);
    }

    /// A few known characters, as in `echo Q |`, only end the dialogue.
    pub(super) fn upload_input(&mut self, call: &mut Invocation) {
        self.sent.add(&self.stdin.taint);
        let only_fetches = call.acts.iter().all(|act| *act == Act::Rule(rules::NETWORK_FETCH.id.into()));
        let reaches_out = self.hosts.iter().any(|host| !is_loopback(host));
        if only_fetches && reaches_out && self.stdin.known().is_none_or(|text| text.len() > 8) {
            call.add_act(&rules::REMOTE_UPLOAD);
        }
    }

    pub fn upload(&mut self, root: &Value, sweep: &Sweep) {
        let taint = self.tree_content(root, sweep);
        self.sent.add(&taint);
    }

    /// Text that is sent, or the file that it points to. Gives that file.
    pub fn data(&mut self, value: &Value) -> Option<Value> {
        let text = value.text.as_str();
        let after_key = text.split_once(['=', '@']).filter(|(key, _)| !key.contains(['{', '"', ' ', '&']));
        let file = match after_key {
            Some((key, rest)) if text[key.len()..].starts_with('@') => Some(rest),
            Some((_, rest)) => rest.strip_prefix(['@', '<']).or_else(|| rest.strip_prefix("file://")),
            None => text.strip_prefix("file://").or_else(|| text.strip_prefix("fileb://")),
        };
        if text.starts_with(UNKNOWN) && !value.taint.is_secret() {
            self.doubt("the data is only known at run time");
        }
        let file = value.with_text(file?.split(';').next()?.trim_matches('"'));
        if self.dry {
            self.show_file(&file)
        } else {
            self.upload(&file, &Sweep::default())
        }
        Some(file)
    }
}
