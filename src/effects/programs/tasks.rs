//! Task runners and package managers, rated by the bodies that they would run.

use crate::effects::bash::Folders;
use crate::effects::run::Run;
use crate::effects::spec::format::{Ecosystem, Mark, Role};
use crate::effects::spec::{Invocation, ecosystem_of};
use crate::effects::value::{Value, WORD, is_known, quote_all, texts};
use crate::rules;
use crate::workspace::tasks::package::Package;
use crate::workspace::tasks::{self, Task};
use crate::workspace::{Glob, path};

const PROGRAM_EXTENSIONS: &[&str] = &["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx"];

/// The real folders that a task is looked up in. Its words must be known well enough to find it.
fn folders(run: &mut Run, call: &Invocation) -> Vec<String> {
    run.take_all(Role::Text, &call.operands);
    run.places_of(".", true).into_iter().map(|place| place.real).collect()
}

/// Words as they follow a task's own command.
fn appended(words: &[Value]) -> String {
    let words = if words.first().is_some_and(|word| word.is("--")) { &words[1..] } else { words };
    if words.is_empty() { String::new() } else { format!(" {}", quote_all(texts(words))) }
}

fn selectors(call: &Invocation) -> Vec<&str> {
    let of_yarn = call.name.strip_prefix("yarn workspace ").and_then(|rest| rest.split(' ').next());
    call.marked(Mark::Member).map(|selector| selector.text.as_str()).chain(of_yarn).collect()
}

/// The packages that a command's `--filter` or `--recursive` selects.
fn packages(run: &Run, call: &Invocation, task: &mut Task, folder: &str, every: bool) -> Vec<Package> {
    let disk = &run.shell.disk;
    let selectors = selectors(call);
    if call.has("--workspace-root") && selectors.is_empty() && !call.is_marked(Mark::EveryMember) && !every {
        return Package::members(disk, task, folder).into_iter().take(1).collect();
    }
    if !(every || call.is_marked(Mark::EveryMember)) && selectors.is_empty() {
        return Package::nearest(disk, task, folder).into_iter().collect();
    }
    let mut members = Package::members(disk, task, folder);
    let selects =
        |package: &Package| selectors.iter().any(|selector| !is_known(selector) || package.is_selected_by(selector));
    if members.iter().any(selects) {
        members.retain(selects);
    }
    members
}

/// Moves a command into the folders of the packages that it selects, if it selects any.
pub fn enter_members(run: &mut Run, call: &Invocation) {
    if selectors(call).is_empty() && !call.is_marked(Mark::EveryMember) && !call.has("--workspace-root") {
        return;
    }
    let mut task = Task::default();
    let packages: Vec<Package> = run
        .places_of(".", true)
        .iter()
        .flat_map(|folder| packages(run, call, &mut task, &folder.real, false))
        .collect();
    if !packages.is_empty() {
        run.folders = Folders::of(packages.iter().map(|package| package.folder().to_owned()).collect());
    }
    task.gap.into_iter().for_each(|gap| run.doubt(gap));
}

pub fn package_script(run: &mut Run, call: &Invocation) {
    if call.program().starts_with("node") && !call.has("--run") {
        return run.operands(call);
    }
    let words: Vec<Value> = match call.subcommand() {
        "t" | "tst" => [&["test".into()], &call.operands[..]].concat(),
        name @ ("test" | "start" | "stop" | "restart") => [&[name.into()], &call.operands[..]].concat(),
        _ => call.values("--run").chain(&call.operands).cloned().collect(),
    };
    let Some((name, arguments)) = words.split_first() else {
        // Yarn alone installs, and the others list the scripts.
        return if call.name == "yarn" {
            install(run, call)
        };
    };
    // These take several tasks, and run each in every package that has it.
    let runs_many = matches!(call.program(), "turbo" | "lerna" | "npm-run-all" | "npm-run-all2" | "run-s" | "run-p");
    let (names, arguments) =
        if runs_many { words.split_at(call.before_dashes.unwrap_or(words.len())) } else { (&words[..1], arguments) };
    for folder in folders(run, call).into_iter().filter(|_| !call.dry) {
        let mut task = Task::default();
        let packages = packages(run, call, &mut task, &folder, matches!(call.program(), "turbo" | "lerna"));
        // In a monorepo the root's script of the same name is what started this.
        let skipped = usize::from(
            packages.len() > 1 && selectors(call).is_empty() && !call.has("--include-workspace-root --workspace-root"),
        );
        for package in &packages[skipped..] {
            for wanted in texts(names) {
                let glob = Glob::new(wanted, false).filter(|_| runs_many);
                let scripts = package
                    .script_names()
                    .filter(|script| *script == wanted || glob.as_ref().is_some_and(|glob| glob.matches(script)));
                scripts.for_each(|script| package.add_script(&mut task, script, &appended(arguments)));
            }
        }
        let falls_back = !task.defined && matches!(call.program(), "pnpm" | "yarn" | "bun");
        if falls_back && (name.text.contains('/') || PROGRAM_EXTENSIONS.contains(&path::extension(&name.text))) {
            run.start(Role::Code, &words);
        } else if falls_back
            && task.gap.is_none()
            && (ecosystem_of(&name.text) == Some(Ecosystem::Node) || run.is_installed(&name.text))
        {
            enter_members(run, call);
            run.start(Role::Command, &words);
        } else {
            run.task(task, &texts(names).collect::<Vec<_>>());
        }
    }
}

