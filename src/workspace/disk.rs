//! The disk as a call would find it: the real one, under the changes of its earlier parts and of its siblings.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell, RefCell};

use std::fs;
use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use foldhash::HashMap;

use super::changes::Sure;
use super::git::Statuses;
use super::ignored::IgnoreLists;
use super::zone::Landmarks;
use super::{Changes, Host, Node, path};

/// How long one call may spend on git and on walking trees.
const LOOK_TIME: Duration = Duration::from_secs(5);
/// The largest script, manifest or secret file that is read.
const MAX_TEXT_BYTES: u64 = 16 << 20;
/// What `Pace::AtOnce` may look at, in folder entries.
const QUICK_ENTRIES: usize = 300;
const BYTES_PER_ENTRY: u64 = 512;
/// Linux gives up on a path at the same counts.
const MAX_LINKS: usize = 40;
const MAX_PATH_BYTES: usize = 4096;

/// Nearly every path starts here. It is looked at once, since only root could put a link in its place.
const HOMES: &str = if cfg!(target_os = "macos") { "/Users" } else { "/home" };
static HOMES_IS_FOLDER: LazyLock<bool> =
    LazyLock::new(|| fs::symlink_metadata(HOMES).is_ok_and(|entry| entry.is_dir()));

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    /// On a thread that must not block: slow looks are put off.
    AtOnce,
    Patient,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Kind {
    Absent,
    File,
    Folder,
    Link(String),
    /// A device, socket or FIFO, or an entry that can't be looked at.
    Other,
}

/// An absolute path as it was spelt, and where it really leads.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Place {
    pub named: String,
    pub real: String,
}

impl Place {
    pub fn real(path: &str) -> Self {
        Self { named: path.to_owned(), real: path.to_owned() }
    }
}

/// The content of a file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Text {
    Absent,
    Known(String),
    /// This call or a sibling writes it first, perhaps with a known text.
    Rewritten(Option<String>),
    /// Not a plain file, too large, or not UTF-8.
    Unreadable,
}

pub struct Disk<'a> {
    pub host: &'a Host,
    /// The call's own folder, as spelt.
    pub cwd: String,
    pub changes: Changes,
    pub sure: Sure,
    /// Files that the code being walked has found to be absent, as after `[ -f .env ] ||`.
    pub tested_absent: Vec<String>,
    pub(super) statuses: RefCell<Statuses>,
    pub(super) ignore_lists: IgnoreLists,
    siblings: &'a [&'a Changes],
    pace: Pace,
    put_off: Cell<bool>,
    entries_seen: Cell<usize>,
    deadline: OnceCell<Instant>,
    kinds: RefCell<HashMap<String, Kind>>,
    /// Nothing lies below it, so the disk need not be asked.
    first_absent: OnceCell<String>,
    pub(super) landmarks: Landmarks,
}

