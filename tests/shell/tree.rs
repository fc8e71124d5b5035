//! The shape of the tree, its spans and the errors.

use pi_portcullis::shell::{
    Command, CommandKind, Descriptor, Link, MAX_DEPTH, ParseError, Piece, RedirectKind, Span, Word, parse,
};

use crate::survey::{Survey, text_of};

fn command(script: &str) -> Command {
    parse(script, MAX_DEPTH).unwrap().remove(0).first.commands.remove(0)
}

fn argument(word: &str) -> Word {
    let CommandKind::Simple { mut words, .. } = command(&format!(": {word}")).kind else { panic!("not simple") };
    assert_eq!(words.len(), 2, "{word}");
    words.remove(1)
}

fn literal(text: &str) -> Piece {
    Piece::Literal(text.to_owned())
}

fn quoted(text: &str) -> Piece {
    Piece::Quoted(text.to_owned())
}

fn covered(script: &str, span: Span) -> &str {
    &script[span.start..span.end]
}

#[test]
fn quotes_and_escapes_are_told_from_live_text() {
    assert_eq!(argument(r#"~/*'a b'"\$\c"\*?"#).pieces, [literal("~/*"), quoted(r"a b$\c*"), literal("?")]);
    assert_eq!(argument(r#""""#).pieces, [quoted("")]);
    assert_eq!(argument("a\\\nb\r").pieces, [literal("ab\r")]);
    assert_eq!(argument("x@(a b|c)$").pieces, [literal("x@(a b|c)$")]);
}

#[test]
fn ansi_c_escapes_are_decoded() {
    let cases = [
        (r"\a\e\n\t\\\'", "\x07\x1b\n\t\\'"),
        (r"\162\x6d\x{2f}\u00e9\U0001F600", "rm/é😀"),
        (r"\xc3\xa9\xff", "é\u{fffd}"),
        (r"\cA\c?\q\x", "\x01\x7f\\q\\x"),
        (r"r\UFFFFFFFFm\0 -rf", "rm"),
    ];
    for (written, decoded) in cases {
        assert_eq!(argument(&format!("$'{written}'")).pieces, [quoted(decoded)], "{written}");
    }
}

#[test]
fn parameters_are_taken_apart() {
    let cases = [
        ("$a_1", None, "a_1", None, None),
        ("${10}", None, "10", None, None),
        ("${#}", None, "#", None, None),
        ("${##}", Some('#'), "#", None, None),
        ("${#:-0}", None, "#", None, Some((":-", "0"))),
        ("${#a[@]}", Some('#'), "a", Some("@"), None),
        ("${!a*}", Some('!'), "a", None, Some(("*", ""))),
        ("${a[1]%%.*}", None, "a", Some("1"), Some(("%%", ".*"))),
        ("${a//b c/d}", None, "a", None, Some(("//", "b c/d"))),
        ("${a: -1}", None, "a", None, Some((":", " -1"))),
    ];
    for (written, prefix, name, index, operation) in cases {
        let [Piece::Parameter { parameter, quoted: false }] = &argument(written).pieces[..] else {
            panic!("{written}")
        };
        assert_eq!((parameter.prefix, parameter.name.as_str()), (prefix, name), "{written}");
        assert_eq!(parameter.index.as_ref().and_then(text_of).as_deref(), index, "{written}");
        let found = parameter.operation.as_ref().map(|(operator, word)| (*operator, text_of(word).unwrap()));
        assert_eq!(found, operation.map(|(operator, text)| (operator, text.to_owned())), "{written}");
    }
}

#[test]
fn chains_keep_their_links() {
    let list = parse("! a | b && c || d & e", MAX_DEPTH).unwrap();
    assert_eq!(list.iter().map(|chain| chain.background).collect::<Vec<_>>(), [true, false]);
    assert_eq!((list[0].first.negated, list[0].first.commands.len()), (true, 2));
    assert_eq!(list[0].rest.iter().map(|(link, _)| *link).collect::<Vec<_>>(), [Link::And, Link::Or]);
}

#[test]
fn assignments_end_at_the_name() {
    let CommandKind::Simple { assignments, words } = command("a=1 b[2]+=3 c d=4").kind else { panic!() };
    let found: Vec<_> = assignments.iter().map(|it| (it.name.as_str(), it.index.is_some(), it.append)).collect();
    assert_eq!(found, [("a", false, false), ("b", true, true)]);
    assert_eq!(words.iter().filter_map(text_of).collect::<Vec<_>>(), ["c", "d=4"]);
}

#[test]
fn redirects_keep_their_descriptor_and_kind() {
    let redirects = command("a 2>>b &>c {fd}<d >&2 >|e <>f <<<g <&-").redirects;
    let found: Vec<_> = redirects.iter().map(|redirect| (&redirect.descriptor, &redirect.kind)).collect();
    assert!(matches!(
        found[..],
        [
            (Descriptor::Number(2), RedirectKind::Append(_)),
            (Descriptor::OutputAndError, RedirectKind::Write(_)),
            (Descriptor::Variable(name), RedirectKind::Read(_)),
            (Descriptor::Default, RedirectKind::DuplicateOutput(_)),
            (Descriptor::Default, RedirectKind::Write(_)),
            (Descriptor::Default, RedirectKind::ReadWrite(_)),
            (Descriptor::Default, RedirectKind::HereString(_)),
            (Descriptor::Default, RedirectKind::DuplicateInput(_)),
        ] if name == "fd"
    ));
}

#[test]
fn a_heredoc_body_is_what_the_command_reads() {
    let cases = [
        ("a <<E\n\"b\" \\$c \\d\\\ne\nE", "\"b\" $c \\de\n"),
        ("a <<-'E'\n\t\t$b\\\n\tE\nc", "$b\\\n"),
        ("a <<E\nno end", "no end"),
        ("a <<E", ""),
    ];
    for (script, text) in cases {
        let RedirectKind::Heredoc(body) = command(script).redirects.remove(0).kind else { panic!("{script}") };
        assert_eq!(text_of(body.get().unwrap()).unwrap(), text, "{script}");
    }
}

#[test]
fn spans_point_into_the_outer_text() {
    let script = "é `a \\`b \\$c\\`` >d  # e\nf <<-E\n\t$(g\\\n h)\n\tE\ni() { j; } ";
    let spans = Survey::of(&parse(script, MAX_DEPTH).unwrap()).spans;
    let texts: Vec<&str> = spans.iter().map(|&span| covered(script, span)).collect();
    for text in ["é `a \\`b \\$c\\`` >d", "a \\`b \\$c\\`", "b \\$c", ">d", "f <<-E", "g\\\n h", "i() { j; }"] {
        assert!(texts.contains(&text), "{text:?} is not among {texts:?}");
    }
}

#[test]
fn a_syntax_error_keeps_the_lines_that_bash_runs_first() {
    let Err(ParseError::Syntax { at, before, .. }) = parse("a; b\nc <<E\nE\nd; fi\ne", MAX_DEPTH) else { panic!() };
    assert_eq!((at, Survey::of(&before).names()), (16, vec!["a", "b", "c"]));
}

#[test]
fn a_nul_is_refused() {
    let Err(ParseError::Syntax { at, problem, before }) = parse("a\nr\0m b", MAX_DEPTH) else { panic!() };
    assert_eq!((at, problem, Survey::of(&before).names()), (3, "a NUL character", vec!["a"]));
}
