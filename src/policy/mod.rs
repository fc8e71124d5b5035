//! Rates the effects of a call against the facts of the disk.

mod assessment;
mod changes;
mod describe;
mod findings;
mod sending;

pub use assessment::*;

use crate::effects::{self, Action, Call, Effect};
use crate::rules;
pub use crate::rules::{Risk, Rule};
use crate::workspace::{Changes, Disk, Footprint, Host, Pace};
use findings::Findings;

/// The stack that `assess` needs, since the rules recurse as deep as their stated limits allow.
pub const STACK_BYTES: usize = 64 << 20;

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
    let (assessment, put_off) = assess_at(Pace::AtOnce, call, context);
    (!put_off).then_some(assessment)
}

/// Rates any call. It may block for as long as the time bound on looking, so keep it off the JS thread.
pub fn assess(call: &Call, context: Context) -> Assessment {
    assess_at(Pace::Patient, call, context).0
}

/// Also says whether a look was put off, which makes the assessment worthless.
fn assess_at(pace: Pace, call: &Call, context: Context) -> (Assessment, bool) {
    let trace = effects::trace(call, Disk::new(context.host, &call.cwd, context.siblings, pace));
    let disk = trace.disk;
    let parts = trace
        .actions
        .into_iter()
        .take_while(|_| !disk.has_put_off())
        .map(|action| rate(action, &disk, context))
        .collect();
    let put_off = disk.has_put_off();
    (Assessment { parts, scripts: trace.scripts, changes: disk.changes }, put_off)
}

fn rate(action: Action, disk: &Disk, context: Context) -> Part {
    let mut findings = Findings::default();
    let mut at_risk = changes::AtRisk::default();
    for effect in &action.effects {
        match effect {
            Effect::Read(_) => {}
            Effect::Unknown(doubt) => findings.doubt(doubt),
            Effect::Act { rule, subject, pattern } => findings.add(rule, subject, pattern.as_deref()),
            Effect::Work(rule, folder) if disk.is_own_folder(folder) => findings.add(rule, "", None),
            Effect::Work(_, folder) => {
                findings.add_path(&rules::OUTSIDE_WORK, disk, disk.repository_of(folder).unwrap_or(folder))
            }
            Effect::Change(place, change) => {
                changes::rate(place, change, disk, context.footprint, &mut findings, &mut at_risk)
            }
            Effect::Discard { root, paths, discard } => {
                changes::rate_discard(root, paths, *discard, disk, &mut findings)
            }
            Effect::MoveBranch { root, branch, kept } => {
                changes::rate_branch(root, branch.as_deref(), kept, disk, &mut findings)
            }
            Effect::Send { secret, to, as_credential } => sending::rate(secret, to, *as_credential, &mut findings),
        }
    }
    at_risk.rate(disk, &mut findings);
    let effects = if context.explain { describe::effects(&action.effects, disk) } else { Vec::new() };
    let (findings, open) = findings.finish();
    let (mut reads, mut changes) = (Vec::new(), Vec::new());
    for effect in action.effects {
        match effect {
            Effect::Read(real) => reads.push(real),
            Effect::Change(place, _) => changes.push(place.real),
            _ => {}
        }
    }
    let Action { span, text, exact, parent, script, paths, .. } = action;
    Part { span, text, exact, parent, script, paths, reads, changes, effects, findings, open }
}
