//! Finds credentials written out in text, by the prefixes that their issuers give them.

use std::ops::Range;

use crate::bytes::ByteSet;

/// A prefix, and the least number of characters that follow it in a real token.
const PREFIXES: &[(&str, usize)] = &[
    ("AIza", 30),
    ("AKIA", 16),
    ("ASIA", 16),
    ("SG.", 40),
    ("dckr_pat_", 20),
    ("dop_v1_", 40),
    ("dp.st.", 30),
    ("eyJ", 60),
    ("gho_", 20),
    ("ghp_", 20),
    ("ghr_", 20),
    ("ghs_", 20),
    ("ghu_", 20),
    ("github_pat_", 20),
    ("glpat-", 20),
    ("gsk_", 30),
    ("hf_", 30),
    ("hvs.", 24),
    ("lin_api_", 30),
    ("npm_", 30),
    ("pypi-", 40),
    ("rk_live_", 16),
    ("shpat_", 30),
    ("sk-", 20),
    ("sk_live_", 16),
    ("sk_test_", 16),
    ("whsec_", 24),
    ("xai-", 40),
    ("xapp-", 20),
    ("xoxa-", 16),
    ("xoxb-", 16),
    ("xoxp-", 16),
    ("ya29.", 30),
];

/// The byte ranges of the tokens in `text`, in order.
pub fn find_tokens(text: &str) -> impl Iterator<Item = Range<usize>> + '_ {
    static IN_TOKEN: ByteSet = ByteSet::alphanumeric_and(b"_-.");
    (text.as_bytes().split(|byte| !IN_TOKEN.has(*byte)))
        .filter(|word| word.len() >= 20)
        .map(|word| {
            let start = word.as_ptr() as usize - text.as_ptr() as usize;
            start..start + word.len()
        })
        .filter(|range| is_token(&text[range.clone()]))
}

fn is_token(word: &str) -> bool {
    PREFIXES.iter().filter(|(prefix, _)| prefix.bytes().next() == word.bytes().next()).any(|&(prefix, least)| {
        word.strip_prefix(prefix)
            .is_some_and(|rest| rest.len() >= least && looks_random(rest) && (prefix != "eyJ" || rest.contains(".eyJ")))
    })
}

/// Tells a token from a name such as `sk-learn-model-selection` or `npm_config_cache_lock_retries`.
fn looks_random(text: &str) -> bool {
    text.split(['-', '_', '.']).any(|run| run.len() >= 16 || run.len() >= 10 && run.bytes().any(|b| b.is_ascii_digit()))
}

/// Whether a value could be a real password or key, and not a stand-in such as `test` or `123`.
pub fn looks_like_password(text: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    text.len() >= 12
        && text.contains(|c: char| c.is_ascii_digit())
        && text.contains(char::is_alphabetic)
        && !text.contains([' ', '/'])
        && !["test", "dummy", "fake", "example", "invalid"].iter().any(|word| lower.contains(word))
}

/// Whether the name of a variable, field or flag says that its value is a credential.
pub fn is_secret_name(name: &str) -> bool {
    const ENDINGS: &[&str] = &["TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "APIKEY", "CREDENTIALS"];
    const WORDS: &[&str] = &["KEY", "PASS", "PAT", "DSN", "AUTH", "AUTHORIZATION", "COOKIE", "CREDENTIAL", "JWT"];
    const ABOUT_A_SECRET: &[&str] =
        &["FILE", "PATH", "DIR", "SOCK", "NAME", "URL", "TYPE", "COUNT", "LIMIT", "LENGTH", "TTL", "ENV", "MODE"];
    const CONNECTIONS: &[&str] = &["DATABASE", "DB", "POSTGRES", "MYSQL", "MONGO", "MONGODB", "REDIS", "WEBHOOK"];
    let name = name.to_ascii_uppercase();
    let words: Vec<&str> = name.split(['_', '-', '.']).filter(|word| !word.is_empty()).collect();
    let Some((last, before)) = words.split_last() else { return false };
    if matches!(*last, "URL" | "URI") && before.iter().any(|word| CONNECTIONS.contains(word)) {
        return true;
    }
    !ABOUT_A_SECRET.contains(last)
        && !words.iter().any(|word| matches!(*word, "PUBLIC" | "PUBLISHABLE"))
        && (words.iter().any(|word| ENDINGS.iter().any(|ending| word.ends_with(ending)))
            || WORDS.contains(last)
            || *last == "PWD" && !before.is_empty()
            || name.contains("ACCESS_KEY")
            || name.contains("API_KEY")
            || name.contains("PRIVATE_KEY")
            || name.ends_with("CONNECTION_STRING"))
}
