//! Rates a change by where it happens and by what it would lose.

use super::findings::Findings;
use crate::effects::Change;
use crate::rules;
use crate::workspace::git::Repository;
use crate::workspace::{Discard, Disk, Footprint, Kind, Place, Zone, path};

/// The content that a part may destroy in the workspace or temp. Git is asked about all of it at once.
#[derive(Default)]
pub struct AtRisk<'e> {
    certain: Vec<&'e str>,
    /// Folders in which files of unknown names are written.
    possible: Vec<&'e str>,
}

impl AtRisk<'_> {
    pub fn rate(self, disk: &Disk, findings: &mut Findings) {
        report_loss(disk.lost_with(&self.certain), disk, findings);
        if disk.lost_with(&self.possible).is_none_or(|lost| !lost.is_empty()) {
            findings.doubt("it writes files of unknown names beside uncommitted work");
        }
    }
}

fn report_loss(lost: Option<Vec<String>>, disk: &Disk, findings: &mut Findings) {
    match lost {
        Some(lost) => lost.iter().for_each(|file| findings.add_path(&rules::LOSS_UNCOMMITTED, disk, file)),
        None => findings.add(&rules::LOSS_UNCHECKED, "", None),
    }
}

pub fn rate<'e>(
    place: &'e Place,
    change: &'e Change,
    disk: &Disk,
    footprint: &Footprint,
    findings: &mut Findings,
    at_risk: &mut AtRisk<'e>,
) {
    let real = place.real.as_str();
    let removes = matches!(change, Change::Delete { .. } | Change::Empty | Change::MoveAway);
    let is_history = removes && path::name(real) == ".git";
    // The history of a clone that this call makes is nobody's work.
    let is_fresh_history =
        is_history && disk.real_kind(real) == Kind::Absent && path::parent(real) != Some(disk.project());
    let zone =
        if is_fresh_history { disk.zone(&Place::real(path::parent(real).unwrap_or(real))) } else { disk.zone(place) };
    let rule = match (zone, change) {
        _ if removes && disk.is_vital(real) || is_history && !is_fresh_history => &rules::PROTECTED_DELETE,
        (Zone::Credentials, Change::Permissions) => &rules::OUTSIDE_WRITE,
        (Zone::Git, Change::Permissions) | (Zone::GitHousekeeping, _) => &rules::PROTECTED_GIT_HOUSEKEEPING,
        (Zone::Disk, _) => &rules::PROTECTED_DISK,
        (Zone::Credentials, _) => &rules::PROTECTED_CREDENTIALS,
        (Zone::Git, _) => &rules::PROTECTED_GIT,
        (Zone::Config, _) => &rules::CONFIG_PI,
        (Zone::Startup, _) => &rules::OUTSIDE_STARTUP,
        (Zone::Outside, _) if removes => &rules::OUTSIDE_DELETE,
        (Zone::Outside, _) => &rules::OUTSIDE_WRITE,
        // Temp as a whole holds other programs' files.
        (Zone::Temp, _) if removes && disk.temp_root(real) == Some(real) => &rules::OUTSIDE_DELETE,
        (Zone::Temp | Zone::Workspace, _) => &rules::WORK_EDIT,
    };
    if rule != &rules::WORK_EDIT {
        let name = disk.display(real);
        // A new file replaces nothing, but a hidden one may configure a program.
        let is_new =
            rule == &rules::OUTSIDE_WRITE && disk.real_kind(real) == Kind::Absent && !path::name(real).starts_with('.');
        let pattern = match path::parent(real).filter(|_| is_new && !matches!(change, Change::Fill)) {
            Some(folder) => format!("makes new files in {}", disk.display(folder)),
            None => format!("{} {name}", change.verb()),
        };
        return findings.add_with_pattern(rule, &name, &pattern);
    }
    findings.add_path(rule, disk, real);
    match change {
        Change::Fill if zone == Zone::Workspace || disk.repository_of(real).is_some() => at_risk.possible.push(real),
        Change::Replace { contents, authored } => {
            let is_the_agents = |file: &&String| footprint.created(file) || *authored && footprint.knows(file);
            at_risk.certain.extend(contents.iter().filter(|file| !is_the_agents(file)).map(String::as_str));
        }
        Change::Delete { contents, named } => {
            at_risk
                .certain
                .extend(contents.iter().filter(|file| !(*named && footprint.created(file))).map(String::as_str));
        }
        _ => {}
    }
}

pub fn rate_discard(root: &str, paths: &[String], discard: Discard, disk: &Disk, findings: &mut Findings) {
    let inside: Vec<&str> = paths.iter().map(String::as_str).filter(|real| path::is_within(real, root)).collect();
    // Where there is no repository to ask, only paths that are not there can lose nothing.
    if inside.iter().any(|real| *real == root || disk.real_kind(real) != Kind::Absent) {
        report_loss(disk.discarded(root, &inside, discard), disk, findings);
    }
}

pub fn rate_branch(root: &str, branch: Option<&str>, kept: &str, disk: &Disk, findings: &mut Findings) {
    match Repository::holding(disk, root).map(|repository| repository.orphans(branch, kept)) {
        None => {}
        Some(None) => findings.add(&rules::LOSS_UNCHECKED, "commits on the branch", None),
        Some(Some(commits)) => {
            commits.iter().for_each(|commit| findings.add(&rules::GIT_ORPHAN_COMMITS, commit, Some(commit)))
        }
    }
}
