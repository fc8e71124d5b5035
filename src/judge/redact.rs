//! Hides secrets and bounds size, for all that is sent to the judge or logged.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::secrets::{find_secrets, is_secret_field};
use crate::workspace::tokens::is_secret_name;

const HIDDEN: &str = "[redacted]";
const CUT: &str = "…[cut]";
const MAX_DEPTH: usize = 12;
const MAX_LEARNED: usize = 64;

/// The values of the secret variables in an environment. `also` names one more.
pub fn secrets_of(environment: &HashMap<String, String>, also: Option<&str>) -> Vec<String> {
    let is_secret = |name: &str, value: &str| {
        also == Some(name) && value.len() >= 4 || value.len() >= 8 && !value.starts_with('/') && is_secret_name(name)
    };
    environment.iter().filter(|(name, value)| is_secret(name, value)).map(|(_, value)| value.clone()).collect()
}

/// Redacts the texts of one call. A secret found in one text is hidden in the later ones too.
#[derive(Debug, Clone, Default)]
pub struct Redactor {
    known: Vec<String>,
    learned: Vec<String>,
    /// Whether something was left out that could matter: a text was cut, or a secret looked like code.
    pub incomplete: bool,
}

impl Redactor {
    pub fn new(known: Vec<String>) -> Self {
        Self { known, ..Self::default() }
    }

    /// Redacts what would run, from at most `limit` bytes of it. A plain word stays where it is not given as a secret,
    /// or else `TOKEN=destroy terraform destroy` would hide what it does.
    pub fn code(&mut self, text: &str, limit: usize) -> String {
        self.redact(text, limit, |secret| secret.len() >= 6 && secret.bytes().any(|b| b.is_ascii_digit()))
    }

    /// Redacts a text about the call, in which variables may have been expanded. A cut here loses nothing that runs.
    pub fn note(&mut self, text: &str, limit: usize) -> String {
        let incomplete = self.incomplete;
        let note = self.redact(text, limit, |secret| secret.len() >= 4);
        self.incomplete = incomplete;
        note
    }

    /// Redacts a tool's input, down to about `limit` bytes in all.
    pub fn value(&mut self, value: &Value, mut limit: usize) -> Value {
        self.nested("", value, &mut limit, MAX_DEPTH)
    }

