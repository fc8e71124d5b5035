//! `git push`: how far it reaches, and the shape under which it is approved.

use super::git;
use crate::effects::run::Run;
use crate::effects::spec::Invocation;
use crate::effects::spec::format::{Act, Mark, Role};
use crate::effects::value::{readable, texts};
use crate::rules;
use crate::workspace::git::Repository;

/// Branches that others build on, whichever is the default.
const SHARED_BRANCHES: &[&str] =
    &["main", "master", "trunk", "develop", "dev", "stable", "staging", "prod", "production", "gh-pages"];

pub fn push(run: &mut Run, call: &mut Invocation) {
    let refspecs: Vec<String> = texts(&call.operands).skip(1).map(str::to_owned).collect();
    if refspecs.iter().any(|refspec| refspec.starts_with('+')) {
        call.add_act(&rules::GIT_FORCE_PUSH);
    }
    if refspecs.iter().any(|refspec| refspec.trim_start_matches('+').starts_with(':')) {
        call.add_act(&rules::GIT_DELETE_REMOTE);
    }
    let remote = call.operands.first().map_or("origin", |remote| remote.text.as_str());
    if remote.contains(':') {
        run.take(Role::Host, &call.operands[0]);
    }
    let root = git::roots(run).pop();
    let disk = &run.shell.disk;
    let repository = root.and_then(|root| Repository::holding(disk, &root));
    let head_moved = disk.all_changes().any(|changes| changes.head_moved);
    let current = disk.sure.branch.clone().or_else(|| repository.as_ref()?.branch().filter(|_| !head_moved));
    // Outside a repository it can only fail.
    let is_in_vain = repository.is_none() && !head_moved && disk.all_changes().all(|changes| changes.is_empty());

    // A lease adds one act, and overwrites nothing that was not fetched.
    let harsher = call.acts.iter().filter(|act| **act != Act::Rule(rules::GIT_PUSH.id.into())).count();
    let is_careful = harsher <= usize::from(call.has("--force-with-lease"));
    let mut words = vec!["git push"];
    for given in call.flags.iter().filter(|given| given.flag.mark != Some(Mark::Incidental) && !given.is("-C")) {
        words.push(&given.spelt);
        words.extend(texts(&given.values).filter(|_| !given.is("--force-with-lease")));
    }
    words.push(remote);
    let mut targets = Vec::new();
    for refspec in refspecs.iter().map(String::as_str).chain(refspecs.is_empty().then_some("HEAD")) {
        let target = if refspec == "HEAD" { current.as_deref() } else { Some(refspec) };
        let is_topic = target.map_or(is_in_vain, |target| is_topic(target, remote, repository.as_ref()));
        words.push(if is_careful && is_topic { "<any branch but the default>" } else { target.unwrap_or_default() });
        targets.extend(target);
    }
    words.dedup();
    run.subject =
        (!targets.is_empty() && run.hosts.is_empty()).then(|| readable(&format!("{} to {remote}", targets.join(", "))));
    run.shape = Some((!words.contains(&"")).then(|| words.join(" ")));
}

/// Whether a refspec is sure to push to a branch that nobody else builds on.
fn is_topic(refspec: &str, remote: &str, repository: Option<&Repository>) -> bool {
    let target = refspec.rsplit(':').next().unwrap_or(refspec).trim_start_matches("refs/").trim_start_matches("heads/");
    let branch = target.to_ascii_lowercase();
    let is_version = branch.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit()) && branch.contains('.');
    let is_special = |repository: &Repository| {
        repository.has_tag(target)
            || repository.default_branch(remote).is_some_and(|default| default.eq_ignore_ascii_case(target))
    };
    !is_version
        && !SHARED_BRANCHES.contains(&branch.as_str())
        && !["release", "tag", "remotes/", "notes/", "for/"].iter().any(|start| branch.starts_with(start))
        && !target.ends_with("HEAD")
        && branch.chars().all(|c| c.is_alphanumeric() || "/-_.".contains(c))
        && !repository.is_some_and(is_special)
}
