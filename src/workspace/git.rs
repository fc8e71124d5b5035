//! Asks git about a repository. It takes no lock and runs nothing that the repository configures.

use std::collections::HashSet;
use std::io::Read;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;

use super::{Disk, Kind, Text, path};

const QUIET_SETTINGS: &[&str] = &["core.fsmonitor=false", "core.hooksPath=/dev/null", "protocol.allow=never"];
/// They would point git at another repository than the one on disk.
const REDIRECTING_VARIABLES: &[&str] = &["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_CONFIG"];
/// Beyond this, one look at the whole tree is quicker than matching each file against each path.
const MAX_PATHSPECS: usize = 100;

/// How a path differs from the last commit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum State {
    Staged,
    Modified,
    Untracked,
    Ignored,
    /// A submodule, which has a status of its own.
    Nested,
}

pub struct Status {
    /// By real path. An untracked or ignored folder stands for all that it holds.
    pub entries: Vec<(String, State)>,
    /// The index, as `git ls-files` prints it.
    index: String,
}

impl Status {
    /// The tracked files, from the root of the repository and in order.
    pub fn tracked(&self) -> impl Iterator<Item = &str> {
        self.index.split('\0').filter_map(|line| Some(line.split_once('\t')?.1))
    }
}

pub struct Repository<'d> {
    disk: &'d Disk<'d>,
    pub root: String,
}

/// A git process whose output a thread collects, so that waiting for it can time out.
struct Query {
    child: Child,
    output: mpsc::Receiver<Vec<u8>>,
}

impl Drop for Query {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl<'d> Repository<'d> {
    pub fn holding(disk: &'d Disk<'d>, real: &str) -> Option<Self> {
        Some(Self { disk, root: disk.repository_of(real)?.to_owned() })
    }

    fn start(&self, settings: &[String], arguments: &[&str]) -> Option<Query> {
        self.disk.time_to_look()?;
        let mut command = Command::new("git");
        command.arg("-C").arg(&*path::to_native(&self.root));
        for setting in QUIET_SETTINGS.iter().copied().chain(settings.iter().map(String::as_str)) {
            command.args(["-c", setting]);
        }
        for name in REDIRECTING_VARIABLES {
            command.env_remove(name);
        }
        command.envs([("GIT_OPTIONAL_LOCKS", "0"), ("GIT_NO_LAZY_FETCH", "1"), ("GIT_LITERAL_PATHSPECS", "1")]);
        let mut child =
            command.args(arguments).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
        let mut stdout = child.stdout.take();
        let (sender, output) = mpsc::channel();
        let query = Query { child, output };
        let collect = move || {
            let mut bytes = Vec::new();
            stdout.as_mut()?.read_to_end(&mut bytes).ok()?;
            sender.send(bytes).ok()
        };
        std::thread::Builder::new().spawn(collect).ok().map(|_| query)
    }

    fn finish(&self, mut query: Query) -> Option<String> {
        let bytes = query.output.recv_timeout(self.disk.time_to_look()?).ok()?;
        let text =
            String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
        query.child.wait().ok()?.success().then_some(text)
    }

    fn ask(&self, arguments: &[&str]) -> Option<String> {
        self.finish(self.start(&[], arguments)?)
    }

    /// Settings that switch off each filter, which `git status` would run on a file whose time has changed.
    fn without_filters(&self) -> Option<Vec<String>> {
        let names = self.ask(&["config", "--list", "--name-only", "-z"])?;
        let filters = names.split('\0').filter(|name| name.starts_with("filter."));
        filters.map(|name| (!name.contains('=')).then(|| format!("{name}="))).collect()
    }

