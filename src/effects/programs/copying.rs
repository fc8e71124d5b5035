//! Programs that copy, move or link: which files arrive where, and what they replace.

use crate::effects::run::{Run, Sweep};
use crate::effects::spec::Invocation;
use crate::effects::spec::format::{Mark, Role};
use crate::effects::value::{Origin, Value, texts};
use crate::effects::{Change, SecretKind};
use crate::rules;
use crate::workspace::{Kind, Node, Place, Selection, Zone, path};

/// One source, and the path that it gets.
struct Journey {
    source: String,
    target: String,
}

/// Splits operands into sources and their destination.
fn ends(call: &Invocation) -> Option<(&[Value], &Value)> {
    match call.marked(Mark::TargetFolder).next() {
        Some(folder) => Some((&call.operands, folder)),
        None => call.operands.split_last().map(|(destination, sources)| (sources, destination)),
    }
}

/// `spills` says whether a source, as spelt, stands for what the folder holds.
fn journeys(
    run: &mut Run,
    call: &Invocation,
    sources: &[Value],
    destination: &Value,
    spills: fn(&str) -> bool,
) -> Vec<Journey> {
    if run.dry {
        return Vec::new();
    }
    if destination.files.is_some() {
        run.doubt("each file has a destination of its own");
        return Vec::new();
    }
    let is_folder = run.places(destination, true).iter().any(|place| run.shell.disk.kind(&place.real) == Kind::Folder);
    let into_folder = call.is_marked(Mark::TargetFolder)
        || sources.len() > 1
        || (is_folder || destination.text.ends_with('/')) && !call.is_marked(Mark::NotIntoFolder);
    let patterns: Vec<&Value> =
        sources.iter().filter(|source| matches!(source.origin, Origin::Glob | Origin::Everything)).collect();
    if patterns.iter().any(|source| run.places(source, false).iter().any(|place| run.shell.disk.is_filled(&place.real)))
    {
        run.places(destination, true).into_iter().for_each(|place| run.change(place, Change::Fill));
    }
    let sources: Vec<String> = sources.iter().flat_map(|source| run.spellings(source)).collect();
    if sources.is_empty() {
        run.touch(destination);
    }
    let journey = |source: String| {
        let name = if call.has("--parents --relative") {
            source.trim_start_matches('/')
        } else {
            path::name(source.trim_end_matches('/'))
        };
        let target = if into_folder && !spills(&source) {
            path::join(&destination.text, name)
        } else {
            destination.text.clone()
        };
        Journey { source, target }
    };
    sources.into_iter().map(journey).collect()
}

fn pairs(run: &mut Run, journey: &Journey, follow: bool) -> Vec<(Place, Place)> {
    let sources = run.places_of(journey.source.trim_end_matches("/."), follow);
    let targets = run.targets(&journey.target.as_str().into(), follow);
    sources.iter().flat_map(|source| targets.iter().map(|target| (source.clone(), target.clone()))).collect()
}

pub fn copy(run: &mut Run, call: &Invocation) {
    let Some((sources, destination)) = ends(call).filter(|_| call.roles().is_none()) else { return run.operands(call) };
    // BSD cp copies the contents of `folder/`.
    let spills = |source: &str| path::name(source) == "." || cfg!(target_os = "macos") && source.ends_with('/');
    copy_locally(run, call, sources, destination, spills);
}

fn copy_locally(run: &mut Run, call: &Invocation, sources: &[Value], destination: &Value, spills: fn(&str) -> bool) {
    if destination.text.starts_with("/dev/") {
        run.take_all(Role::Show, sources);
        return run.take(Role::Write, destination);
    }
    for source in sources.iter().filter(|_| !call.dry) {
        let taint = run.tree_content(source, &Sweep::of(call));
        run.shell.reveal(&rules::SECRET_COPY, &taint);
    }
    for journey in journeys(run, call, sources, destination, spills) {
        let itself = run.places_of(&journey.source, false);
        let stays_a_link = call.has("-a --archive -r -R --recursive -P --no-dereference -d -l --links")
            && !call.is_marked(Mark::Follow)
            && itself.iter().any(|place| matches!(run.shell.disk.kind(&place.real), Kind::Link(_)));
        for (source, target) in pairs(run, &journey, true) {
            let merges = run.shell.disk.kind(&target.real) == Kind::Folder;
            if call.has("--delete") {
                run.delete(&target.real.as_str().into(), true);
            } else if call.is_marked(Mark::KeepExisting) {
                run.change(target.clone(), Change::Touch);
            } else if merges {
                merge(run, &source, &target);
            } else {
                run.replace(target.clone(), false);
            }
            if merges {
                run.mark_filled(&target.real);
            } else if stays_a_link {
                run.shell.disk.changes.set(&target.real, Node::Link(source.real));
            } else {
                arrive(run, &source, &target, false);
            }
        }
    }
}

