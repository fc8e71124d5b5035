//! The files that `find`, a recursive search or a copy of a tree would reach.

use std::collections::HashSet;

use super::git::Repository;
use super::products::{Product, product_folder};
use super::{Disk, Glob, Kind, Place, path};

/// More matches than this can't be rated one by one.
const MAX_MATCHES: usize = 200_000;

/// A test of a file. Where its answer can't be told, the file counts as selected.
#[derive(Debug, Clone, Default)]
pub enum Filter {
    #[default]
    True,
    Unknown,
    Name(Glob),
    /// Of the path as it is printed.
    Path(Glob),
    /// `f`, `d` or `l`, as for `find -type`.
    Type(char),
    /// True, and keeps the walk out of a folder.
    Prune,
    /// True, and selects the file: the place of an action in a `find` expression.
    Select,
    Not(Box<Filter>),
    All(Vec<Filter>),
    Any(Vec<Filter>),
}

#[derive(Default)]
struct Verdict {
    selected: bool,
    pruned: bool,
}

impl Filter {
    pub fn name(pattern: &str, ignore_case: bool) -> Self {
        Glob::new(pattern, ignore_case).map_or(Self::Unknown, Self::Name)
    }

    pub fn path(pattern: &str, ignore_case: bool) -> Self {
        Glob::new(pattern, ignore_case).map_or(Self::Unknown, Self::Path)
    }

    /// Three-valued. `certain` says that the tests before this one are sure to lead here.
    fn test(&self, spelt: &str, kind: &Kind, certain: bool, verdict: &mut Verdict) -> Option<bool> {
        match self {
            Self::True => Some(true),
            Self::Unknown => None,
            Self::Name(glob) => Some(glob.matches(path::name(spelt))),
            Self::Path(glob) => Some(glob.matches(spelt)),
            Self::Type(letter) => {
                Some(matches!((letter, kind), ('f', Kind::File) | ('d', Kind::Folder) | ('l', Kind::Link(_))))
            }
            Self::Prune | Self::Select => {
                verdict.pruned |= certain && matches!(self, Self::Prune);
                verdict.selected |= matches!(self, Self::Select);
                Some(true)
            }
            Self::Not(inner) => inner.test(spelt, kind, certain, verdict).map(|answer| !answer),
            Self::All(filters) | Self::Any(filters) => {
                let decisive = matches!(self, Self::Any(_));
                let mut sure = true;
                for filter in filters {
                    match filter.test(spelt, kind, certain && sure, verdict) {
                        Some(answer) if answer == decisive => return Some(decisive),
                        Some(_) => {}
                        None => sure = false,
                    }
                }
                sure.then_some(!decisive)
            }
        }
    }

    /// Whether each of its tests can be told.
    pub fn is_exact(&self) -> bool {
        match self {
            Self::Unknown => false,
            Self::Not(inner) => inner.is_exact(),
            Self::All(filters) | Self::Any(filters) => filters.iter().all(Self::is_exact),
            _ => true,
        }
    }

    pub fn takes_every_file(&self) -> bool {
        let mut verdict = Verdict::default();
        self.test("", &Kind::File, true, &mut verdict);
        verdict.selected && !self.is_narrow()
    }

    /// Whether it tests more than a file's type.
    pub fn is_narrow(&self) -> bool {
        match self {
            Self::Unknown | Self::Name(_) | Self::Path(_) => true,
            Self::Not(inner) => inner.is_narrow(),
            Self::All(filters) | Self::Any(filters) => filters.iter().any(Self::is_narrow),
            _ => false,
        }
    }
}

#[derive(Debug, Clone)]
pub struct Selection {
    /// The folder that the roots are relative to.
    pub folder: String,
    /// As spelt, since each path is printed with its root in front.
    pub roots: Vec<String>,
    pub filter: Filter,
    pub min_depth: usize,
    pub max_depth: usize,
    pub follows_links: bool,
    pub skips_hidden: bool,
    pub reach: Reach,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Reach {
    #[default]
    All,
    /// What no ignore file names, those of search tools included.
    Unignored,
    UnignoredByGit,
    Tracked,
}

impl Selection {
    /// All that lies at or below the roots.
    pub fn tree(folder: &str, roots: Vec<String>) -> Self {
        Self {
            folder: folder.to_owned(),
            roots,
            filter: Filter::Select,
            min_depth: 0,
            max_depth: usize::MAX,
            follows_links: false,
            skips_hidden: false,
            reach: Reach::All,
        }
    }
}

struct Entry {
    spelt: String,
    real: String,
    kind: Kind,
    depth: usize,
}

impl Disk<'_> {
    /// The paths that a selection prints, or `None` where they can't all be found in time. It may hold more than the
    /// program would print, but never fewer.
    pub fn select(&self, selection: &Selection) -> Option<Vec<String>> {
        let mut found = Vec::new();
        let mut tracked = None;
        self.walk(selection, false, |entry, root| {
            if selection.reach != Reach::Tracked || self.is_tracked(&entry.real, root, &mut tracked)? {
                found.push(entry.spelt.clone());
            }
            (found.len() <= MAX_MATCHES).then_some(())
        })?;
        Some(found)
    }