    /// The state of all that lies at or below some real paths.
    pub fn status(&self, paths: &[&str]) -> Option<Status> {
        let mut pathspecs: Vec<&str> = paths.iter().filter_map(|real| path::below(real, &self.root)).collect();
        if pathspecs.len() > MAX_PATHSPECS || pathspecs.contains(&"") {
            pathspecs.clear();
        }
        let index = self.start(&[], &[&["ls-files", "-z", "-v", "--stage", "--"], &pathspecs[..]].concat())?;
        let flags = [
            "status",
            "--porcelain",
            "-z",
            "--no-renames",
            "-unormal",
            "--ignored=matching",
            "--ignore-submodules=all",
            "--",
        ];
        let changes = self.start(&self.without_filters()?, &[&flags[..], &pathspecs].concat())?;
        let index = self.finish(index)?;
        let absolute = |file: &str| path::join(&self.root, file.trim_end_matches('/'));
        let mut entries = Vec::new();
        for (details, file) in index.split('\0').filter_map(|line| line.split_once('\t')) {
            if details.get(2..8) == Some("160000") {
                entries.push((absolute(file), State::Nested));
            } else if !details.starts_with('H') && self.disk.real_kind(&absolute(file)) != Kind::Absent {
                // Marked assume-unchanged or skip-worktree, so git would not report an edit.
                entries.push((absolute(file), State::Modified));
            }
        }
        for line in self.finish(changes)?.split_terminator('\0') {
            let state = match line.as_bytes() {
                [b'?', ..] => State::Untracked,
                [b'!', ..] => State::Ignored,
                [b' ' | b'D', b' ' | b'D', ..] => continue,
                [_, b' ' | b'D', ..] => State::Staged,
                _ => State::Modified,
            };
            entries.push((absolute(line.get(3..)?), state));
        }
        Some(Status { entries, index })
    }

    /// The commits that only `branch` (else `HEAD`) reaches, and that `kept` does not, as short ids with subjects.
    pub fn orphans(&self, branch: Option<&str>, kept: &str) -> Option<Vec<String>> {
        if let Some(branch) = branch
            && self.ask(&["for-each-ref", &format!("refs/heads/{branch}")])?.is_empty()
        {
            return Some(Vec::new());
        }
        let tip = branch.map_or("HEAD".into(), |branch| format!("refs/heads/{branch}"));
        let exclude = format!("--exclude={}", branch.map(str::to_owned).or_else(|| self.branch()).unwrap_or_default());
        let kept = Some(kept).filter(|kept| !kept.starts_with('-'))?;
        let commits = [
            "rev-list",
            "--oneline",
            "--max-count=100",
            &tip,
            "--not",
            kept,
            &exclude,
            "--branches",
            "--remotes",
            "--tags",
            "--",
        ];
        Some(self.ask(&commits)?.lines().map(str::to_owned).collect())
    }

    /// Whether it has a commit or stash that no remote has.
    pub fn has_unpushed(&self) -> Option<bool> {
        Some(
            !self
                .ask(&[
                    "rev-list",
                    "--max-count=1",
                    "--branches",
                    "--glob=refs/stash*",
                    "--not",
                    "--remotes",
                    "--tags",
                ])?
                .is_empty(),
        )
    }

    /// The real paths of the tracked files.
    pub fn tracked(&self) -> Option<HashSet<String>> {
        Some(self.ask(&["ls-files", "-z"])?.split_terminator('\0').map(|file| path::join(&self.root, file)).collect())
    }

    fn read(&self, file: &str) -> Option<String> {
        match self.disk.real_text(&path::normalize(file)) {
            Text::Known(text) => Some(text.trim_end().to_owned()),
            _ => None,
        }
    }

    /// `.git`, or the folder that it names in a linked work tree.
    fn own_folder(&self) -> String {
        let dot_git = path::join(&self.root, ".git");
        self.read(&dot_git)
            .and_then(|text| Some(path::join(&self.root, text.strip_prefix("gitdir: ")?)))
            .unwrap_or(dot_git)
    }

    /// The branch that is checked out.
    pub fn branch(&self) -> Option<String> {
        Some(self.read(&path::join(&self.own_folder(), "HEAD"))?.strip_prefix("ref: refs/heads/")?.to_owned())
    }

    /// A file that all work trees of the repository share.
    fn read_shared(&self, file: &str) -> Option<String> {
        let own = self.own_folder();
        let shared =
            self.read(&path::join(&own, "commondir")).map_or_else(|| own.clone(), |shared| path::join(&own, &shared));
        self.read(&path::join(&shared, file))
    }

    pub fn has_tag(&self, name: &str) -> bool {
        let tag = format!("refs/tags/{name}");
        self.read_shared(&tag).is_some()
            || self.read_shared("packed-refs").is_some_and(|refs| refs.lines().any(|line| line.ends_with(&tag)))
    }

    pub fn default_branch(&self, remote: &str) -> Option<String> {
        let head = self.read_shared(&format!("refs/remotes/{remote}/HEAD"))?;
        Some(head.strip_prefix(&format!("ref: refs/remotes/{remote}/"))?.to_owned())
    }
}
