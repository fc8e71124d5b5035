//! The decision log: one line of JSON for each decision, with no secret in it.

use std::collections::{BTreeMap, VecDeque};
use std::fs::{File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::Serialize;
use serde_json::json;
use serde_with::skip_serializing_none;

use super::case::Level;
use super::classification::{Decision, Outcome, Source};
use super::dialog::Choice;
use super::display::{escape, signature};
use super::private_file;
use super::user_rules::is_writer;
use crate::effects::Call;
use crate::judge::{Redactor, with_parsed_args};
use crate::policy::Risk;
use crate::workspace::Host;

const COMMAND_BYTES: usize = 8000;
const TEXT_BYTES: usize = 2000;
const RECENT: usize = 50;

pub fn path(host: &Host) -> PathBuf {
    Path::new(&host.home).join(".pi").join("pi-permission-gate.jsonl")
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct LogEntry {
    pub timestamp: String,
    pub command: String,
    pub risk: Level,
    #[cfg_attr(test, ts(type = "Risk"))]
    pub block_level: Risk,
    pub decision: Outcome,
    pub reason: String,
    pub tool: String,
    pub cwd: String,
    pub source: Source,
    pub category: String,
    pub rule: Option<String>,
    /// What the user answered, if asked.
    pub answer: Option<Choice>,
    /// The time that the gate took, without the user's.
    pub duration_ms: f64,
    pub raw_response: Option<String>,
    pub error_detail: Option<String>,
}

/// A call in one redacted line. What a file tool writes is left out.
pub fn command_of(call: &Call, redactor: &mut Redactor) -> String {
    let input = match (call.tool.as_str(), call.input["command"].as_str()) {
        ("bash" | "powershell", Some(command)) => return redactor.code(command, COMMAND_BYTES),
        (tool, _) if is_writer(tool) => redactor.value(&json!({"path": call.input["path"]}), COMMAND_BYTES),
        _ => redactor.value(&with_parsed_args(call), COMMAND_BYTES),
    };
    signature(&redactor.note(&call.tool, TEXT_BYTES), &input)
}

impl LogEntry {
    pub fn new(call: &Call, decision: &Decision, block_level: Risk, taken: Duration, mut redactor: Redactor) -> Self {
        let command = command_of(call, &mut redactor);
        let mut note = |text: &str| redactor.note(text, TEXT_BYTES);
        let classification = &decision.classification;
        Self {
            timestamp: humantime::format_rfc3339_millis(SystemTime::now()).to_string(),
            command,
            risk: classification.risk,
            block_level,
            decision: decision.decision,
            reason: note(&classification.reason),
            tool: note(&call.tool),
            cwd: note(&call.cwd),
            source: classification.source,
            category: classification.category.clone(),
            rule: classification.rule.as_deref().map(note),
            answer: None,
            duration_ms: taken.as_micros() as f64 / 1000.0,
            raw_response: classification.raw_response.clone(),
            error_detail: classification.error_detail.clone(),
        }
    }

    fn escaped(&self) -> Self {
        let mut entry = self.clone();
        let texts = [&mut entry.command, &mut entry.reason, &mut entry.tool, &mut entry.cwd, &mut entry.category];
        for text in
            texts.into_iter().chain(&mut entry.rule).chain(&mut entry.raw_response).chain(&mut entry.error_detail)
        {
            *text = escape(text);
        }
        entry
    }
}

/// Writes the log, and keeps the session's counts and last decisions.
#[derive(Debug)]
pub struct Journal {
    recent: VecDeque<LogEntry>,
    pub decisions: BTreeMap<Outcome, usize>,
    pub sources: BTreeMap<Source, usize>,
    /// The log that we last wrote a whole line to.
    sound: Option<PathBuf>,
}

impl Default for Journal {
    fn default() -> Self {
        Self {
            recent: VecDeque::new(),
            decisions: [Outcome::Allowed, Outcome::Blocked, Outcome::Confirmed].map(|outcome| (outcome, 0)).into(),
            sources: Source::ALL.map(|source| (source, 0)).into(),
            sound: None,
        }
    }
}

impl Journal {
    pub fn record(&mut self, entry: LogEntry, path: &Path) -> io::Result<()> {
        *self.decisions.entry(entry.decision).or_default() += 1;
        *self.sources.entry(entry.source).or_default() += 1;
        let line = serde_json::to_string(&entry)?;
        if self.recent.len() == RECENT {
            self.recent.pop_front();
        }
        self.recent.push_back(entry);

        let is_sound = self.sound.take().is_some_and(|sound| sound == path);
        let mut file = private_file::open(path, OpenOptions::new().read(true).append(true))?;
        let start = if !is_sound && take_over(&mut file)? { "\n" } else { "" };
        // One write in append mode, so that the lines of several processes never mix.
        file.write_all(format!("{start}{line}\n").as_bytes())?;
        self.sound = Some(path.to_owned());
        Ok(())
    }

    pub fn recent(&self) -> Vec<LogEntry> {
        self.recent.iter().map(LogEntry::escaped).collect()
    }
}

/// Makes an existing log private, and tells whether its last line was cut off, as by a full disk.
fn take_over(file: &mut File) -> io::Result<bool> {
    let length = file.metadata()?.len();
    let mut last = [b'\n'];
    if length > 0 {
        file.seek(SeekFrom::Start(length - 1))?;
        file.read_exact(&mut last)?;
    }
    private_file::make_private(file)?;
    // A log that has grown since was only in the middle of another process's line.
    Ok(last != [b'\n'] && file.metadata()?.len() == length)
}
