//! The scripts and dependencies of `package.json`.

use std::collections::{BTreeMap, HashSet};

use serde::Deserialize;

use super::Task;
use crate::workspace::{Disk, Glob, Kind, Text, path};

const LOCKFILES: &[&str] = &["package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock"];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Manifest {
    name: String,
    /// Some projects keep comments here as lists.
    scripts: BTreeMap<String, serde_json::Value>,
    workspaces: serde_json::Value,
    dependencies: BTreeMap<String, serde_json::Value>,
    dev_dependencies: BTreeMap<String, serde_json::Value>,
    optional_dependencies: BTreeMap<String, serde_json::Value>,
}

pub struct Package {
    folder: String,
    manifest: Manifest,
}

impl Package {
    fn parse(task: &mut Task, folder: &str, text: &str) -> Self {
        let manifest = serde_json::from_str(text).unwrap_or_else(|error| {
            task.doubt(format!("package.json is not valid: {error}"));
            Manifest::default()
        });
        Self { folder: folder.to_owned(), manifest }
    }

    pub fn nearest(disk: &Disk, task: &mut Task, folder: &str) -> Option<Self> {
        let (folder, text) = task.read_nearest(disk, folder, &["package.json"])?;
        Some(Self::parse(task, folder, &text))
    }

    /// The packages of the monorepo that holds `folder`, its root first.
    pub fn members(disk: &Disk, task: &mut Task, folder: &str) -> Vec<Self> {
        let Some(nearest) = Self::nearest(disk, task, folder) else { return Vec::new() };
        let root = path::ancestors(folder).find_map(|above| {
            let text = task.read(disk, &path::join(above, "package.json"))?;
            let package = Self::parse(task, above, &text);
            let patterns = package.member_patterns(disk, task);
            (!patterns.is_empty()).then_some((package, patterns))
        });
        let Some((root, patterns)) = root else { return vec![nearest] };
        let mut members = Vec::new();
        for pattern in patterns.iter().filter(|pattern| !pattern.starts_with('!')) {
            // `**` stands for any depth, and no monorepo goes deeper than this.
            let depths = if pattern.contains("**") { &["*", "*/*", "*/*/*"][..] } else { &[""] };
            for pattern in depths.iter().map(|depth| path::join(&pattern.replace("**", depth), "package.json")) {
                let Some(files) = disk.expand_glob(&root.folder, &pattern) else {
                    task.doubt("the monorepo's packages can't be listed");
                    continue;
                };
                for file in files.iter().filter(|file| !file.contains("node_modules/")) {
                    let file = path::normalize(&path::join(&root.folder, file));
                    if let (Some(folder), Some(text)) = (path::parent(&file), task.read(disk, &file)) {
                        members.push(Self::parse(task, folder, &text));
                    }
                }
            }
        }
        members.insert(0, root);
        members
    }

    fn member_patterns(&self, disk: &Disk, task: &mut Task) -> Vec<String> {
        if let Some(text) = task.read(disk, &path::join(&self.folder, "pnpm-workspace.yaml")) {
            let after = text.lines().skip_while(|line| !line.starts_with("packages:")).collect::<Vec<_>>();
            let list = after
                .iter()
                .enumerate()
                .take_while(|(index, line)| *index == 0 || !line.starts_with(char::is_alphabetic));
            let items = list.flat_map(|(_, line)| line.split('#').take(1)).flat_map(|line| line.split([',', '[', ']']));
            let items = items.map(|item| item.trim().trim_start_matches("- ").trim_matches(['"', '\'', ' ']));
            return items
                .filter(|item| !item.is_empty() && !item.starts_with("packages:"))
                .map(str::to_owned)
                .collect();
        }
        let list = self.manifest.workspaces.get("packages").unwrap_or(&self.manifest.workspaces);
        list.as_array().into_iter().flatten().filter_map(|pattern| Some(pattern.as_str()?.to_owned())).collect()
    }

    pub fn folder(&self) -> &str {
        &self.folder
    }

    /// Whether a `--filter` or `--workspace` value may mean this package. Selectors by graph or by commit may mean any.
    pub fn is_selected_by(&self, selector: &str) -> bool {
        let name = &self.manifest.name;
        let matches = |glob: Glob| glob.matches(name) || glob.matches(path::name(name));
        selector.contains("...")
            || selector.contains(['!', '[', '{', '^'])
            || Glob::new(selector, false).is_none_or(matches)
            || Glob::new(&format!("*/{}", selector.trim_start_matches("./").trim_end_matches('/')), false)
                .is_none_or(|glob| path::ancestors(&self.folder).take(2).any(|folder| glob.matches(folder)))
    }

    pub fn script_names(&self) -> impl Iterator<Item = &str> {
        self.manifest.scripts.keys().map(String::as_str)
    }

    /// Adds a script, with its pre and post scripts. `arguments` is shell text that follows the script's own.
    pub fn add_script(&self, task: &mut Task, name: &str, arguments: &str) {
        for (prefix, arguments) in [("pre", ""), ("", arguments), ("post", "")] {
            if let Some(body) = self.manifest.scripts.get(&format!("{prefix}{name}")).and_then(|body| body.as_str()) {
                task.defined |= prefix.is_empty();
                task.add(&self.folder, format!("{body}{arguments}"));
            }
        }
    }

    /// The dependencies that the lockfile lacks. Where there is no lockfile, nothing tells a new one from an old one.
    pub fn unlocked(packages: &[Self], disk: &Disk) -> Vec<String> {
        let folders = packages.first().into_iter().flat_map(|root| path::ancestors(&root.folder));
        let mut files = folders.flat_map(|folder| LOCKFILES.iter().map(|name| path::join(folder, name)));
        let lockfile = files.find(|file| disk.real_kind(file) != Kind::Absent).map(|file| disk.text(&file));
        let text = match lockfile {
            None => return Vec::new(),
            Some(Text::Known(text)) => text,
            Some(_) => String::new(),
        };
        let locked: HashSet<&str> = text.split(['"', '\'', ' ', '\n', ':', ',']).map(package_name).collect();
        let manifests = packages.iter().map(|package| &package.manifest);
        let named = manifests.flat_map(|manifest| {
            manifest.dependencies.iter().chain(&manifest.dev_dependencies).chain(&manifest.optional_dependencies)
        });
        let local =
            |version: &serde_json::Value| version.as_str().is_some_and(|version| version.starts_with("workspace:"));
        named
            .filter(|(name, version)| !locked.contains(name.as_str()) && !local(version))
            .map(|(name, _)| name.clone())
            .collect()
    }
}

/// The name in `name@1.0`, `@scope/name@1.0` or `node_modules/name`.
pub fn package_name(text: &str) -> &str {
    let text = text.rsplit("node_modules/").next().unwrap_or(text).trim_start_matches('/');
    text.match_indices('@').find(|(at, _)| *at > 0).map_or(text, |(at, _)| &text[..at])
}
