//! Finds the model that the `model` setting names.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

const MAX_LISTED: usize = 12;

#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Model {
    pub provider: String,
    pub id: String,
    /// `classifier` for a decision model.
    #[serde(rename = "type")]
    pub kind: Option<String>,
}

impl Model {
    /// Takes a name at its word, for a host that lists no models.
    pub fn named(name: &str) -> Self {
        let (provider, id) = name.split_once('/').unwrap_or(("", name));
        Self { provider: provider.into(), id: id.into(), kind: None }
    }

    pub fn is_classifier(&self) -> bool {
        self.kind.as_deref() == Some("classifier")
    }

    /// Tries `provider/id`, then a bare id, then a part of either. The first that fits any model must fit only one.
    pub fn find(name: &str, candidates: &[Self]) -> Result<Self, String> {
        let wanted = name.to_lowercase();
        let tests: [&dyn Fn(&Self) -> bool; 3] = [
            &|model| model.to_string().to_lowercase() == wanted,
            &|model| model.id.to_lowercase() == wanted,
            &|model| model.to_string().to_lowercase().contains(&wanted),
        ];
        for fits in tests {
            match candidates.iter().filter(|model| fits(model)).collect::<Vec<_>>()[..] {
                [] => {}
                [model] => return Ok(model.clone()),
                ref several => return Err(format!("the model \"{name}\" is ambiguous. Candidates: {}", list(several))),
            }
        }
        Err(format!("the model \"{name}\" is unknown. Candidates: {}", list(&candidates.iter().collect::<Vec<_>>())))
    }
}

impl fmt::Display for Model {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.provider.is_empty() { out.write_str(&self.id) } else { write!(out, "{}/{}", self.provider, self.id) }
    }
}

fn list(models: &[&Model]) -> String {
    let names = models.iter().take(MAX_LISTED).map(ToString::to_string).collect::<Vec<_>>().join(", ");
    match models.len() {
        0 => "none".into(),
        1..=MAX_LISTED => names,
        count => format!("{names} and {} more", count - MAX_LISTED),
    }
}