    /// The secret files of a selection. `opens_links` says whether a link to one gives its content.
    pub fn select_secrets(&self, selection: &Selection, opens_links: bool) -> Option<Vec<(String, Place)>> {
        let mut found = Vec::new();
        let mut tracked = None;
        self.walk(selection, true, |entry, root| {
            let place = match entry.kind {
                Kind::File => Place::real(&entry.real),
                Kind::Link(_) if opens_links => {
                    self.place("/", &entry.real, true).unwrap_or_else(|| Place::real(&entry.real))
                }
                _ => return Some(()),
            };
            let reached = self.is_secret(&place)
                && match selection.reach {
                    Reach::All => true,
                    Reach::Unignored | Reach::UnignoredByGit => {
                        !self.is_ignored(&entry.real, &entry.kind, root, selection.reach)
                    }
                    Reach::Tracked => self.is_tracked(&entry.real, root, &mut tracked)?,
                };
            if reached {
                found.push((entry.spelt.clone(), place));
            }
            Some(())
        })?;
        Some(found)
    }

    fn is_tracked(&self, file: &str, start: &str, tracked: &mut Option<HashSet<String>>) -> Option<bool> {
        if tracked.is_none() {
            *tracked =
                Some(Repository::holding(self, start).map_or(Some(HashSet::new()), |repository| repository.tracked())?);
        }
        tracked.as_ref().map(|tracked| tracked.contains(file))
    }

    fn walk(
        &self,
        selection: &Selection,
        for_secrets: bool,
        mut visit: impl FnMut(&Entry, &str) -> Option<()>,
    ) -> Option<()> {
        let mut followed = HashSet::new();
        for spelt in &selection.roots {
            let root = self.place(&selection.folder, spelt, true)?.real;
            // No machine can be walked in the time that there is.
            (root != "/" || selection.max_depth <= 2).then_some(())?;
            let mut pending =
                vec![Entry { spelt: spelt.clone(), kind: self.kind(&root), real: root.clone(), depth: 0 }];
            while let Some(mut entry) = pending.pop() {
                if selection.follows_links
                    && matches!(entry.kind, Kind::Link(_))
                    && let Some(target) =
                        self.place("/", &entry.real, true).filter(|target| followed.insert(target.real.clone()))
                {
                    (entry.kind, entry.real) = (self.kind(&target.real), target.real);
                }
                let mut verdict = Verdict::default();
                if entry.depth >= selection.min_depth && entry.kind != Kind::Absent {
                    selection.filter.test(&entry.spelt, &entry.kind, true, &mut verdict);
                }
                if verdict.selected {
                    visit(&entry, &root)?;
                }
                if entry.kind != Kind::Folder || verdict.pruned || entry.depth >= selection.max_depth {
                    continue;
                }
                let children = self.children(&entry.real)?;
                // Asking costs more than walking a few files, and each file is asked about anyway.
                let is_worth_asking = for_secrets
                    && matches!(selection.reach, Reach::Unignored | Reach::UnignoredByGit)
                    && entry.depth > 0
                    && (children.len() > 50 || entry.depth <= 2 && self.has_seen_much());
                if is_worth_asking && self.is_ignored(&entry.real, &entry.kind, &root, selection.reach) {
                    continue;
                }
                for (name, kind) in children {
                    let passed_over = selection.skips_hidden && name.starts_with('.')
                        || selection.reach != Reach::All && name == ".git"
                        || for_secrets && kind == Kind::File && !self.may_be_secret(&entry.real, &name)
                        || for_secrets && kind == Kind::Folder && holds_no_own_secret(&name);
                    if !passed_over {
                        let (spelt, real) = (path::join(&entry.spelt, &name), path::join(&entry.real, &name));
                        pending.push(Entry { spelt, real, kind, depth: entry.depth + 1 });
                    }
                }
            }
        }
        Some(())
    }
}

/// Huge folders in which a file named like a secret is some dependency's test data.
fn holds_no_own_secret(name: &str) -> bool {
    matches!(name, ".git" | "target" | "venv") || product_folder(name) == Some(Product::Always)
}
