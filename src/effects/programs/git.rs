//! `git`: what its commands would discard, orphan, stage or show. Their flags are in `commands/git*.toml`.

use super::{copying, git_push};
use crate::effects::run::{Run, Sweep};
use crate::effects::spec::Invocation;
use crate::effects::spec::format::{Mark, Prints, Role};
use crate::effects::value::{Value, WORD, texts};
use crate::effects::{Effect, SecretKind};
use crate::rules;
use crate::workspace::git::Repository;
use crate::workspace::{Discard, Filter, Kind, Place, Reach, Selection, path};

const MODIFIED: Discard = Discard { modified: true, staged: false, untracked: false, ignored: false, folders: false };
const UNCOMMITTED: Discard = Discard { staged: true, ..MODIFIED };
/// The root of the work tree, as a pathspec.
const WHOLE_TREE: &str = ":/";

pub fn git(run: &mut Run, call: &mut Invocation) {
    run.take_all(Role::Name, &call.operands);
    if call.dry {
        return;
    }
    match call.subcommand() {
        "add" | "stage" => add(run, call),
        "branch" => branch(run, call),
        "checkout" | "switch" => checkout(run, call),
        "clean" => clean(run, call),
        "clone" => clone(run, call),
        "config" | "config set" | "config unset" => config(run, call),
        "ls-files" => list(run, call),
        "mv" => copying::rename(run, call),
        "push" => git_push::push(run, call),
        "reset" => reset(run, call),
        "restore" if call.has("--staged") && !call.has("--worktree") => {}
        "restore" => restore(run, &call.operands, call.has("--source --staged")),
        "rev-parse" if call.has("--show-toplevel") => {
            run.output = Some(
                roots(run).pop().filter(|_| run.folders.single().is_some()).map_or_else(Value::unknown, Value::from),
            )
        }
        "rm" if call.has("--force") && !call.has("--cached") => discard(run, &call.operands, UNCOMMITTED),
        "rm" => {}
        "apply" | "am" => roots(run).iter().for_each(|root| run.mark_filled(root)),
        "stash pop" | "stash apply" | "stash branch" => run.shell.disk.changes.unsettled = true,
        _ => show(run, call),
    }
}

/// The work trees that the action may be in.
pub(super) fn roots(run: &mut Run) -> Vec<String> {
    let folders = run.places_of(".", true);
    folders.iter().map(|folder| run.shell.disk.repository_of(&folder.real).unwrap_or(&folder.real).to_owned()).collect()
}

fn is_pattern(pathspec: &str) -> bool {
    pathspec.starts_with(':') || pathspec.contains(['*', '?', '['])
}

/// The real paths at or below which a pathspec matches.
fn scopes(run: &mut Run, pathspec: &Value) -> Vec<String> {
    if pathspec.text.starts_with(':') {
        return roots(run);
    }
    let mut scopes: Vec<String> = run.places(pathspec, false).into_iter().map(|place| place.real).collect();
    for scope in
        scopes.iter_mut().filter(|scope| is_pattern(&pathspec.text) && run.shell.disk.kind(scope) == Kind::Absent)
    {
        let plain = path::ancestors(scope).find(|above| !is_pattern(above)).map_or(1, str::len);
        scope.truncate(plain);
    }
    scopes
}

fn discard(run: &mut Run, pathspecs: &[Value], mut discard: Discard) {
    let paths: Vec<String> = pathspecs.iter().flat_map(|pathspec| scopes(run, pathspec)).collect();
    let disk = &run.shell.disk;
    if disk.all_changes().any(|changes| changes.staged) {
        (discard.untracked, discard.folders) = (true, true);
    }
    // A move earlier in the call puts work where git can't show it yet.
    let moved_in = paths.iter().any(|real| disk.contents(real).iter().any(|content| content != real));
    if moved_in || disk.all_changes().any(|changes| changes.unsettled) {
        run.add(Effect::Act { rule: &rules::LOSS_UNCHECKED, subject: String::new(), pattern: None });
    }
    for root in roots(run) {
        run.add(Effect::Discard { root, paths: paths.clone(), discard });
    }
}

/// Files get their content from the index, or from a commit.
fn restore(run: &mut Run, pathspecs: &[Value], from_commit: bool) {
    discard(run, pathspecs, if from_commit { UNCOMMITTED } else { MODIFIED });
    for pathspec in pathspecs {
        for scope in scopes(run, pathspec) {
            match run.shell.disk.kind(&scope) {
                // The commit may have a file that is untracked now.
                Kind::File if from_commit => run.take(Role::Write, &scope.into()),
                Kind::File => run.mark_written(&scope),
                _ if from_commit => run.mark_filled(&scope),
                _ => {}
            }
        }
    }
}

