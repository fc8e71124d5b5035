//! Paths that an action writes, edits or deletes. Each change is also laid over the disk for the later parts.

use super::Run;
use crate::effects::value::{FILE, Origin, Value, WORD, readable};
use crate::effects::{Change, Destination, Effect};
use crate::rules;
use crate::workspace::{Kind, Node, Place, Reach, path};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Writing {
    Replace { authored: bool },
    Append,
}

/// Where written content goes.
#[derive(Debug)]
pub enum Outlet {
    /// By their real paths.
    Files {
        files: Vec<String>,
        whole: bool,
    },
    /// The action's own standard output.
    Output,
    Terminal,
    Socket(String),
}

impl Run<'_, '_> {
    pub fn change(&mut self, place: Place, change: Change) {
        if !self.dry {
            self.add(Effect::Change(place, change));
        }
    }

    /// The places that a value may mean, for a change. A listing is only walked where each of its files matters.
    pub fn targets(&mut self, value: &Value, follow_last: bool) -> Vec<Place> {
        if self.dry || value.text.is_empty() {
            return Vec::new();
        }
        if value.text.contains(WORD) && path::name(&value.text).chars().all(|c| c == WORD) {
            self.doubt(format!("the path {} is only known at run time", readable(&value.text)));
            return Vec::new();
        }
        let mut outside = self.listed_roots(value);
        outside.retain(|root| !self.shell.disk.is_own_folder(&root.real));
        if !outside.is_empty() {
            return outside.iter().map(|root| Place::real(&path::join(&root.real, "…"))).collect();
        }
        let mut places = self.places(value, follow_last);
        let count = places.len();
        let disk = &self.shell.disk;
        // A rough listing holds more than the program would take, which is no ground to deny the call.
        places.retain(|place| {
            !value.thinned || !disk.is_vital(&place.real) && !place.real.split('/').any(|name| name == ".git")
        });
        if places.len() < count {
            self.doubt("it may reach git's own files or the whole workspace");
        }
        places
    }

    fn listed_roots(&mut self, value: &Value) -> Vec<Place> {
        let Some(selection) = value.files.as_ref().filter(|_| value.text.contains(FILE)) else { return Vec::new() };
        selection.roots.iter().flat_map(|root| self.places_of(&path::join(&selection.folder, root), true)).collect()
    }

    pub fn touch(&mut self, value: &Value) {
        for place in self.targets(value, true) {
            if self.shell.disk.kind(&place.real) == Kind::Absent {
                self.shell.disk.changes.note_write(&place.real);
            }
            // A later glob would hand it to its program as a flag.
            if path::name(&place.real).starts_with('-') {
                self.mark_written(&place.real);
            }
            self.change(place, Change::Touch);
        }
    }

    pub fn edit(&mut self, value: &Value) {
        if value.text.contains('{') && (value.text.contains("..") || value.text.contains(",/")) {
            self.doubt(format!("{} may reach outside the workspace", readable(&value.text)));
        }
        if value.files.as_ref().is_some_and(|selection| !selection.filter.is_narrow() && selection.reach != Reach::All)
        {
            for root in self.listed_roots(value).into_iter().filter(|_| !self.dry).collect::<Vec<_>>() {
                self.shell.disk.changes.set(&root.real, Node::Filled);
                self.change(root, Change::Edit);
            }
            return;
        }
        for place in self.targets(value, true).into_iter().filter(|_| !value.is("-")) {
            if self.shell.disk.kind(&place.real) != Kind::Folder {
                if self.shell.disk.is_secret(&place) && value.files.is_none() {
                    self.doubt(format!("it edits {}, which holds secrets", self.shell.disk.display(&place.real)));
                }
                self.mark_written(&place.real);
            }
            self.change(place, Change::Edit);
        }
    }

    /// Records that a file gets content that is not known.
    pub fn mark_written(&mut self, real: &str) {
        let disk = &mut self.shell.disk;
        disk.changes.note_write(real);
        let node = match disk.node(real) {
            Some(Node::File { secret, download, .. }) => {
                Node::File { text: None, secret: *secret, download: *download }
            }
            // What was moved or copied here is still to be accounted for.
            Some(Node::Moved(_) | Node::Copied(_)) => return,
            _ => Node::File { text: None, secret: false, download: false },
        };
        disk.changes.set(real, node);
    }

    /// A folder gets files of unknown names.
    pub fn fill(&mut self, value: &Value) {
        for place in self.targets(value, true).into_iter().filter(|_| !value.is("-") && !value.is("/dev/null")) {
            if self.shell.disk.kind(&place.real) == Kind::File {
                self.replace(place, false);
            } else {
                self.mark_filled(&place.real);
                self.change(place, Change::Fill);
            }
        }
    }

    pub fn mark_filled(&mut self, real: &str) {
        if !self.dry && !matches!(self.shell.disk.node(real), Some(Node::Moved(_))) {
            self.shell.disk.changes.set(real, Node::Filled);
            self.shell.removed.remove(real);
        }
    }

