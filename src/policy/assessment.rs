//! What the rules make of a call.

use crate::effects::Script;
use crate::rules::{Risk, Rule};
use crate::shell::Span;
use crate::workspace::Changes;

/// A rule that applies to a part. Parts that only read have none.
#[derive(Debug, Clone)]
pub struct Finding {
    pub rule: &'static Rule,
    /// The rule's sentence, with the first few subjects named.
    pub reason: String,
    /// What would be lost, shown, sent or changed.
    pub subjects: Vec<String>,
    /// What an approval remembers, in words fit to show. The finding is approved when each pattern is, under this
    /// rule. With no pattern it can only be allowed once.
    pub patterns: Vec<String>,
}

/// A command, a redirect or a whole call of another tool: the unit that rules and approvals apply to.
#[derive(Debug, Clone, Default)]
pub struct Part {
    /// Where it stands in the command. A part of a script has the span of the command that runs the script.
    pub span: Span,
    /// Its words after expansion, quoted where needed and joined by spaces; for a redirect `> path`; for a file tool
    /// the path; else the tool's name.
    pub text: String,
    /// Whether `text` holds all that would run, with no value that is only known later.
    pub exact: bool,
    /// The wrapper, task or script call that runs it. It comes earlier in `Assessment::parts`.
    pub parent: Option<usize>,
    /// The entry of `Assessment::scripts` whose text this part runs.
    pub script: Option<usize>,
    /// For a file tool, each real path that its input may mean.
    pub paths: Vec<String>,
    /// The real paths that it is known to read, and those that it changes.
    pub reads: Vec<String>,
    pub changes: Vec<String>,
    /// Its effects in words, such as `deletes notes/plan.md`. Filled only under `Context::explain`.
    pub effects: Vec<String>,
    pub findings: Vec<Finding>,
    /// What the rules did not understand.
    pub open: Option<String>,
}

impl Part {
    /// The risk of what is understood.
    pub fn risk(&self) -> Risk {
        self.findings.iter().map(|finding| finding.rule.risk).max().unwrap_or(Risk::Safe)
    }
}

#[derive(Debug, Clone, Default)]
pub struct Assessment {
    pub parts: Vec<Part>,
    pub scripts: Vec<Script>,
    pub changes: Changes,
}

impl Assessment {
    /// The risk of the worst part that is understood.
    pub fn risk(&self) -> Risk {
        self.parts.iter().map(Part::risk).max().unwrap_or(Risk::Safe)
    }

    pub fn is_open(&self) -> bool {
        self.parts.iter().any(|part| part.open.is_some())
    }

    /// The first of the riskiest findings, with its part.
    pub fn worst(&self) -> Option<(&Part, &Finding)> {
        let findings = self.parts.iter().flat_map(|part| part.findings.iter().map(move |finding| (part, finding)));
        findings.min_by_key(|(_, finding)| std::cmp::Reverse(finding.rule.risk))
    }
}
