//! The git commands that can throw away uncommitted work or orphan commits.

use super::git::{WHOLE_TREE, is_pattern, roots, scopes};
use crate::effects::Effect;
use crate::effects::run::Run;
use crate::effects::spec::Invocation;
use crate::effects::spec::format::Role;
use crate::effects::value::{Value, WORD};
use crate::rules;
use crate::workspace::git::Repository;
use crate::workspace::{Discard, Kind, path};

const MODIFIED: Discard = Discard { modified: true, ..Discard::NOTHING };
const STAGED: Discard = Discard { staged: true, ..Discard::NOTHING };
const UNCOMMITTED: Discard = Discard { staged: true, ..MODIFIED };

fn unchecked(run: &mut Run, subject: &str) {
    run.add(Effect::Act { rule: &rules::LOSS_UNCHECKED, subject: subject.into(), pattern: None });
}

fn discard(run: &mut Run, pathspecs: &[Value], mut discard: Discard) {
    let paths: Vec<String> = pathspecs.iter().flat_map(|pathspec| scopes(run, pathspec)).collect();
    let disk = &run.shell.disk;
    if disk.all_changes().any(|changes| changes.staged) {
        (discard.untracked, discard.folders) = (true, true);
    }
    discard.staged |= disk.all_changes().any(|changes| changes.unstaged);
    // A move earlier in the call puts work where git can't show it yet.
    let moved_in = paths.iter().any(|real| disk.contents(real).iter().any(|content| content != real));
    if moved_in || disk.all_changes().any(|changes| changes.unsettled) {
        unchecked(run, "");
    }
    for root in roots(run) {
        let is_saved = run.shell.disk.sure.saved.as_ref() == Some(&root);
        let discard = if is_saved { Discard { modified: false, staged: false, ..discard } } else { discard };
        run.add(Effect::Discard { root, paths: paths.clone(), discard });
    }
}

/// Files get their content from a revision, which may also have files that are untracked now.
fn overwrite(run: &mut Run, pathspecs: &[Value], revision: Option<&Value>) {
    discard(run, pathspecs, UNCOMMITTED);
    let Some(revision) = revision.and_then(Value::known).filter(|revision| *revision != "HEAD") else { return };
    let paths: Vec<String> = pathspecs.iter().flat_map(|pathspec| scopes(run, pathspec)).collect();
    for root in roots(run) {
        let repository = Repository::holding(&run.shell.disk, &root);
        for file in repository.and_then(|repository| repository.untracked_in(revision)).unwrap_or_default() {
            if paths.iter().any(|scope| path::is_within(&file, scope)) && run.shell.disk.kind(&file) == Kind::File {
                run.take(Role::Write, &file.into());
            }
        }
    }
}

/// Files get their content from a revision, or else from the index.
fn restore_paths(run: &mut Run, pathspecs: &[Value], revision: Option<&Value>) {
    if revision.is_some() {
        overwrite(run, pathspecs, revision)
    } else {
        discard(run, pathspecs, MODIFIED)
    }
    for scope in pathspecs.iter().flat_map(|pathspec| scopes(run, pathspec)).collect::<Vec<_>>() {
        match run.shell.disk.kind(&scope) {
            Kind::File => run.mark_written(&scope),
            _ if revision.is_some() => run.mark_filled(&scope),
            _ => {}
        }
    }
}

pub fn restore(run: &mut Run, call: &Invocation) {
    if call.has("--staged") && !call.has("--worktree") {
        run.shell.disk.changes.unstaged = true;
        return;
    }
    let head = Value::from("HEAD");
    restore_paths(run, &call.operands, call.values("--source").next_back().or(call.has("--staged").then_some(&head)));
}

/// `commit` and `stash`, after which a discard may have nothing left to lose.
pub fn save(run: &mut Run, call: &Invocation) {
    let commits = call.subcommand() == "commit";
    let saves_all = if commits { call.has("-a --all") } else { !call.has("-k --keep-index -S --staged") };
    let root = roots(run).pop().filter(|_| run.folders.single().is_some() && saves_all && call.operands.is_empty());
    run.shell.disk.sure.saved = root;
    run.shell.disk.changes.committed |= commits;
}

pub fn remove(run: &mut Run, call: &Invocation) {
    if call.has("--cached") {
        run.shell.disk.changes.unstaged = true;
    } else if call.has("--force") {
        discard(run, &call.operands, Discard { submodules: true, ..UNCOMMITTED });
    }
}

/// A branch, else the current one, is moved to a revision.
fn move_branch(run: &mut Run, branch: Option<&Value>, kept: Option<&Value>) {
    let disk = &run.shell.disk;
    let switched = disk.sure.branch.as_deref().filter(|_| branch.is_none());
    let is_unsure = branch.is_none() && switched.is_none() && disk.all_changes().any(|changes| changes.head_moved);
    let is_unsure = is_unsure || branch.is_none() && disk.all_changes().any(|changes| changes.committed);
    let kept = kept.map_or(Some("HEAD"), Value::known);
    let Some(kept) = kept.filter(|_| branch.is_none_or(|branch| branch.known().is_some()) && !is_unsure) else {
        return unchecked(run, "commits on the branch");
    };
    let kept = match (switched, kept.strip_prefix("HEAD").or(kept.strip_prefix('@'))) {
        (Some(switched), Some(steps)) if steps.starts_with('{') => format!("{switched}@{steps}"),
        (Some(switched), Some(steps)) => format!("{switched}{steps}"),
        _ => kept.to_owned(),
    };
    let branch = branch.map(|branch| branch.text.as_str()).or(switched).map(str::to_owned);
    for root in roots(run) {
        run.add(Effect::MoveBranch { root, branch: branch.clone(), kept: kept.clone() });
    }
}