fn move_branch(run: &mut Run, branch: Option<&Value>, kept: Option<&Value>) {
    let kept = kept.map_or(Some("HEAD"), Value::known);
    let moved_before = run.shell.disk.all_changes().any(|changes| changes.head_moved);
    let Some(kept) =
        kept.filter(|_| branch.is_none_or(|branch| branch.known().is_some()) && !(moved_before && branch.is_none()))
    else {
        return run.add(Effect::Act {
            rule: &rules::LOSS_UNCHECKED,
            subject: "commits on the branch".into(),
            pattern: None,
        });
    };
    for root in roots(run) {
        run.add(Effect::MoveBranch { root, branch: branch.map(|branch| branch.text.clone()), kept: kept.to_owned() });
    }
}

fn checkout(run: &mut Run, call: &Invocation) {
    let creates = call.has("-b -B --create --force-create --orphan");
    let is_path = |run: &mut Run, operand: &Value| {
        !operand.text.contains(WORD)
            && (operand.files.is_some()
                || is_pattern(&operand.text)
                || run.places(operand, false).iter().any(|place| run.shell.disk.kind(&place.real) != Kind::Absent))
    };
    let first_path = match call.before_dashes {
        _ if creates || call.subcommand() == "switch" => call.operands.len(),
        Some(count) => count,
        None => usize::from(call.operands.first().is_some_and(|first| !is_path(run, first))),
    };
    let (revision, paths) = call.operands.split_at(first_path);
    if !paths.is_empty() {
        return restore(run, paths, !revision.is_empty());
    }
    if call.has("--force --discard-changes --patch") {
        discard(run, &[WHOLE_TREE.into()], UNCOMMITTED);
    }
    if let Some(name) = call.values("-B --force-create").next() {
        move_branch(run, Some(name), revision.first());
    }
    let is_detached = |run: &Run, root: &String| {
        Repository::holding(&run.shell.disk, root).is_some_and(|repository| repository.branch().is_none())
    };
    if !revision.is_empty() && roots(run).iter().any(|root| is_detached(run, root)) {
        move_branch(run, None, revision.first());
    }
    run.shell.disk.changes.head_moved = true;
}

fn reset(run: &mut Run, call: &Invocation) {
    let revision = call.operands.first().filter(|first| call.before_dashes != Some(0) && !first.is("HEAD"));
    if call.has("--hard --merge") {
        discard(
            run,
            &[WHOLE_TREE.into()],
            if call.has("--hard") { UNCOMMITTED } else { Discard { modified: false, ..UNCOMMITTED } },
        );
    }
    if revision.is_some() && call.has("--hard --merge --keep") {
        move_branch(run, None, revision);
    } else if revision.is_some() {
        // What the commits held stays in the work tree, now uncommitted.
        run.shell.disk.changes.unsettled = true;
    }
}

fn branch(run: &mut Run, call: &mut Invocation) {
    if call.has("--delete") && call.has("--force") {
        call.add_act(&rules::GIT_DELETE_BRANCH);
    } else if call.has("-M -C") || call.has("--force") && call.has("--move --copy") {
        let (target, source) =
            call.operands.split_last().map_or((None, None), |(target, source)| (Some(target), source.first()));
        move_branch(run, target, source);
    } else if call.has("--force") {
        move_branch(run, call.operands.first(), call.operands.get(1));
    }
}

fn clean(run: &mut Run, call: &Invocation) {
    let here = [Value::from(".")];
    let (untracked, ignored) = (!call.has("-X"), call.has("-x -X"));
    let loss = Discard {
        modified: false,
        staged: false,
        untracked,
        ignored,
        folders: call.has("-d") || !call.operands.is_empty(),
    };
    discard(run, if call.operands.is_empty() { &here } else { &call.operands }, loss);
}

fn add(run: &mut Run, call: &Invocation) {
    run.shell.disk.changes.staged = true;
    let everything = [Value::from(WHOLE_TREE)];
    let reach = if call.has("--force") {
        Reach::All
    } else if call.has("--update") {
        Reach::Tracked
    } else {
        Reach::Unignored
    };
    for pathspec in if call.operands.is_empty() { &everything[..] } else { &call.operands } {
        let mut secrets = if is_pattern(&pathspec.text) { Vec::new() } else { run.secrets_named(pathspec) };
        let include = Some(pathspec.text.clone())
            .filter(|text| is_pattern(text) && !text.starts_with(':'))
            .map(|glob| path::name(&glob).to_owned());
        let sweep = Sweep { reach, include: include.into_iter().collect(), ..Sweep::default() };
        for scope in if pathspec.files.is_some() { Vec::new() } else { scopes(run, pathspec) } {
            let below = run.secrets_below(&scope.into(), &sweep).into_iter().map(|(_, place)| place);
            let disk = &run.shell.disk;
            // One that is committed and unchanged is not staged again.
            secrets.extend(below.filter(|place| {
                disk.lost_with(&[&place.real]).is_none_or(|lost| !lost.is_empty()) || disk.node(&place.real).is_some()
            }));
        }
        secrets
            .iter()
            .for_each(|place| run.shell.reveal(&rules::SECRET_STAGE, &run.secret_at(place, SecretKind::Named)));
    }
}

