//! Past a limit a call asks and names the limit. Below it, large calls are ordinary.

use crate::world::{Outcome, World, summary};

fn doubling(line: impl Fn(usize, usize) -> String) -> String {
    (1..60).map(|level| line(level, level - 1)).collect()
}

#[test]
fn a_bomb_asks_and_names_its_limit() {
    let world = World::new();
    world.write("a.sh", "sh b.sh\n");
    world.write("b.sh", "sh a.sh\n");
    world.write("package.json", r#"{"scripts":{"test":"npm test; npm test; npm test"}}"#);
    let variables = format!("v0=xxxxxxxx; {}", doubling(|next, last| format!("v{next}=$v{last}$v{last}; ")));
    let functions =
        format!("f0() {{ ls; }}; {} f30", doubling(|next, last| format!("f{next}() {{ f{last}; f{last}; }}; ")));
    for (command, limit) in [
        (format!("{}ls{}", "echo $(".repeat(10_000), ")".repeat(10_000)), "100 levels"),
        (format!("{}ls", "env ".repeat(10_000)), "100 levels"),
        (format!("echo {}", "{a,b}".repeat(60)), "brace expansion"),
        (format!("ls {}", "-l ".repeat(1000)), "500 flags"),
        (variables, "after expansion"),
        (functions, "after expansion"),
        (format!("{}ls; {}", "for i in 1 2 3 4 5 6 7 8 9; do ".repeat(12), "done; ".repeat(12)), "after expansion"),
        (format!("echo {}", "x".repeat(5 << 20)), "4 MB"),
        (format!(r#"@write {{"path":"a","content":"{}"}}"#, "x".repeat(17 << 20)), "16 MB"),
        ("sh a.sh".into(), "16 levels of scripts"),
        ("npm test".into(), "16 levels of scripts"),
    ] {
        let assessment = world.assess(&command);
        assert_eq!(Outcome::of(&assessment), Outcome::Ask, "{command:.60}");
        assert!(summary(&assessment).contains(limit), "{command:.60}: {:.200}", summary(&assessment));
    }
}

#[test]
fn a_task_file_cannot_grow_without_end() {
    let world = World::new();
    world.write(
        "Makefile",
        &format!(
            "V0 = x\n{}test:\n\techo $(V59)\n",
            doubling(|next, last| format!("V{next} = $(V{last})$(V{last})\n"))
        ),
    );
    assert!(world.outcome("make test") > Outcome::Allow);
}

#[test]
fn loops_of_links_and_pipes_on_disk_are_open() {
    let world = World::new();
    world.link("here", "there");
    world.link("there", "here");
    assert!(std::process::Command::new("mkfifo").arg(world.path("pipe.sh")).status().unwrap().success());
    world.expect("open cat here\n open rm here/x\n open sh pipe.sh\n open make -f pipe.sh test\n open sh /dev/zero");
}

#[test]
fn large_calls_below_the_limits_are_ordinary() {
    let world = World::new();
    let heredoc = format!("cat > src/big.txt <<'END'\n{}END", "a line of $(text)\n".repeat(60_000));
    for command in [
        heredoc,
        "a+=xxxxxxxxxx; b+=(x)\n".repeat(20_000),
        "ls src; ".repeat(10_000),
        format!("wc -l {}", "README.md ".repeat(10_000)),
    ] {
        assert_eq!(world.outcome(&command), Outcome::Allow, "{command:.40}");
    }
}
