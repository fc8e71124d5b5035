//! Reads a JSON Lines file as a stream, and goes on past damaged lines.

use std::fmt;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use serde::Serialize;
use serde::de::{Deserialize, Deserializer, Visitor};

use crate::gate::display::escape;

/// A line of a session can hold several images.
const LONGEST_LINE: u64 = 256 << 20;
const DAMAGED_LINES_NAMED: usize = 5;

pub struct Line<'a> {
    pub number: u32,
    pub text: &'a str,
    /// How much of the file has been read.
    pub offset: u64,
}

/// Gives each line that is not blank to `read`, and returns a message for the lines that it refused.
/// A file in which it refuses every line is an error: that file is not `kind` at all.
pub fn read_lines(
    path: &Path,
    kind: &str,
    mut read: impl FnMut(Line) -> Result<(), String>,
) -> Result<Vec<String>, String> {
    let name = escape(&path.to_string_lossy());
    let unreadable = |error| format!("Cannot read {name}: {error}");
    let mut reader = BufReader::with_capacity(1 << 16, File::open(path).map_err(unreadable)?);
    let (mut bytes, mut problems) = (Vec::new(), Vec::new());
    let (mut offset, mut damaged, mut any_read) = (0, 0, false);
    for number in 1.. {
        bytes.clear();
        let length = reader.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut bytes).map_err(unreadable)? as u64;
        offset += length;
        match length {
            0 => break,
            LONGEST_LINE => return Err(format!("{name}:{number}: the line is over {} MB", LONGEST_LINE >> 20)),
            _ => {}
        }
        let result = match str::from_utf8(&bytes).map(|text| text.trim_start_matches('\u{feff}').trim()) {
            Ok("") => continue,
            Ok(text) => read(Line { number, text, offset }),
            Err(_) => Err("it is not UTF-8 text".to_owned()),
        };
        any_read |= result.is_ok();
        if let Err(cause) = result {
            damaged += 1;
            if damaged <= DAMAGED_LINES_NAMED {
                problems.push((number, cause));
            }
        }
    }
    if let (false, Some((number, cause))) = (any_read, problems.first()) {
        return Err(format!("{name} is not {kind}, with one JSON object on each line. Line {number}: {cause}."));
    }
    let named = problems.iter().map(|(number, cause)| format!("{name}:{number}: skipped a damaged line: {cause}."));
    let more = damaged - problems.len();
    Ok(named.chain((more > 0).then(|| format!("{name}: skipped {more} more damaged lines."))).collect())
}

/// Parses a line. The error quotes nothing of it, since a line may hold a secret or a terminal's escape codes.
pub fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, String> {
    if !text.starts_with('{') {
        return Err("it is not a JSON object".to_owned());
    }
    serde_json::from_str(text).map_err(|error| match error.classify() {
        serde_json::error::Category::Eof => "its JSON is cut short".to_owned(),
        serde_json::error::Category::Data => {
            format!("a field is missing or of the wrong type at column {}", error.column())
        }
        _ => format!("its JSON is not valid at column {}", error.column()),
    })
}

/// A JSON string that may hold half of a surrogate pair, as JavaScript leaves when it cuts a text short.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "LogText"))]
pub struct Text(pub String);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Lossy;
        impl Visitor<'_> for Lossy {
            type Value = Text;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("a string")
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Text, E> {
                Ok(Text(String::from_utf8_lossy(bytes).into_owned()))
            }
        }
        deserializer.deserialize_bytes(Lossy)
    }
}