/// A tree is copied over a folder that exists, and replaces its files of the same names.
fn merge(run: &mut Run, source: &Place, target: &Place) {
    run.change(target.clone(), Change::Touch);
    let disk = &run.shell.disk;
    let Some(files) =
        disk.select(&Selection::tree("/", vec![source.real.clone()])).filter(|_| !disk.is_filled(&source.real))
    else {
        return run.change(target.clone(), Change::Fill);
    };
    for file in &files {
        let arrival = path::join(&target.real, path::below(file, &source.real).unwrap_or_default());
        for place in run.places_of(&arrival, true) {
            match run.shell.disk.kind(&place.real) {
                Kind::Folder => {}
                Kind::Absent if run.shell.disk.zone(&place).is_own() => {}
                _ => run.replace(place, false),
            }
        }
    }
}

fn arrive(run: &mut Run, source: &Place, target: &Place, moved: bool) {
    // What an earlier part moved here stays at risk, since this part may fail.
    if !matches!(run.shell.disk.node(&target.real), Some(Node::Moved(_))) {
        run.shell.disk.carry(&source.real, &target.real, moved);
    }
    run.shell.removed.remove(&target.real);
}

pub fn rename(run: &mut Run, call: &Invocation) {
    let Some((sources, destination)) = ends(call) else { return };
    let keeps = call.is_marked(Mark::KeepExisting) || call.program() == "git" && !call.has("--force");
    for journey in journeys(run, call, sources, destination, |_| false) {
        for (source, target) in pairs(run, &journey, false) {
            let disk = &run.shell.disk;
            let is_transient = |place: &Place| disk.zone(place) == Zone::Temp || disk.is_in_product_folder(&place.real);
            // Only one arrival at a path is followed.
            let is_taken = matches!(disk.node(&target.real), Some(Node::Moved(_)));
            let thrown_away = is_transient(&target) && !is_transient(&source) || target.real == "/dev/null" || is_taken;
            if disk.is_secret(&source) && !(disk.is_secret(&target) && disk.zone(&target) == Zone::Workspace) {
                run.shell.reveal(&rules::SECRET_COPY, &run.secret_at(&source, SecretKind::Named));
            }
            let change = if thrown_away {
                Change::Delete { contents: run.contents_at_risk(&source), named: true }
            } else {
                Change::MoveAway
            };
            run.change(source.clone(), change);
            if keeps || run.shell.disk.kind(&target.real) == Kind::Folder {
                run.change(target.clone(), Change::Touch);
            } else if source != target {
                run.replace(target.clone(), false);
            }
            arrive(run, &source, &target, true);
            run.shell.removed.insert(source.real.clone());
            if !keeps && sources.iter().all(|source| source.known().is_some()) {
                run.vacate(&source.real);
            }
        }
    }
}

pub fn link(run: &mut Run, call: &Invocation) {
    let here = Value::from(".");
    let Some((sources, destination)) =
        (if call.operands.len() == 1 { Some((&call.operands[..], &here)) } else { ends(call) })
    else {
        return;
    };
    for journey in journeys(run, call, sources, destination, |_| false) {
        for link in run.targets(&journey.target.as_str().into(), false) {
            let relative_to_link = call.has("--symbolic") && !call.has("-r");
            let spelt = if relative_to_link {
                path::join(path::parent(&link.real).unwrap_or("/"), &journey.source)
            } else {
                journey.source.clone()
            };
            if call.has("--force") {
                run.replace(link.clone(), false)
            } else {
                run.change(link.clone(), Change::Touch)
            }
            let taint = run.content(&spelt.as_str().into()).taint;
            run.shell.reveal(&rules::SECRET_COPY, &taint);
            for source in run.places_of(&spelt, true) {
                if call.has("--force") || run.shell.disk.kind(&link.real) == Kind::Absent {
                    run.shell.disk.changes.set(&link.real, Node::Link(source.real.clone()));
                }
                if !call.has("--symbolic") {
                    // No later look can tell that a write to a hard link reaches this file.
                    run.change(source, Change::Permissions);
                }
            }
        }
    }
}

/// `scp` and `rsync`.
pub fn transfer(run: &mut Run, call: &mut Invocation) {
    let is_remote = |operand: &Value| operand.text.split('/').next().is_some_and(|start| start.contains(':'));
    let Some((destination, sources)) = call.operands.split_last() else { return };
    let (remote, local): (Vec<Value>, Vec<Value>) = sources.iter().cloned().partition(is_remote);
    run.take_all(Role::Host, remote.iter().chain(Some(destination).filter(|operand| is_remote(operand))));
    if call.has("--remove-source-files") {
        local.iter().for_each(|source| run.delete(source, true));
    }
    let mut rule = (call.has("--remove-source-files") && !remote.is_empty()).then_some(&rules::REMOTE_DELETE);
    if is_remote(destination) {
        local.iter().filter(|_| !call.dry).for_each(|source| run.upload(source, &Sweep::of(call)));
        rule = rule.or(Some(if call.has("--delete") { &rules::REMOTE_DELETE } else { &rules::REMOTE_UPLOAD }));
    } else if !sources.is_empty() {
        copy_locally(run, call, &local, destination, |source| source.ends_with('/') || path::name(source) == ".");
        if !remote.is_empty() {
            if call.has("--delete") {
                run.delete(destination, true)
            } else {
                run.fill(destination)
            }
            run.doubt(format!("it fetches {}", texts(&remote).collect::<Vec<_>>().join(", ")));
        }
    }
    rule.into_iter().for_each(|rule| call.add_act(rule));
}
