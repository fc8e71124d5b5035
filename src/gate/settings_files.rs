//! Finds the gate's settings in pi's two `settings.json` files. They are read apart, because pi's own merged view
//! would let a project loosen the gate.

use std::io::ErrorKind;
use std::path::Path;

use serde::Serialize;
use serde_json::{Value, json};

use super::private_file;
use crate::workspace::Host;

const BLOCK: &str = "permissionGate";

/// Options for `new Gate` and `configure`.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct SettingsFiles {
    #[cfg_attr(test, ts(type = "Settings"))]
    pub settings: Value,
    #[cfg_attr(test, ts(type = "Settings"))]
    pub project_settings: Value,
    #[cfg_attr(test, ts(type = "Retry"))]
    pub retry: Value,
    /// One for each file that could not be read.
    pub notices: Vec<String>,
}

impl SettingsFiles {
    pub fn read(host: &Host, cwd: &str) -> Self {
        let mut notices = Vec::new();
        let global = read_file(&Path::new(&host.agent_dir).join("settings.json"), &mut notices);
        let project = read_file(&Path::new(cwd).join(".pi").join("settings.json"), &mut notices);
        let block = |value: &Value| if value.is_null() { json!({}) } else { value.clone() };
        Self {
            settings: block(&global[BLOCK]),
            project_settings: block(&project[BLOCK]),
            retry: block(&global["retry"]["provider"]),
            notices,
        }
    }
}

fn read_file(path: &Path, notices: &mut Vec<String>) -> Value {
    let (problem, may_hold_block) = match private_file::read(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Value::Null,
        Err(error) => (format!("cannot be read ({error})"), true),
        Ok(text) => match text.trim_start_matches('\u{feff}').trim_end() {
            "" => return Value::Null,
            text => match serde_json::from_str(text) {
                Ok(settings @ Value::Object(_)) => {
                    notices.extend(misspelt_block(path, &settings));
                    return settings;
                }
                Ok(_) => ("is not a JSON object".to_owned(), text.contains(BLOCK)),
                Err(error) => (format!("is not valid JSON ({error})"), text.contains(BLOCK)),
            },
        },
    };
    // What the file says is lost, and it may have been stricter than the defaults.
    let (consequence, stand_in) = if may_hold_block {
        (
            " Until it is mended, its rules do not apply and blockLevel is low.",
            json!({ BLOCK: { "blockLevel": "low" } }),
        )
    } else {
        ("", Value::Null)
    };
    notices.push(format!("{} {problem}.{consequence}", path.display()));
    stand_in
}

fn misspelt_block(path: &Path, settings: &Value) -> Option<String> {
    let is_misspelt = |key: &&String| *key != BLOCK && key.replace(['_', '-'], "").eq_ignore_ascii_case(BLOCK);
    let key = settings.as_object()?.keys().find(is_misspelt)?;
    Some(format!("{key} in {} is ignored: write it as {BLOCK}.", path.display()))
}
