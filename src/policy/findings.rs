//! Gathers the findings of one part, one for each rule.

use super::Finding;
use crate::effects::{is_known, readable};
use crate::rules::{Risk, Rule};
use crate::workspace::Disk;

/// A list this long may have been cut, so it can't be approved for good.
const MAX_SUBJECTS: usize = 100;
const SUBJECTS_IN_REASON: usize = 4;
const MAX_SUBJECT_CHARS: usize = 200;

#[derive(Default)]
pub struct Findings {
    /// Each with whether all of it has a pattern.
    found: Vec<(Finding, bool)>,
    doubt: Option<String>,
}

impl Findings {
    pub fn doubt(&mut self, doubt: &str) {
        self.doubt.get_or_insert_with(|| format!("Not understood: {}.", shortened(doubt)));
    }

    pub fn add(&mut self, rule: &'static Rule, subject: &str, pattern: Option<&str>) {
        let index = self.found.iter().position(|(finding, _)| finding.rule.id == rule.id).unwrap_or_else(|| {
            self.found
                .push((Finding { rule, reason: String::new(), subjects: Vec::new(), patterns: Vec::new() }, true));
            self.found.len() - 1
        });
        let (finding, approvable) = &mut self.found[index];
        *approvable &= pattern.is_some() && finding.subjects.len().max(finding.patterns.len()) < MAX_SUBJECTS - 1;
        for (list, item) in [
            (&mut finding.subjects, shortened(subject)),
            (&mut finding.patterns, pattern.unwrap_or_default().to_owned()),
        ] {
            if !item.is_empty() && list.len() < MAX_SUBJECTS && !list.contains(&item) {
                list.push(item);
            }
        }
    }

    /// A finding on a path, whose approval covers that path alone.
    pub fn add_path(&mut self, rule: &'static Rule, disk: &Disk, real: &str) {
        let name = disk.display(real);
        self.add_with_pattern(rule, &name, &name);
    }

    pub fn add_with_pattern(&mut self, rule: &'static Rule, name: &str, pattern: &str) {
        self.add(rule, &readable(name), (is_known(pattern) && !pattern.contains('…')).then_some(pattern));
    }

    pub fn finish(mut self) -> (Vec<Finding>, Option<String>) {
        // "Nothing is lost for good" must not stand beside a loss.
        if self.found.iter().any(|(finding, _)| finding.rule.risk > Risk::Low) {
            self.found.retain(|(finding, _)| finding.rule.risk > Risk::Low);
        }
        let finish = |(mut finding, approvable): (Finding, bool)| {
            if !approvable || finding.rule.risk == Risk::Critical {
                finding.patterns.clear();
            }
            let (named, more) = finding.subjects.split_at(finding.subjects.len().min(SUBJECTS_IN_REASON));
            let more = match more.len() {
                0 => String::new(),
                _ if finding.subjects.len() == MAX_SUBJECTS => " and many more".into(),
                count => format!(" and {count} more"),
            };
            finding.reason =
                [finding.rule.reason, if named.is_empty() { "" } else { ": " }, &named.join(", "), &more, "."].concat();
            finding
        };
        (self.found.into_iter().map(finish).collect(), self.doubt)
    }
}

fn shortened(text: &str) -> String {
    text.char_indices().nth(MAX_SUBJECT_CHARS).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}
