//! Turns calls and spans into text that is safe to show, and offsets that JavaScript can use.

use serde::Serialize;
use serde_json::Value;

use crate::shell::Span;

/// A range of a string in UTF-16 units, fit for `slice`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Span"))]
pub struct TextSpan {
    pub start: usize,
    pub end: usize,
}

/// Maps byte offsets in a text to UTF-16 offsets in the text as shown.
pub struct Offsets {
    /// Both offsets after each character whose two lengths differ.
    marks: Vec<(usize, usize)>,
    bytes: usize,
}

impl Offsets {
    pub fn new(text: &str) -> Self {
        if text.is_ascii() { Self { marks: Vec::new(), bytes: text.len() } } else { Self::by(text, char::len_utf16) }
    }

    /// For `text` after `escape`.
    pub fn escaped(text: &str) -> Self {
        Self::by(text, |letter| if is_hidden(letter) { letter.escape_default().len() } else { letter.len_utf16() })
    }

    fn by(text: &str, units_of: impl Fn(char) -> usize) -> Self {
        let mut marks = Vec::new();
        let mut units = 0;
        for (at, letter) in text.char_indices() {
            units += units_of(letter);
            if units_of(letter) != letter.len_utf8() {
                marks.push((at + letter.len_utf8(), units));
            }
        }
        Self { marks, bytes: text.len() }
    }

    pub fn span(&self, span: Span) -> TextSpan {
        let offset = |byte: usize| {
            let byte = byte.min(self.bytes);
            let passed = self.marks.partition_point(|&(mark, _)| mark <= byte);
            self.marks[..passed].last().map_or(byte, |&(mark, units)| units + byte - mark)
        };
        TextSpan { start: offset(span.start), end: offset(span.end) }
    }
}

/// Control characters other than the line feed, bidi marks, and characters that take no room.
fn is_hidden(letter: char) -> bool {
    letter.is_control() && letter != '\n'
        || matches!(letter, '\u{ad}' | '\u{61c}' | '\u{180e}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}')
        || matches!(letter, '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e007f}')
}

/// Spells out what a terminal would obey or hide.
pub fn escape(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for letter in text.chars() {
        if is_hidden(letter) { shown.extend(letter.escape_default()) } else { shown.push(letter) }
    }
    shown
}

pub fn escape_all<T: AsRef<str>>(texts: impl IntoIterator<Item = T>) -> Vec<String> {
    texts.into_iter().map(|text| escape(text.as_ref())).collect()
}

/// Such as `write(path: "a.txt", content: "…")`, with texts other than the path shortened to `longest` characters.
pub fn signature(tool: &str, input: &Value, longest: usize) -> String {
    match input {
        Value::Null => format!("{tool}()"),
        Value::Object(_) => format!("{tool}({})", entries(input, longest)),
        _ => format!("{tool}({})", literal(input, longest)),
    }
}

fn entries(object: &Value, longest: usize) -> String {
    const FIRST: [&str; 3] = ["server", "tool", "path"];
    let mut fields: Vec<_> = object.as_object().into_iter().flatten().collect();
    fields.sort_by_key(|(key, _)| FIRST.iter().position(|first| first == key).unwrap_or(FIRST.len()));
    let entry = |(key, value): (&String, &Value)| {
        let is_plain = !key.is_empty() && key.chars().all(|letter| letter.is_alphanumeric() || "_-".contains(letter));
        let name = if is_plain { key.clone() } else { Value::from(key.as_str()).to_string() };
        format!("{name}: {}", literal(value, if key == "path" { usize::MAX } else { longest }))
    };
    fields.into_iter().map(entry).collect::<Vec<_>>().join(", ")
}

fn literal(value: &Value, longest: usize) -> String {
    match value {
        Value::Object(_) => format!("{{{}}}", entries(value, longest)),
        Value::Array(items) => {
            format!("[{}]", items.iter().map(|item| literal(item, longest)).collect::<Vec<_>>().join(", "))
        }
        Value::String(text) => match text.char_indices().nth(longest) {
            Some((end, _)) => format!("{}… ({} bytes)", Value::from(&text[..end]), text.len()),
            None => value.to_string(),
        },
        _ => value.to_string(),
    }
}
