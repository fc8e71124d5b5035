//! `git push`: how far it reaches, and the shape under which it is approved.

use super::{add_act, git};
use crate::effects::run::Run;
use crate::effects::spec::Invocation;
use crate::effects::spec::format::{Act, Role};
use crate::effects::value::texts;
use crate::rules;
use crate::workspace::git::Repository;

/// Branches that others build on, whichever is the default.
const SHARED_BRANCHES: &[&str] =
    &["main", "master", "trunk", "develop", "dev", "stable", "staging", "prod", "production", "gh-pages"];
/// They change nothing on the remote.
const LOCAL_FLAGS: &str = "-u --set-upstream -v --verbose -q --quiet --progress --porcelain";

pub fn push(run: &mut Run, call: &mut Invocation) {
    let refspecs: Vec<String> = texts(&call.operands).skip(1).map(str::to_owned).collect();
    if refspecs.iter().any(|refspec| refspec.starts_with('+')) {
        add_act(call, &rules::GIT_FORCE_PUSH);
    }
    if refspecs.iter().any(|refspec| refspec.trim_start_matches('+').starts_with(':')) {
        add_act(call, &rules::GIT_DELETE_REMOTE);
    }
    let remote = call.operands.first().map_or("origin", |remote| remote.text.as_str());
    if remote.contains(':') {
        run.take(Role::Host, &call.operands[0]);
    }
    let root = git::roots(run).pop();
    let disk = &run.shell.disk;
    let repository = root.and_then(|root| Repository::holding(disk, &root));
    let default = repository.as_ref().and_then(|repository| repository.default_branch(remote));
    let current =
        repository.and_then(|repository| repository.branch()).unwrap_or_else(|| "<the current branch>".into());
    let is_plain = call.acts == [Act::Rule(rules::GIT_PUSH.id.into())];
    let mut words = vec!["git push"];
    words.extend(
        call.flags
            .iter()
            .filter(|given| !given.is(LOCAL_FLAGS) && given.flag.value != Some(Role::Chdir))
            .flat_map(|given| [given.spelt.as_str()].into_iter().chain(texts(&given.values))),
    );
    words.push(remote);
    let mut known = true;
    for refspec in refspecs.iter().map(String::as_str).chain(refspecs.is_empty().then_some("HEAD")) {
        known &= refspec != "HEAD" || !disk.all_changes().any(|changes| changes.head_moved);
        let branch = if refspec == "HEAD" {
            &current
        } else {
            refspec.rsplit(':').next().unwrap_or(refspec).trim_start_matches("refs/heads/")
        };
        let is_tag = branch.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit()) && branch.contains('.')
            || branch.starts_with("refs/")
            || branch == "tag";
        let is_topic = !is_tag
            && !SHARED_BRANCHES.contains(&branch)
            && !branch.starts_with("release")
            && default.as_deref() != Some(branch)
            && branch.chars().all(|c| c.is_alphanumeric() || "/-_.".contains(c));
        words.push(if is_plain && is_topic {
            "<any branch but the default>"
        } else if refspec == "HEAD" {
            branch
        } else {
            refspec
        });
    }
    words.dedup();
    run.shape = Some(known.then(|| words.join(" ")));
}
