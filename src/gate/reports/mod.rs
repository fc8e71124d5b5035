//! Reports over stored files, for the `portcullis` command. Each reads its input once, a line at a time.

pub mod history;
pub mod lines;
pub mod ranking;
mod recording;
pub mod replay;
pub mod suggestion;

use super::display::escape;
use crate::judge::Redactor;

const SHOWN_BYTES: usize = 8000;

/// Sessions, and lines that pi-permission-gate logged, hold secrets and control characters as they came.
fn shown(text: &str, redactor: &Redactor) -> String {
    escape(&redactor.clone().note(text, SHOWN_BYTES))
}
