//! Where a path lies: the workspace, temp, a protected folder or elsewhere.

use std::cell::OnceCell;

use super::{Disk, Kind, Place, path};

const TEMP_FOLDERS: &[&str] =
    &["/tmp", "/var/tmp", "/private/tmp", "/private/var/tmp", "/dev/shm", "/var/folders", "/private/var/folders"];
const SYSTEM_FOLDERS: &[&str] = &[
    "/Applications",
    "/Library",
    "/System",
    "/Users",
    "/bin",
    "/boot",
    "/dev",
    "/etc",
    "/home",
    "/lib",
    "/lib64",
    "/opt",
    "/private",
    "/private/etc",
    "/private/var",
    "/root",
    "/sbin",
    "/usr",
    "/usr/bin",
    "/usr/lib",
    "/usr/sbin",
    "/var",
    "/c/Program Files",
    "/c/Users",
    "/c/Windows",
];
/// Relative ones lie in home.
const CREDENTIALS: &[&str] = &[
    ".ssh",
    ".gnupg",
    ".aws",
    ".azure",
    ".config/gcloud",
    ".kube/config",
    ".oci",
    "/etc/sudoers",
    "/etc/sudoers.d",
    "/etc/shadow",
    "/etc/gshadow",
    "/etc/doas.conf",
];
const STARTUP_FILES: &[&str] = &[
    ".bashrc",
    ".bash_profile",
    ".bash_login",
    ".bash_logout",
    ".profile",
    ".zshrc",
    ".zshenv",
    ".zprofile",
    ".zlogin",
    ".gitconfig",
    ".config/git",
    ".config/fish",
    ".config/autostart",
    ".config/systemd",
    "Library/LaunchAgents",
    "/etc/profile",
    "/etc/profile.d",
    "/etc/crontab",
    "/etc/cron.d",
    "/etc/systemd",
    "/etc/passwd",
    "/etc/group",
    "/etc/ld.so.preload",
    "/var/spool/cron",
    "/Library/LaunchDaemons",
    "/Library/LaunchAgents",
];
const DISKS: &[&str] = &[
    "sd", "hd", "vd", "xvd", "nvme", "mmcblk", "disk", "rdisk", "md", "dm-", "mapper/", "loop", "mem", "kmem", "root",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Zone {
    Disk,
    Credentials,
    Git,
    /// Git's lock files and `info/`.
    GitHousekeeping,
    /// pi's or the gate's configuration.
    Config,
    Startup,
    Outside,
    Temp,
    Workspace,
}

impl Zone {
    /// The agent may work here freely.
    pub fn is_own(self) -> bool {
        matches!(self, Self::Workspace | Self::Temp)
    }
}

/// Real paths, each found on first need.
#[derive(Default)]
pub(super) struct Landmarks {
    home: OnceCell<String>,
    project: OnceCell<String>,
    workspaces: OnceCell<Vec<String>>,
    temp: OnceCell<Option<String>>,
    guarded: OnceCell<Vec<(String, Zone)>>,
}

impl Disk<'_> {
    fn real_path(&self, spelt: &str) -> String {
        let spelt = self.host.expand_home(spelt);
        self.place(&self.cwd, &spelt, true).map_or(spelt, |place| place.real)
    }

    pub fn home(&self) -> &str {
        self.landmarks.home.get_or_init(|| self.real_path(&path::join("/", &path::from_native(&self.host.home))))
    }

    /// The root of the git work tree that holds a real path.
    pub fn repository_of<'p>(&self, real: &'p str) -> Option<&'p str> {
        path::ancestors(real).find(|above| self.is_repository(above))
    }

    fn is_repository(&self, real: &str) -> bool {
        self.real_kind(real) == Kind::Folder && self.real_kind(&path::join(real, ".git")) != Kind::Absent
    }

    /// The git work tree that holds the call's folder, else that folder.
    pub fn project(&self) -> &str {
        self.landmarks.project.get_or_init(|| {
            let cwd = self.real_path(".");
            let mut folders = path::ancestors(&cwd).take_while(|above| self.can_be_workspace(above));
            folders.find(|above| self.is_repository(above)).unwrap_or(&cwd).to_owned()
        })
    }

    fn can_be_workspace(&self, folder: &str) -> bool {
        !path::is_within(self.home(), folder) && !is_drive(folder) && self.temp_root(folder) != Some(folder)
    }

    fn workspaces(&self) -> &[String] {
        self.landmarks.workspaces.get_or_init(|| {
            let more = self.host.workspaces.iter().map(|folder| self.real_path(folder));
            more.chain([self.project().to_owned()]).filter(|folder| self.can_be_workspace(folder)).collect()
        })
    }

    pub fn workspace_of(&self, real: &str) -> Option<&str> {
        self.workspaces().iter().map(String::as_str).find(|root| path::is_within(real, root))
    }

    /// The temp folder that holds a path. A home under temp is not temp.
    pub fn temp_root(&self, real: &str) -> Option<&str> {
        let own = self.landmarks.temp.get_or_init(|| self.host.temp_dir.as_ref().map(|folder| self.real_path(folder)));
        let own = own.as_deref().filter(|folder| !path::is_within(self.home(), folder));
        let root = own.into_iter().chain(TEMP_FOLDERS.iter().copied()).find(|root| path::is_within(real, root))?;
        (!path::is_within(real, self.home()) || !path::is_within(self.home(), root)).then_some(root)
    }

    /// Whether deleting a path takes the system, home or a workspace with it.
    pub fn is_vital(&self, real: &str) -> bool {
        path::is_within(self.home(), real)
            || is_drive(real)
            || SYSTEM_FOLDERS.contains(&real)
            || matches!(path::parent(real), Some("/home" | "/Users"))
            || self.workspaces().iter().any(|root| path::is_within(root, real))
    }

    /// Whether code may be built and run here. It is cheaper than `zone`, since nothing in particular is written.
    pub fn is_own_folder(&self, real: &str) -> bool {
        self.workspace_of(real).is_some() || self.temp_root(real).is_some()
    }

    pub fn zone(&self, place: &Place) -> Zone {
        // A protected name counts even where it is a link to somewhere else.
        if let Some(zone) = self.protected_zone(&place.real).or_else(|| self.protected_zone(&place.named)) {
            zone
        } else if self.workspace_of(&place.real).is_some() {
            Zone::Workspace
        } else if self.temp_root(&place.real).is_some() {
            Zone::Temp
        } else if self.is_listed(&place.real, STARTUP_FILES) || self.is_listed(&place.named, STARTUP_FILES) {
            Zone::Startup
        } else {
            Zone::Outside
        }
    }

    fn protected_zone(&self, file: &str) -> Option<Zone> {
        // Letter case never matters here, as any platform may mount a disk that ignores it.
        let lower = file.to_ascii_lowercase();
        let has = |name| lower.split('/').any(|component| component == name);
        if lower.strip_prefix("/dev/").is_some_and(|device| DISKS.iter().any(|disk| device.starts_with(disk))) {
            Some(Zone::Disk)
        } else if has(".git") {
            let housekeeping =
                lower.ends_with(".lock") || lower.ends_with("/.git/info") || lower.contains("/.git/info/");
            Some(if housekeeping { Zone::GitHousekeeping } else { Zone::Git })
        } else if self.is_listed(&lower, CREDENTIALS) || (has(".ssh") || has(".gnupg")) && !self.is_own_folder(file) {
            Some(Zone::Credentials)
        } else if lower.contains("/.pi/agent/themes/") && lower.ends_with(".json")
            || lower.ends_with("/.pi/agent/themes")
        {
            // A theme holds only colours.
            None
        } else if has(".pi") || lower.contains("/node_modules/pi-portcullis") {
            Some(Zone::Config)
        } else {
            self.guarded().iter().find(|(folder, _)| path::is_within(file, folder)).map(|(_, zone)| *zone)
        }
    }

    /// Where the protected folders really are, for those who keep them among their dotfiles.
    fn guarded(&self) -> &[(String, Zone)] {
        self.landmarks.guarded.get_or_init(|| {
            let agent = self.real_path(&self.host.agent_dir);
            let keys = ["~/.ssh", "~/.gnupg", "~/.aws"].map(|folder| (self.real_path(folder), Zone::Credentials));
            let linked = ["settings.json", "extensions"].map(|name| self.real_path(&path::join(&agent, name)));
            linked.into_iter().chain([agent]).map(|folder| (folder, Zone::Config)).chain(keys).collect()
        })
    }

    /// Whether a path lies at or below an entry of a list, whose relative entries lie in home.
    pub(super) fn is_listed(&self, file: &str, list: &[&str]) -> bool {
        let in_home = below_in_any_case(file, self.home());
        let system = file.strip_prefix("/private").unwrap_or(file);
        list.iter().any(|entry| {
            let file = if entry.starts_with('/') { Some(system) } else { in_home };
            file.is_some_and(|file| below_in_any_case(file, entry).is_some())
        })
    }

    /// A path as a person would write it: from the project, or from `~`.
    pub fn display(&self, real: &str) -> String {
        let in_project = path::below(real, self.project()).filter(|_| self.can_be_workspace(self.project()));
        match (in_project, path::below(real, self.home())) {
            (Some(rest), _) if !rest.is_empty() => rest.to_owned(),
            (_, Some(rest)) if self.home() != "/" => path::join("~", rest),
            _ => real.to_owned(),
        }
    }
}

fn below_in_any_case<'p>(file: &'p str, folder: &str) -> Option<&'p str> {
    let ends_a_name = folder.ends_with('/') || matches!(file.as_bytes().get(folder.len()), None | Some(b'/'));
    let start = file.get(..folder.len()).filter(|start| ends_a_name && start.eq_ignore_ascii_case(folder))?;
    path::below(file, start)
}

fn is_drive(real: &str) -> bool {
    real == "/" || cfg!(windows) && real.len() == 2
}
