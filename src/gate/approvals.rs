//! The shapes that the user has approved: for this session in memory, and for good in a file in pi's agent folder.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;

use super::display::escape;
use super::private_file;
use super::shapes::Shape;
use crate::judge::key_of;
use crate::workspace::Host;

const VERSION: u64 = 1;
const LOCK_WAIT: Duration = Duration::from_secs(10);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Approval {
    pub project: String,
    #[serde(flatten)]
    pub shape: Shape,
    pub created: String,
    /// Fields of a later release, kept as they are.
    #[serde(flatten)]
    later: Map<String, Value>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Scope {
    Session,
    Always,
}

#[skip_serializing_none]
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Approval", optional_fields))]
pub struct ListedApproval {
    pub id: String,
    pub scope: Scope,
    pub project: String,
    pub rule: String,
    pub pattern: String,
    pub script: Option<String>,
    pub created: String,
}

impl Approval {
    pub fn new(project: &str, shape: Shape) -> Self {
        let created = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
        Self { project: project.into(), shape, created, later: Map::new() }
    }

    pub fn covers(&self, project: &str, shape: &Shape) -> bool {
        self.project == project && self.shape == *shape
    }

    pub fn id(&self) -> String {
        let Shape { rule, pattern, script_hash, .. } = &self.shape;
        hex::encode(&key_of([&self.project, rule, pattern, script_hash.as_deref().unwrap_or_default()])[..6])
    }

    pub fn listed(&self, scope: Scope) -> ListedApproval {
        ListedApproval {
            id: self.id(),
            scope,
            project: escape(&self.project),
            rule: escape(&self.shape.rule),
            pattern: escape(&self.shape.pattern),
            script: self.shape.script.as_deref().map(escape),
            created: escape(&self.created),
        }
    }
}

/// Adds the approvals that `list` lacks.
pub fn add(list: &mut Vec<Approval>, approvals: &[Approval]) {
    for approval in approvals {
        if !list.iter().any(|listed| listed.covers(&approval.project, &approval.shape)) {
            list.push(approval.clone());
        }
    }
}

/// Removes an approval, and tells whether it was there.
pub fn remove(list: &mut Vec<Approval>, id: &str) -> bool {
    list.extract_if(.., |approval| approval.id() == id).count() > 0
}

#[derive(Serialize, Deserialize)]
struct Contents {
    version: u64,
    approvals: Vec<Approval>,
    #[serde(flatten)]
    later: Map<String, Value>,
}

#[derive(Debug, Clone)]
pub struct Store {
    pub path: PathBuf,
}

impl Store {
    pub fn of(host: &Host) -> Self {
        Self { path: Path::new(&host.agent_dir).join("portcullis-approvals.json") }
    }

    pub fn read(&self) -> Result<Vec<Approval>, String> {
        Ok(self.contents()?.approvals)
    }

    /// Changes the file under a lock, and replaces it whole. It blocks, and never writes over what it cannot read.
    pub fn update<T>(&self, change: impl FnOnce(&mut Vec<Approval>) -> T) -> Result<T, String> {
        let unwritable = |error: io::Error| format!("Cannot write {}: {error}.", self.path.display());
        let _lock = self.lock().map_err(unwritable)?;
        let mut contents = self.contents()?;
        let result = change(&mut contents.approvals);
        self.replace(&contents).map_err(unwritable)?;
        Ok(result)
    }

    fn contents(&self) -> Result<Contents, String> {
        let unusable = |problem: String| {
            let advice = "No approval in it counts, and it is left as it is: mend or delete it.";
            format!("The approvals file {} {problem}. {advice}", self.path.display())
        };
        let text = match private_file::read(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return Ok(Contents { version: VERSION, approvals: Vec::new(), later: Map::new() });
            }
            read => read.map_err(|error| unusable(format!("cannot be read ({error})")))?,
        };
        let damaged = |error: serde_json::Error| unusable(format!("is damaged ({error})"));
        let json: Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(damaged)?;
        match json["version"].as_u64() {
            Some(version) if version != VERSION => {
                Err(unusable(format!("has format version {version}, and this release reads version {VERSION}")))
            }
            _ => serde_json::from_value(json).map_err(damaged),
        }
    }

    /// The system frees the lock when its holder dies, so none is ever stale.
    fn lock(&self) -> io::Result<File> {
        let file = private_file::open(&self.path.with_extension("lock"), OpenOptions::new().write(true))?;
        let start = Instant::now();
        loop {
            match file.try_lock() {
                Err(fs::TryLockError::WouldBlock) if start.elapsed() < LOCK_WAIT => {
                    std::thread::sleep(Duration::from_millis(fastrand::u64(1..10)));
                }
                locked => return locked.map(|()| file).map_err(Into::into),
            }
        }
    }

    fn replace(&self, contents: &Contents) -> io::Result<()> {
        // The file may be a link into the user's dotfiles.
        let target = fs::canonicalize(&self.path).unwrap_or_else(|_| self.path.clone());
        let draft = target.with_extension("draft");
        let mut file = private_file::open(&draft, OpenOptions::new().write(true).truncate(true))?;
        file.write_all(format!("{}\n", serde_json::to_string_pretty(contents)?).as_bytes())?;
        file.sync_all()?;
        fs::rename(draft, target)
    }
}
