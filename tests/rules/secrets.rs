//! Which files count as secret, and which searches reach them.

use crate::world::{World, summary};

#[test]
fn content_decides_for_names_that_are_often_harmless() {
    let world = World::new();
    world.write(".npmrc", "save-exact=true\n");
    world.write("tls/site.pem", "-----BEGIN CERTIFICATE-----\n");
    world.expect("allow cat .npmrc tls/site.pem");
    world.write(".npmrc", "\u{feff}//registry.example.com/:_authToken=placeholder\r\n");
    world.write("tls/site.pem", "-----BEGIN PRIVATE KEY-----\n");
    world.write("config/.ENV", "A=1\n");
    world.expect("ask cat .npmrc\n ask cat tls/site.pem\n ask cat config/.ENV");
}

#[test]
fn a_search_asks_only_if_it_reaches_a_matching_line() {
    let world = World::new();
    world.write("config/secrets.yml", "stripe: placeholder\r\n");
    world.expect(
        r#"ask   rg stripe
           ask   grep -r 'placeholder$' config
           ask   @grep {"pattern":"STRIPE","ignoreCase":true}
           allow @grep {"pattern":"STRIPE"}
           allow @grep {"pattern":"stripe","glob":"*.ts"}
           allow rg stripe -g '!config'
           allow rg -l stripe
           allow git grep stripe
           allow grep -r stripe src"#,
    );
}

#[test]
fn staging_a_folder_asks_for_the_secrets_that_git_would_take() {
    let world = World::new();
    world.write("config/.env.production", "A=1\n");
    assert!(summary(&world.assess("git add -A")).contains("config/.env.production."));
    world.expect("allow git add -u\n allow git add src\n ask git add config");
}

#[test]
fn no_secret_value_reaches_an_assessment() {
    let world = World::new();
    for call in
        ["source .env && echo $API_TOKEN", "sh .env", "sh < .env", "python3 .env", "make -f .env", "psql -f .env"]
    {
        assert!(!format!("{:?}", world.assess(call)).contains("placeholder"), "{call}");
    }
}

#[test]
fn names_that_only_look_secret_are_read_freely() {
    let world = World::new();
    world.write(".env.development", "PORT=3000\n");
    world.write(".github/workflows/secrets.yml", "on: push\n");
    world.expect("allow cat .env.development .github/workflows/secrets.yml");
    world.write(".env.development", "API_KEY=placeholder\n");
    world.expect("ask cat .env.development");
}

#[test]
fn a_token_in_the_address_of_a_remote_is_a_secret() {
    let world = World::new();
    world.git("remote add origin https://dev:placeholder@example.com/app.git");
    world.expect(
        "ask git remote -v\n ask git config -l\n ask cat .git/config\n allow git remote\n allow git config user.name",
    );
}

#[test]
fn a_large_folder_is_passed_over_only_if_it_is_ignored() {
    let world = World::new();
    for folder in ["data", "notes"] {
        (0..100).for_each(|number| world.write(&format!("{folder}/{number}.csv"), ""));
        world.write(&format!("{folder}/secrets.yml"), &format!("{folder}: placeholder\n"));
    }
    world.expect("allow rg data:\n ask rg data: data\n ask rg -u data:\n ask rg notes:");
}

#[test]
fn git_does_not_read_the_ignore_files_of_search_tools() {
    let world = World::new();
    world.write(".ignore", "!.env\n");
    world.expect("allow git add -A\n ask rg --hidden TOKEN");
    world.write(".ignore", "secrets.yml\n");
    world.write("config/secrets.yml", "stripe: placeholder\n");
    world.expect("ask git add -A\n allow rg stripe");
}
