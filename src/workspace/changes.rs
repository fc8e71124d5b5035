//! The moves, links and writes of a call that has not run yet, laid over the real disk.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Bound;
use std::sync::Arc;

use super::footprint::Touch;
use super::path;

/// What a call would leave at a path.
#[derive(Debug, Clone)]
pub enum Node {
    Folder,
    /// A folder that gets files of unknown names.
    Filled,
    File {
        text: Option<Arc<str>>,
        secret: bool,
        download: bool,
    },
    Link(String),
    /// The file or tree that is now at this real path.
    Moved(String),
    Copied(String),
}

/// What later parts of a call, and its siblings, must take into account.
#[derive(Debug, Clone, Default)]
pub struct Changes {
    /// By folded path, each with its path as spelt.
    nodes: BTreeMap<String, (String, Node)>,
    programs: BTreeSet<String>,
    pub(super) touches: Vec<Touch>,
    /// Git may have put work into the tree that no look at the disk can show yet, as `git stash pop` does.
    pub unsettled: bool,
    /// Files that are untracked now may be in the index by then.
    pub staged: bool,
    /// Changes that are in the index now may be only in the work tree by then.
    pub unstaged: bool,
    /// There may be a new commit by then.
    pub committed: bool,
    /// `HEAD` may be another commit by then.
    pub head_moved: bool,
}

/// What holds only because the commands before this one succeeded, as along a chain of `&&`.
#[derive(Debug, Default)]
pub struct Sure {
    /// Paths that have been moved or deleted.
    pub vacated: HashSet<String>,
    /// The branch that has been checked out.
    pub branch: Option<String>,
    /// The work tree whose changes to tracked files have all been committed or stashed.
    pub saved: Option<String>,
}

impl Sure {
    pub fn forget(&mut self) {
        self.vacated.clear();
        (self.branch, self.saved) = (None, None);
    }
}

impl Changes {
    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    pub(super) fn get(&self, path: &str) -> Option<&Node> {
        self.nodes.get(&*path::folded(path)).map(|(_, node)| node)
    }

    /// Whether a file of this name is put into a folder of programs, which may be on `PATH`.
    pub fn has_program(&self, name: &str) -> bool {
        self.programs.contains(name)
    }

    pub fn set(&mut self, path: &str, node: Node) {
        if path::parent(path).is_some_and(|folder| matches!(path::name(folder), "bin" | ".bin")) {
            self.programs.insert(path::name(path).to_owned());
        }
        self.nodes.insert(path::folded(path).into_owned(), (path.to_owned(), node));
    }

    /// The nodes strictly below a folder.
    pub(super) fn below(&self, folder: &str) -> impl Iterator<Item = &(String, Node)> + use<'_> {
        let folder = path::folded(folder.trim_end_matches('/'));
        // `0` is the character after `/`.
        let range = (Bound::Excluded(format!("{folder}/")), Bound::Excluded(format!("{folder}0")));
        self.nodes.range(range).map(|(_, entry)| entry)
    }
}
