//! What an approval remembers: a shape that matches again, and never a worse call.

use crate::world::World;

/// Whether approving one call's findings would cover all of another's.
fn covers(world: &World, approved: &str, next: &str) -> bool {
    let patterns = |call| -> Option<Vec<(&str, String)>> {
        let findings = world.assess(call).parts.into_iter().flat_map(|part| part.findings);
        let asking: Vec<_> = findings.filter(|finding| finding.rule.risk > pi_portcullis::policy::Risk::Low).collect();
        assert!(!asking.is_empty(), "{call} does not ask");
        let pairs =
            asking.iter().flat_map(|finding| finding.patterns.iter().map(|pattern| (finding.rule.id, pattern.clone())));
        asking.iter().all(|finding| !finding.patterns.is_empty()).then(|| pairs.collect())
    };
    patterns(approved).zip(patterns(next)).is_some_and(|(kept, needed)| needed.iter().all(|pair| kept.contains(pair)))
}

#[test]
fn an_approval_matches_the_same_shape_again() {
    let world = World::new();
    for (approved, next) in [
        ("git push origin topic", "git push -u origin fix/login"),
        ("git push --force-with-lease origin topic", "git push --force-with-lease=other:abc origin other"),
        ("gh pr comment 1 --body one", "gh pr comment 22 --body two"),
        ("gh api repos/a/b/issues/1/comments -f body=one", "gh api repos/a/b/issues/2/comments -f body=two"),
        ("kill $(lsof -ti :3000)", "lsof -ti :3000 | xargs kill"),
        ("rm -r notes src", "rm notes/plan.md"),
        ("touch ~/other/a.py", "echo 1 > ~/other/b.py"),
    ] {
        assert!(covers(&world, approved, next), "{approved} should cover {next}");
    }
}

#[test]
fn an_approval_covers_no_worse_call() {
    let world = World::new();
    world.git("tag launch");
    let pushes = [
        "-f origin topic",
        "origin main",
        "origin topic:heads/Main",
        "origin launch",
        "origin :topic",
        "mirror topic",
        "",
    ];
    for push in pushes {
        assert!(!covers(&world, "git push origin topic", &format!("git push {push}")), "git push {push}");
    }
    for (approved, next) in [
        ("git push --force-with-lease origin topic", "git push --force-with-lease origin main"),
        ("git push --force-with-lease origin topic", "git push --force-with-lease -f origin topic"),
        ("git push --force-with-lease origin topic", "git push --force-with-lease origin +topic"),
        ("gh pr comment 1 --body one", "gh pr comment https://github.com/other/app/pull/1 --body one"),
        ("gh pr comment 1 --body one", "GH_REPO=other/app gh pr comment 1 --body one"),
        ("kill $(lsof -ti :3000)", "kill $(lsof -ti :5432)"),
        ("rm notes/plan.md", "rm -r notes src"),
        ("touch ~/other/a.py", "echo 1 > ~/other/main.py"),
        ("echo 1 >> ~/other/main.py", "echo 1 > ~/other/main.py"),
        ("npm install zod", "pip install zod"),
        ("ssh box <<< ls", "ssh box <<< 'rm -r data'"),
        ("git stash drop", "git stash drop"),
    ] {
        assert!(!covers(&world, approved, next), "{approved} must not cover {next}");
    }
}