pub fn edit_manifest(run: &mut Run, call: &Invocation) {
    for folder in folders(run, call) {
        run.take(Role::Edit, &path::join(&folder, "package.json").into());
        for package in packages(run, call, &mut Task::default(), &folder, false) {
            run.take(Role::Edit, &path::join(package.folder(), "package.json").into());
        }
    }
}

/// Each operand is shell code, in which `npm:x` stands for `npm run x`.
pub fn concurrently(run: &mut Run, call: &Invocation) {
    for operand in &call.operands {
        match operand.text.split_once(':') {
            Some((runner @ ("npm" | "pnpm" | "yarn" | "bun"), script)) if !script.contains('*') => {
                run.take(Role::Shell, &operand.with_text(format!("{runner} run {script}")));
            }
            _ => run.take(Role::Shell, operand),
        }
    }
}

/// An install runs the project's own lifecycle scripts, and adds what its manifest names.
pub fn install(run: &mut Run, call: &Invocation) {
    let packs = matches!(call.subcommand(), "pack" | "publish");
    let scripts = match call.subcommand() {
        "pack" => &["pack", "prepare"][..],
        "publish" => &["prepublishOnly", "pack", "prepare", "publish"],
        _ => &["install", "prepublish", "prepare"],
    };
    if call.roles().is_some_and(|roles| !roles.leading.first().is_some_and(|role| role.is_program())) {
        run.operands(call);
    }
    for folder in run.places_of(".", true).into_iter().filter(|_| !call.dry || packs) {
        let mut task = Task { defined: true, ..Task::default() };
        let packages = packages(run, call, &mut task, &folder.real, !packs);
        for package in packages.iter().filter(|_| !call.has("--ignore-scripts")) {
            scripts.iter().for_each(|script| package.add_script(&mut task, script, ""));
        }
        let frozen = packs || call.subcommand() == "ci" || call.has("--frozen-lockfile");
        for name in if frozen { Vec::new() } else { Package::unlocked(&packages, &run.shell.disk) } {
            run.add_package(&rules::PACKAGE_ADD, &name);
        }
        run.work(&rules::WORK_INSTALL);
        run.task(task, &[if packs { "pack" } else { "install" }]);
    }
}

fn manifest<'c>(run: &mut Run, call: &'c Invocation) -> Option<&'c str> {
    if call.operands.iter().any(Value::is_opaque) || call.marked(Mark::Manifest).count() > 1 {
        run.doubt(format!("what `{}` is asked to do is only known at run time", call.name));
    }
    let file = call.marked(Mark::Manifest).next()?;
    if file.known().is_none() || file.text.starts_with("/dev/") || file.is("-") {
        run.doubt("its tasks come from its input");
    }
    Some(&file.text)
}

pub fn make(run: &mut Run, call: &Invocation) {
    let file = manifest(run, call);
    // A number is the value of `-j`.
    let words = texts(&call.operands).filter(|word| word.parse::<u32>().is_err() && !word.chars().all(|c| c == WORD));
    let (overrides, goals): (Vec<&str>, Vec<&str>) = words.partition(|word| word.contains('='));
    let overrides: Vec<_> = overrides.iter().filter_map(|word| word.split_once('=')).collect();
    for (name, value) in &overrides {
        if value.contains("$(") || value.contains("${") || name.ends_with([':', '!', '+', '?']) {
            run.doubt("a variable on make's command line may run a command");
        }
        run.take(Role::Env, &format!("{name}={value}").into());
    }
    for folder in folders(run, call) {
        let environment =
            |name: &str| run.shell.scope.variable(name).and_then(|elements| Some(elements.first()?.text.clone()));
        let request = tasks::make::Request {
            folder: &folder,
            file,
            goals: &goals,
            overrides: &overrides,
            environment: &environment,
            dry: call.has("--dry-run"),
            silent: call.has("-s --silent"),
            remakes_all: call.has("-B --always-make"),
        };
        let task = tasks::make::task(&run.shell.disk, &request);
        run.work(&rules::WORK_BUILD);
        run.task(task, if goals.is_empty() { &["all"] } else { &goals });
    }
}

pub fn just(run: &mut Run, call: &Invocation) {
    let file = manifest(run, call);
    let words: Vec<&str> = texts(&call.operands).collect();
    for folder in folders(run, call).into_iter().filter(|_| !call.dry) {
        let task =
            tasks::just::task(&run.shell.disk, &folder, file.map(|file| path::join(&folder, file)).as_deref(), &words);
        run.task(task, if words.is_empty() { &["default"] } else { &words });
    }
}

pub fn mise(run: &mut Run, call: &Invocation) {
    if matches!(call.subcommand(), "exec" | "x") {
        // Tools come before `--`, and the command after it.
        let (tools, command) = call.operands.split_at(call.before_dashes.unwrap_or(call.operands.len()));
        texts(tools).filter(|tool| tool.contains(':')).for_each(|tool| run.add_package(&rules::PACKAGE_RUN, tool));
        if command.is_empty() && !call.has("--command") {
            run.doubt("`mise exec` has no `--` before its command");
        }
        return run.start(Role::Command, command);
    }
    for folder in folders(run, call).into_iter().filter(|_| !call.dry) {
        for words in call.operands.split(|word| word.is(":::")) {
            let (name, arguments) =
                words.split_first().map_or(("default", words), |(name, arguments)| (name.text.as_str(), arguments));
            let task = tasks::mise::task(&run.shell.disk, &folder, name, &appended(arguments));
            run.task(task, &[name]);
        }
    }
}
