//! What the parts of a call do.

use std::rc::Rc;

use super::Secret;
use crate::rules::Rule;
use crate::shell::Span;
use crate::workspace::{Discard, Place};

/// A command, a redirect or a call of another tool. `policy::Part` says what its fields mean.
#[derive(Debug, Default)]
pub struct Action {
    pub span: Span,
    pub text: String,
    pub exact: bool,
    pub parent: Option<usize>,
    pub script: Option<usize>,
    pub paths: Vec<String>,
    pub effects: Vec<Effect>,
}

#[derive(Debug)]
pub enum Effect {
    Read(String),
    Change(Place, Change),
    /// Builds, tests or edits in a folder, by its real path.
    Work(&'static Rule, String),
    /// Something that a rule names, with what an approval of it would remember.
    Act {
        rule: &'static Rule,
        subject: String,
        pattern: Option<String>,
    },
    Send {
        secret: Rc<Secret>,
        to: Destination,
        as_credential: bool,
    },
    /// Git throws work away below some real paths.
    Discard {
        root: String,
        paths: Vec<String>,
        discard: Discard,
    },
    /// A branch, else the current one, is moved to the commit `kept`.
    MoveBranch {
        root: String,
        branch: Option<String>,
        kept: String,
    },
    /// What is not understood.
    Unknown(String),
}

/// What happens to a path. `contents` are the paths on the real disk whose content would go.
#[derive(Debug)]
pub enum Change {
    /// Made if absent.
    Touch,
    Permissions,
    Edit,
    /// A folder gets files of unknown names.
    Fill,
    /// `authored`: with a text that the agent wrote out in full.
    Replace {
        contents: Vec<String>,
        authored: bool,
    },
    /// `named`: by its own name, not by a pattern.
    Delete {
        contents: Vec<String>,
        named: bool,
    },
    /// All that a folder holds is deleted. Each entry has a change of its own.
    Empty,
    MoveAway,
}

impl Change {
    pub fn verb(&self) -> &'static str {
        match self {
            Self::Touch => "creates",
            Self::Permissions => "changes the permissions of",
            Self::Edit => "edits",
            Self::Fill => "writes files in",
            Self::Replace { .. } => "writes",
            Self::Delete { .. } => "deletes",
            Self::Empty => "empties",
            Self::MoveAway => "moves",
        }
    }
}

#[derive(Debug, Clone)]
pub enum Destination {
    Host(String),
    /// Where others can read it: a comment, a gist, a bucket or a registry.
    Public,
    /// The service that the program is signed in to.
    Service,
}
