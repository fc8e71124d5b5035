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
    /// The environment's names for home, pi's agent folder and temp.
    pub const VARIABLES: [&str; 3] = if cfg!(windows) {
        ["USERPROFILE", "PI_CODING_AGENT_DIR", "TEMP"]
    } else {
        ["HOME", "PI_CODING_AGENT_DIR", "TMPDIR"]
    };

    /// From the values of `VARIABLES`.
    pub fn new(values: [Option<String>; 3]) -> Self {
        let [home, agent_dir, temp_dir] = values.map(|value| value.filter(|value| !value.is_empty()));
        let home = home.or_else(|| std::env::home_dir()?.into_os_string().into_string().ok()).unwrap_or_default();
        let agent_dir = agent_dir.map_or_else(|| [&home, "/.pi/agent"].concat(), |folder| expand_home(&folder, &home));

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
