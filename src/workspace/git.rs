//! Asks git about a repository. It takes no lock and runs nothing that the repository configures.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::ops::Range;
use std::process::{Child, Command, Stdio};
use std::rc::Rc;
use std::sync::mpsc;

use super::{Disk, Kind, Text, path};

const QUIET_SETTINGS: &[&str] = &["core.fsmonitor=false", "core.hooksPath=/dev/null", "protocol.allow=never"];
/// They would point git at another repository than the one on disk.
const REDIRECTING_VARIABLES: &[&str] = &["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_CONFIG"];
/// Beyond this, one look at the whole tree is quicker than matching each file against each path.
const MAX_PATHSPECS: usize = 100;

/// After this many looks at parts of a repository, one look at all of it serves the rest of the call.
const MAX_PARTIAL_LOOKS: usize = 2;

/// For each repository, how often it has been looked at, and its whole status if that is known.
pub(super) type Statuses = HashMap<String, (usize, Option<Rc<Status>>)>;

/// How a path differs from the last commit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum State {
    Staged,
    Modified,
    Conflicted,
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
    /// Where each file's name stands in that.
    names: OnceCell<Vec<Range<usize>>>,
}

impl Status {
    /// Whether a file is tracked at or below a path from the root of the repository.
    pub fn tracks(&self, inside: &str) -> bool {
        let names = self.names.get_or_init(|| {
            let starts = self
                .index
                .split_inclusive('\0')
                .scan(0, |end, line| Some((std::mem::replace(end, *end + line.len()), line)));
            starts.filter_map(|(start, line)| Some(start + line.find('\t')? + 1..start + line.len() - 1)).collect()
        });
        let first_from = |text: &str| {
            names
                .get(names.partition_point(|name| &self.index[name.clone()] < text))
                .map(|name| &self.index[name.clone()])
        };
        let folder = format!("{inside}/");
        first_from(inside) == Some(inside) || first_from(&folder).is_some_and(|file| file.starts_with(&folder))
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
    pub fn status(&self, paths: &[&str]) -> Option<Rc<Status>> {
        self.disk.time_to_look()?;
        let mut statuses = self.disk.statuses.borrow_mut();
        let (looks, whole) = statuses.entry(self.root.clone()).or_default();
        *looks += 1;
        let pathspecs: Vec<&str> = paths.iter().filter_map(|real| path::below(real, &self.root)).collect();
        if whole.is_none() && (*looks > MAX_PARTIAL_LOOKS || pathspecs.len() > MAX_PATHSPECS || pathspecs.contains(&""))
        {
            *whole = Some(Rc::new(self.look(&[])?));
        }
        whole.clone().or_else(|| self.look(&pathspecs).map(Rc::new))
    }

    fn look(&self, pathspecs: &[&str]) -> Option<Status> {
        let index = self.start(&[], &[&["ls-files", "-z", "-v", "--stage", "--"], pathspecs].concat())?;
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
        let without_filters = self.without_filters()?;
        let changes = self.start(&without_filters, &[&flags[..], pathspecs].concat())?;
        let index = self.finish(index)?;
        let absolute = |file: &str| path::join(&self.root, file.trim_end_matches('/'));
        let mut entries = Vec::new();
        for (details, file) in index.split('\0').filter_map(|line| line.split_once('\t')) {
            if details.get(2..8) == Some("160000") {
                entries.push((absolute(file), State::Nested));
            } else if !details.starts_with(['H', 'M']) && self.disk.real_kind(&absolute(file)) != Kind::Absent {
                // Marked assume-unchanged or skip-worktree, so git would not report an edit.
                entries.push((absolute(file), State::Modified));
            }
        }
        let edited = self.edited_since_merge(&without_filters);
        for line in self.finish(changes)?.split_terminator('\0') {
            let state = match line.as_bytes() {
                [b'?', ..] => State::Untracked,
                [b'!', ..] => State::Ignored,
                // The merge wrote it, and can write it again.
                _ if edited.as_ref().is_some_and(|edited| !edited.contains(line.get(3..).unwrap_or_default())) => {
                    continue;
                }
                [b' ' | b'D', b' ' | b'D', ..] => continue,
                [b'U', ..] | [_, b'U', ..] | [b'A', b'A', ..] => State::Conflicted,
                [_, b' ' | b'D', ..] => State::Staged,
                _ => State::Modified,
            };
            entries.push((absolute(line.get(3..)?), state));
        }
        Some(Status { entries, index, names: OnceCell::new() })
    }

    /// Whether a merge, rebase or their like has stopped half way.
    pub fn is_merging(&self) -> bool {
        let own = path::normalize(&self.own_folder());
        let marks = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"];
        marks.iter().any(|mark| self.disk.real_kind(&path::join(&own, mark)) != Kind::Absent)
    }

    /// The files that differ from what a stopped merge left, if there is one and git has recorded that.
    fn edited_since_merge(&self, without_filters: &[String]) -> Option<HashSet<String>> {
        self.is_merging().then_some(())?;
        let arguments =
            ["diff-index", "--numstat", "-z", "--no-renames", "--ignore-submodules=all", "AUTO_MERGE", "--"];
        let lines = self.finish(self.start(without_filters, &arguments)?)?;
        let changed = lines.split_terminator('\0').filter(|line| !line.starts_with("0\t0\t"));
        Some(changed.filter_map(|line| Some(line.splitn(3, '\t').nth(2)?.to_owned())).collect())
    }

    /// The real paths of the files that a revision has and the index lacks.
    pub fn untracked_in(&self, revision: &str) -> Option<Vec<String>> {
        let revision = Some(revision).filter(|revision| !revision.starts_with('-'))?;
        let files = self.ask(&[
            "diff-index",
            "--cached",
            "--name-only",
            "--diff-filter=D",
            "--no-renames",
            "-z",
            revision,
            "--",
        ])?;
        Some(files.split_terminator('\0').map(|file| path::join(&self.root, file)).collect())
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
