//! Rates a secret that leaves the machine by whether it belongs where it goes.

use super::findings::Findings;
use crate::effects::{Destination, Secret, SecretKind, is_known, is_loopback, readable};
use crate::rules;

/// The word that a service puts in its variables' names, and the domains that its credentials are for.
const SERVICES: &[(&str, &[&str])] = &[
    ("anthropic", &["anthropic.com"]),
    ("aws", &["amazonaws.com"]),
    ("azure", &["azure.com", "microsoft.com"]),
    ("cloudflare", &["cloudflare.com"]),
    ("digitalocean", &["digitalocean.com"]),
    ("gcloud", &["googleapis.com"]),
    ("gemini", &["googleapis.com"]),
    ("gh", &["github.com", "githubusercontent.com", "ghcr.io"]),
    ("github", &["github.com", "githubusercontent.com", "ghcr.io"]),
    ("gitlab", &["gitlab.com"]),
    ("google", &["googleapis.com"]),
    ("hf", &["huggingface.co"]),
    ("linear", &["linear.app"]),
    ("netlify", &["netlify.com"]),
    ("npm", &["npmjs.org", "npmjs.com"]),
    ("openai", &["openai.com"]),
    ("openrouter", &["openrouter.ai"]),
    ("sentry", &["sentry.io"]),
    ("slack", &["slack.com"]),
    ("stripe", &["stripe.com"]),
    ("vercel", &["vercel.com"]),
];

pub fn rate(secret: &Secret, to: &Destination, as_credential: bool, findings: &mut Findings) {
    let name = secret.name.to_ascii_lowercase();
    let service =
        SERVICES.iter().find(|(word, _)| name.split(|c: char| !c.is_alphanumeric()).any(|part| part == *word));
    let is_value = secret.kind == SecretKind::Variable || name.starts_with("the output");
    let (rule, place) = match to {
        Destination::Service | Destination::Public if as_credential => (&rules::SECRET_USE, ""),
        Destination::Public if secret.kind != SecretKind::Swept => (&rules::SECRET_SEND, ""),
        Destination::Service | Destination::Public => (&rules::SECRET_EXPOSE, ""),
        Destination::Host(host) => {
            let belongs = service.is_some_and(|(_, domains)| {
                domains
                    .iter()
                    .any(|domain| host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.')))
            });
            // A company may run the service itself, and a variable of no known service may be meant for any host.
            let may_belong =
                is_value && service.is_none_or(|(word, _)| word.len() > 2 && host.contains(word)) || !is_known(host);
            let rule = match as_credential {
                true if is_loopback(host) || belongs && is_value => &rules::SECRET_USE,
                true if may_belong => {
                    return findings.doubt(&format!("whether {} is meant for this host", secret.name));
                }
                _ if is_loopback(host)
                    || belongs && is_value
                    || secret.kind == SecretKind::Swept
                    || may_belong && is_value && service.is_some() =>
                {
                    &rules::SECRET_EXPOSE
                }
                _ => &rules::SECRET_SEND,
            };
            (rule, host.as_str())
        }
    };
    let subject =
        if place.is_empty() { secret.name.clone() } else { format!("{} to {}", secret.name, readable(place)) };
    findings.add(rule, &subject, (!place.is_empty() && is_known(place)).then_some(&subject));
}
