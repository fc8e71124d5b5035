//! Works out what a tool call would do: its reads, writes, deletes, sends and runs.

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
