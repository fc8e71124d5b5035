//! Programs that make, list or delete files.

use crate::effects::Change;
use crate::effects::run::{Run, Writing};
use crate::effects::spec::Invocation;
use crate::effects::spec::format::{Mark, Role};
use crate::effects::value::{Value, texts};
use crate::rules;
use crate::workspace::{Kind, Node, Place, Selection, Zone, path};

pub fn remove(run: &mut Run, call: &Invocation) {
    call.operands.iter().for_each(|operand| run.delete(operand, call.is_marked(Mark::Recursive)));
}

pub fn mkdir(run: &mut Run, call: &Invocation) {
    let places: Vec<Place> = call.operands.iter().flat_map(|operand| run.targets(operand, true)).collect();
    let disk = &run.shell.disk;
    let is_free = |place: &Place| {
        let nearest = path::ancestors(&place.real).map(|above| disk.kind(above)).find(|kind| *kind != Kind::Absent);
        nearest == Some(Kind::Folder) && disk.is_own_folder(&place.real)
    };
    run.shell.cannot_fail = call.has("-p --parents") && !places.is_empty() && places.iter().all(is_free);
    for place in places {
        let disk = &run.shell.disk;
        let missing: Vec<String> = path::ancestors(&place.real)
            .take_while(|above| disk.kind(above) == Kind::Absent)
            .map(str::to_owned)
            .collect();
        // An empty `~/.ssh` holds no key.
        let change = if disk.zone(&place) == Zone::Credentials { Change::Permissions } else { Change::Touch };
        run.shell.removed.remove(&place.real);
        missing.iter().for_each(|folder| run.shell.disk.changes.set(folder, Node::Folder));
        if !missing.is_empty() {
            run.change(place, change);
        }
    }
}

/// It prints a new path, for which a made-up name stands.
pub fn mktemp(run: &mut Run, call: &Invocation) {
    let temp =
        run.shell.variable("TMPDIR").pop().filter(|folder| folder.known().is_some()).unwrap_or_else(|| "/tmp".into());
    let template = call.operands.first().filter(|_| !call.has("-t"));
    let mut file = match (call.values("-p --tmpdir").next(), template) {
        (Some(folder), _) => folder.clone(),
        (None, Some(_)) if !call.has("--tmpdir") => Value::default(),
        _ => temp,
    };
    file.text.extend((!file.text.is_empty()).then_some('/'));
    file.push(template.unwrap_or(&"tmp.XXXXXX".into()));
    file.text += &run.action.to_string();
    for place in run.targets(&file, true) {
        let node = if call.has("--directory") {
            Node::Folder
        } else {
            Node::File { text: None, secret: false, download: false }
        };
        run.shell.disk.changes.set(&place.real, node);
        run.change(place, Change::Touch);
    }
    run.output = Some(file);
}

pub fn tee(run: &mut Run, call: &Invocation) {
    let authored = run.stdin.known().is_some_and(|text| !text.is_empty());
    for operand in &call.operands {
        let outlet = run
            .open_outlet(operand, if call.has("--append") { Writing::Append } else { Writing::Replace { authored } });
        run.pour(&outlet, run.stdin);
    }
    run.output = Some(run.stdin.clone());
}

pub fn dd(run: &mut Run, call: &Invocation) {
    for operand in &call.operands {
        match operand.text.split_once('=') {
            Some(("if", file)) => run.take(Role::Show, &operand.with_text(file)),
            Some(("of", file)) => run.take(Role::Write, &operand.with_text(file)),
            Some((key, _)) if key.bytes().all(|byte| byte.is_ascii_lowercase()) && !operand.splits => {}
            _ => run.doubt("an operand of `dd` is only known at run time"),
        }
    }
}

/// Also `chown` and its like, whose first operand is an owner.
pub fn chmod(run: &mut Run, call: &mut Invocation) {
    // A mode such as `-x` reads as a flag.
    let mode_count = usize::from(!call.has("--reference -x -w -r"));
    let (mode, files) = call.operands.split_at(mode_count.min(call.operands.len()));
    let mode = texts(mode).next().filter(|_| call.name == "chmod").unwrap_or_default();
    let recursive = call.is_marked(Mark::Recursive);
    let for_everyone = mode.ends_with("777")
        || mode.ends_with("666")
        || mode.contains('w') && mode.starts_with(['a', 'o']) && mode.contains('+');
    let mut sweeping = mode.contains("+s")
        || mode.len() == 4 && mode.starts_with(['2', '4', '6'])
        || recursive && (for_everyone || mode.ends_with("000"));
    for place in files.iter().flat_map(|file| run.targets(file, true)).collect::<Vec<_>>() {
        sweeping |= recursive && !run.shell.disk.zone(&place).is_own();
        run.change(place, Change::Permissions);
    }
    if sweeping {
        call.add_act(&rules::OUTSIDE_PERMISSIONS);
    }
}

/// Its output is known as a listing where each line is a path.
pub fn ls(run: &mut Run, call: &Invocation) {
    run.take_all(Role::List, &call.operands);
    let bare_names = call.flags.iter().all(|given| given.is("-1 -t -r -S -a -A -d"));
    let Some(folder) = run.folders.single().filter(|_| bare_names && run.shell.is_captured()) else { return };
    let disk = &run.shell.disk;
    let is_file = |operand: &Value| {
        operand
            .known()
            .and_then(|spelt| disk.place(folder, spelt, true))
            .is_some_and(|place| call.has("-d") || disk.kind(&place.real) != Kind::Folder)
    };
    let selection = if call.operands.is_empty() {
        Selection {
            min_depth: 1,
            max_depth: 1,
            skips_hidden: !call.has("-a -A"),
            ..Selection::tree(folder, vec![".".into()])
        }
    } else if call.operands.iter().all(is_file) {
        Selection { max_depth: 0, ..Selection::tree(folder, texts(&call.operands).map(str::to_owned).collect()) }
    } else {
        return;
    };
    run.output = Some(Value { thinned: true, ..Value::listing(selection) });
}

/// `basename`, `dirname`, `realpath` and `readlink`.
pub fn path_name(run: &mut Run, call: &Invocation) {
    run.take_all(Role::List, &call.operands);
    let Some(spelt) = call
        .operands
        .first()
        .and_then(Value::known)
        .map(|spelt| spelt.trim_end_matches('/'))
        .filter(|spelt| !spelt.is_empty())
    else {
        return;
    };
    let suffix = call.operands.get(1).map_or(Some(""), Value::known);
    let real = || run.shell.disk.place(run.folders.single()?, spelt, true).map(|Place { real, .. }| real);
    let printed = match (call.name.as_str(), call.flags.len(), call.operands.len()) {
        ("basename", 0, 1 | 2) => {
            suffix.map(|suffix| path::name(spelt).strip_suffix(suffix).unwrap_or(path::name(spelt)).to_owned())
        }
        ("dirname", 0, 1) => Some(path::parent(spelt).unwrap_or(".").to_owned()),
        ("realpath", 0, 1) => real(),
        ("readlink", 1, 1) if call.has("-f") => real(),
        _ => None,
    };
    run.output = printed.map(|printed| format!("{printed}\n").into());
}
