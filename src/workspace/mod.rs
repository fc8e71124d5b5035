//! Facts from the disk: real paths, secrets, git state and script bodies.

pub mod tokens;

/// What the gate knows of the machine and the user's settings.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Host {
    pub home: String,
    /// `PI_CODING_AGENT_DIR`, else `~/.pi/agent`.
    pub agent_dir: String,
    /// `TMPDIR` or its like, where set.
    pub temp_dir: Option<String>,
    /// More folders that count as the workspace. `~` is understood.
    pub workspaces: Vec<String>,
}

impl Host {
    /// Reads the environment through `variable`.
    pub fn from_environment(variable: impl Fn(&str) -> Option<String>) -> Self {
        let home = variable("HOME").unwrap_or_default();
        let agent_dir = variable("PI_CODING_AGENT_DIR").unwrap_or_else(|| format!("{home}/.pi/agent"));
        Self { home, agent_dir, temp_dir: variable("TMPDIR"), workspaces: Vec::new() }
    }

    /// The real path of the workspace that holds `cwd`: its git work tree, else `cwd` itself.
    pub fn project_of(&self, cwd: &str) -> String {
        cwd.to_owned()
    }
}

/// The moves, links and writes that a call would make, as its siblings must see them.
#[derive(Debug, Clone, Default)]
pub struct Changes {}

/// The files that an agent has read or created in its session.
#[derive(Debug, Clone, Default)]
pub struct Footprint {}

impl Footprint {
    /// Takes note of a call that has run with success. It looks at the files as they are now.
    pub fn record(&mut self, _changes: &Changes) {}
}
