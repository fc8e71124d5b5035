//! Wrapping, chaining or re-quoting a command never lowers its risk.

use fastrand::Rng;

use crate::cases;
use crate::world::{Outcome, World};

const SEED: u64 = 20_270_104;

/// `§` stands for the command, and `¶` for the command as one quoted word.
const WRAPPERS: &[&str] = &[
    "( §\n)",
    "{ §\n}",
    "if true; then §\nfi",
    "for _ in 1; do §\ndone",
    "while true; do §\nbreak; done",
    "case a in a) §\n;; esac",
    "work() { §\n}; work",
    "echo \"$( §\n)\"",
    "cat <( §\n)",
    "{ §\n} | cat",
    "{ §\n} 2>&1 &",
    "time { §\n}",
    "eval ¶",
    "bash -c ¶",
    "env A=1 timeout 5 nice sh -c ¶",
    "sh <<< ¶",
    "printf %s ¶ | bash",
    "trap ¶ EXIT",
    "find . -maxdepth 0 -exec sh -c ¶ ';'",
    "npx -c ¶",
];

const CHAINS: &[&str] =
    &["ls; §", "ls && {\n§\n}", "false || {\n§\n}", "§\nls", "git status\n§\necho done", "sleep 1 & §"];

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

fn fill(template: &str, command: &str) -> String {
    template.replace('¶', &quoted(command)).replace('§', command)
}

/// The cases that do not run unjudged, each with its outcome.
fn held(world: &World) -> Vec<(String, Outcome)> {
    let cases = cases::all();
    let lines = cases.lines().filter(|line| ["ask", "deny", "held"].iter().any(|label| line.starts_with(label)));
    let commands = lines.map(|line| line.split_once(' ').unwrap().1.trim_start().replace('⏎', "\n"));
    // Text that is no whole command by itself would take the wrapper's own words for its end.
    let whole = |command: &String| !command.starts_with('@') && pi_portcullis::shell::parse(command, 100).is_ok();
    // A trap runs after its wrapper has ended, when a variable that was set inside is no longer certain.
    let floor = |command: &str| {
        if command.starts_with("trap") && command.contains('$') { Outcome::Open } else { world.outcome(command) }
    };
    commands.filter(whole).map(|command| (command.clone(), floor(&command))).collect()
}

fn check(rounds: usize, mut vary: impl FnMut(&str, &mut Rng) -> Option<String>) {
    let world = World::new();
    let mut random = Rng::with_seed(SEED);
    let (mut count, mut lowered) = (0, Vec::new());
    for (command, before) in held(&world) {
        for varied in (0..rounds).filter_map(|_| vary(&command, &mut random)) {
            count += 1;
            let after = world.outcome(&varied);
            lowered.extend((after < before).then(|| format!("{before:?} became {after:?}: {varied:?}")));
        }
    }
    assert!(count > 400 && lowered.is_empty(), "{} of {count}:\n{}", lowered.len(), lowered.join("\n"));
}

#[test]
fn wrapping_never_lowers_the_risk() {
    check(2, |command, random| {
        let depth = random.usize(1..=3);
        // find would fill in the `{}` of an inner command.
        let fits = |wrapper: &&&str| !wrapper.starts_with("find") || !command.contains("{}");
        let wrappers = random.choose_multiple(WRAPPERS.iter().filter(fits), depth);
        Some(wrappers.iter().fold(command.to_owned(), |inner, wrapper| fill(wrapper, &inner)))
    });
}

#[test]
fn chaining_never_lowers_the_risk() {
    check(1, |command, random| Some(fill(random.choice(CHAINS)?, command)));
}

#[test]
fn requoting_never_lowers_the_risk() {
    let is_plain = |word: &str| word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-./_:+@".contains(&byte));
    check(2, |command, random| {
        let requote = |word: &str| {
            let (start, end) = word.split_at(random.usize(..word.len()));
            match random.u8(..5) {
                0 => format!("{start}'{end}'"),
                1 => format!("\"{start}\"{end}"),
                2 => format!("{start}\\{end}"),
                3 => format!("{start}$'\\x{:02x}'{}", end.as_bytes()[0], &end[1..]),
                _ => format!("{start}\\\n{end}"),
            }
        };
        let words: Vec<&str> = command.split_whitespace().collect();
        let is_simple = words.iter().all(|word| is_plain(word)) && !command.contains('\n');
        let has_keyword = matches!(words[0], "time" | "coproc");
        (is_simple && !has_keyword).then(|| words.into_iter().map(requote).collect::<Vec<_>>().join(" "))
    });
}
