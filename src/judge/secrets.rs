//! Finds the credentials that are written out in a text.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::rules;
use crate::workspace::tokens::{find_tokens, is_secret_name};

/// A name with what joins it to its value: an assignment, a field, a header, a flag or `config set`.
static NAMED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[r#"([a-z_][\w.-]*)\\?["']?\]?[ \t]*(?:=>|:=|=+|:)[ \t]*"#, r"(?:\B--?|\bset[ \t]+)([\w./:-]+)[ \t]+"])
});

/// What comes just before a password that has no telling name.
static LEAD_IN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[
        r"\bbearer[ \t]+",
        r"\b(?:mysql\w*|mariadb[\w-]*|7z)\b[^\n|;&]*?[ \t](?-i:-p)",
        r"\b(?:sshpass|login|mongo\w*|sqlcmd)\b[^\n|;&]*?[ \t]-p[ \t]*",
        r"\b(?:redis|valkey)-cli\b[^\n|;&]*?[ \t]-a[ \t]+",
        r"\bsecret[ \t]+set\b[^\n|;&]*?[ \t](?:-b|--body)[ \t=]+",
    ])
});

/// Forms whose one group is the secret.
static ENCLOSED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[
        r#"://[^\s/:@'"]*:([^\s/'"`(]+)@"#,
        r#"[ \t](?:-u[ \t]*|--(?:proxy-)?user[ \t=]+)(?:[\w.@-]*:([^\s'"`;|&()/][^\s'"`;|&()]*)|['"][\w.@-]*:([^\s'"`(/][^\s'"`(]*))"#,
        r"\b(?:password|identified[ \t]+by)[ \t]+'([^'\n]+)'",
        r#"\becho[ \t]+(?:-n[ \t]+)?['"]?([^\s'"`(]+)['"]?[ \t]*\|[^\n|;&]*(?:(?-i:sudo -S)|-stdin|--with-token)"#,
        r"(?:hooks\.slack\.com/services|discord\.com/api/webhooks)/([\w/-]+)",
        r"-----BEGIN[ A-Z0-9]*PRIVATE KEY[ A-Z]*-----((?s:.)*?)(?:-----END|$)",
    ])
});

const SCHEMES: &[&str] = &["apikey", "basic", "bearer", "bot", "token"];

fn pattern(forms: &[&str]) -> Regex {
    Regex::new(&format!("(?i-u){}", forms.join("|"))).expect("a valid pattern")
}

/// The byte ranges of the secrets in `text`. They may overlap, and come in no order.
pub fn find_secrets(text: &str) -> Vec<Range<usize>> {
    let mut found: Vec<_> = find_tokens(text).collect();
    let bytes = text.as_bytes();
    let group = |captures: &regex::bytes::Captures| captures.iter().skip(1).flatten().next().map(|group| group.range());
    let led_in: Vec<_> = LEAD_IN.find_iter(bytes).filter_map(|lead_in| value_at(text, lead_in.end(), false)).collect();
    let mut value_end = 0;
    for captures in NAMED.captures_iter(bytes) {
        let (Some(name), start) = (group(&captures), captures.get_match().end()) else { continue };
        // `-pMySecret` is a password, not a flag that takes one.
        let is_password = led_in.binary_search_by_key(&(name.start + 1), |value| value.start).is_ok();
        let (through_name, name) = (&text[..name.end], &text[name]);
        let name = name.rsplit(['/', ':']).next().unwrap_or_default();
        if start >= value_end
            && !is_password
            && names_a_secret(name)
            // In our own "Shows a secret: .env" a file follows, and no value.
            && !rules::ALL.iter().any(|rule| through_name.ends_with(rule.reason))
            && let Some(value) = value_at(text, start, name.eq_ignore_ascii_case("cookie"))
            && is_secret_field(name, &text[value.clone()])
        {
            value_end = value.end;
            found.push(value);
        }
    }
    found.extend(led_in);
    let enclosed = ENCLOSED.captures_iter(bytes).filter_map(|captures| group(&captures));
    found.extend(enclosed.filter(|range| !is_variable(&text[range.clone()])));
    found
}

/// Whether a field of this name and value holds a secret. A short `key` is an identifier, as of an issue.
pub fn is_secret_field(name: &str, value: &str) -> bool {
    names_a_secret(name) && (value.len() >= 16 || !name.eq_ignore_ascii_case("key"))
}

fn names_a_secret(name: &str) -> bool {
    let mut words = String::with_capacity(name.len() + 4);
    for letter in name.chars() {
        if letter.is_ascii_uppercase() && words.ends_with(|last: char| last.is_ascii_lowercase()) {
            words.push('_');
        }
        words.push(letter);
    }
    is_secret_name(&words) && !name.ends_with("-stdin") && !name.starts_with("no-")
}

fn is_variable(value: &str) -> bool {
    let is_name = |name: &str| name.bytes().all(|b| b.is_ascii_uppercase() || b.is_ascii_digit() || b == b'_');
    value.strip_prefix('$').is_some_and(|name| is_name(name.trim_matches(['{', '}'])))
}

/// The literal value that starts at `start`. A variable is no secret, and the judge must see a substitution.
fn value_at(text: &str, mut start: usize, is_list: bool) -> Option<Range<usize>> {
    let quote = ["\\\"", "\"", "'"].into_iter().find(|quote| text[start..].starts_with(quote));
    start += quote.map_or(0, str::len);
    // In `print("token:", x)` the quote ends a string.
    if quote.is_some() && text[start..].starts_with([' ', ',', ')']) {
        return None;
    }
    let scheme = |name: &&&str| text[start..].get(..name.len()).is_some_and(|word| word.eq_ignore_ascii_case(name));
    if let Some(name) = SCHEMES.iter().find(scheme).filter(|name| text[start + name.len()..].starts_with(' ')) {
        start += name.len() + 1;
    }
    let rest = &text[start..];
    let ends_at = |&(at, letter): &(usize, char)| {
        let escaped = rest[..at].ends_with('\\');
        match quote {
            _ if letter == '\n' => true,
            Some(quote) => rest[at..].starts_with(quote) && !(quote == "\"" && escaped),
            None if is_list => "\"'`(".contains(letter),
            None => !escaped && (letter.is_whitespace() || "`;&|<>()\"'".contains(letter)),
        }
    };
    let value = &rest[..rest.char_indices().find(ends_at).map_or(rest.len(), |(at, _)| at)];
    let value = if quote.is_none() { value.trim_end_matches(['$', '\\', ',']) } else { value };
    let is_code = quote != Some("'") && (is_variable(value) || value.contains("$(") || value.contains('`'));
    let is_flag = quote.is_none() && value.starts_with('-') && text[..start].ends_with([' ', '\t']);
    (!value.is_empty() && !is_code && !is_flag).then(|| start..start + value.len())
}
