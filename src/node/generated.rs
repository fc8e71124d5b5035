//! Makes index.d.ts from the Rust types that cross into JavaScript, and the signatures in exports.d.ts.

use ts_rs::{Config, TS};

use crate::gate::reports::{history, lines, ranking, replay, suggestion};
use crate::gate::settings::generated::{assert_current, typescript};
use crate::gate::{self, approvals, breaker, case, classification, dialog, display, explain, log, settings};
use crate::judge;

/// A type's declaration, with a line for each field.
fn declare<T: TS>() -> String {
    let mut text = T::docs().unwrap_or_default().replace("\n * ", " ").replace("\n */", " */") + "export ";
    let flat = T::decl(&Config::default()).replace("\n * ", " ").replace("\n */\n", " */ ").replace(" \n", " ");
    let (mut depth, mut rest) = (0, flat.as_str());
    while let Some(letter) = rest.chars().next() {
        let comment = rest.starts_with("/**").then(|| rest.find("*/ ")).flatten();
        let (taken, written) = match (comment, letter, depth) {
            (Some(end), ..) => (end + 3, format!("{}*/\n  ", &rest[..end])),
            _ if depth == 1 && rest.starts_with(", }") => (3, ";\n}".into()),
            (_, ',', 1) => (2, ";\n  ".into()),
            (_, '{', 0) => (2, "{\n  ".into()),
            _ => (letter.len_utf8(), letter.into()),
        };
        if comment.is_none() {
            depth +=
                rest[..taken].matches(['{', '<']).count() as i32 - rest[..taken].matches(['}', '>']).count() as i32;
        }
        text.push_str(&written);
        rest = &rest[taken..];
    }
    text + "\n"
}

#[test]
fn typings_are_current() {
    let risks: Vec<_> = judge::RISKS.iter().map(|risk| format!("{:?}", risk.name())).collect();
    let sections = [
        "// Generated from src/node/exports.d.ts and the Rust types by `UPDATE=1 cargo test --lib generated`.\n".into(),
        include_str!("exports.d.ts").replace("\r\n", "\n"),
        typescript(),
        format!("export type Risk = {};\n", risks.join(" | ")),
        declare::<case::Level>(),
        declare::<display::TextSpan>(),
        declare::<case::PolicyResult>(),
        declare::<case::PolicyFinding>(),
        declare::<classification::Verdict>(),
        declare::<classification::Source>(),
        declare::<classification::Classification>(),
        declare::<classification::Outcome>(),
        declare::<classification::Decision>(),
        declare::<dialog::Choice>(),
        declare::<dialog::AskingPart>(),
        declare::<dialog::Question>(),
        declare::<explain::Explanation>(),
        declare::<explain::ExplainedPart>(),
        declare::<explain::ExplainedFinding>(),
        declare::<approvals::Scope>(),
        declare::<approvals::ListedApproval>(),
        declare::<log::LogEntry>(),
        declare::<settings::Mode>(),
        declare::<settings::Fallback>(),
        declare::<breaker::Breaker>(),
        declare::<gate::Activity>(),
        declare::<gate::Status>(),
        declare::<gate::settings_files::SettingsFiles>(),
        declare::<history::LogQuery>(),
        declare::<history::History>(),
        declare::<history::PastEntry>(),
        declare::<lines::Text>(),
        declare::<ranking::Ranked>(),
        declare::<replay::ReplayOptions>(),
        declare::<replay::ReplayProgress>(),
        declare::<replay::ReplayReport>(),
        declare::<replay::ReplayedStop>(),
        declare::<suggestion::Suggestion>(),
        declare::<judge::Stage>(),
        declare::<judge::Model>(),
        declare::<judge::Request>(),
        declare::<judge::Usage>(),
        declare::<judge::Cost>(),
    ];
    assert_current("index.d.ts", |_| sections.join("\n"));
}
