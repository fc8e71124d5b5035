//! The recipes that `just` would run.

use std::collections::{HashMap, HashSet};

use super::{Task, UNKNOWN};
use crate::workspace::{Disk, path};

const HARMLESS_SETTINGS: &[&str] =
    &["dotenv-load", "positional-arguments", "quiet", "export", "ignore-comments", "windows-shell"];
const HARMLESS_ATTRIBUTES: &[&str] =
    &["private", "group", "doc", "confirm", "linux", "macos", "unix", "windows", "no-exit-message"];

#[derive(Default)]
struct Recipe<'a> {
    parameters: Vec<&'a str>,
    dependencies: Vec<&'a str>,
    body: Vec<&'a str>,
    odd_attribute: Option<&'a str>,
}

#[derive(Default)]
struct Justfile<'a> {
    variables: HashMap<&'a str, String>,
    /// A name may have one recipe for each platform.
    recipes: HashMap<&'a str, Vec<Recipe<'a>>>,
    aliases: HashMap<&'a str, &'a str>,
    first: Option<&'a str>,
}

/// `words` are the command line's overrides, recipes and their arguments.
pub fn task(disk: &Disk, folder: &str, file: Option<&str>, words: &[&str]) -> Task {
    let mut task = Task::default();
    let found = match file {
        Some(file) => path::parent(file).zip(task.read(disk, file)),
        None => task.read_nearest(disk, folder, &["justfile", "Justfile", ".justfile", "JUSTFILE"]),
    };
    let Some((folder, text)) = found else { return task };
    let mut justfile = Justfile::parse(&text, folder, &mut task);
    let overrides: Vec<_> = words.iter().map_while(|word| word.split_once('=')).collect();
    justfile.variables.extend(overrides.iter().map(|(name, value)| (*name, value.to_string())));
    let first = justfile.first.as_slice();
    let mut words = if words.len() == overrides.len() { first } else { &words[overrides.len()..] };
    task.defined = true;
    while let Some((name, rest)) = words.split_first() {
        let name = justfile.aliases.get(name).unwrap_or(name);
        let Some(recipe) = justfile.recipes.get(name).and_then(|recipes| recipes.first()) else {
            task.defined = false;
            break;
        };
        let variadic = recipe.parameters.last().is_some_and(|last| last.starts_with(['*', '+']));
        let (arguments, later) =
            rest.split_at(if variadic { rest.len() } else { recipe.parameters.len().min(rest.len()) });
        justfile.add(name, arguments, folder, &mut task);
        words = later;
    }
    task
}

impl<'a> Justfile<'a> {
    fn parse(text: &'a str, folder: &str, task: &mut Task) -> Self {
        let mut justfile = Self::default();
        let mut odd_attribute = None;
        let mut lines = text.lines().peekable();
        while let Some(line) = lines.next() {
            let line = line.trim_end();
            if line.trim_start().is_empty() || line.starts_with('#') {
            } else if let Some(attribute) = line.strip_prefix('[') {
                let name = attribute.split(['(', ']', ':']).next().unwrap_or_default();
                if name == "default" {
                    justfile.first = None;
                    continue;
                }
                odd_attribute = odd_attribute.or((!HARMLESS_ATTRIBUTES.contains(&name)).then_some(line));
            } else if let Some(setting) = line.strip_prefix("set ") {
                let name = setting.split([' ', ':']).next().unwrap_or_default();
                if !(HARMLESS_SETTINGS.contains(&name) || name == "shell" && setting.contains("bash")) {
                    task.doubt(format!("the justfile has `{line}`"));
                }
            } else if let Some((left, value)) = line.split_once(":=") {
                let name = left.split_whitespace().last().unwrap_or_default();
                if left.starts_with("alias ") {
                    justfile.aliases.insert(name, value.trim());
                    continue;
                }
                // Backticks in an assignment run whichever recipe is asked for.
                value.split('`').skip(1).step_by(2).for_each(|code| task.add(folder, code.to_owned()));
                let value = literal(value.trim()).map_or_else(|| unknown(value, task), str::to_owned);
                if left.starts_with("export ") {
                    task.add(folder, format!("{name}='{}'", value.replace('\'', r"'\''")));
                }
                justfile.variables.insert(name, value);
            } else if let Some((head, dependencies)) =
                line.split_once(':').filter(|_| !line.starts_with([' ', '\t']) && !line.contains('`'))
            {
                let mut parameters = head.trim_start_matches('@').split_whitespace();
                let name = parameters.next().unwrap_or_default();
                let dependencies = dependencies
                    .split('#')
                    .next()
                    .unwrap_or_default()
                    .split_whitespace()
                    .filter(|word| *word != "&&")
                    .collect();
                let body =
                    std::iter::from_fn(|| lines.next_if(|line| line.is_empty() || line.starts_with([' ', '\t'])))
                        .collect();
                let recipe = Recipe {
                    parameters: parameters.collect(),
                    dependencies,
                    body,
                    odd_attribute: odd_attribute.take(),
                };
                justfile.first.get_or_insert(name);
                justfile.recipes.entry(name).or_default().push(recipe);
            } else {
                task.doubt(format!("the justfile has `{line}`"));
            }
        }
        justfile
    }

