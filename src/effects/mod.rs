//! Works out what a tool call would do: its reads, writes, deletes, sends and runs.
//!
//! `bash` walks a command's syntax tree with what is known of its values, `spec` reads a program's arguments by the
//! data in `commands/`, `run` turns arguments into effects, and `programs` holds what data can't say.

mod bash;
mod effect;
mod programs;
mod run;
pub mod spec;
mod tools;
mod value;

pub use effect::{Action, Change, Destination, Effect};
pub use run::is_loopback;
pub use value::{Secret, SecretKind, is_known, readable};

use crate::workspace::Disk;

/// One tool call of an agent.
#[derive(Debug, Clone, PartialEq)]
pub struct Call {
    pub tool: String,
    pub input: serde_json::Value,
    pub cwd: String,
}

/// The text of a script or task that a call runs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Script {
    /// Such as `scripts/reset.sh` or `package.json: build`.
    pub name: String,
    pub text: String,
}

/// All that a call would do, and the disk as it would leave it.
pub struct Trace<'d> {
    pub actions: Vec<Action>,
    pub scripts: Vec<Script>,
    pub disk: Disk<'d>,
}

pub fn trace<'d>(call: &Call, disk: Disk<'d>) -> Trace<'d> {
    let mut shell = bash::Interpreter::new(disk);
    tools::trace(call, &mut shell);
    shell.into_trace()
}
