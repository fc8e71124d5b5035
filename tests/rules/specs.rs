//! The examples in `commands/*.toml`.

use std::collections::BTreeMap;

use pi_portcullis::effects::spec::format::Spec;

use crate::world::World;

pub type Tables = BTreeMap<String, Spec>;

/// Each file's name, text and tables.
pub fn files() -> Vec<(String, String, Tables)> {
    let read = |file: std::path::PathBuf| {
        let text = std::fs::read_to_string(&file).unwrap();
        let tables = toml::from_str(&text).unwrap();
        (file.file_name().unwrap().to_str().unwrap().to_owned(), text, tables)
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
    World::new().expect_each(files().iter().flat_map(|(_, _, tables)| tables.values()).flat_map(examples));
}

#[test]
fn each_program_has_a_table_with_an_example() {
    let files = files();
    let mut has_example = BTreeMap::new();
    for (key, spec) in files.iter().flat_map(|(_, _, tables)| tables) {
        programs(key).for_each(|program| *has_example.entry(program).or_insert(false) |= examples(spec).count() > 0);
    }
    has_example.retain(|_, has| !*has);
    assert!(has_example.is_empty(), "no example for {:?}", has_example.keys());
}
