//! Shell globs: matching a name, and expanding a pattern on the disk.

use ::glob::{MatchOptions, Pattern};

use super::{Disk, Kind, path};

#[derive(Debug, Clone)]
pub struct Glob {
    pattern: Pattern,
    ignore_case: bool,
}

impl Glob {
    /// `*` also matches `/`, as it does for `find -path` and `case`. Forms that the library lacks give `None`.
    pub fn new(text: &str, ignore_case: bool) -> Option<Self> {
        if text.contains("[:") || text.contains('\\') {
            return None;
        }
        let mut text = text.replace("[^", "[!");
        while text.contains("**") {
            text = text.replace("**", "*");
        }
        // The library backtracks at each star.
        if text.matches('*').count() > 8 {
            return None;
        }
        // To the shell an unclosed bracket is an ordinary character.
        let pattern = Pattern::new(&text).or_else(|_| Pattern::new(&text.replace('[', "[[]"))).ok()?;
        Some(Self { pattern, ignore_case })
    }

    /// Makes a text match only itself.
    pub fn escape(text: &str) -> String {
        Pattern::escape(text)
    }

    pub fn matches(&self, text: &str) -> bool {
        self.pattern.matches_with(text, MatchOptions { case_sensitive: !self.ignore_case, ..MatchOptions::new() })
    }
}

impl Disk<'_> {
    /// The paths that bash would put in place of a pattern, or `None` where that can't be told.
    pub fn expand_glob(&self, folder: &str, pattern: &str) -> Option<Vec<String>> {
        let mut found = vec![if pattern.starts_with('/') { "/".to_owned() } else { String::new() }];
        for component in pattern.split('/').filter(|component| !component.is_empty()) {
            if !component.contains(['*', '?', '[', '\\']) {
                found.iter_mut().for_each(|spelt| *spelt = path::join(spelt, component));
                continue;
            }
            let glob = Glob::new(component, false)?;
            let mut matches = Vec::new();
            for spelt in &found {
                let children = self.children(&self.place(folder, spelt, true)?.real)?;
                let visible = children.iter().filter(|(name, _)| component.starts_with('.') || !name.starts_with('.'));
                matches.extend(visible.filter(|(name, _)| glob.matches(name)).map(|(name, _)| path::join(spelt, name)));
            }
            found = matches;
        }
        if pattern.ends_with('/') {
            found.iter_mut().for_each(|spelt| spelt.push('/'));
        }
        if !path::name(pattern).contains(['*', '?', '[']) {
            let kind = |spelt: &str| self.place(folder, spelt, false).map(|place| self.kind(&place.real));
            found.retain(|spelt| match kind(spelt) {
                Some(kind) if pattern.ends_with('/') => kind == Kind::Folder,
                kind => kind != Some(Kind::Absent),
            });
        }
        found.sort_unstable();
        Some(found)
    }
}