impl<'a> Disk<'a> {
    pub fn new(host: &'a Host, cwd: &str, siblings: &'a [&'a Changes], pace: Pace) -> Self {
        let absolute = || std::path::absolute(cwd).ok().and_then(|cwd| cwd.into_os_string().into_string().ok());
        let cwd: Cow<str> =
            if Path::new(cwd).is_absolute() { cwd.into() } else { absolute().unwrap_or_default().into() };
        Self {
            host,
            cwd: path::normalize(&path::from_native(&cwd)),
            changes: Changes::default(),
            sure: Sure::default(),
            tested_absent: Vec::new(),
            statuses: RefCell::default(),
            ignore_lists: IgnoreLists::default(),
            siblings,
            pace,
            put_off: Cell::new(false),
            entries_seen: Cell::new(0),
            deadline: OnceCell::new(),
            kinds: RefCell::default(),
            first_absent: OnceCell::new(),
            landmarks: Landmarks::default(),
        }
    }

    pub fn pace(&self) -> Pace {
        self.pace
    }

    /// Whether a look was put off, which makes every answer so far provisional.
    pub fn has_put_off(&self) -> bool {
        self.put_off.get()
    }

    /// The time left for a slow look, if one may be taken.
    pub fn time_to_look(&self) -> Option<Duration> {
        if self.pace == Pace::AtOnce {
            self.put_off.set(true);
            return None;
        }
        self.deadline.get_or_init(|| Instant::now() + LOOK_TIME).checked_duration_since(Instant::now())
    }

    /// Counts entries looked at, and fails once there is no time for more.
    pub(super) fn spend(&self, entries: usize) -> Option<()> {
        self.entries_seen.set(self.entries_seen.get() + entries);
        if self.entries_seen.get() <= QUICK_ENTRIES { Some(()) } else { self.time_to_look().map(drop) }
    }

    pub(super) fn has_seen_much(&self) -> bool {
        self.entries_seen.get() > 10 * QUICK_ENTRIES
    }

    pub fn all_changes(&self) -> impl Iterator<Item = &Changes> {
        std::iter::once(&self.changes).chain(self.siblings.iter().copied())
    }

    pub(super) fn is_changed(&self) -> bool {
        self.all_changes().any(|changes| !changes.is_empty())
    }

    pub fn node(&self, real: &str) -> Option<&Node> {
        self.all_changes().find_map(|changes| changes.get(real))
    }

    fn nodes_below(&self, folder: &str) -> impl Iterator<Item = &(String, Node)> {
        self.all_changes().flat_map(move |changes| changes.below(folder))
    }

    pub fn has_changes_below(&self, folder: &str) -> bool {
        self.nodes_below(folder).next().is_some()
    }

    /// Whether a path lies in a folder that gets files of unknown names.
    pub fn is_filled(&self, real: &str) -> bool {
        self.is_changed() && path::ancestors(real).any(|above| matches!(self.node(above), Some(Node::Filled)))
    }

    /// Where the content that will be at a path is now, if it gets there by a move or copy.
    pub fn origin(&self, real: &str) -> Option<String> {
        self.is_changed().then_some(())?;
        path::ancestors(real).find_map(|above| match self.node(above)? {
            Node::Moved(from) | Node::Copied(from) => Some(path::join(from, path::below(real, above)?)),
            _ => None,
        })
    }

    /// The paths on the real disk whose only copy would lie at or below a path.
    pub fn contents(&self, real: &str) -> Vec<String> {
        let vacated = !self.sure.vacated.is_empty()
            && path::ancestors(real).any(|above| self.sure.vacated.contains(above))
            || self.tested_absent.iter().any(|absent| absent == real);
        let mut contents = if vacated { Vec::new() } else { vec![real.to_owned()] };
        if self.is_changed() {
            contents.extend(path::ancestors(real).filter_map(|above| match self.node(above)? {
                Node::Moved(from) => Some(path::join(from, path::below(real, above)?)),
                _ => None,
            }));
            contents.extend(self.nodes_below(real).filter_map(|(_, node)| match node {
                Node::Moved(from) => Some(from.clone()),
                _ => None,
            }));
        }
        contents
    }

    /// Records a move or copy, with the changes that were already made to what it carries.
    pub fn carry(&mut self, from: &str, to: &str, moved: bool) {
        let as_carried = |node: &Node| match node {
            Node::Moved(origin) if !moved => Node::Copied(origin.clone()),
            _ => node.clone(),
        };
        let origin = self.origin(from).unwrap_or_else(|| from.to_owned());
        let root = match self.node(from) {
            Some(node) if self.real_kind(from) == Kind::Absent || matches!(node, Node::Link(_)) => as_carried(node),
            Some(node @ Node::File { .. }) if !moved => node.clone(),
            _ => as_carried(&Node::Moved(origin)),
        };
        let inner: Vec<_> = (self.nodes_below(from))
            .filter_map(|(at, node)| Some((path::join(to, path::below(at, from)?), as_carried(node))))
            .take_while(|_| self.spend(1).is_some())
            .collect();
        self.changes.set(to, root);
        inner.into_iter().for_each(|(at, node)| self.changes.set(&at, node));
    }

    /// What is at a path on the real disk, a last link not followed.
    pub fn real_kind(&self, real: &str) -> Kind {
        if self.first_absent.get().is_some_and(|absent| path::is_within(real, absent)) {
            return Kind::Absent;
        }
        if real == HOMES && *HOMES_IS_FOLDER {
            return Kind::Folder;
        }
        if let Some(kind) = self.kinds.borrow().get(real) {
            return kind.clone();
        }
        self.spend(1);
        let kind = match fs::symlink_metadata(&*path::to_native(real)) {
            Ok(metadata) => kind_of(metadata.file_type(), || real.to_owned()),
            Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => Kind::Other,
            Err(_) => Kind::Absent,
        };
        self.kinds.borrow_mut().insert(real.to_owned(), kind.clone());
        kind
    }

    /// What will be at a path, a last link not followed.
    pub fn kind(&self, real: &str) -> Kind {
        match self.node(real) {
            Some(Node::Link(target)) => Kind::Link(target.clone()),
            Some(Node::File { .. }) => Kind::File,
            Some(Node::Folder | Node::Filled) if self.real_kind(real) == Kind::Absent => Kind::Folder,
            _ => (self.origin(real).map(|origin| self.real_kind(&origin)).filter(|kind| *kind != Kind::Absent))
                .unwrap_or_else(|| self.real_kind(real)),
        }
    }

    /// Resolves a path as the kernel would. A loop of links gives `None`, as does a link that may or may not be replaced.
    pub fn place(&self, folder: &str, spelt: &str, follow_last: bool) -> Option<Place> {
        let absolute = path::join(folder, &path::from_native(spelt));
        if absolute.len() > MAX_PATH_BYTES {
            return None;
        }
        let mut real = String::with_capacity(absolute.len());
        self.walk_links(&mut real, &absolute, follow_last, &mut 0)?;
        if real.is_empty() {
            real.push('/');
        }
        Some(Place { named: if real == absolute { absolute } else { path::normalize(&absolute) }, real })
    }

    fn walk_links(&self, real: &mut String, rest: &str, follow_last: bool, links: &mut usize) -> Option<()> {
        let changed = self.is_changed();
        // Nothing lies below an absent folder, so the disk need not be asked.
        let mut absent_from = usize::MAX;
        let mut components = path::components(rest).peekable();
        while let Some(component) = components.next() {
            let folder_length = real.len();
            match component {
                "" | "." => continue,
                ".." => {
                    real.truncate(real.rfind('/').unwrap_or(0));
                    absent_from = usize::MAX;
                    continue;
                }
                _ => real.extend(["/", component]),
            }
            if folder_length >= absent_from && !changed {
                continue;
            }
            let kind = self.kind(real);
            let follow = follow_last || components.peek().is_some();
            if follow && changed && matches!(self.real_kind(real), now @ Kind::Link(_) if now != kind) {
                return None;
            }
            match kind {
                Kind::Absent => {
                    absent_from = real.len();
                    self.first_absent.get_or_init(|| real.clone());
                }
                Kind::Link(target) if follow => {
                    *links += 1;
                    (*links <= MAX_LINKS).then_some(())?;
                    real.truncate(if target.starts_with('/') { 0 } else { folder_length });
                    self.walk_links(real, &target, true, links)?;
                }
                Kind::File | Kind::Folder if path::IGNORES_CASE => take_true_case(real),
                _ => {}
            }
        }
        Some(())
    }

    /// The entries of a folder on the real disk, or `None` where time runs out.
    pub(super) fn real_children(&self, folder: &str) -> Option<Vec<(String, Kind)>> {
        let Ok(entries) = fs::read_dir(&*path::to_native(folder)) else { return Some(Vec::new()) };
        let mut children = Vec::new();
        for entry in entries.flatten() {
            self.spend(1)?;
            let name = entry.file_name().into_string().unwrap_or_else(|name| name.to_string_lossy().into_owned());
            let kind =
                entry.file_type().map_or(Kind::Other, |file_type| kind_of(file_type, || path::join(folder, &name)));
            children.push((name, kind));
        }
        Some(children)
    }

    /// The entries that a folder will have, or `None` where time runs out.
    pub fn children(&self, folder: &str) -> Option<Vec<(String, Kind)>> {
        let mut children = self.real_children(folder)?;
        if self.is_changed() {
            if let Some(origin) = self.origin(folder) {
                children.extend(self.real_children(&origin)?);
            }
            for (at, _) in self.nodes_below(folder) {
                self.spend(1)?;
                let name = path::below(at, folder).and_then(|rest| rest.split('/').next()).unwrap_or(path::name(at));
                let kind = self.kind(&path::join(folder, name));
                children.push((name.to_owned(), if kind == Kind::Absent { Kind::Folder } else { kind }));
            }
            children.reverse();
            children.sort_by(|a, b| a.0.cmp(&b.0));
            children.dedup_by(|a, b| a.0 == b.0);
        }
        Some(children)
    }

    /// The text that a file will have.
    pub fn text(&self, file: &str) -> Text {
        let Some(Place { real, .. }) = self.place("/", file, true) else { return Text::Unreadable };
        if let Some(Node::File { text, .. }) = self.node(&real) {
            return Text::Rewritten(text.as_deref().map(str::to_owned));
        }
        let known = |text| if let Text::Known(text) = text { Some(text) } else { None };
        if let Some(origin) = self.origin(&real).filter(|origin| self.real_kind(origin) != Kind::Absent) {
            return Text::Rewritten(known(self.real_text(&origin)));
        }
        if self.is_filled(&real) {
            return Text::Rewritten(known(self.real_text(&real)));
        }
        self.real_text(&real)
    }

    /// Only a plain file is opened, since a FIFO would block.
    pub(super) fn real_text(&self, real: &str) -> Text {
        match self.real_kind(real) {
            Kind::Absent => return Text::Absent,
            Kind::File => {}
            _ => return Text::Unreadable,
        }
        let native = path::to_native(real);
        let size = fs::metadata(&*native).map(|metadata| metadata.len()).ok().filter(|size| *size <= MAX_TEXT_BYTES);
        size.and_then(|size| self.spend((size / BYTES_PER_ENTRY) as usize))
            .and_then(|()| fs::read_to_string(&*native).ok())
            .map_or(Text::Unreadable, |text| {
                Text::Known(text.strip_prefix('\u{feff}').map(str::to_owned).unwrap_or(text))
            })
    }
}

fn kind_of(file_type: fs::FileType, real: impl FnOnce() -> String) -> Kind {
    if file_type.is_symlink() {
        let target = fs::read_link(&*path::to_native(&real()));
        target.map_or(Kind::Other, |target| Kind::Link(path::from_native(&target.to_string_lossy()).into_owned()))
    } else if file_type.is_dir() {
        Kind::Folder
    } else if file_type.is_file() {
        Kind::File
    } else {
        Kind::Other
    }
}

fn take_true_case(real: &mut String) {
    if let Ok(true_path) = fs::canonicalize(&*path::to_native(real)) {
        let true_path = path::from_native(&true_path.to_string_lossy()).into_owned();
        if path::folded(&true_path) == path::folded(real) {
            *real = true_path;
        }
    }
}
