//! The files that an agent has read or created in its session.

use std::collections::HashMap;
use std::time::SystemTime;

use super::{Changes, path};

/// Forgetting a file only costs a prompt, so the memory starts afresh at this size.
const MAX_FILES: usize = 20_000;
/// pi shows only the start of a longer file.
const MAX_SHOWN_BYTES: u64 = 50 << 10;

/// Tells whether a file has changed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Stamp {
    size: u64,
    modified: SystemTime,
}

impl Stamp {
    fn of(file: &str) -> Option<Self> {
        let metadata = std::fs::symlink_metadata(&*path::to_native(file)).ok()?;
        Some(Self { size: metadata.len(), modified: metadata.modified().ok()? })
    }
}

#[derive(Debug, Clone)]
pub(super) enum Touch {
    Read(String),
    /// With the file's stamp before the call, if it was there.
    Wrote(String, Option<Stamp>),
}

impl Changes {
    /// The agent asks for the whole file.
    pub fn note_read(&mut self, file: &str) {
        self.touches.push(Touch::Read(file.to_owned()));
    }

    pub fn note_write(&mut self, file: &str) {
        self.touches.push(Touch::Wrote(file.to_owned(), Stamp::of(file)));
    }
}

#[derive(Debug, Clone, Copy)]
struct Known {
    stamp: Stamp,
    created: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Footprint {
    files: HashMap<String, Known>,
}

impl Footprint {
    /// Takes note of a call that has run with success. It looks at the files as they are now.
    pub fn record(&mut self, changes: &Changes) {
        if self.files.len() >= MAX_FILES {
            self.files.clear();
        }
        for touch in &changes.touches {
            let (file, created) = match touch {
                Touch::Read(file) if Stamp::of(file).is_some_and(|stamp| stamp.size > MAX_SHOWN_BYTES) => continue,
                Touch::Read(file) => (file, self.created(file)),
                Touch::Wrote(file, None) => (file, true),
                Touch::Wrote(file, Some(before)) => match self.files.get(file) {
                    Some(known) if known.stamp == *before => (file, known.created),
                    _ => continue,
                },
            };
            if let Some(stamp) = Stamp::of(file) {
                self.files.insert(file.clone(), Known { stamp, created });
            }
        }
    }

    /// The agent made the file, and nobody else has changed it.
    pub fn created(&self, file: &str) -> bool {
        self.unchanged(file).is_some_and(|known| known.created)
    }

    /// The agent has read or written all that the file now holds.
    pub fn knows(&self, file: &str) -> bool {
        self.unchanged(file).is_some()
    }

    fn unchanged(&self, file: &str) -> Option<&Known> {
        self.files.get(file).filter(|known| Stamp::of(file) == Some(known.stamp))
    }
}
