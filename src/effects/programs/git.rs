//! `git`: what its commands would stage, show or configure. Their flags are in `commands/git*.toml`.

use super::{copying, git_discard, git_push};
use crate::effects::SecretKind;
use crate::effects::run::{Run, Sweep};
use crate::effects::spec::Invocation;
use crate::effects::spec::format::{Mark, Prints, Role};
use crate::effects::value::{Value, WORD, texts};
use crate::rules;
use crate::workspace::{Filter, Kind, Place, Reach, Selection, path};

/// The root of the work tree, as a pathspec.
pub(super) const WHOLE_TREE: &str = ":/";

pub fn git(run: &mut Run, call: &mut Invocation) {
    run.take_all(Role::Name, &call.operands);
    if call.subcommand() == "remote" && !call.operands.is_empty() {
        return run.operands(call);
    }
    if call.dry {
        return;
    }
    match call.subcommand() {
        "add" | "stage" => add(run, call),
        "apply" | "am" => {
            git_discard::abort(run, call);
            roots(run).iter().for_each(|root| run.mark_filled(root));
        }
        "branch" => git_discard::branch(run, call),
        "checkout" | "switch" => git_discard::checkout(run, call),
        "clean" => git_discard::clean(run, call),
        "clone" => clone(run, call),
        "config" | "config set" | "config unset" | "config get" | "config list" => config(run, call),
        "commit" | "stash" | "stash push" => {
            run.operands(call);
            git_discard::save(run, call);
        }
        "ls-files" => list(run, call),
        "merge" | "rebase" | "cherry-pick" | "revert" | "pull" => git_discard::abort(run, call),
        "mv" => copying::rename(run, call),
        "push" => git_push::push(run, call),
        "remote" if !call.has("-v --verbose") => {}
        "remote" | "remote show" | "remote get-url" => show_addresses(run),
        "reset" => git_discard::reset(run, call),
        "restore" => git_discard::restore(run, call),
        "rev-parse" if call.has("--show-toplevel") => {
            let root = roots(run).pop().filter(|_| run.folders.single().is_some());
            run.output = Some(root.map_or_else(Value::unknown, Value::from));
        }
        "rm" => git_discard::remove(run, call),
        "stash pop" | "stash apply" | "stash branch" => run.shell.disk.changes.unsettled = true,
        "worktree remove" => git_discard::remove_worktree(run, call),
        _ => show(run, call),
    }
}

/// The address of a remote may hold a token.
fn show_addresses(run: &mut Run) {
    roots(run).iter().for_each(|root| run.show_file(&path::join(root, ".git/config").into()));
}

/// The work trees that the action may be in.
pub(super) fn roots(run: &mut Run) -> Vec<String> {
    let folders = run.places_of(".", true);
    folders.iter().map(|folder| run.shell.disk.repository_of(&folder.real).unwrap_or(&folder.real).to_owned()).collect()
}

pub(super) fn is_pattern(pathspec: &str) -> bool {
    pathspec.starts_with(':') || pathspec.contains(['*', '?', '['])
}

/// The real paths at or below which a pathspec matches.
pub(super) fn scopes(run: &mut Run, pathspec: &Value) -> Vec<String> {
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

fn add(run: &mut Run, call: &Invocation) {
    run.shell.disk.changes.staged = true;
    let everything = [Value::from(WHOLE_TREE)];
    let reach = if call.has("--force") {
        Reach::All
    } else if call.has("--update") {
        Reach::Tracked
    } else {
        Reach::UnignoredByGit
    };
    let left_out = |pathspec: &Value| {
        [":!", ":^", ":(exclude)"].iter().find_map(|magic| Some(pathspec.with_text(pathspec.text.strip_prefix(magic)?)))
    };
    let excluded: Vec<Place> =
        call.operands.iter().filter_map(left_out).flat_map(|pathspec| run.places(&pathspec, false)).collect();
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
        secrets.retain(|place| !excluded.iter().any(|excluded| path::is_within(&place.real, &excluded.real)));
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
        Reach::UnignoredByGit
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
    let only_reads = call.has("--get") || matches!(call.subcommand(), "config get" | "config list");
    let Some(key) = call.operands.first().filter(|_| !only_reads && (removes || call.operands.len() > 1)) else {
        if texts(&call.operands).all(|key| ["url", "http", "remote"].iter().any(|word| key.contains(word))) {
            show_addresses(run);
        }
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
