//! The rules that some goals reach, and their recipes.

use super::{MAX_EXPANSION_BYTES, Makefile, Rule};
use crate::workspace::tasks::UNKNOWN;
use crate::workspace::{Kind, Place, path};
use std::collections::{HashMap, HashSet};

impl Makefile<'_> {
    pub(super) fn add_goals(&mut self) {
        let shell = self.reference("SHELL", None, 0);
        if !["${SHELL}", "sh", "bash"]
            .contains(&path::name(shell.split(" -").next().unwrap_or_default()).trim_start_matches("env "))
            || self.variables.contains_key(".RECIPEPREFIX")
        {
            self.task.doubt("the makefile changes how recipes are run");
        }
        let rules = std::mem::take(&mut self.rules);
        let mut by_target: HashMap<&str, Vec<&Rule>> = HashMap::new();
        for (target, rule) in rules.iter().flat_map(|rule| rule.targets.iter().map(move |target| (target, rule))) {
            by_target.entry(target).or_default().push(rule);
        }
        let patterns: Vec<&str> = by_target
            .keys()
            .copied()
            .filter(|target| target.contains(['%', UNKNOWN]) || is_suffix_rule(target))
            .collect();
        let mut pending: Vec<String> = self.request.goals.iter().rev().map(|goal| goal.to_string()).collect();
        if pending.is_empty() {
            pending
                .extend(self.variables.contains_key(".DEFAULT_GOAL").then(|| self.reference(".DEFAULT_GOAL", None, 0)));
        }
        if pending.is_empty() {
            for rule in &rules {
                let first = rule.targets.iter().find(|target| !target.starts_with('.') && !target.contains('%'));
                pending.extend(first.cloned());
                if first.is_some() && !rule.conditional {
                    break;
                }
            }
        }
        let phony: HashSet<&String> =
            by_target.get(".PHONY").into_iter().flatten().flat_map(|rule| &rule.prerequisites).collect();
        self.task.defined = pending.iter().all(|goal| by_target.contains_key(goal.as_str()));
        // Make brings the makefile itself up to date first.
        pending
            .extend(Some(path::name(&self.task.file)).filter(|name| by_target.contains_key(name)).map(str::to_owned));
        let one_shell = by_target.contains_key(".ONESHELL");
        let mut seen = HashSet::new();
        while let Some(target) = pending.pop() {
            if target.contains(UNKNOWN) || target.contains("${") || self.expanded_bytes > MAX_EXPANSION_BYTES {
                self.task.doubt("a prerequisite in the makefile is only known at run time");
            } else if seen.insert(target.clone()) {
                self.expanded_bytes += target.len() + patterns.len();
                let mut applicable: Vec<Rule> =
                    by_target.get(target.as_str()).into_iter().flatten().map(|rule| (*rule).clone()).collect();
                self.expanded_bytes +=
                    applicable.iter().map(|rule| 16 * (rule.targets.len() + rule.prerequisites.len())).sum::<usize>();
                let exists = self.disk.real_kind(&path::join(self.request.folder, &target)) != Kind::Absent;
                // A rule such as `.env: ; cp .env.example .env` runs only where its file is missing.
                let is_made = exists
                    && !phony.contains(&target)
                    && !self.request.remakes_all
                    && applicable.iter().all(|rule| rule.prerequisites.is_empty());
                if is_made && self.disk.is_secret(&Place::real(&path::join(self.request.folder, &target))) {
                    continue;
                }
                if applicable.iter().all(|rule| rule.recipe.is_empty()) {
                    let fallback = by_target.get(".DEFAULT").filter(|_| !exists && applicable.is_empty());
                    applicable.extend(fallback.into_iter().flatten().map(|rule| (*rule).clone()));
                    applicable.extend(patterns.iter().flat_map(|pattern| {
                        by_target[pattern].iter().filter_map(|rule| instance(pattern, rule, &target))
                    }));
                }
                for rule in &applicable {
                    pending.extend(rule.prerequisites.iter().filter(|file| !file.contains('%')).cloned());
                    self.add_recipe(&target, rule, one_shell);
                }
            }
        }
        self.task.steps.dedup();
    }

    fn add_recipe(&mut self, target: &str, rule: &Rule, one_shell: bool) {
        let mut exports = String::new();
        for name in self.exported.clone() {
            let value = self.reference(&name, Some((target, rule)), 0).replace("${PATH}", "'\"$PATH\"'");
            let value = if name == "PATH" { value } else { value.replace('\'', r"'\''") };
            exports += &format!("export {name}='{value}'\n");
        }
        let mut lines = Vec::new();
        for line in &rule.recipe {
            let runs_anyway = line.trim_start_matches(['@', '-', ' ']).starts_with('+') || line.contains("MAKE");
            self.secrets.clear();
            let expanded = self.expand(line, Some((target, rule)), 0);
            // Make prints a line as it has expanded it.
            let is_quiet = self.request.silent || line.trim_start_matches(['-', '+', ' ']).starts_with('@');
            if self.request.dry || !is_quiet {
                lines.extend(self.secrets.iter().map(|name| format!("echo \"${name}\"")));
            }
            if runs_anyway || !self.request.dry {
                lines.extend(
                    expanded.lines().map(|line| line.trim_start_matches(['@', '-', '+', ' ', '\t']).to_owned()),
                );
            }
        }
        for code in if one_shell { vec![lines.join("\n")] } else { lines } {
            self.expanded_bytes += exports.len();
            self.task.add(self.request.folder, format!("{exports}{code}"));
        }
    }
}

fn is_suffix_rule(target: &str) -> bool {
    target.starts_with('.') && target.matches('.').count() == 2 && !target.contains('/')
}

/// A pattern rule as it applies to one target.
fn instance(pattern: &str, rule: &Rule, target: &str) -> Option<Rule> {
    let prerequisites = if is_suffix_rule(pattern) {
        let (from, to) = pattern.split_at(pattern.rfind('.')?);
        [vec![format!("{}{from}", target.strip_suffix(to)?)], rule.prerequisites.clone()].concat()
    } else if let Some((before, after)) = pattern.split_once('%') {
        // A pattern with no folder matches the name in any folder.
        let (folder, name) =
            target.split_at(if pattern.contains('/') { 0 } else { target.len() - path::name(target).len() });
        let stem = name.strip_prefix(before)?.strip_suffix(after)?;
        let fill = |file: &String| {
            if file.contains('%') { format!("{folder}{}", file.replace('%', stem)) } else { file.clone() }
        };
        rule.prerequisites.iter().map(fill).collect()
    } else {
        rule.prerequisites.clone()
    };
    Some(Rule { prerequisites, recipe: rule.recipe.clone(), ..Rule::default() })
}
