//! Paths that an action reads, and the secrets among them.

use globset::GlobBuilder;

use super::Run;
use crate::effects::spec::Invocation;
use crate::effects::spec::format::Mark;
use crate::effects::value::{FILE, Origin, SOFTWARE_FOLDER, Taint, Value, WORD, is_known, readable};
use crate::effects::{Effect, SecretKind};
use crate::rules;
use crate::workspace::{Glob, Kind, Node, Place, Reach, Selection, path};

/// How a program goes through a tree.
#[derive(Debug, Clone, Default)]
pub struct Sweep {
    pub follows_links: bool,
    pub skips_hidden: bool,
    pub reach: Reach,
    /// Globs. With any to include, a file must match one. One that ends in `/` matches only folders.
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    /// A glob must match from the root, not just a name.
    pub anchored: bool,
}

impl Sweep {
    /// As the marks of a call's flags say.
    pub fn of(call: &Invocation) -> Self {
        // An include rule may bring back what an exclude rule leaves out.
        let folders = call.marked(Mark::ExcludeFolder).map(|pattern| format!("{}/", pattern.text));
        let exclude = call
            .marked(Mark::Exclude)
            .filter(|_| !call.is_marked(Mark::Include))
            .map(|pattern| pattern.text.clone())
            .chain(folders)
            .collect();
        Self { follows_links: call.is_marked(Mark::Follow), exclude, ..Self::default() }
    }
    pub fn selection(&self, folder: &str, roots: Vec<String>) -> Selection {
        let Self { follows_links, skips_hidden, reach, .. } = *self;
        Selection { follows_links, skips_hidden, reach, ..Selection::tree(folder, roots) }
    }

    /// The globs are compiled only here, for the few secret files that a walk finds.
    fn admits(&self, spelt: &str) -> bool {
        let spelt = spelt.trim_start_matches("./");
        let matches = |pattern: &String| {
            let file = Some(spelt).filter(|_| !pattern.ends_with('/'));
            let pattern = pattern.trim_start_matches("./").trim_matches('/');
            let glob = GlobBuilder::new(pattern).build().ok().filter(|_| is_known(pattern))?.compile_matcher();
            let folders = spelt.match_indices('/').map(|(at, _)| &spelt[..at]);
            Some(
                folders
                    .chain(file)
                    .any(|above| glob.is_match(above) || !self.anchored && glob.is_match(path::name(above))),
            )
        };
        (self.include.is_empty() || self.include.iter().any(|pattern| matches(pattern) != Some(false)))
            && !self.exclude.iter().any(|pattern| matches(pattern) == Some(true))
    }
}

impl Run<'_, '_> {
    /// The paths that a value may spell. Where they are not known, the action is open.
    pub fn spellings(&mut self, value: &Value) -> Vec<String> {
        let disk = &self.shell.disk;
        let spellings = match &value.files {
            _ if value.is_opaque() => None,
            Some(selection) if value.text.contains(FILE) => {
                disk.select(selection).map(|files| files.iter().map(|file| value.text.replace(FILE, file)).collect())
            }
            _ if value.text.contains(WORD) => self.folders.known().and_then(|folders| {
                let pattern = Glob::escape(&value.text).replace(WORD, "*");
                let matches =
                    folders.iter().map(|folder| disk.expand_glob(folder, &pattern)).collect::<Option<Vec<_>>>()?;
                Some([matches.concat(), vec![value.text.clone()]].concat())
            }),
            _ => Some(vec![value.text.clone()]),
        };
        spellings.unwrap_or_else(|| {
            self.doubt(format!("the path {} is only known at run time", readable(&value.text)));
            Vec::new()
        })
    }

    /// The places that a value may mean.
    pub fn places(&mut self, value: &Value, follow_last: bool) -> Vec<Place> {
        if let Some(spelt) = value.known() {
            return self.places_of(spelt, follow_last);
        }
        self.spellings(value).iter().flat_map(|spelt| self.places_of(spelt, follow_last)).collect()
    }

    pub fn places_of(&mut self, spelt: &str, follow_last: bool) -> Vec<Place> {
        if !self.shell.charge(spelt.len()) {
            return Vec::new();
        }
        // An absolute path needs no folder.
        let none = [String::new()];
        let folders = if path::from_native(spelt).starts_with('/') { Some(&none[..]) } else { self.folders.known() };
        // These links lead somewhere else for each process that follows them.
        let per_process = |place: &Place| {
            place.named.starts_with("/proc/") && (place.named.contains("/cwd") || place.named.contains("/root"))
        };
        let climbs_blindly =
            |folder: &str| spelt.contains("..") && [folder, spelt].iter().any(|path| path.starts_with(SOFTWARE_FOLDER));
        let place = |folder: &String| {
            self.shell
                .disk
                .place(folder, spelt, follow_last)
                .filter(|place| !per_process(place) && !climbs_blindly(folder))
        };
        folders.and_then(|folders| folders.iter().map(place).collect()).unwrap_or_else(|| {
            self.doubt(format!("where {} leads is only known at run time", readable(spelt)));
            Vec::new()
        })
    }

    pub fn secret_at(&self, place: &Place, kind: SecretKind) -> Taint {
        Taint::secret(self.shell.disk.display(&place.real), kind, Some(self.action))
    }

