//! What could not be had back after a delete, an overwrite or a git command that discards work.
//!
//! Each answer is a list of real paths, or `None` where looking did not finish.

use std::collections::{BTreeMap, HashSet};

use super::git::{Repository, State};
use super::products::{Product, is_database, is_product_file, product_folder};
use super::{Disk, Kind, Place, path};

/// A longer list tells a person nothing more.
const MAX_NAMED: usize = 100;

/// What a git command throws away below its paths.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Discard {
    pub modified: bool,
    pub staged: bool,
    pub untracked: bool,
    pub ignored: bool,
    /// Untracked and ignored folders too, not only loose files.
    pub folders: bool,
    pub submodules: bool,
}

impl Discard {
    pub const ALL: Self =
        Self { modified: true, staged: true, untracked: true, ignored: true, folders: true, submodules: true };
    pub const NOTHING: Self =
        Self { modified: false, staged: false, untracked: false, ignored: false, folders: false, submodules: false };
}

/// A part of the disk that git does not track.
struct Untracked<'a> {
    /// The repository or workspace. The names of the folders above it say nothing.
    root: &'a str,
    /// The highest path of which nothing is tracked.
    top: &'a str,
    ignored: bool,
}

impl Disk<'_> {
    /// What would be lost with these files and trees.
    pub fn lost_with(&self, paths: &[&str]) -> Option<Vec<String>> {
        let mut lost = Vec::new();
        let mut by_repository: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for &real in paths.iter().filter(|real| self.real_kind(real) != Kind::Absent) {
            let workspace = self.workspace_of(real);
            match (self.repository_of(real), workspace) {
                (Some(root), _) if root == real => self.lost_with_repository(root, &mut lost)?,
                (Some(root), _) => by_repository.entry(root).or_default().push(real),
                (None, Some(root)) => self.collect(real, &Untracked { root, top: root, ignored: false }, &mut lost)?,
                (None, None) => self.lost_in_temp(real, &mut lost)?,
            }
        }
        for (root, paths) in by_repository {
            lost.extend(self.discarded(root, &paths, Discard::ALL)?);
        }
        Some(lost)
    }

    /// What a git command would lose below some paths of a repository.
    pub fn discarded(&self, root: &str, paths: &[&str], discard: Discard) -> Option<Vec<String>> {
        // Git must see a whole product folder to say whether it tracks anything there.
        let scopes: Vec<&str> =
            paths.iter().map(|real| product_folders(real, root).last().map_or(*real, |(folder, _)| folder)).collect();
        let status = Repository::holding(self, root)?.status(&scopes)?;
        let wanted: HashSet<&str> = paths.iter().copied().collect();
        let is_wanted = |real: &str| path::ancestors(real).any(|above| wanted.contains(above));
        let mut lost = Vec::new();
        let mut untracked = BTreeMap::new();
        for (real, state) in &status.entries {
            match state {
                State::Untracked | State::Ignored => drop(untracked.insert(real.as_str(), *state == State::Ignored)),
                _ if !is_wanted(real) => {}
                State::Modified if discard.modified => lost.push(real.clone()),
                State::Staged if discard.staged => lost.push(real.clone()),
                State::Conflicted if discard.modified || discard.staged => lost.push(real.clone()),
                State::Nested if discard.submodules && self.repository_of(real) == Some(real) => {
                    lost.extend(self.discarded(real, &[real], Discard::ALL)?);
                }
                _ => {}
            }
        }
        let inside = untracked.iter().filter(|(top, _)| is_wanted(top)).map(|(top, ignored)| (*top, *top, *ignored));
        let mut starts: Vec<_> = inside.collect();

        for &real in paths.iter().filter(|real| **real != root && !untracked.contains_key(*real)) {
            if let Some((top, ignored)) = path::ancestors(real).find_map(|above| untracked.get_key_value(above)) {
                starts.push((real, top, *ignored));
            } else if !status.tracks(path::below(real, root)?) {
                // Git is silent on some paths inside an ignored folder.
                starts.push((real, real, false));
            }
        }
        for (start, top, ignored) in starts {
            let in_folder = self.real_kind(top) == Kind::Folder;
            if (if ignored { discard.ignored } else { discard.untracked }) && (discard.folders || !in_folder) {
                self.collect(start, &Untracked { root, top, ignored }, &mut lost)?;
            }
        }
        lost.sort_unstable();
        lost.dedup();
        Some(lost)
    }

    /// A repository takes its history with it, unless that lives elsewhere.
    fn lost_with_repository(&self, root: &str, lost: &mut Vec<String>) -> Option<()> {
        lost.extend(self.discarded(root, &[root], Discard::ALL)?);
        let history = path::join(root, ".git");
        if self.real_kind(&history) == Kind::Folder && Repository::holding(self, root)?.has_unpushed()? {
            lost.push(history);
        }
        Some(())
    }

    /// In temp, only repositories hold anything to lose.
    fn lost_in_temp(&self, real: &str, lost: &mut Vec<String>) -> Option<()> {
        let mut pending = vec![real.to_owned()];
        while let Some(folder) = pending.pop().filter(|_| self.real_kind(real) == Kind::Folder) {
            let children = self.real_children(&folder)?;
            if children.iter().any(|(name, _)| name == ".git") {
                self.lost_with_repository(&folder, lost)?;
                continue;
            }
            let inner = children.iter().filter(|(name, kind)| *kind == Kind::Folder && product_folder(name).is_none());
            pending.extend(inner.map(|(name, _)| path::join(&folder, name)));
        }
        Some(())
    }

    /// Adds each file at or below an untracked path that no tool can make again.
    fn collect(&self, start: &str, area: &Untracked, lost: &mut Vec<String>) -> Option<()> {
        let mut pending = vec![(start.to_owned(), self.real_kind(start))];
        while let Some((real, kind)) = pending.pop().filter(|_| lost.len() < MAX_NAMED) {
            let product = product_folders(&real, area.root)
                .filter(|(folder, _)| *folder != real || kind != Kind::File)
                .find(|(folder, product)| self.is_product(folder, *product, area))
                .map(|(_, product)| product);
            let precious = |real: &str| is_database(real) || self.is_secret(&Place::real(real));
            match (kind, product) {
                (Kind::Absent, _) | (_, Some(Product::Always)) => {}
                (Kind::Folder, Some(Product::BesideManifest | Product::IfIgnored | Product::Compiled)) => {
                    let files = self.real_children(&real)?.into_iter().filter(|(_, kind)| *kind == Kind::File);
                    lost.extend(files.map(|(name, _)| path::join(&real, &name)).filter(|file| precious(file)));
                }
                (Kind::Folder, _) if real != area.root && self.repository_of(&real) == Some(&real) => {
                    self.lost_with_repository(&real, lost)?;
                }
                (Kind::Folder, _) => {
                    pending.extend(
                        self.real_children(&real)?.into_iter().map(|(name, kind)| (path::join(&real, &name), kind)),
                    );
                }
                (Kind::File, Some(_)) if !precious(&real) => {}
                (Kind::File, None) if is_product_file(&real, area.ignored) => {}
                (Kind::File, _) | (Kind::Link(_), None) => lost.push(real),
                (Kind::Link(_) | Kind::Other, _) => {}
            }
        }
        Some(())
    }

    fn is_product(&self, folder: &str, product: Product, area: &Untracked) -> bool {
        let beside_manifest = || path::parent(folder).is_some_and(|parent| self.has_manifest(parent));
        match product {
            Product::Always => true,
            Product::Compiled
                if !path::parent(folder)
                    .is_some_and(|parent| self.real_kind(&path::join(parent, "tsconfig.json")) == Kind::File) =>
            {
                false
            }
            // Git must ignore this folder or what it holds. Below some other ignored folder the name is a coincidence.
            _ if area.ignored && path::is_within(area.top, folder) => true,
            Product::BesideManifest => path::is_within(folder, area.top) && beside_manifest(),
            Product::IfIgnored | Product::Scratch | Product::Compiled => false,
        }
    }
}

/// The folders named like products on the way from a path up to `root`.
fn product_folders<'p>(real: &'p str, root: &str) -> impl Iterator<Item = (&'p str, Product)> {
    let inside = path::ancestors(real).take_while(move |above| above.len() > root.len());
    inside.filter_map(|above| Some((above, product_folder(path::name(above))?)))
}
