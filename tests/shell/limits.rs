//! Deep, long and tangled scripts. Each would overflow the stack or never finish if a limit failed.

use pi_portcullis::shell::{MAX_DEPTH, MAX_PASSES, ParseError, parse};

use crate::survey::Survey;

const NESTINGS: &[(&str, &str)] = &[
    ("( ", " )"),
    ("{ ", "; }"),
    ("if ", "; then :; fi"),
    ("case a in a) ", ";; esac"),
    ("f() { ", "; }"),
    ("coproc n { ", "; }"),
    (": $(", ")"),
    (": \"$(", ")\""),
    (": <(", ")"),
    (": ${a:-", "}"),
    (": \"${a:-", "}\""),
    ("${a[", "]}"),
    ("$((", "))"),
    ("$[", "]"),
];

fn nest((open, close): (&str, &str), levels: usize, core: &str) -> String {
    format!("{}{core}{}", open.repeat(levels), close.repeat(levels))
}

#[test]
fn nesting_stops_just_past_the_limit() {
    let too_deep = format!("more than {MAX_DEPTH} levels of nesting");
    for &nesting in NESTINGS {
        assert!(parse(&nest(nesting, MAX_DEPTH, "a"), MAX_DEPTH).is_ok(), "{nesting:?}");
        let past = parse(&nest(nesting, MAX_DEPTH + 1, "a"), MAX_DEPTH);
        assert!(matches!(past, Err(ParseError::Limit(limit)) if limit == too_deep), "{nesting:?}");
        assert!(matches!(parse(&nest(nesting, 10_000, "a"), MAX_DEPTH), Err(ParseError::Limit(_))), "{nesting:?}");
    }
}

#[test]
fn the_caller_can_lower_the_depth() {
    assert!(parse("a", 0).is_ok());
    assert!(parse("a $(b `c`)", 2).is_ok());
    assert!(matches!(parse("a $(b `c`)", 1), Err(ParseError::Limit(_))));
}

#[test]
fn constructs_that_are_read_twice_do_not_multiply() {
    for nesting in [(": $((", ") ; :)"), ("((", ") ; :) "), (": ${a:-$(", ")}"), (": $(( $(", ") ))"), ("a[$(", ")]=1")]
    {
        let survey = Survey::of(&parse(&nest(nesting, 40, "p"), MAX_DEPTH).unwrap());
        assert!(survey.names().contains(&"p"), "{nesting:?}");
    }
}

#[test]
fn tangles_stop_at_the_work_budget() {
    let heredocs =
        (0..45).fold(String::new(), |inner, level| format!("${{a:-$(: <<E{level}_\n{inner}\nE{level}_\n)}}"));
    for script in [heredocs, nest(("${a:-", "}"), 90, &"a".repeat(100_000))] {
        let Err(ParseError::Limit(limit)) = parse(&script, MAX_DEPTH) else { panic!("no limit") };
        assert_eq!(limit, format!("nesting that takes more than {MAX_PASSES} passes to read"));
    }
}

#[test]
fn long_scripts_are_flat() {
    for link in [" && a", " | a", "; a", "\na", " <<E\nE\na", " $(a)", " `a`"] {
        let list = parse(&format!("a{}", link.repeat(100_000)), 1).unwrap();
        assert_eq!(Survey::of(&list).commands.len(), 100_001, "{link:?}");
    }
    let many = |text: &str| text.repeat(100_000);
    let scripts = [
        format!("{}a", many("! time ")),
        format!("if a; then b; {}fi", many("elif a; then b; ")),
        format!("[[ {}a{} ]]", many("! ( "), many(" )")),
        format!("a {}b", many("\\\n")),
        format!("a {}", many("@(b)")),
    ];
    assert!(scripts.iter().all(|script| parse(script, 1).is_ok()));
}

#[test]
fn unclosed_brackets_are_refused() {
    for open in ["(", "$(", "$((", "${", "\"$(", "a[", "a=(", "{ ", "[[ ( "] {
        assert!(parse(&open.repeat(100_000), MAX_DEPTH).is_err(), "{open}");
    }
}

#[test]
fn a_large_heredoc_is_ordinary() {
    let body = "it's a line with $HOME and (brackets\n".repeat(30_000);
    let list = parse(&format!("a \"${{b:-$(c <<E\n{body}E\n)}}\"; d"), MAX_DEPTH).unwrap();
    assert_eq!(Survey::of(&list).names(), ["a", "c", "d"]);
}
