//! The tasks that `mise run` would run, from its TOML files and its folders of task scripts.

use std::collections::HashSet;

use toml::{Table, Value};

use super::{Task, UNKNOWN};
use crate::workspace::{Disk, Glob, Kind, Selection, path};

const CONFIG_FILES: &[&str] = &[
    "mise.local.toml",
    ".mise.local.toml",
    "mise.toml",
    ".mise.toml",
    "mise/config.toml",
    ".mise/config.toml",
    ".config/mise.toml",
    ".config/mise/config.toml",
];
const TASK_FOLDERS: &[&str] = &["mise-tasks", ".mise-tasks", "mise/tasks", ".mise/tasks", ".config/mise/tasks"];
const HARMLESS_KEYS: &[&str] = &[
    "run",
    "run_windows",
    "depends",
    "depends_post",
    "wait_for",
    "dir",
    "env",
    "file",
    "alias",
    "description",
    "sources",
    "outputs",
    "hide",
    "quiet",
    "silent",
    "raw",
    "usage",
    "confirm",
    "tools",
];

const MAX_TASKS: usize = 200;

struct Definition {
    name: String,
    folder: String,
    fields: Table,
}

/// `arguments` is shell text that follows the task's last command.
pub fn task(disk: &Disk, folder: &str, name: &str, arguments: &str) -> Task {
    let mut task = Task::default();
    let mut definitions = Vec::new();
    for above in path::ancestors(folder) {
        if disk.real_kind(above) != Kind::Absent || disk.is_changed() {
            read_definitions(disk, above, &mut task, &mut definitions);
        }
    }
    let mut pending = vec![(name.to_owned(), arguments)];
    let mut seen = HashSet::new();
    while let Some((wanted, arguments)) = pending.pop() {
        if seen.len() > MAX_TASKS {
            task.doubt("the mise task depends on too many others");
            break;
        }
        let glob = Glob::new(&wanted, false);
        let is_wanted = |name: &str| glob.as_ref().is_some_and(|glob| glob.matches(name));
        let matching = definitions
            .iter()
            .filter(|definition| is_wanted(&definition.name) || texts(definition.fields.get("alias")).any(is_wanted));
        let matching: Vec<_> = matching.collect();
        task.defined |= !matching.is_empty();
        if matching.is_empty() && task.defined {
            task.doubt(format!("the mise task {wanted} is not defined here"));
        }
        for definition in matching.into_iter().filter(|definition| seen.insert(std::ptr::from_ref(*definition))) {
            let dependencies = definition.add(disk, arguments, &mut task);
            pending.extend(dependencies.into_iter().map(|name| (name, "")));
        }
    }
    task
}

fn read_definitions(disk: &Disk, folder: &str, task: &mut Task, definitions: &mut Vec<Definition>) {
    let mut define = |name, fields| definitions.push(Definition { name, folder: folder.to_owned(), fields });
    for name in CONFIG_FILES {
        let Some(text) = task.read(disk, &path::join(folder, name)) else { continue };
        let mut config: Table = text.parse().unwrap_or_else(|error: toml::de::Error| {
            task.doubt(format!("{name} is not valid: {}", error.message()));
            Table::new()
        });
        let sources = config.get("env").and_then(|env| env.get("_")?.get("source")).is_some();
        if sources || text.contains("exec(") || config.contains_key("task_config") {
            task.doubt(format!("{name} runs or includes more than its tasks"));
        }
        let Some(Value::Table(tasks)) = config.remove("tasks") else { continue };
        for (name, value) in tasks {
            define(
                name,
                if let Value::Table(fields) = value { fields } else { Table::from_iter([("run".into(), value)]) },
            );
        }
    }
    for root in TASK_FOLDERS.iter().map(|name| path::join(folder, name)).filter(|root| disk.kind(root) != Kind::Absent)
    {
        let files = disk.select(&Selection::tree("/", vec![root.clone()])).unwrap_or_else(|| {
            task.doubt("the mise tasks can't be listed");
            Vec::new()
        });
        for file in files.iter().filter(|file| disk.kind(file) != Kind::Folder) {
            let name =
                path::below(file, &root).unwrap_or_default().trim_end_matches(".sh").trim_end_matches("/_default");
            define(name.replace('/', ":"), Table::from_iter([("file".into(), file.as_str().into())]));
        }
    }
}

impl Definition {
    /// Adds its steps, and gives the tasks that it depends on.
    fn add(&self, disk: &Disk, arguments: &str, task: &mut Task) -> Vec<String> {
        let mut fields = self.fields.clone();
        if let Some(file) = self.fields.get("file").and_then(Value::as_str) {
            let file = path::join(&self.folder, file);
            // A task script keeps its settings in comments.
            let text = task.read(disk, &file).unwrap_or_default();
            let settings = text.lines().filter_map(|line| {
                ["#MISE ", "# [MISE] ", "#[MISE] ", "# mise "].iter().find_map(|mark| line.strip_prefix(mark))
            });
            fields.extend(settings.flat_map(|setting| {
                setting.parse().unwrap_or_else(|_| Table::from_iter([(setting.into(), true.into())]))
            }));
            fields.insert("run".into(), format!("'{}'", file.replace('\'', r"'\''")).into());
        }
        let lists = ["run", "depends", "depends_post"].into_iter().filter_map(|key| fields.get(key)?.as_array());
        if lists.flatten().any(|item| !item.is_str()) || fields.keys().any(|key| !HARMLESS_KEYS.contains(&key.as_str()))
        {
            task.doubt(format!("the mise task {} has settings that the rules do not know", self.name));
        }
        let folder = texts(fields.get("dir"))
            .next()
            .map_or(self.folder.clone(), |dir| path::join(&self.folder, &self.fill(dir)));
        let variables = fields.get("env").and_then(Value::as_table).into_iter().flatten();
        let exports: String =
            variables.map(|(name, value)| format!("export {name}={}\n", self.fill(&value.to_string()))).collect();
        let mut commands = texts(fields.get("run")).peekable();
        while let Some(command) = commands.next() {
            let arguments = if commands.peek().is_none() { arguments } else { "" };
            task.add(&folder, format!("{exports}{}{arguments}", self.fill(command.trim())));
        }
        texts(fields.get("depends")).chain(texts(fields.get("depends_post"))).map(str::to_owned).collect()
    }

    /// Fills in a template as far as it is known.
    fn fill(&self, template: &str) -> String {
        let template = template.replace("{%", "{{").replace("%}", "}}");
        let mut pieces = template.split("{{");
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for (expression, after) in pieces.map(|piece| piece.split_once("}}").unwrap_or((piece, ""))) {
            if expression.trim() == "config_root" {
                text += &self.folder
            } else {
                text.push(UNKNOWN)
            }
            text += after;
        }
        text
    }
}

/// A string, or the strings of a list.
fn texts(value: Option<&Value>) -> impl Iterator<Item = &str> {
    let items = value.map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
    items.into_iter().flatten().filter_map(Value::as_str)
}
