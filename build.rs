//! Checks `rules/*.toml` and `commands/*.toml`, and turns them into tables that cost nothing to load.

#[allow(dead_code, reason = "most fields are only checked here, and read by the library")]
#[path = "src/effects/spec/format.rs"]
mod format;

use std::collections::BTreeMap;
use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use format::{Act, FlagForm, Spec};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::Spanned;

const EXAMPLE_FIELDS: [&str; 4] = ["allow", "ask", "deny", "open"];

type Fallible<T> = Result<T, Box<dyn Error>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rule {
    risk: String,
    reason: String,
    safer: Option<String>,
}

/// One table of a file, both as its type and as plain data.
struct Table<T> {
    place: String,
    typed: T,
    plain: toml::Table,
}

type Tables<T> = BTreeMap<String, Table<T>>;

fn main() {
    napi_build::setup();
    if let Err(error) = generate() {
        eprintln!("{error}");
        std::process::exit(1);
    }
}

fn generate() -> Fallible<()> {
    let rules = read_tables::<Rule>("rules")?;
    let specs = read_tables::<Spec>("commands")?;
    for table in specs.values() {
        check(&table.typed, &rules, &specs).map_err(|problem| format!("{}: {problem}", table.place))?;
    }
    let out = env::var("OUT_DIR")?;
    fs::write(Path::new(&out).join("rules.rs"), rules_source(&rules)?)?;
    Ok(fs::write(Path::new(&out).join("specs.rs"), specs_source(specs)?)?)
}

fn read_tables<T: DeserializeOwned>(folder: &str) -> Fallible<Tables<T>> {
    println!("cargo::rerun-if-changed={folder}");
    let mut tables = Tables::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.extension().is_none_or(|extension| extension != "toml") {
            continue;
        }
        let text = fs::read_to_string(&path)?;
        let typed: BTreeMap<Spanned<String>, T> =
            toml::from_str(&text).map_err(|error| format!("{}: {error}", path.display()))?;
        let mut plain: BTreeMap<String, toml::Table> = toml::from_str(&text)?;
        for (key, typed) in typed {
            let place = format!("{}:{}", path.display(), text[..key.span().start].matches('\n').count() + 1);
            let plain = plain.remove(key.get_ref()).unwrap_or_default();
            if let Some(earlier) = tables.insert(key.into_inner(), Table { place: place.clone(), typed, plain }) {
                return Err(format!("{place}: the same key stands at {}", earlier.place).into());
            }
        }
    }
    Ok(tables)
}

fn check(spec: &Spec, rules: &Tables<Rule>, specs: &Tables<Spec>) -> Result<(), String> {
    let of_flags = spec.flags.values().flat_map(|form| match form {
        FlagForm::Full(flag) => vec![&flag.does, &flag.instead],
        FlagForm::Short(_) => Vec::new(),
    });
    let of_conditions = spec.when.iter().flat_map(|condition| [&condition.does, &condition.instead]);
    for act in of_flags.chain(of_conditions).chain([&spec.does]).flatten() {
        if let Act::Rule(id) = act
            && !rules.contains_key(id)
        {
            return Err(format!("no rule has the id {id}"));
        }
    }
    if let Some(key) = spec.like.as_ref().filter(|key| specs.get(*key).is_none_or(|like| like.typed.like.is_some())) {
        return Err(format!("`like` needs a table with the key \"{key}\" and no `like` of its own"));
    }
    let lists = spec.flags.keys().chain([&spec.switches, &spec.options]);
    let mut names: Vec<&str> = lists.flat_map(|list| list.split_whitespace()).collect();
    names.sort_unstable();
    match names.windows(2).find(|pair| pair[0] == pair[1]) {
        Some(pair) => Err(format!("the flag {} is listed twice", pair[0])),
        None => Ok(()),
    }
}

fn rules_source(rules: &Tables<Rule>) -> Fallible<String> {
    let mut source = String::new();
    let mut all = String::new();
    for (id, Table { place, typed: Rule { risk, reason, safer }, .. }) in rules {
        let risks = ["Low", "Medium", "High", "Critical"];
        let risk = risks.iter().find(|name| name.eq_ignore_ascii_case(risk)).ok_or(format!("{place}: unknown risk"))?;
        let name = id.to_uppercase().replace(['.', '-'], "_");
        let fields = format!("id: {id:?}, risk: Risk::{risk}, reason: {reason:?}, safer: {safer:?}");
        writeln!(source, "pub static {name}: Rule = Rule {{ {fields} }};")?;
        write!(all, "&{name}, ")?;
    }
    writeln!(source, "/// Sorted by id.\npub static ALL: &[&Rule] = &[{all}];")?;
    Ok(source)
}

/// Each spec becomes JSON without its examples, which the library decodes when a command first needs it.
fn specs_source(specs: Tables<Spec>) -> Fallible<String> {
    let mut programs: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    let mut entries = Vec::new();
    for (index, (key, mut table)) in specs.into_iter().enumerate() {
        for program in key.split(' ').next().unwrap_or_default().split('|') {
            programs.entry(program.to_owned()).or_default().push(index);
        }
        table.plain.retain(|field, _| !EXAMPLE_FIELDS.contains(&field));
        entries.push((key, serde_json::to_string(&table.plain)?));
    }
    let mut source = format!("static ENTRIES: [(&str, &str); {}] = {entries:?};\n", entries.len());
    writeln!(source, "static PROGRAMS: [(&str, &[usize]); {}] = [", programs.len())?;
    for (program, indexes) in programs {
        writeln!(source, "({program:?}, &{indexes:?}),")?;
    }
    Ok(source + "];\n")
}