    pub fn replace(&mut self, place: Place, authored: bool) {
        if self.shell.disk.kind(&place.real) == Kind::Folder {
            return self.change(place, Change::Fill);
        }
        let mut contents = self.contents_at_risk(&place);
        let disk = &self.shell.disk;
        contents.retain(|file| {
            !(self.shell.plain_tasks > 0 && disk.real_kind(file) == Kind::File && disk.is_regenerated(file))
        });
        self.mark_written(&place.real);
        self.change(place, Change::Replace { contents, authored });
    }

    pub fn contents_at_risk(&mut self, place: &Place) -> Vec<String> {
        let disk = &self.shell.disk;
        let contents = disk.contents(&place.real);
        let unsettled = disk.all_changes().any(|changes| changes.unsettled);
        if unsettled
            && disk.workspace_of(&place.real).is_some()
            && !disk.is_in_product_folder(&path::join(&place.real, "…"))
        {
            self.doubt("git changes the work tree first, so what would be lost can't be told");
        }
        self.shell.charge(contents.len() * 64);
        contents
    }

    pub fn open_outlet(&mut self, target: &Value, writing: Writing) -> Outlet {
        let text = target.text.as_str();
        if let Some(address) = text.strip_prefix("/dev/tcp/").or_else(|| text.strip_prefix("/dev/udp/")) {
            self.act(&rules::REMOTE_UPLOAD, text);
            return Outlet::Socket(address.split('/').next().unwrap_or(address).to_owned());
        }
        match text {
            "-" => return Outlet::Output,
            "/dev/null" | "/dev/zero" => return Outlet::Files { files: Vec::new(), whole: false },
            "/dev/stdout" | "/dev/stderr" | "/dev/tty" => return Outlet::Terminal,
            _ if text.strip_prefix("/dev/fd/").is_some_and(|number| number.parse::<u8>().is_ok()) => {
                return Outlet::Terminal;
            }
            _ => {}
        }
        let places = self.targets(target, true);
        let files = places.iter().map(|place| place.real.clone()).collect();
        for place in places {
            if let Writing::Replace { authored } = writing {
                self.replace(place, authored);
            } else {
                self.mark_written(&place.real);
                self.change(place, Change::Edit);
            }
        }
        Outlet::Files { files, whole: writing != Writing::Append }
    }

    pub fn pour(&mut self, outlet: &Outlet, content: &Value) {
        match outlet {
            Outlet::Output => {}
            Outlet::Terminal => self.shell.show(&content.taint),
            Outlet::Socket(host) => {
                for secret in &content.taint.secrets {
                    self.add(Effect::Send {
                        secret: secret.clone(),
                        to: Destination::Host(host.clone()),
                        as_credential: false,
                    });
                }
            }
            Outlet::Files { files, whole } => {
                for file in files {
                    self.shell.reveal(&rules::SECRET_COPY, &content.taint);
                    if let Some(&Node::File { secret, download, .. }) =
                        self.shell.disk.node(file).filter(|_| !content.text.is_empty())
                    {
                        let text = content.known().filter(|_| *whole).map(Into::into);
                        let node = Node::File {
                            text,
                            secret: secret || content.taint.is_secret(),
                            download: download || content.taint.download,
                        };
                        self.shell.charge(content.text.len());
                        self.shell.disk.changes.set(file, node);
                    }
                }
            }
        }
    }

    /// A tree to delete, for a program that may expand a pattern itself.
    pub fn delete_pattern(&mut self, value: &Value) {
        if !self.dry && matches!(value.origin, Origin::Spelt) && value.text.contains(['*', '?', '[', '{']) {
            self.doubt(format!("it deletes whatever {} matches", readable(&value.text)));
        }
        self.delete(value, true);
    }

    pub fn delete(&mut self, value: &Value, recursive: bool) {
        let takes_all = value.files.as_ref().is_some_and(|selection| {
            selection.reach == Reach::All
                && !selection.filter.is_narrow()
                && (recursive || selection.max_depth == usize::MAX)
        });
        if takes_all && !value.thinned && !self.dry {
            for root in self.listed_roots(value) {
                let vital = self.shell.disk.is_vital(&root.real);
                self.change(root, Change::Empty);
                if vital {
                    return;
                }
            }
        }
        let named = matches!(value.origin, Origin::Spelt) && value.known().is_some();
        for place in self.targets(value, false) {
            if recursive
                && matches!(value.origin, Origin::Everything)
                && let Some(folder) = path::parent(&place.real)
            {
                self.change(Place::real(folder), Change::Empty);
            }
            if recursive || self.shell.disk.kind(&place.real) != Kind::Folder {
                let contents = self.contents_at_risk(&place);
                if named {
                    self.vacate(&place.real);
                }
                self.shell.removed.insert(place.real.clone());
                self.change(place, Change::Delete { contents, named });
            }
        }
    }

    /// Records that a path is gone, if the action is sure to mean that one.
    pub fn vacate(&mut self, real: &str) {
        if self.folders.single().is_some() {
            self.shell.disk.sure.vacated.insert(real.to_owned());
        }
    }
}
