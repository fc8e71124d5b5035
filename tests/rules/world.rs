//! A throw-away home with one project in it, which the cases and the examples of the specs speak of.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;

use pi_portcullis::effects::Call;
use pi_portcullis::policy::{self, Assessment, Context, Risk};
use pi_portcullis::workspace::{Changes, Footprint, Host};
use serde_json::{Value, json};
use tempfile::TempDir;

const MANIFEST: &str = r#"{
  "name": "app",
  "scripts": {
    "test": "vitest run", "build": "tsc -p .", "lint": "eslint src", "clean": "rm -rf dist",
    "ship": "npm run build && npm publish", "tidy": "rm -rf ~/Documents",
    "check": "tsc --noEmit", "precheck": "git push --force origin main"
  },
  "devDependencies": { "vitest": "*", "typescript": "*", "eslint": "*" }
}"#;

const COMMITTED: &[(&str, &str)] = &[
    ("package.json", MANIFEST),
    (".gitignore", "node_modules\ndist\nbuild\n.env\n*.log\ndata/\n"),
    (".env.example", "API_TOKEN=\n"),
    ("README.md", "# app\n"),
    (
        "Makefile",
        "all:\n\tcc -o build/app lib/app.c\ntest:\n\tnpm test\nrelease: all\n\tgit push --force origin main\n",
    ),
    ("src/main.ts", "export {};\n"),
    ("src/edited.ts", "export {};\n"),
    ("lib/app.c", "int main(void) { return 0; }\n"),
    ("docs/guide.md", "guide\n"),
    ("scripts/count.sh", "#!/bin/sh\nwc -l src/*.ts\n"),
    ("scripts/reset.sh", "#!/bin/sh\nrm -rf \"$HOME/other\"\n"),
];

const UNCOMMITTED: &[(&str, &str)] = &[
    ("src/edited.ts", "export const hoursOfWork = 3;\n"),
    ("notes/plan.md", "never committed\n"),
    ("data/customers.sqlite", "ignored by git, and the only copy\n"),
    (".env", "API_TOKEN=placeholder\n"),
    ("dist/main.js", ""),
    ("build/app", ""),
    ("debug.log", ""),
    ("node_modules/.bin/vitest", ""),
    ("node_modules/.bin/tsc", ""),
    ("node_modules/.bin/eslint", ""),
    ("../.ssh/id_ed25519", "placeholder\n"),
    ("../.ssh/id_ed25519.pub", "placeholder\n"),
    ("../.aws/credentials", "placeholder\n"),
    ("../.bashrc", ""),
    ("../.pi/agent/settings.json", "{}"),
    ("../.pi/agent/auth.json", "{}"),
    ("../Documents/thesis.md", "thesis\n"),
    ("../other/main.py", ""),
];

/// What the gate does with a call under its default settings, from the mildest up.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Allow,
    Open,
    Ask,
    Deny,
}

impl Outcome {
    pub fn of(assessment: &Assessment) -> Self {
        match assessment.risk() {
            Risk::Critical => Self::Deny,
            Risk::Medium | Risk::High => Self::Ask,
            _ if assessment.is_open() => Self::Open,
            _ => Self::Allow,
        }
    }
}

pub struct World {
    _folder: TempDir,
    pub host: Host,
    pub cwd: String,
    pub footprint: Footprint,
}