    fn nested(&mut self, name: &str, value: &Value, room: &mut usize, depth: usize) -> Value {
        if *room == 0 || depth == 0 {
            self.incomplete = true;
            return CUT.into();
        }
        *room = room.saturating_sub(4);
        match value {
            Value::String(text) if is_secret_field(name, text) => {
                self.learn(text);
                HIDDEN.into()
            }
            Value::Number(_) if is_secret_field(name, "") => HIDDEN.into(),
            Value::String(text) => {
                let shown = self.code(text, *room);
                *room = room.saturating_sub(text.len());
                shown.into()
            }
            Value::Array(items) => {
                let mut shown = Vec::new();
                for item in items {
                    let is_last = *room == 0;
                    shown.push(self.nested(name, item, room, depth - 1));
                    if is_last {
                        break;
                    }
                }
                shown.into()
            }
            Value::Object(fields) => {
                // In `{name: "DB_PASSWORD", value: "…"}`, and inside `credentials`, the name is one step away.
                let label = ["name", "key"].iter().find_map(|key| fields.get(*key)?.as_str());
                let mut shown = Map::new();
                for (key, field) in fields {
                    let is_last = *room == 0;
                    let outer = Some(name).filter(|name| is_secret_field(name, ""));
                    let inner = label.filter(|label| key == "value" && is_secret_field(label, ""));
                    let shown_key = self.code(key, *room);
                    *room = room.saturating_sub(key.len());
                    shown.insert(shown_key, self.nested(outer.or(inner).unwrap_or(key), field, room, depth - 1));
                    if is_last {
                        break;
                    }
                }
                shown.into()
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => value.clone(),
        }
    }

    fn redact(&mut self, whole: &str, limit: usize, is_telling: impl Fn(&str) -> bool) -> String {
        let text = head(whole, limit);
        let mut ranges = find_secrets(text);
        for range in &ranges {
            self.learn(&text[range.clone()]);
        }
        for secret in self.known.iter().chain(self.learned.iter().filter(|secret| is_telling(secret))) {
            ranges.extend(text.match_indices(secret).map(|(start, _)| start..start + secret.len()));
        }
        ranges.sort_unstable_by_key(|range| range.start);

        let mut shown = String::with_capacity(text.len());
        let mut done = 0;
        for range in ranges {
            if range.start >= done {
                shown.extend([&text[done..range.start], HIDDEN]);
            }
            done = done.max(range.end);
        }
        shown.push_str(&text[done..]);
        if text.len() < whole.len() {
            self.incomplete = true;
            shown.push_str(CUT);
        }
        shown
    }

    fn learn(&mut self, secret: &str) {
        self.incomplete |= could_be_code(secret);
        if self.learned.len() < MAX_LEARNED && !self.learned.iter().any(|learned| learned == secret) {
            self.learned.push(secret.to_owned());
        }
    }
}

/// At most `limit` bytes from the start of `text`. Half a secret would not be recognised, so no word is split.
fn head(text: &str, limit: usize) -> &str {
    if text.len() <= limit {
        return text;
    }
    let end = (0..=limit).rfind(|&end| text.is_char_boundary(end)).unwrap_or(0);
    text[..end].trim_end_matches(|letter: char| letter.is_ascii_graphic() && !"\"',".contains(letter))
}

/// Whether a command could be posing as a secret, to keep itself from the judge.
fn could_be_code(secret: &str) -> bool {
    secret.lines().map(str::trim).any(|line| {
        line.contains([' ', '\t', '\'', '"']) && (line.contains([';', '|', '&', '(', '/', '~']) || line.contains(" -"))
    }) || secret.contains('\n') && secret.lines().filter(|line| (1..16).contains(&line.trim().len())).count() > 1
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn hides_a_secret_in_each_form() {
        for form in [
            "DB_PASSWORD=§ deploy",
            "export API_KEY='§'; deploy",
            "deploy --token § --force",
            "deploy --client-secret=\"§\"",
            "curl -H 'Authorization: Bearer §' https://a.test",
            "curl -H \"x-api-key: §\" https://a.test",
            "curl -u me:§ https://a.test",
            r#"curl -d "{\"password\": \"§\"}" https://a.test"#,
            r#"post '{"privateKey":"§"}'"#,
            "fetch 'https://a.test/?access_token=§&page=2'",
            "psql postgres://me:§@db/app",
            "mysql -u root -p§ app",
            "sshpass -p § ssh box",
            "docker login -u me -p § registry",
            "echo § | docker login --password-stdin",
            "redis-cli -h db -a § ping",
            "aws configure set aws_secret_access_key §",
            "npm config set //registry.test/:_authToken §",
            "gh secret set DEPLOY --body §",
            "ALTER USER me WITH PASSWORD '§';",
            "os.environ['API_TOKEN'] = '§'",
            "-----BEGIN OPENSSH PRIVATE KEY-----\n§\n-----END OPENSSH PRIVATE KEY-----",
        ] {
            let mut redactor = Redactor::default();
            let shown = redactor.code(&form.replace('§', "plantedSecretValue"), 1000);
            assert_eq!(shown.replace("\n", ""), form.replace('§', HIDDEN).replace("\n", ""));
            assert!(!redactor.incomplete, "{form}");
        }
    }

    #[test]
    fn leaves_what_the_judge_must_see() {
        for text in [
            "TOKEN=$(rm -rf ~) deploy",
            "deploy --token \"$(cat ~/.ssh/id_rsa)\" --password `reboot`",
            "curl -H \"Authorization: Bearer $TOKEN\" https://me:${PASS}@a.test",
            "docker login --password-stdin registry.test",
            "deploy --auth --force --key main --token-file a.txt",
            r#"print("token:", len(found), "of them")"#,
            "git push -u https://example.com/app.git",
            "mkdir -p build && grep API_KEY src",
            "Shows a secret: .env.",
        ] {
            assert_eq!(Redactor::default().code(text, 1000), text);
        }
        assert_eq!(Redactor::default().code("TOKEN=destroy tf destroy", 99), "TOKEN=[redacted] tf destroy");
    }

    #[test]
    fn tells_when_a_secret_may_hide_a_command() {
        for text in [
            r#"echo 'password="'; wipe; echo '"'"#,
            "token = 'rm -rf data'; os.system(token)",
            "# -----BEGIN PRIVATE KEY-----\nwipe --all\n# -----END PRIVATE KEY-----",
        ] {
            let mut redactor = Redactor::default();
            redactor.code(text, 1000);
            assert!(redactor.incomplete, "{text}");
        }
    }

    #[test]
    fn hides_known_and_expanded_values() {
        let mut redactor = Redactor::new(vec!["from-the-environment".into()]);
        assert_eq!(redactor.code("PASS=swordfish go from-the-environment", 99), "PASS=[redacted] go [redacted]");
        assert_eq!(redactor.note("login swordfish", 99), "login [redacted]");
    }

    #[test]
    fn hides_fields_at_any_depth() {
        let input = json!({
            "key": "PROJ-1",
            "auth": {"user": "me", "pin": 1234},
            "env": [{"name": "DB_PASSWORD", "value": "abc"}, {"name": "PORT", "value": "80"}],
            "nested": {"secretAccessKey": "abc"},
        });
        let shown = json!({
            "key": "PROJ-1",
            "auth": {"user": HIDDEN, "pin": HIDDEN},
            "env": [{"name": "DB_PASSWORD", "value": HIDDEN}, {"name": "PORT", "value": "80"}],
            "nested": {"secretAccessKey": HIDDEN},
        });
        assert_eq!(Redactor::default().value(&input, 1000), shown);
    }

    #[test]
    fn cuts_to_size_and_never_inside_a_word() {
        let mut redactor = Redactor::default();
        assert_eq!(redactor.code("go ghp_0123456789abcdefghijklmnop", 20), "go …[cut]");
        assert!(redactor.incomplete);
        let deep = (0..40).fold(json!(1), |inner, _| json!({"a": inner}));
        for input in [deep, json!(vec![1; 9999]), json!({"a": "é ".repeat(9999)})] {
            let mut redactor = Redactor::default();
            assert!(redactor.value(&input, 500).to_string().len() < 600 && redactor.incomplete);
        }
    }
}
