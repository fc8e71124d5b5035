//! What the gate knows of the machine before it looks at a call.

use super::{Disk, Pace};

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
        let set = |name| variable(name).filter(|value| !value.is_empty());
        let home = set(if cfg!(windows) { "USERPROFILE" } else { "HOME" })
            .or_else(|| std::env::home_dir()?.into_os_string().into_string().ok())
            .unwrap_or_default();
        let agent_dir = set("PI_CODING_AGENT_DIR")
            .map_or_else(|| [&home, "/.pi/agent"].concat(), |folder| expand_home(&folder, &home));
        let temp_dir = set(if cfg!(windows) { "TEMP" } else { "TMPDIR" });
        Self { home, agent_dir, temp_dir, workspaces: Vec::new() }
    }

    /// The real path of the workspace that holds `cwd`: its git work tree, else `cwd` itself.
    pub fn project_of(&self, cwd: &str) -> String {
        Disk::new(self, cwd, &[], Pace::Patient).project().to_owned()
    }

    pub fn expand_home(&self, path: &str) -> String {
        expand_home(path, &self.home)
    }
}

fn expand_home(path: &str, home: &str) -> String {
    match path.strip_prefix('~') {
        Some(rest) if rest.is_empty() || rest.starts_with(std::path::is_separator) => format!("{home}{rest}"),
        _ => path.to_owned(),
    }
}
