//! Rates the effects of a call against the facts of the disk.

mod assessment;

pub use assessment::*;

use crate::effects::Call;
use crate::workspace::{Changes, Footprint, Host};

/// All that a rating depends on, apart from the call and the disk.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub host: &'a Host,
    pub footprint: &'a Footprint,
    /// The changes of the other calls in the same message.
    pub siblings: &'a [&'a Changes],
    /// Whether to fill `Part::effects`.
    pub explain: bool,
}

/// Rates a call in microseconds, or gives `None` where that takes git, a walk of a tree or a large input.
pub fn assess_at_once(call: &Call, context: Context) -> Option<Assessment> {
    Some(assess(call, context))
}

/// Rates any call. It may block for as long as the time bound on looking, so keep it off the JS thread.
pub fn assess(call: &Call, _context: Context) -> Assessment {
    let text = call.input["command"].as_str().unwrap_or(&call.tool).to_owned();
    let part = Part { text, open: Some("There are no rules yet.".into()), ..Part::default() };
    Assessment { parts: vec![part], ..Assessment::default() }
}