    /// The secret files that a value names.
    pub fn secrets_named(&mut self, value: &Value) -> Vec<Place> {
        if let Some(selection) = value.files.as_ref().filter(|_| value.text.strip_suffix(FILE).is_some_and(is_known)) {
            return self.secrets_selected(selection, true).into_iter().map(|(_, place)| place).collect();
        }
        let places = self.places(value, true);
        places.iter().for_each(|place| self.add(Effect::Read(place.real.clone())));
        places.into_iter().filter(|place| self.shell.disk.is_secret(place)).collect()
    }

    fn secrets_selected(&mut self, selection: &Selection, opens_links: bool) -> Vec<(String, Place)> {
        self.shell.disk.select_secrets(selection, opens_links).unwrap_or_else(|| {
            self.doubt("it reaches more files than the gate can check for secrets in time");
            Vec::new()
        })
    }

    /// The secret files strictly below the folders that a value names, each as it would be printed.
    pub fn secrets_below(&mut self, value: &Value, sweep: &Sweep) -> Vec<(String, Place)> {
        let mut found = Vec::new();
        let folders = self.folders.clone();
        // Such a listing holds all that lies below its folders already.
        let roots = if value
            .files
            .as_ref()
            .is_some_and(|selection| selection.max_depth == usize::MAX && selection.filter.takes_every_file())
        {
            Vec::new()
        } else {
            self.spellings(value)
        };
        for folder in folders.known().unwrap_or(&["/".to_owned()]) {
            let is_folder = |root: &&String| {
                self.shell
                    .disk
                    .place(folder, root, true)
                    .is_some_and(|place| self.shell.disk.kind(&place.real) == Kind::Folder)
            };
            let roots: Vec<String> = roots.iter().filter(is_folder).cloned().collect();
            if !roots.is_empty() {
                found.extend(self.secrets_selected(&sweep.selection(folder, roots), sweep.follows_links));
            }
        }
        found.retain(|(spelt, _)| sweep.admits(spelt));
        found
    }

    /// What can be read from a file.
    pub fn content(&mut self, file: &Value) -> Value {
        match (&file.origin, file.text.as_str()) {
            (Origin::Pipe(content), _) => return Value::clone(content),
            (_, "-" | "/dev/stdin" | "/dev/fd/0") => return self.stdin.clone(),
            // What is open on other descriptors is mixed into the input.
            (_, file) if file.starts_with("/dev/fd/") || file.starts_with("/proc/self/fd/") => {
                return Value::unknown().or(self.stdin);
            }
            (_, "/dev/null" | "") => return Value::default(),
            (_, socket) if socket.starts_with("/dev/tcp/") || socket.starts_with("/dev/udp/") => {
                self.doubt("it reads from a network connection");
                return Value::tainted(Taint { download: true, ..Taint::default() });
            }
            _ => {}
        }
        let earlier = self.shell.actions[self.action].effects.len();
        let mut content = Value::unknown();
        self.secrets_named(file).iter().for_each(|place| content.taint.add(&self.secret_at(place, SecretKind::Named)));
        if let [Effect::Read(real)] = &self.shell.actions[self.action].effects[earlier..] {
            content.taint.download = matches!(self.shell.disk.node(real), Some(Node::File { download: true, .. }));
            content.origin = Origin::Content(real.as_str().into());
        }
        content
    }

    pub fn show_file(&mut self, file: &Value) {
        let content = self.content(file);
        self.shown.add(&content.taint);
        self.has_source = true;
    }

    /// A file that is used and not printed. Which file that is matters little.
    pub fn use_file(&mut self, file: &Value) {
        if file.known().is_some() && !file.is("-") {
            self.secrets_named(file)
                .iter()
                .for_each(|place| self.act(&rules::SECRET_USE, &self.shell.disk.display(&place.real)));
        }
    }

    /// The secrets in a file or tree that is taken whole.
    pub fn tree_content(&mut self, root: &Value, sweep: &Sweep) -> Taint {
        let mut taint = self.content(root).taint;
        if !taint.is_secret() && !root.is("-") && !root.is_opaque() {
            self.secrets_below(root, sweep)
                .iter()
                .for_each(|(_, place)| taint.add(&self.secret_at(place, SecretKind::Swept)));
        }
        taint
    }

    pub fn show_tree(&mut self, root: &Value) {
        let taint = self.tree_content(root, &Sweep::default());
        self.shown.add(&taint);
        self.has_source = true;
    }

    pub fn copy_tree(&mut self, root: &Value, sweep: &Sweep) {
        let taint = self.tree_content(root, sweep);
        self.copied.add(&taint);
    }

    /// Code or configuration that a tool loads. Its messages may quote the file.
    pub fn project(&mut self, value: &Value) {
        if value.text.contains("://") {
            return self.doubt(format!("it loads {}", readable(&value.text)));
        }
        if value.is("-") || value.is("/dev/null") {
            return;
        }
        let roots = value
            .files
            .as_ref()
            .map(|selection| selection.roots.iter().map(|root| path::join(&selection.folder, root)).collect());
        for spelt in roots.filter(|_| value.text.starts_with(FILE)).unwrap_or_else(|| self.spellings(value)) {
            for place in self.places_of(&spelt, true) {
                if self.shell.disk.is_secret(&place) {
                    self.shown.add(&self.secret_at(&place, SecretKind::Named));
                } else if !self.shell.disk.is_own_folder(&place.real) {
                    self.doubt(format!(
                        "it loads {}, which is outside the workspace",
                        self.shell.disk.display(&place.real)
                    ));
                }
            }
        }
    }
}
