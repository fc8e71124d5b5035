//! Which files hold secrets.

use super::tokens::{find_tokens, is_secret_name};
use super::{Disk, Kind, Node, Place, Text, path};

/// Folders and files that are secret whole. Relative ones lie in home.
const STORES: &[&str] = &[
    ".ssh",
    ".gnupg",
    ".aws",
    ".azure",
    ".oci",
    ".kube/config",
    ".docker/config.json",
    ".password-store",
    ".config/gcloud",
    ".config/gh/hosts.yml",
    ".config/glab-cli/config.yml",
    ".config/hub",
    ".config/op",
    ".config/rclone/rclone.conf",
    ".config/sops/age",
    ".config/doctl",
    ".config/github-copilot",
    ".config/stripe",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".gem/credentials",
    ".m2/settings.xml",
    ".gradle/gradle.properties",
    ".terraform.d/credentials.tfrc.json",
    ".cache/huggingface/token",
    ".doppler",
    ".fly/config.yml",
    ".npmrc",
    ".claude.json",
    ".local/share/keyrings",
    "Library/Keychains",
    "/etc/shadow",
    "/etc/gshadow",
    "/etc/ssl/private",
    "/run/secrets",
    "/var/run/secrets",
];
const SAMPLE_WORDS: &[&str] =
    &["example", "examples", "sample", "template", "tmpl", "tpl", "dist", "defaults", "schema"];
/// A `secrets.yml` here is a workflow or a translation.
const NO_SECRETS_BELOW: &[&str] = &["/.github/workflows/", "/locales/", "/i18n/"];
const SOURCE_EXTENSIONS: &[&str] = &["ts", "js", "mjs", "cjs", "py", "go", "rs", "rb", "md", "pub"];

/// What a file's name says.
#[derive(PartialEq)]
enum Secrecy {
    Certain,
    /// Files of this name are often harmless, so the content decides.
    Possible,
    None,
}

fn secrecy(name: &str) -> Secrecy {
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let secrecy = match (name, extension) {
        // Frameworks have these committed, with plain settings.
        (".env.development" | ".env.test" | ".env.ci", _) => Secrecy::Possible,
        (
            ".netrc" | "_netrc" | ".pgpass" | ".my.cnf" | ".git-credentials" | ".htpasswd" | ".pypirc" | ".vault-token"
            | ".s3cfg" | ".boto" | ".secrets" | "credentials" | "credentials.json" | ".credentials.json" | "kubeconfig"
            | "master.key" | ".bash_history" | ".zsh_history" | ".psql_history" | ".mysql_history",
            _,
        )
        | (_, "env" | "p12" | "pfx" | "jks" | "keystore" | "kdbx" | "ppk" | "tfstate" | "kubeconfig" | "secret") => {
            Secrecy::Certain
        }
        _ if [
            ".env.",
            ".env-",
            ".env_",
            ".dev.vars",
            "id_rsa",
            "id_dsa",
            "id_ecdsa",
            "id_ed25519",
            "terraform.tfstate",
        ]
        .iter()
        .any(|start| name.starts_with(start)) =>
        {
            Secrecy::Certain
        }
        (_, "json" | "yml" | "yaml" | "toml" | "ini" | "txt" | "properties")
            if matches!(stem, "secrets" | ".secrets" | "credentials")
                || ["service-account", "service_account", "serviceaccount", "client_secret"]
                    .iter()
                    .any(|start| extension == "json" && stem.starts_with(start)) =>
        {
            Secrecy::Certain
        }
        (".npmrc" | ".yarnrc.yml" | ".envrc" | "auth.json" | "token.json" | "secret.yaml" | "secret.yml", _)
        | (_, "pem" | "key" | "p8" | "tfvars") => Secrecy::Possible,
        _ => return Secrecy::None,
    };
    let harmless =
        SOURCE_EXTENSIONS.contains(&extension) || name.split(['.', '-', '_']).any(|word| SAMPLE_WORDS.contains(&word));
    if harmless { Secrecy::None } else { secrecy }
}

fn holds_credential(text: &str) -> bool {
    let assigns_one = |line: &str| {
        let line = line.trim_start().trim_start_matches("export ");
        // An .npmrc key starts with the registry's address, which has colons of its own.
        let split = if line.starts_with("//") { line.split_once('=') } else { line.split_once(['=', ':']) };
        split.is_some_and(|(name, value)| {
            let value = value.trim().trim_matches(['"', '\'', ',']);
            let name = name.rsplit(':').next().unwrap_or(name).trim().trim_matches('"');
            !value.is_empty() && !value.starts_with('$') && is_secret_name(name)
        })
    };
    text.contains("PRIVATE KEY") || find_tokens(text).next().is_some() || text.lines().any(assigns_one)
}

impl Disk<'_> {
    /// Whether a file holds a secret, or a folder is a store of them.
    pub fn is_secret(&self, place: &Place) -> bool {
        self.is_secret_path(&place.real)
            || place.named != place.real && self.is_secret_path(&place.named)
            || matches!(self.node(&place.real), Some(Node::File { secret: true, .. }))
            || self.origin(&place.real).is_some_and(|origin| self.is_secret_path(&origin))
    }

    fn is_secret_path(&self, file: &str) -> bool {
        let name = path::name(file).to_ascii_lowercase();
        let public = name.ends_with(".pub")
            || name.starts_with("known_hosts")
            || name == "authorized_keys"
            || file.ends_with("/.ssh/config")
            || file.ends_with("/.aws/config");
        if !public && (file.contains("/.ssh/") || self.is_listed(file, STORES))
            || name == "environ" && file.starts_with("/proc/")
            || name == "auth.json" && (file.contains("/.") || path::is_within(file, &self.host.agent_dir))
        {
            return true;
        }
        if file.ends_with("/.git/config") {
            let has_password = |line: &str| {
                line.split_once("://")
                    .and_then(|(_, rest)| rest.split_once('@'))
                    .is_some_and(|(user, _)| user.contains(':') && !user.contains('/'))
            };
            return matches!(self.real_text(file), Text::Known(text) if find_tokens(&text).next().is_some() || text.contains("extraheader") || text.lines().any(has_password));
        }
        match secrecy(&name) {
            Secrecy::None => false,
            Secrecy::Certain
                if !name.starts_with('.') && NO_SECRETS_BELOW.iter().any(|folder| file.contains(folder)) =>
            {
                false
            }
            Secrecy::Certain => self.real_kind(file) != Kind::Folder,
            Secrecy::Possible => match self.real_text(file) {
                Text::Known(text) => holds_credential(&text) || name.ends_with(".key") && !text.contains("PUBLIC KEY"),
                _ => (!name.starts_with('.') || name.starts_with(".env.")) && self.real_kind(file) != Kind::Folder,
            },
        }
    }

    /// A test of the name alone, which lets a walk pass most files without a closer look.
    pub(super) fn may_be_secret(&self, folder: &str, name: &str) -> bool {
        let by_name = match name.bytes().any(|byte| byte.is_ascii_uppercase()) {
            true => secrecy(&name.to_ascii_lowercase()),
            false => secrecy(name),
        };
        by_name != Secrecy::None
            || name.starts_with('.')
            || folder.contains("/.")
            || self.is_changed()
            || !self.is_own_folder(folder)
    }
}
