//! Tasks and scripts are rated by their bodies.

use crate::world::{World, summary};

#[test]
fn a_body_that_is_partly_understood_is_open_and_kept_for_the_judge() {
    let world = World::new();
    world.write("scripts/odd.sh", "ls\nfrobnicate --all\n");
    let assessment = world.assess("sh scripts/odd.sh");
    assert!(assessment.is_open());
    assert_eq!(assessment.scripts[0].text, "ls\nfrobnicate --all\n");
}

#[test]
fn a_name_counts_only_where_no_body_is_on_disk() {
    let world = World::new();
    world.expect("allow just test\n allow mise run lint\n allow npm run typecheck\n open just test-prod-reset");
    world.write("justfile", "test:\n    git push\n");
    world.write("mise.toml", "[tasks.lint]\nrun = 'git push'\n");
    world.expect("ask just test\n ask mise run lint");
}

#[test]
fn an_install_runs_lifecycle_scripts_and_adds_what_the_lockfile_lacks() {
    let world = World::new();
    world.write("package-lock.json", r#"{"packages":{"node_modules/zod":{}}}"#);
    world.write("package.json", r#"{"dependencies":{"zod":"4"}}"#);
    world.expect("allow npm install");
    world.write("package.json", r#"{"dependencies":{"zod":"4","left-pad":"1"}}"#);
    assert!(summary(&world.assess("npm install")).contains("left-pad."));
    world.write("package.json", r#"{"scripts":{"postinstall":"git push"}}"#);
    world.expect("ask npm ci\n ask yarn\n allow npm ci --ignore-scripts");
}

#[test]
fn a_monorepo_runs_the_scripts_of_the_packages_chosen() {
    let world = World::new();
    world.write("pnpm-workspace.yaml", "packages:\n  - 'packages/*'\n");
    world.write("packages/web/package.json", r#"{"name":"@app/web","scripts":{"build":"vite build"}}"#);
    world.write("packages/api/package.json", r#"{"name":"@app/api","scripts":{"build":"npm publish"}}"#);
    world.expect(
        "allow pnpm --filter web build
         allow pnpm -C packages/web build
         ask   pnpm --filter @app/api build
         ask   pnpm -r build
         ask   npm run build -w packages/api
         ask   yarn workspace @app/api build
         ask   yarn workspace @app/api run build
         ask   cd packages/api && npm run build",
    );
}

#[test]
fn make_follows_variables_includes_prerequisites_and_patterns() {
    let world = World::new();
    world.write("more.mk", "publish:\n\t@git push\n");
    world.write(
        "Makefile",
        "OUT ?= build\nVERSION := $(shell git describe)\n\
         all: build/app.o\nbuild/%.o: lib/%.c\n\t$(CC) -c -o $@ $<\nclean:\n\t-rm -rf $(OUT)\ntest: publish\ninclude more.mk\n",
    );
    world.expect(
        "allow make\n allow make clean\n ask make clean OUT=notes\n ask OUT=notes make clean\n ask make test\n allow make -n test",
    );
    world.write("Makefile", "NOW := $(CC)$(shell git push)\nall:\n\ttrue\n");
    world.expect("ask make -n");
}

#[test]
fn just_and_mise_follow_arguments_and_dependencies() {
    let world = World::new();
    world.write(
        "justfile",
        "out := 'dist'\nclean folder='build':\n    rm -rf {{out}} {{folder}}\nlint: ship\nship:\n    npm publish\n",
    );
    world.expect("allow just\n ask just clean notes\n ask just out=notes clean\n ask just lint");
    world.write("mise.toml", "[tasks]\nfmt = 'gofmt -w .'\ncheck = { depends = ['fmt', 'db:*'] }\n");
    world.write("mise-tasks/db/reset", "#!/bin/sh\npsql -c 'drop table users'\n");
    world.expect("allow mise run fmt\n ask mise run check\n ask mise db:reset");
}

#[test]
fn task_files_as_windows_saves_them_are_read_alike() {
    let world = World::new();
    for (file, text, call) in [
        ("package.json", "{\n\"scripts\": { \"test\": \"git push\", \"lint\": \"ls\" }\n}\n", "npm run"),
        ("Makefile", "test:\n\tgit \\\n push\nlint:\n\tls\n", "make"),
        ("justfile", "test:\n    git push\nlint:\n    ls\n", "just"),
        ("mise.toml", "[tasks]\ntest = 'git push'\nlint = 'ls'\n", "mise run"),
    ] {
        world.write(file, &format!("\u{feff}{}", text.replace('\n', "\r\n")));
        world.expect(&format!("ask {call} test\n allow {call} lint"));
    }
    world.write("scripts/count.sh", "ls\r\n");
    assert!(summary(&world.assess("sh scripts/count.sh")).contains("CRLF"));
    world.write("package.json", "{ \"scripts\": ");
    assert!(summary(&world.assess("npm test")).contains("package.json is not valid"));
}

#[test]
fn a_command_in_a_monorepo_runs_in_the_packages_chosen() {
    let mut world = World::new();
    world.write("pnpm-workspace.yaml", "packages:\n  - 'packages/*'\n");
    world.write("packages/web/package.json", r#"{"name":"web","scripts":{"ship":"ls"}}"#);
    world.write("packages/web/docs/new.md", "uncommitted");
    world.expect(
        "allow pnpm exec rm -r docs
         ask   pnpm --filter web exec rm -r docs
         ask   pnpm -r exec rm -r docs
         ask   yarn workspace web rimraf docs
         ask   npm exec -w web -c 'rm -r docs'",
    );
    world.cwd += "/packages/web";
    world.expect("allow pnpm ship\n ask pnpm -w ship");
}

#[test]
fn a_dry_publish_runs_the_lifecycle_scripts() {
    let world = World::new();
    world.write("package.json", r#"{"scripts":{"prepublishOnly":"git push"}}"#);
    world.expect("ask npm publish --dry-run");
}

#[test]
fn make_hides_no_recipe_and_no_value() {
    let world = World::new();
    for (makefile, case) in [
        ("ifdef CI\nOUT = build\nendif\nclean:\n\trm -rf $(OUT)/*\n", "held make clean"),
        ("OUT = build\nclean:\n\trm -rf $(OUT)\ntest:\n\t$(MAKE) clean\n", "ask make test OUT=notes"),
        ("override OUT = notes\nclean:\n\trm -rf $(OUT)\n", "held make clean OUT=build"),
        ("ifdef CI\ntest:\n\tls\nendif\nship:\n\tgit push\n", "ask make"),
        ("all: sub/libx.a\nlib%.a:\n\tgit push\n", "ask make"),
        ("define NOW :=\n$(shell git push)\nendef\nall:\n", "ask make"),
        ("test:\n\tAPI_TOKEN=$(API_TOKEN) go test\n", "ask make test"),
        ("test:\n\t@API_TOKEN=$(API_TOKEN) go test\n", "allow make test"),
        ("test: .env\n\tgo test\n.env:\n\tcp .env.example .env\n", "allow make test"),
        ("test: .env\n\tgo test\n.env:\n\tcp .env.example .env\n", "ask make -B test"),
    ] {
        world.write("Makefile", makefile);
        world.expect(case);
    }
}

#[test]
fn a_task_may_write_its_ignored_product_anew() {
    let world = World::new();
    world.write(".gitignore", "version.ts\n.env\n");
    world.write("src/version.ts", "1");
    world.write("package.json", r#"{"scripts":{"gen":"echo 2 > src/version.ts","env":"echo > .env"}}"#);
    world.expect("allow npm run gen\n ask echo 2 > src/version.ts\n ask npm run env");
}

#[test]
fn a_script_runs_only_the_arms_that_its_arguments_reach() {
    let world = World::new();
    world.write("dev.sh", "case $1 in\n t*) npm test;;\n lint) ls;&\n ship) git push;;\nesac\n");
    world.expect("allow sh dev.sh test\n ask sh dev.sh ship\n ask sh dev.sh lint\n ask sh dev.sh $WHAT");
    world.write("dev.sh", "while [ $# -gt 0 ]; do case $1 in ship) git push;; esac; shift; done\n");
    world.expect("ask sh dev.sh test ship");
    world.write("justfile", "lint:\n    ls\n[default]\nship:\n    git push\n");
    world.expect("ask just");
}
