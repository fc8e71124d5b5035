//! The programs whose meaning takes code. A spec names its function in `logic`, which then takes the operands.

mod archives;
mod awk;
mod copying;
mod files;
mod find;
mod git;
mod git_discard;
mod git_push;
mod http;
mod perl;
mod search;
mod sed;
mod tasks;
mod text;
mod wrappers;

use std::borrow::Cow;

pub use search::Search;
pub use tasks::enter_members;

use super::run::Run;
use super::spec::Invocation;
use super::spec::format::Logic;
use super::value::Value;

pub fn run(logic: Logic, run: &mut Run, call: &mut Invocation) {
    match logic {
        Logic::Awk => awk::awk(run, call),
        Logic::Cat => text::cat(run, call),
        Logic::Chmod => files::chmod(run, call),
        Logic::Compress => archives::compress(run, call),
        Logic::Concurrently => tasks::concurrently(run, call),
        Logic::Copy => copying::copy(run, call),
        Logic::Curl => http::curl(run, call),
        Logic::Dd => files::dd(run, call),
        Logic::Echo => text::echo(run, call),
        Logic::Env => wrappers::env(run, call),
        Logic::Fd => find::fd(run, call),
        Logic::Find => find::find(run, call),
        Logic::GhApi => http::gh_api(run, call),
        Logic::Git => git::git(run, call),
        Logic::Grep => search::grep(run, call),
        Logic::Install => tasks::install(run, call),
        Logic::Jq => text::jq(run, call),
        Logic::Just => tasks::just(run, call),
        Logic::Kill => wrappers::kill(run, call),
        Logic::Link => copying::link(run, call),
        Logic::Ls => files::ls(run, call),
        Logic::Make => tasks::make(run, call),
        Logic::Mise => tasks::mise(run, call),
        Logic::Mkdir => files::mkdir(run, call),
        Logic::Mktemp => files::mktemp(run, call),
        Logic::Move => copying::rename(run, call),
        Logic::PackageEdit => tasks::edit_manifest(run, call),
        Logic::PackageExec => run.operands(call),
        Logic::PackageScript => tasks::package_script(run, call),
        Logic::PathName => files::path_name(run, call),
        Logic::Perl => perl::perl(run, call),
        Logic::Printenv => wrappers::printenv(run, call),
        Logic::Printf => text::printf(run, call),
        Logic::Remove => files::remove(run, call),
        Logic::Ripgrep => search::ripgrep(run, call),
        Logic::Sed => sed::sed(run, call),
        Logic::Shell => wrappers::shell(run, call),
        Logic::Tar => archives::tar(run, call),
        Logic::Tee => files::tee(run, call),
        Logic::Transfer => copying::transfer(run, call),
        Logic::Wget => http::wget(run, call),
        Logic::Xargs => wrappers::xargs(run, call),
    }
}

/// Rewrites the arguments of a program whose grammar is not flags and operands.
pub fn prepare<'v>(program: &str, arguments: &'v [Value]) -> Cow<'v, [Value]> {
    match program {
        "tar" | "gtar" | "bsdtar" => archives::with_dashes(arguments).into(),
        "echo" | "printf" | "find" | "gfind" | "kill" => [&["--".into()], arguments].concat().into(),
        _ => arguments.into(),
    }
}
