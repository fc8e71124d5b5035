//! `tar` and the compressors.

use crate::effects::run::{Run, Sweep, Writing};
use crate::effects::spec::Invocation;
use crate::effects::spec::format::Role;
use crate::effects::value::Value;
use crate::rules;

/// Spells `tar czf a.tgz` as `tar -c -z -f a.tgz`.
pub fn with_dashes(arguments: &[Value]) -> Vec<Value> {
    let Some((letters, rest)) =
        arguments.split_first().filter(|(first, _)| first.text.bytes().all(|byte| byte.is_ascii_alphabetic()))
    else {
        return arguments.to_vec();
    };
    let mut rest = rest.iter().cloned();
    let mut words = Vec::new();
    for letter in letters.text.chars() {
        words.push(format!("-{letter}").into());
        words.extend("bCfFgHIKLNTVX".contains(letter).then(|| rest.next()).flatten());
    }
    words.extend(rest);
    words
}

pub fn tar(run: &mut Run, call: &Invocation) {
    let archive = call.values("--file").next_back().cloned().unwrap_or_else(|| "-".into());
    if archive.text.split('/').next().is_some_and(|start| start.contains(':')) {
        run.doubt("the archive is on another machine");
    }
    let packs = call.has("--create --append --update");
    if packs {
        let outlet = run.open_outlet(
            &archive,
            if call.has("--create") { Writing::Replace { authored: false } } else { Writing::Append },
        );
        run.outlets.push(outlet);
    } else if call.has("--to-stdout") {
        run.take(Role::Show, &archive);
    }
    // `-C` moves the members, never the archive.
    if call.values("--directory").count() > 1 {
        run.doubt("`tar` works in several folders");
    }
    run.take_all(Role::Chdir, call.values("--directory"));
    if packs {
        let sweep = Sweep::of(call);
        for member in &call.operands {
            run.copy_tree(member, &sweep);
            if call.has("--remove-files") {
                run.delete(member, true);
            }
        }
    } else if call.has("--extract") && !call.has("--to-stdout") {
        run.fill(&".".into());
    } else if !call.has("--list --extract --diff") {
        run.doubt("`tar` has no known operation");
    }
}

fn extension_of(compressor: &str) -> &str {
    match compressor {
        "gzip" | "pigz" => "gz",
        "bzip2" => "bz2",
        "zstd" => "zst",
        "brotli" => "br",
        _ => compressor,
    }
}

/// `gzip` and its like put a file's content under another name, and lose nothing unless forced to replace one.
pub fn compress(run: &mut Run, call: &Invocation) {
    if call.has("--stdout --test --list") {
        return run.take_all(Role::Show, &call.operands);
    }
    let unpacks = call.has("--decompress") || call.name.contains("un");
    for file in &call.operands {
        let taint = run.tree_content(file, &Sweep::default());
        run.shell.reveal(&rules::SECRET_COPY, &taint);
        run.edit(file);
        let renamed = match file.text.rsplit_once('.') {
            Some((stem, _)) if unpacks => file.with_text(stem),
            _ => file.with_text(format!("{}.{}", file.text, extension_of(&call.name))),
        };
        if call.has("--force") {
            run.take(Role::Write, &renamed);
        }
        if file.known().is_some()
            && let ([from], [to]) = (&run.places(file, false)[..], &run.places(&renamed, false)[..])
        {
            run.shell.disk.carry(&from.real, &to.real, !call.has("-k --keep"));
        }
    }
}
