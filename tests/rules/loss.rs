//! What would be lost, in states of the disk that the cases' world lacks.

use std::fs;

use crate::world::{Outcome, World, summary};

impl World {
    /// Plays a call's part by writing the file, as the session would see it happen.
    fn after(&mut self, call: &str, file: &str, text: &str) {
        let changes = self.assess(call).changes;
        self.write(file, text);
        self.footprint.record(&changes);
    }
}

#[test]
fn the_reason_names_only_what_would_go() {
    let reason = summary(&World::new().assess("rm -rf src notes dist docs"));
    assert_eq!(reason, "Loses content that git can't bring back: notes/plan.md, src/edited.ts.");
}

#[test]
fn an_agent_may_delete_its_own_file_by_name_until_someone_else_changes_it() {
    let mut world = World::new();
    world.after(r#"@write {"path":"try/a.py","content":"1"}"#, "try/a.py", "1");
    world.after("echo 1 > try/b.py", "try/b.py", "1");
    world.expect("allow rm try/a.py try/b.py\n allow echo 2 > try/a.py\n ask rm try/*.py\n ask rm -r try");
    world.write("try/a.py", "the user's edit");
    world.expect("ask rm try/a.py\n allow rm try/b.py");
}

#[test]
fn an_agent_may_rewrite_what_it_has_read_whole() {
    let mut world = World::new();
    let rewrite = r#"@write {"path":"notes/plan.md","content":"new"}"#;
    world.footprint.record(&world.assess(r#"@read {"path":"notes/plan.md","limit":1}"#).changes);
    assert_eq!(world.outcome(rewrite), Outcome::Ask);
    world.footprint.record(&world.assess(r#"@read {"path":"notes/plan.md"}"#).changes);
    assert_eq!(world.outcome(rewrite), Outcome::Allow);
    assert_eq!(world.outcome("rm notes/plan.md"), Outcome::Ask);
    world.write("notes/plan.md", "the user has added to the plan");
    assert_eq!(world.outcome(rewrite), Outcome::Ask);
}

#[test]
fn a_call_sees_the_moves_links_and_writes_of_its_siblings() {
    let world = World::new();
    for (sibling, call) in [
        ("mv notes docs/", "rm -r docs"),
        ("ln -s ../other link", "rm link/main.py"),
        (r#"@write {"path":"scripts/count.sh","content":"git push"}"#, "sh scripts/count.sh"),
        (r#"@edit {"path":"package.json","edits":[]}"#, "npm test"),
    ] {
        assert_eq!(world.outcome(call), Outcome::Allow, "{call}");
        let beside = world.assess_beside(call, &[&world.assess(sibling).changes]);
        assert!(Outcome::of(&beside) > Outcome::Allow, "{call} beside {sibling}");
    }
}

#[test]
fn without_git_nothing_is_committed() {
    let world = World::new();
    fs::remove_dir_all(world.path(".git")).unwrap();
    world.expect("ask rm README.md\n ask echo > README.md\n allow rm -rf node_modules dist debug.log\n deny rm -rf .");
}

#[test]
fn a_product_folder_is_disposable_only_for_its_products() {
    let world = World::new();
    world.write("dist/local.sqlite", "rows");
    world.write("out/essay.md", "tracked");
    world.git("add out");
    world.git("commit -qm Essay");
    world.write("out/essay.md", "tracked, and edited");
    world.write("notes/out/steps.md", "only the name of a product");
    world.expect("ask rm -rf dist\n ask rm -rf out\n ask rm -rf notes/out\n allow rm -rf build");
}

#[test]
fn edits_that_git_hides_or_holds_only_in_the_index_count() {
    let world = World::new();
    world.git("update-index --assume-unchanged README.md");
    world.write("README.md", "edited unseen");
    world.git("add src/edited.ts");
    world.expect("ask rm README.md\n allow git restore src\n ask git checkout HEAD -- src\n ask rm src/edited.ts");
}

#[test]
fn a_nested_repository_takes_its_unpushed_history_with_it() {
    let world = World::new();
    world.git("clone -q . lib/copy");
    world.expect("allow rm -rf lib/copy");
    world.git("-C lib/copy commit -q --allow-empty -m Mine");
    world.expect("ask rm -rf lib/copy\n ask rm -rf lib");
}

#[test]
fn commits_are_orphaned_only_if_nothing_else_reaches_them() {
    let world = World::new();
    world.git("commit -qam Work");
    world.expect("ask git reset --hard HEAD~1\n ask git checkout -B main HEAD~1\n allow git reset --hard");
    assert!(summary(&world.assess("git reset --hard HEAD~1")).contains(" Work."));
    world.git("update-ref refs/remotes/origin/main HEAD");
    world.expect("allow git reset --hard HEAD~1");
}

#[test]
fn looking_runs_nothing_that_the_repository_configures_and_takes_no_lock() {
    let world = World::new();
    let witness = world.path("../ran");
    let spy = world.path("../spy");
    world.write("../spy", &format!("#!/bin/sh\ntouch '{}'\ncat\n", witness.display()));
    fs::set_permissions(&spy, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    world.write(".gitattributes", "* filter=spy\n");
    for key in ["core.fsmonitor", "filter.spy.clean", "filter.spy.process"] {
        world.git(&format!("config {key} {}", spy.display()));
    }
    // The same size under a new time makes git compare the content.
    world.write("README.md", "# APP\n");
    world.write(".git/index.lock", "");
    let index = fs::read(world.path(".git/index")).unwrap();
    assert!(summary(&world.assess("git reset --hard")).contains("README.md"));
    assert!(!witness.exists());
    assert_eq!(fs::read(world.path(".git/index")).unwrap(), index);
}

#[test]
fn a_damaged_repository_asks() {
    let world = World::new();
    world.write(".git/index", "damaged");
    assert!(summary(&world.assess("rm README.md")).contains("could not finish looking"));
}

#[test]
fn home_is_never_a_workspace_but_a_listed_folder_is() {
    let mut world = World::new();
    world.host.workspaces.push("~/other".into());
    world.expect("allow touch ../other/new.py\n ask rm ../other/main.py\n deny rm -rf ../other");
    world.cwd = world.host.home.clone();
    world.expect("ask touch new.txt\n allow ls Documents");
}

#[test]
fn unstaging_puts_staged_work_within_reach_of_a_later_discard() {
    let world = World::new();
    world.git("add src notes");
    world.expect(
        "allow git checkout .
         ask   git reset HEAD src/edited.ts && git checkout -- src/edited.ts
         ask   git restore --staged . && git restore .
         ask   git reset && git clean -fd
         allow git reset README.md && git checkout README.md",
    );
}

#[test]
fn a_stopped_merge_can_be_redone_but_its_resolutions_cannot() {
    let world = World::new();
    world.git("checkout -qb topic");
    world.git("commit -qam Theirs");
    world.git("checkout -q main");
    world.write("src/edited.ts", "ours\n");
    world.git("commit -qam Ours");
    assert!(!world.try_git("merge topic").status.success());
    let calls = ["git checkout --theirs src/edited.ts", "git merge --abort", "git reset --merge"];
    // Older gits keep no record of what the merge wrote.
    let untouched = if world.path(".git/AUTO_MERGE").exists() { "allow" } else { "ask" };
    world.expect_each(calls.iter().map(|call| (untouched, *call)));
    world.write("src/edited.ts", "resolved with care\n");
    world.expect_each(calls.iter().map(|call| ("ask", *call)));
}

#[test]
fn a_commit_can_overwrite_an_untracked_file() {
    let world = World::new();
    world.git("checkout -qb topic");
    world.git("add .");
    world.git("commit -qm Plan");
    world.git("checkout -q main");
    world.write("notes/plan.md", "written again");
    world.expect("ask git checkout topic -- .\n ask git restore -s topic notes\n ask git reset --hard topic\n allow git checkout topic -- src");
}

#[test]
fn a_reset_after_a_checkout_is_checked_on_that_branch() {
    let world = World::new();
    world.git("branch pushed");
    world.git("update-ref refs/remotes/origin/pushed HEAD");
    world.git("commit -qam Unpushed");
    world.expect("allow git checkout pushed && git reset --hard origin/pushed\n ask git checkout pushed; git reset --hard origin/pushed");
    world.git("checkout -q pushed");
    world.expect(
        "ask git checkout main && git reset --hard origin/pushed\n ask git switch main && git reset --hard HEAD~1",
    );
}

#[test]
fn an_ignored_scratch_folder_is_searched_for_databases_and_clones() {
    let world = World::new();
    world.write(".gitignore", "tmp\n");
    world.write("tmp/cache/page.html", "");
    world.expect("allow rm -rf tmp");
    world.write("tmp/db/dev.sqlite3", "rows");
    world.expect("ask rm -rf tmp");
}

#[test]
fn many_deletes_share_one_look_at_git() {
    let world = World::new();
    (0..1000).for_each(|number| world.write(&format!("docs/{number}.md"), "page"));
    world.git("add docs");
    world.git("commit -qm Pages");
    world.expect("allow for f in docs/*; do rm $f; done\n ask for f in docs/* notes/* src/*; do rm $f; done");
}