    fn add(&self, name: &'a str, arguments: &[&str], folder: &str, task: &mut Task) {
        let mut pending = vec![(name, arguments)];
        let mut seen = HashSet::new();
        while let Some((name, arguments)) = pending.pop() {
            let Some(recipes) = self.recipes.get(name) else {
                task.doubt(format!("the justfile's dependency {name} is not a plain recipe"));
                continue;
            };
            for recipe in seen.insert(name).then_some(recipes).into_iter().flatten() {
                pending.extend(recipe.dependencies.iter().map(|name| (*name, &[][..])));
                if let Some(attribute) = recipe.odd_attribute {
                    task.doubt(format!("the recipe has {attribute}"));
                }
                let lines: Vec<&str> = recipe.body.iter().map(|line| line.trim_start()).collect();
                let body = self.interpolate(&lines.join("\n"), recipe, arguments, task);
                if body.starts_with("#!") {
                    task.add(folder, body);
                } else {
                    for line in body.replace("\\\n", " ").lines().filter(|line| !line.is_empty()) {
                        task.add(folder, line.trim_start_matches(['@', '-']).to_owned());
                    }
                }
            }
        }
    }

    fn interpolate(&self, body: &str, recipe: &Recipe, arguments: &[&str], task: &mut Task) -> String {
        let mut pieces = body.split("{{");
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (expression, after) = piece.split_once("}}").unwrap_or((piece, ""));
            let expression = expression.trim();
            let parameter = recipe.parameters.iter().enumerate().find_map(|(index, parameter)| {
                let (name, default) = parameter.split_once('=').unwrap_or((parameter, "''"));
                (name.trim_start_matches(['*', '+', '$']) == expression).then(|| match arguments.get(index..) {
                    Some(given @ [_, ..]) if name.starts_with(['*', '+']) => given.join(" "),
                    Some([given, ..]) => given.to_string(),
                    _ => literal(default).map_or(UNKNOWN.into(), str::to_owned),
                })
            });
            text += &parameter
                .or_else(|| self.variables.get(expression).cloned())
                .unwrap_or_else(|| unknown(expression, task));
            text += after;
            if text.len() > body.len() + (1 << 20) {
                task.doubt("the justfile's variables grow too large");
                break;
            }
        }
        text
    }
}

fn literal(expression: &str) -> Option<&str> {
    ['"', '\''].into_iter().find_map(|quote| {
        expression.strip_prefix(quote)?.strip_suffix(quote).filter(|text| !text.contains([quote, '\\']))
    })
}

fn unknown(expression: &str, task: &mut Task) -> String {
    if expression.contains("shell(")
        || expression.contains("```")
        || expression.contains('`') && !task.steps.iter().any(|step| expression.contains(&step.code))
    {
        task.doubt("the justfile computes a value with a command");
    }
    UNKNOWN.into()
}