/// `diff`, `show`, `log` and their like print the files that they are given.
fn show(run: &mut Run, call: &Invocation) {
    if call.has("--name-only") && call.subcommand() == "diff" {
        return list(run, call);
    }
    if matches!(call.prints, Some(Prints::Summary | Prints::Word))
        || call.subcommand() == "log" && !call.has("--patch -L")
    {
        return;
    }
    for operand in
        call.operands.iter().chain(call.values("-L")).filter(|operand| {
            !operand.text.ends_with(WORD) && !operand.text.contains("..") || operand.text.contains("../")
        })
    {
        let file = operand.with_text(operand.text.rsplit(':').next().unwrap_or_default());
        if call.has("--no-index") {
            run.show_tree(&file);
        } else {
            // Of a link git prints only where it leads.
            let mut secrets = run.secrets_named(&file);
            secrets.retain(|place| run.shell.disk.is_secret(&Place::real(&place.named)));
            secrets.iter().for_each(|place| run.shown.add(&run.secret_at(place, SecretKind::Named)));
        }
    }
}

fn list(run: &mut Run, call: &Invocation) {
    let Some(folder) = run.folders.single().filter(|_| !call.is_marked(Mark::EveryLine)) else { return };
    let pathspecs: Vec<&str> = texts(&call.operands[call.before_dashes.unwrap_or(0)..]).collect();
    let named = !pathspecs.is_empty()
        && (call.subcommand() == "ls-files" || call.before_dashes.is_some())
        && pathspecs.iter().all(|pathspec| !pathspec.starts_with([':', '/', '.']));
    let tests = pathspecs
        .iter()
        .flat_map(|pathspec| [format!("./{pathspec}"), format!("./{}/*", pathspec.trim_end_matches('/'))])
        .map(|glob| Filter::path(&glob, false));
    let filter = Filter::All(vec![
        if named { Filter::Any(tests.collect()) } else { Filter::True },
        Filter::Not(Box::new(Filter::Type('d'))),
        Filter::Select,
    ]);
    let reach = if !call.has("--others") {
        Reach::Tracked
    } else if call.has("--exclude-standard") && !call.has("--ignored") {
        Reach::Unignored
    } else {
        Reach::All
    };
    let selection = Selection { filter, reach, ..Selection::tree(folder, vec![".".into()]) };
    let known = call.subcommand() == "diff" && !named
        || call.operands.iter().all(|operand| {
            operand.known().is_some() && !operand.text.starts_with(['/']) && !operand.text.starts_with("../")
        });
    run.output = known.then(|| Value { thinned: true, ..Value::listing(selection) });
}

fn clone(run: &mut Run, call: &Invocation) {
    let Some(source) = call.operands.first() else { return };
    if source.text.contains(':') {
        run.take(Role::Url, source);
    }
    let named_after = || {
        source.with_text(
            source.text.trim_end_matches('/').trim_end_matches(".git").rsplit(['/', ':']).next().unwrap_or_default(),
        )
    };
    // It refuses a folder that holds anything.
    let folder = call.operands.get(1).cloned().unwrap_or_else(named_after);
    run.touch(&folder);
    run.places(&folder, true).iter().for_each(|place| run.mark_filled(&place.real));
}

fn config(run: &mut Run, call: &mut Invocation) {
    let removes = call.has("--unset") || call.subcommand() == "config unset";
    let Some(key) = call.operands.first().filter(|_| !call.has("--get") && (removes || call.operands.len() > 1)) else {
        return;
    };
    let value = call.operands.get(1).cloned().unwrap_or_default();
    // A setting that only one command may have unasked is not harmless for good.
    let setting = Invocation::parse("git=", &[key.text.to_ascii_lowercase().into(), "--".into(), value]);
    let harmless = setting.is_some_and(|setting| setting.doubt.is_none() && setting.acts.is_empty());
    if harmless && !call.has("--global --system") {
        call.add_act(&rules::WORK_EDIT)
    } else {
        call.add_act(&rules::GIT_CONFIGURE)
    }
    run.take_all(Role::Edit, call.values("--file"));
}
