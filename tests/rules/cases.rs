//! The labelled cases in `cases/*.txt`.

use crate::world::World;

pub fn all() -> String {
    let files = glob::glob("tests/rules/cases/*.txt").unwrap();
    files.map(|file| std::fs::read_to_string(file.unwrap()).unwrap() + "\n").collect()
}

#[test]
fn each_case_gets_its_label() {
    World::new().expect(&all());
}