/// Splits operands into a revision, if there is one, and paths.
fn revision_and_paths<'c>(run: &mut Run, call: &'c Invocation) -> (Option<&'c Value>, &'c [Value]) {
    let mut is_path = |operand: &Value| {
        !operand.text.contains(WORD)
            && (operand.files.is_some()
                || is_pattern(&operand.text)
                || run.places(operand, false).iter().any(|place| run.shell.disk.kind(&place.real) != Kind::Absent))
    };
    let count =
        call.before_dashes.unwrap_or_else(|| usize::from(call.operands.first().is_some_and(|first| !is_path(first))));
    (call.operands[..count].first(), &call.operands[count..])
}

pub fn checkout(run: &mut Run, call: &Invocation) {
    let created = call.values("-b -B --create --force-create --orphan").next();
    let (revision, paths) = match created.is_some() || call.subcommand() == "switch" {
        true => (call.operands.first(), &[][..]),
        false => revision_and_paths(run, call),
    };
    if !paths.is_empty() {
        return restore_paths(run, paths, revision);
    }
    if call.has("--force --patch") {
        overwrite(run, &[WHOLE_TREE.into()], revision);
    }
    if call.has("-B --force-create") {
        move_branch(run, created, revision);
    }
    let is_detached = |run: &Run, root: &String| {
        Repository::holding(&run.shell.disk, root).is_some_and(|repository| repository.branch().is_none())
    };
    if revision.is_some() && roots(run).iter().any(|root| is_detached(run, root)) {
        move_branch(run, None, revision);
    }
    // `-` and a tracked `origin/main` stand for a branch of another name.
    let is_own_name = |name: &&Value| name.text.starts_with(char::is_alphanumeric) && !call.has("-t --track");
    let branch = created.or(revision.filter(is_own_name)).and_then(Value::known);
    let disk = &mut run.shell.disk;
    disk.sure.branch = branch.filter(|_| run.folders.single().is_some()).map(str::to_owned);
    disk.changes.head_moved = true;
}

pub fn reset(run: &mut Run, call: &Invocation) {
    let takes_no_paths = call.has("--hard --merge --keep --soft");
    let revision = if takes_no_paths { call.operands.first() } else { revision_and_paths(run, call).0 };
    let revision = revision.filter(|revision| !revision.is("HEAD"));
    if call.has("--hard") {
        overwrite(run, &[WHOLE_TREE.into()], revision);
    } else if call.has("--merge") {
        discard(run, &[WHOLE_TREE.into()], STAGED);
    }
    if !call.has("--hard --merge --keep") {
        let changes = &mut run.shell.disk.changes;
        changes.unstaged = true;
        // What the commits held stays in the work tree, now uncommitted.
        changes.unsettled |= revision.is_some();
    } else if revision.is_some() {
        move_branch(run, None, revision);
    }
}

/// `--abort` and `--skip` reset the work tree, if a merge or its like has stopped half way.
pub fn abort(run: &mut Run, call: &Invocation) {
    let is_merging = |run: &Run, root: &String| {
        Repository::holding(&run.shell.disk, root).is_some_and(|repository| repository.is_merging())
    };
    if call.has("--abort --skip") && roots(run).iter().any(|root| is_merging(run, root)) {
        discard(run, &[WHOLE_TREE.into()], if call.subcommand() == "rebase" { UNCOMMITTED } else { STAGED });
    }
}

pub fn branch(run: &mut Run, call: &mut Invocation) {
    if call.has("--delete") && call.has("--force") {
        call.add_act(&rules::GIT_DELETE_BRANCH);
    } else if call.has("-M -C") || call.has("--force") && call.has("--move --copy") {
        move_branch(run, call.operands.last(), call.operands.iter().rev().nth(1));
    } else if call.has("--force") {
        move_branch(run, call.operands.first(), call.operands.get(1));
    }
    if call.has("-M --move") {
        run.shell.disk.sure.branch = None;
        run.shell.disk.changes.head_moved = true;
    }
}

pub fn clean(run: &mut Run, call: &Invocation) {
    let here = [Value::from(".")];
    let folders = call.has("-d") || !call.operands.is_empty();
    let loss = Discard { untracked: !call.has("-X"), ignored: call.has("-x -X"), folders, ..Discard::NOTHING };
    discard(run, if call.operands.is_empty() { &here } else { &call.operands }, loss);
}

pub fn remove_worktree(run: &mut Run, call: &Invocation) {
    run.operands(call);
    let mut places =
        call.operands.iter().flat_map(|operand| run.places(operand, false)).collect::<Vec<_>>().into_iter();
    let is_bare_name = call.operands.iter().any(|operand| !operand.text.starts_with(['/', '.']));
    if call.has("-f --force") && is_bare_name && places.any(|place| run.shell.disk.kind(&place.real) == Kind::Absent) {
        run.doubt("git also takes the end of any work tree's path for its name");
    }
}
