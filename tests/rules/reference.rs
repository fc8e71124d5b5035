//! `docs/rules.md` and `docs/programs.md` are made from `rules/` and `commands/`.

use std::collections::{BTreeMap, BTreeSet};

use pi_portcullis::effects::spec::format::{Act, FlagForm, Spec};
use pi_portcullis::rules;

use crate::specs::{files, programs};

const NOTE: &str = "<!-- Made from rules/ and commands/ by `UPDATE=1 cargo test`. -->";

fn expect_current(file: &str, text: &str) {
    if std::env::var_os("UPDATE").is_some() {
        std::fs::write(file, text).unwrap();
    }
    assert!(std::fs::read_to_string(file).unwrap() == text, "{file} is out of date: run UPDATE=1 cargo test");
}

#[test]
fn the_reference_of_rules_is_current() {
    let mut text = format!(
        "{NOTE}\n\n# Rules\n\nEach finding names one of these ids, which are stable. The part before the dot is its `category`. \
         A part that only reads has no finding and is `safe`. [How a call is rated](rating.md) says when they apply.\n\n\
         | id | risk | the call | a safer way |\n|---|---|---|---|\n"
    );
    for rule in rules::ALL {
        text += &format!(
            "| `{}` | {} | {} | {} |\n",
            rule.id,
            rule.risk.name(),
            rule.reason,
            rule.safer.unwrap_or_default()
        );
    }
    expect_current("docs/rules.md", &text);
}

fn rules_of(spec: &Spec) -> impl Iterator<Item = &str> {
    let flags = spec.flags.values().filter_map(|form| if let FlagForm::Full(flag) = form { Some(flag) } else { None });
    let of_flags = flags.flat_map(|flag| [&flag.does, &flag.instead]);
    let acts = of_flags
        .chain(spec.when.iter().flat_map(|condition| [&condition.does, &condition.instead]))
        .chain([&spec.does]);
    acts.flatten().filter_map(|act| if let Act::Rule(id) = act { Some(id.as_str()) } else { None })
}

#[test]
fn the_reference_of_programs_is_current() {
    let mut text = format!(
        "{NOTE}\n\n# Programs\n\nThe rules know these programs. Any other is open, and so is a subcommand or flag that a \
         [spec](command-specs.md) does not cover. Besides the [rules](rules.md) listed, each is rated by the files that it reads, \
         writes and sends.\n\n| spec | programs | rules |\n|---|---|---|\n"
    );
    let files = files();
    let rows: BTreeMap<_, _> = files.iter().map(|(name, tables)| (name, tables)).collect();
    for (name, tables) in rows {
        let names: BTreeSet<_> =
            tables.keys().flat_map(|key| programs(key)).filter(|name| !name.ends_with('=')).collect();
        let ids: BTreeSet<_> = tables.values().flat_map(rules_of).collect();
        let code = |words: BTreeSet<&str>| words.iter().map(|word| format!("`{word}`")).collect::<Vec<_>>().join(" ");
        text += &format!(
            "| [{}](../commands/{name}) | {} | {} |\n",
            name.trim_end_matches(".toml"),
            code(names),
            code(ids)
        );
    }
    expect_current("docs/programs.md", &text);
}
