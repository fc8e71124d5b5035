//! The examples in `commands/*.toml`.

use std::collections::BTreeMap;

use pi_portcullis::effects::spec::format::Spec;

use crate::world::World;

pub type Tables = BTreeMap<String, Spec>;

/// Each file's name and tables.
pub fn files() -> Vec<(String, Tables)> {
    let read = |file: std::path::PathBuf| {
        let text = std::fs::read_to_string(&file).unwrap();
        let tables = toml::from_str(&text).unwrap();
        (file.file_name().unwrap().to_str().unwrap().to_owned(), tables)
    };
    glob::glob("commands/*.toml").unwrap().map(|file| read(file.unwrap())).collect()
}

pub fn examples(spec: &Spec) -> impl Iterator<Item = (&str, &str)> {
    let lists = [("allow", &spec.allow), ("ask", &spec.ask), ("deny", &spec.deny), ("open", &spec.open)];
    lists.into_iter().flat_map(|(label, list)| list.iter().map(move |example| (label, example.as_str())))
}

pub fn programs(key: &str) -> impl Iterator<Item = &str> {
    key.split(' ').next().unwrap().split('|')
}

#[test]
fn each_example_gets_its_label() {
    World::new().expect_each(files().iter().flat_map(|(_, tables)| tables.values()).flat_map(examples));
}

#[test]
fn each_program_has_a_table_with_an_example() {
    let files = files();
    let mut has_example = BTreeMap::new();
    for (key, spec) in files.iter().flat_map(|(_, tables)| tables) {
        programs(key).for_each(|program| *has_example.entry(program).or_insert(false) |= examples(spec).count() > 0);
    }
    has_example.retain(|_, has| !*has);
    assert!(has_example.is_empty(), "no example for {:?}", has_example.keys());
}

/// A condition on `--output` would miss `-o` unless both stand in one key of `flags`, or in the condition.
#[test]
fn each_condition_sees_the_short_spelling_of_its_flags() {
    let mut blind = Vec::new();
    for (file, tables) in files() {
        let conditions = tables.iter().flat_map(|(key, spec)| spec.when.iter().map(move |condition| (key, condition)));
        for (key, condition) in conditions {
            let named: Vec<&str> = [&condition.flag, &condition.without]
                .into_iter()
                .flatten()
                .flat_map(|names| names.split(' '))
                .collect();
            let related = tables.iter().filter(|(other, _)| key.starts_with(*other));
            for list in related.flat_map(|(_, spec)| [&spec.switches, &spec.options]) {
                let words: Vec<&str> = list.split_whitespace().collect();
                let is_pair = |short: &str, long: &str| {
                    short.len() == 2 && long.get(1..3).is_some_and(|start| start.eq_ignore_ascii_case(short))
                };
                let apart = words
                    .windows(2)
                    .filter(|pair| is_pair(pair[0], pair[1]) && named.contains(&pair[0]) != named.contains(&pair[1]));
                blind.extend(apart.map(|pair| format!("{file}: {key}: {pair:?}")));
            }
        }
    }
    assert!(blind.is_empty(), "{}", blind.join("\n"));
}