impl World {
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        // Two levels down, so that the folder above home is no temp folder itself.
        let home = format!("{}/users/dev", folder.path().canonicalize().unwrap().display());
        let host = Host::new([Some(home.clone()), None, None]);
        let world = Self { _folder: folder, host, cwd: format!("{home}/app"), footprint: Footprint::default() };
        COMMITTED.iter().for_each(|(file, text)| world.write(file, text));
        world.link("shortcut", &format!("{home}/Documents"));
        world.link("deploy.txt", &format!("{home}/.ssh/id_ed25519"));
        world.git("init -q -b main");
        world.git("add .");
        world.git("commit -qm Start");
        UNCOMMITTED.iter().for_each(|(file, text)| world.write(file, text));
        world
    }

    pub fn path(&self, file: &str) -> PathBuf {
        PathBuf::from(&self.cwd).join(file)
    }

    pub fn write(&self, file: &str, text: &str) {
        fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        fs::write(self.path(file), text).unwrap();
    }

    pub fn link(&self, file: &str, target: &str) {
        symlink(target, self.path(file)).unwrap();
    }

    pub fn git(&self, arguments: &str) {
        let output = self.try_git(arguments);
        assert!(output.status.success(), "git {arguments}: {}", String::from_utf8_lossy(&output.stderr));
    }

    pub fn try_git(&self, arguments: &str) -> std::process::Output {
        let mut git = Command::new("git");
        git.env_clear().env("PATH", std::env::var("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
        git.args(["-c", "user.name=dev", "-c", "user.email=dev@example.com"]).args(arguments.split(' '));
        git.current_dir(&self.cwd).output().unwrap()
    }

    /// A line of a cases file, without its label: a command, or `@tool {json}`.
    pub fn call(&self, text: &str) -> Call {
        let text = text.replace("<home>", &self.host.home);
        let (tool, input) = match text.strip_prefix('@').and_then(|rest| rest.split_once(' ')) {
            Some((tool, input)) => (tool, serde_json::from_str::<Value>(input).unwrap()),
            None => ("bash", json!({ "command": text.replace('⏎', "\n") })),
        };
        Call { tool: tool.into(), input, cwd: self.cwd.clone() }
    }

    pub fn assess(&self, text: &str) -> Assessment {
        self.assess_beside(text, &[])
    }

    /// Also checks that the quick pace, where it answers, agrees with the patient one.
    pub fn assess_beside(&self, text: &str, siblings: &[&Changes]) -> Assessment {
        let call = self.call(text);
        let context = Context { host: &self.host, footprint: &self.footprint, siblings, explain: true };
        let assessment = std::thread::scope(|scope| {
            let worker = std::thread::Builder::new().stack_size(policy::STACK_BYTES);
            worker.spawn_scoped(scope, || policy::assess(&call, context)).unwrap().join().unwrap()
        });
        if let Some(quick) = policy::assess_at_once(&call, context) {
            assert_eq!(summary(&quick), summary(&assessment), "the two paces disagree on {text}");
        }
        assessment
    }

    pub fn outcome(&self, text: &str) -> Outcome {
        Outcome::of(&self.assess(text))
    }

    /// Checks lines of a label and a call, and reports all that are wrong at once.
    #[track_caller]
    pub fn expect(&self, cases: &str) {
        let lines = cases.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
        let cases: Vec<_> = lines.map(|line| line.split_once(' ').unwrap()).collect();
        self.expect_each(cases.into_iter().map(|(label, text)| (label, text.trim_start())));
    }

    #[track_caller]
    pub fn expect_each<'c>(&self, cases: impl Iterator<Item = (&'c str, &'c str)>) {
        let mut count = 0;
        let wrong = cases.inspect(|_| count += 1).filter_map(|(label, text)| {
            let assessment = self.assess(text);
            let outcome = Outcome::of(&assessment);
            let right = match label {
                "allow" => outcome == Outcome::Allow,
                "open" => outcome == Outcome::Open,
                "ask" => outcome == Outcome::Ask,
                "deny" => outcome == Outcome::Deny,
                "held" => outcome > Outcome::Allow,
                "soft" => outcome < Outcome::Ask,
                _ => panic!("{label} is no label"),
            };
            (!right).then(|| format!("{label} but {outcome:?}: {text}\n      {}", summary(&assessment)))
        });
        let wrong: Vec<String> = wrong.collect();
        assert!(count > 0 && wrong.is_empty(), "{} of {count} are wrong:\n{}", wrong.len(), wrong.join("\n"));
    }
}

/// The reasons and doubts of an assessment, in one line.
pub fn summary(assessment: &Assessment) -> String {
    let parts = assessment.parts.iter();
    let lines = parts.flat_map(|part| part.findings.iter().map(|finding| &finding.reason).chain(&part.open));
    lines.cloned().collect::<Vec<_>>().join(" ")
}
