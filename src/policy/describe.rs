//! Effects in words, for `explain`.

use std::collections::HashSet;

use crate::effects::{Destination, Effect, readable};
use crate::workspace::Disk;

const MAX_DESCRIBED: usize = 50;

pub fn effects(effects: &[Effect], disk: &Disk) -> Vec<String> {
    let mut seen = HashSet::new();
    effects
        .iter()
        .filter_map(|effect| describe(effect, disk))
        .filter(|line| seen.insert(line.clone()))
        .take(MAX_DESCRIBED)
        .collect()
}

fn describe(effect: &Effect, disk: &Disk) -> Option<String> {
    let (verb, real) = match effect {
        Effect::Read(real) => ("reads", real),
        Effect::Work(_, folder) => ("works in", folder),
        Effect::Discard { root, .. } => ("discards changes in", root),
        Effect::Change(place, change) => (change.verb(), &place.real),
        Effect::MoveBranch { branch, kept, .. } => {
            return Some(format!("moves {} to {kept}", branch.as_deref().unwrap_or("the current branch")));
        }
        Effect::Send { secret, to: Destination::Host(host), .. } => {
            return Some(format!("sends {} to {}", secret.name, readable(host)));
        }
        Effect::Send { secret, .. } => return Some(format!("sends {}", secret.name)),
        Effect::Act { .. } | Effect::Unknown(_) => return None,
    };
    Some(format!("{verb} {}", readable(&disk.display(real))))
}
