//! Turns calls and spans into text that is safe to show, and offsets that JavaScript can use.

use serde::Serialize;
use serde_json::Value;

use crate::shell::Span;

const LINE_BYTES: usize = 90;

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

/// A call in one line, such as `write(path: "a.txt", content: "…")`.
pub fn signature(tool: &str, input: &Value) -> String {
    match input {
        Value::Null => format!("{tool}()"),
        Value::Object(_) => format!("{tool}({})", entries(input)),
        _ => format!("{tool}({})", literal(input)),
    }
}

/// A call for reading: its signature where that is short, and else a line for each field. A text of several lines
/// stands behind a bar, so that it cannot pose as a field.
pub fn layout(tool: &str, input: &Value) -> String {
    if fits_a_line(input) || !input.is_object() {
        return signature(tool, input);
    }
    let mut lines = format!("{tool}(");
    add_lines(&mut lines, input, "\n  ");
    lines + "\n)"
}

fn fits_a_line(value: &Value) -> bool {
    // Writing stops at the end of the line, however large the value is.
    let mut line = [0; LINE_BYTES];
    serde_json::to_writer(&mut line[..], value).is_ok() && !line.windows(2).any(|pair| pair == b"\\n")
}

/// Adds what `value` holds, each line after `start`.
fn add_lines(lines: &mut String, value: &Value, start: &str) {
    let inner: Vec<(String, &Value)> = match value {
        Value::String(text) => return text.split('\n').for_each(|line| lines.extend([start, "│ ", line])),
        Value::Array(items) => items.iter().map(|item| ("-".into(), item)).collect(),
        _ => fields(value).map(|(name, field)| (name + ":", field)).collect(),
    };
    for (label, value) in inner {
        lines.extend([start, &label]);
        if value.as_str().map_or_else(|| fits_a_line(value), |text| !text.contains('\n')) {
            lines.extend([" ", &literal(value)]);
        } else {
            add_lines(lines, value, &format!("{start}  "));
        }
    }
}

/// The fields of an object, with those first that say what it is about.
fn fields(object: &Value) -> impl Iterator<Item = (String, &Value)> {
    const FIRST: [&str; 4] = ["server", "tool", "path", "oldText"];
    let mut fields: Vec<_> = object.as_object().into_iter().flatten().collect();
    fields.sort_by_key(|(key, _)| FIRST.iter().position(|first| first == key).unwrap_or(FIRST.len()));
    fields.into_iter().map(|(key, value)| {
        let is_plain = !key.is_empty() && key.chars().all(|letter| letter.is_alphanumeric() || "_-".contains(letter));
        (if is_plain { key.clone() } else { Value::from(key.as_str()).to_string() }, value)
    })
}

fn entries(object: &Value) -> String {
    fields(object).map(|(name, value)| format!("{name}: {}", literal(value))).collect::<Vec<_>>().join(", ")
}

fn literal(value: &Value) -> String {
    match value {
        Value::Object(_) => format!("{{{}}}", entries(value)),
        Value::Array(items) => format!("[{}]", items.iter().map(literal).collect::<Vec<_>>().join(", ")),
        _ => value.to_string(),
    }
}
