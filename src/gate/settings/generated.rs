//! Makes the JSON schema, the docs' table and the TypeScript type of the settings.

use std::path::Path;
use std::{env, fs};

use serde_json::{Map, Value, json};

use super::table::{Kind, SETTINGS, Setting};

/// Asserts that a file of the repository is as `make` would make it from its text, or writes it under `UPDATE=1`.
pub fn assert_current(file: &str, make: impl Fn(&str) -> String) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(file);
    let read = || fs::read_to_string(&path).unwrap_or_default().replace("\r\n", "\n");
    let made = make(&read());
    if env::var_os("UPDATE").is_some() {
        fs::write(&path, &made).unwrap();
    }
    assert!(read() == made, "{file} is out of date: run UPDATE=1 cargo test --lib generated");
}

/// The words of a choice, with `true` and `false` as booleans.
fn choices(words: &[&str]) -> Vec<Value> {
    words.iter().map(|&word| word.parse().unwrap_or_else(|_| word.into())).collect()
}

fn object_schema(fields: &[Setting], required: usize) -> Value {
    let property = |setting: &Setting| {
        let mut schema = match setting.kind {
            Kind::Choice(words) => {
                let any_case = |word: &&str| -> String {
                    word.chars()
                        .map(|c| if c == '-' { "-".into() } else { format!("[{c}{}]", c.to_uppercase()) })
                        .collect()
                };
                let pattern = format!("^({})$", words.iter().map(any_case).collect::<Vec<_>>().join("|"));
                json!({"anyOf": [{"enum": choices(words)}, {"type": "string", "pattern": pattern}]})
            }
            Kind::Text => json!({"type": "string"}),
            Kind::Url => json!({"type": "string", "pattern": "^https?://"}),
            Kind::Count => json!({"type": "integer", "minimum": 1}),
            Kind::Temperature => json!({"type": "number", "minimum": 0, "maximum": 2}),
            Kind::Rules | Kind::Folders => json!({"type": "array", "items": {"type": "string"}}),
            Kind::Fields { fields, required } => object_schema(fields, required),
        };
        schema["description"] = setting.meaning.into();
        if setting.default != "null" {
            schema["default"] = setting.default.parse().unwrap();
        }
        (setting.key.to_owned(), schema)
    };
    let properties: Map<_, _> = fields.iter().map(property).collect();
    let required: Vec<_> = fields[..required].iter().map(|field| field.key).collect();
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

fn rows(prefix: &str, fields: &[Setting]) -> String {
    let row = |Setting { key, kind, default, meaning }: &Setting| {
        let default = if *default == "null" { "unset".into() } else { format!("`{}`", default.trim_matches('"')) };
        let values = match kind {
            Kind::Choice(words) => format!("`{}`", words.join("`, `")),
            _ => kind.expected(),
        };
        let inner =
            if let Kind::Fields { fields, .. } = kind { rows(&format!("{key}."), fields) } else { String::new() };
        format!("| `{prefix}{key}` | {values} | {default} | {meaning} |\n{inner}")
    };
    fields.iter().map(row).collect()
}

fn object_type(fields: &[Setting], required: usize, indent: &str) -> String {
    let field = |(index, Setting { key, kind, meaning, .. }): (usize, &Setting)| {
        let of_type = match *kind {
            Kind::Choice(words) => choices(words).iter().map(Value::to_string).collect::<Vec<_>>().join(" | "),
            Kind::Text | Kind::Url => "string".into(),
            Kind::Count | Kind::Temperature => "number".into(),
            Kind::Rules | Kind::Folders => "string[]".into(),
            Kind::Fields { fields, required } => object_type(fields, required, "  "),
        };
        let optional = if index < required { "" } else { "?" };
        format!("{indent}  /** {meaning} */\n{indent}  {key}{optional}: {of_type};\n")
    };
    format!("{{\n{}{indent}}}", fields.iter().enumerate().map(field).collect::<String>())
}

pub fn typescript() -> String {
    format!("/** The `permissionGate` block. */\nexport type Settings = {};\n", object_type(SETTINGS, 0, ""))
}

#[test]
fn schema_is_current() {
    let schema = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "pi's settings.json, as pi-portcullis reads it",
        "type": "object",
        "properties": {"permissionGate": object_schema(SETTINGS, 0)},
    });
    assert_current("settings.schema.json", |_| format!("{schema:#}\n"));
}

#[test]
fn table_in_the_docs_is_current() {
    const HEAD: &str = "| key | values | default | meaning |\n|---|---|---|---|\n";
    assert_current("docs/settings.md", |page| {
        let (before, table) = page.split_once(HEAD).expect("the page has the table");
        format!("{before}{HEAD}{}{}", rows("", SETTINGS), &table[table.find("\n#").unwrap()..])
    });
}
