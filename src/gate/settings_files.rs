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
    /// Whether a file's settings are missing for that reason.
    pub incomplete: bool,
}

impl SettingsFiles {
    pub fn read(host: &Host, cwd: &str) -> Self {
        let mut notices = Vec::new();
        let global = read_file(&Path::new(&host.agent_dir).join("settings.json"), &mut notices);
        let project = read_file(&Path::new(cwd).join(".pi").join("settings.json"), &mut notices);
        let incomplete = global.is_err() || project.is_err();
        let [global, project] = [global, project].map(|file| file.unwrap_or_else(|stand_in| stand_in));
        let block = |value: &Value| if value.is_null() { json!({}) } else { value.clone() };
        Self {
            settings: block(&global[BLOCK]),
            project_settings: block(&project[BLOCK]),
            retry: block(&global["retry"]["provider"]),
            notices,
            incomplete,
        }
    }
}

/// The file's settings, or as an `Err` those that stand in for them.
fn read_file(path: &Path, notices: &mut Vec<String>) -> Result<Value, Value> {
    let (problem, may_hold_block) = match private_file::read(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(Value::Null),
        Err(error) => (format!("cannot be read ({error})"), true),
        Ok(text) => match text.trim_start_matches('\u{feff}').trim_end() {
            "" => return Ok(Value::Null),
            text => match serde_json::from_str(text) {
                Ok(settings @ Value::Object(_)) => {
                    notices.extend(misspelt_block(path, &settings));
                    return Ok(settings);
                }
                Ok(_) => ("is not a JSON object".to_owned(), text.contains(BLOCK)),
                Err(error) => (format!("is not valid JSON ({error})"), text.contains(BLOCK)),
            },
        },
    };
    // What the file says is lost, and it may have been stricter than the defaults.
    let (consequence, stand_in) = if may_hold_block {
        (
            " Until it is mended, blockLevel is low, and of its ask and deny rules only those read earlier apply.",
            json!({ BLOCK: { "blockLevel": "low" } }),
        )
    } else {
        ("", Value::Null)
    };
    notices.push(format!("{} {problem}.{consequence}", path.display()));
    Err(stand_in)
}

fn misspelt_block(path: &Path, settings: &Value) -> Option<String> {
    let is_misspelt = |key: &&String| *key != BLOCK && key.replace(['_', '-'], "").eq_ignore_ascii_case(BLOCK);
    let key = settings.as_object()?.keys().find(is_misspelt)?;
    Some(format!("{key} in {} is ignored: write it as {BLOCK}.", path.display()))
}
