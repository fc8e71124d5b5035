//! SQL, rated by the keywords of its statements.

use super::Run;
use crate::effects::Effect;
use crate::effects::value::{Value, readable};
use crate::rules;
use crate::workspace::Text;

/// In rising order of concern.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    Read,
    Unknown,
    Change,
    Destroy,
}

/// The functions and keywords that may come before `(` in a query that only reads.
const PURE_CALLS: &str = "abs all and any array array_agg array_length as avg between by case cast ceil char_length \
    coalesce concat convert count cube current_database current_schema current_setting database date date_format \
    date_part date_trunc datetime decimal dense_rank distinct else except exists explain extract filter first_value floor \
    foreign_key_list from greatest group group_concat having hex if ifnull in index_info index_list instr intersect \
    interval join json_agg json_array_length json_build_object json_each json_extract json_group_array json_object \
    jsonb_agg jsonb_array_length jsonb_build_object jsonb_pretty julianday lag lateral lead least left length like lower \
    max min not now nullif numeric on or over percentile_cont pg_database_size pg_relation_size pg_size_pretty \
    pg_total_relation_size printf quote rank replace right rollup round row_number select split_part stddev strftime \
    string_agg substr substring sum table_info table_xinfo then to_char to_date to_timestamp trim typeof union unnest \
    upper user using values varchar version when where";
const READING_DOT_COMMANDS: &[&str] = &[
    ".tables",
    ".schema",
    ".fullschema",
    ".indexes",
    ".indices",
    ".databases",
    ".dbinfo",
    ".headers",
    ".header",
    ".mode",
    ".width",
    ".dump",
    ".quit",
    ".exit",
    ".timer",
];

impl Run<'_, '_> {
    pub fn sql(&mut self, sql: &Value) {
        if let Some(file) = sql.source_file() {
            return self.sql_file(&file);
        }
        self.has_code = true;
        self.check_code(sql);
        let classes = classes(&sql.text);
        if classes.contains(&Class::Unknown) {
            self.doubt("it runs SQL that the rules can't rate");
        }
        let rule = match classes.into_iter().max() {
            // Its functions can still write other files.
            Some(Class::Destroy | Class::Change) if self.has_scratch_database => {
                return self.doubt("it changes a scratch database");
            }
            Some(Class::Destroy) => &rules::DATABASE_DESTROY,
            Some(Class::Change) => &rules::DATABASE_CHANGE,
            _ => return,
        };
        // The whole command says which database, and SQL from a pipe or a file is no part of it.
        let action = &self.shell.actions[self.action];
        let command =
            action.exact.then(|| format!("{} with {}", action.text, sql.text)).filter(|command| command.len() < 500);
        let pattern = command.and_then(|command| self.in_context(command));
        let subject = readable(&sql.text.split_whitespace().take(4).collect::<Vec<_>>().join(" "));
        self.add(Effect::Act { rule, subject, pattern });
    }

    pub fn sql_file(&mut self, file: &Value) {
        self.has_code = true;
        if file.is("-") {
            return self.sql(self.stdin);
        }
        for place in self.places(file, true) {
            let disk = &self.shell.disk;
            match disk.text(&place.real) {
                Text::Known(text) if !disk.is_secret(&place) => self.sql(&text.into()),
                _ => self.doubt(format!("the SQL in {} can't be read", disk.display(&place.real))),
            }
        }
    }
}

/// The class of each statement.
fn classes(sql: &str) -> Vec<Class> {
    let mut classes = Vec::new();
    let mut words: Vec<String> = Vec::new();
    let mut rest = sql.trim_start();
    while let Some(first) = rest.chars().next() {
        let until = |end: &str, from: usize| rest[from..].find(end).map_or(rest.len(), |at| from + at + end.len());
        let length = match first {
            '-' if rest.starts_with("-- ") => until("\n", 0),
            '/' if rest.starts_with("/*") && !rest.starts_with("/*!") => {
                // Dialects disagree on whether comments nest.
                classes.extend(rest[2..until("*/", 2)].contains("/*").then_some(Class::Unknown));
                until("*/", 2)
            }
            '\'' | '"' | '`' => {
                // They also disagree on whether a backslash ends a string.
                let length = until(&rest[..1], 1);
                classes.extend(rest[..length].contains('\\').then_some(Class::Unknown));
                length
            }
            '\\' | '.' if first == '\\' || words.is_empty() => {
                let line = &rest[..until("\n", 0)];
                classes.push(if is_reading_meta_command(line) { Class::Read } else { Class::Unknown });
                line.len()
            }
            '#' | '$' => {
                classes.push(Class::Unknown);
                1
            }
            ';' => {
                classes.push(statement(&std::mem::take(&mut words)));
                1
            }
            _ => {
                let length =
                    rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len()).max(first.len_utf8());
                words.push(rest[..length].to_lowercase());
                length
            }
        };
        rest = rest[length..].trim_start();
    }
    classes.push(statement(&words));
    classes
}

fn is_reading_meta_command(line: &str) -> bool {
    let name = line.split_whitespace().next().unwrap_or_default().trim_end_matches(['+', ';']);
    let describes =
        name.starts_with("\\d") || matches!(name, "\\l" | "\\x" | "\\q" | "\\G" | "\\conninfo" | "\\timing");
    (describes || READING_DOT_COMMANDS.contains(&name)) && !line.contains('`') && line.matches('\\').count() <= 1
}

fn statement(words: &[String]) -> Class {
    // A keyword followed by `(` is a function, such as `replace(…)`.
    let has = |keywords: &[&str]| {
        (0..words.len())
            .any(|at| keywords.contains(&words[at].as_str()) && words.get(at + 1).is_none_or(|next| next != "("))
    };
    let calls_unknown = || {
        words.windows(2).any(|pair| {
            pair[1] == "("
                && pair[0].starts_with(char::is_alphabetic)
                && !PURE_CALLS.split(' ').any(|name| name == pair[0])
        })
    };
    match words.iter().map(String::as_str).find(|word| *word != "(") {
        None | Some("show" | "describe" | "desc" | "use" | "begin" | "commit" | "rollback" | "end")
            if !has(&["drop", "delete", "update"]) =>
        {
            Class::Read
        }
        Some(
            "create" | "insert" | "grant" | "revoke" | "merge" | "replace" | "rename" | "reindex" | "vacuum"
            | "refresh",
        ) => Class::Change,
        _ if has(&["drop", "truncate"])
            || has(&["delete"]) && !has(&["references"])
            || has(&["update"]) && has(&["set"]) && !has(&["where"]) =>
        {
            Class::Destroy
        }
        _ if has(&["insert", "update", "alter", "into"]) => Class::Change,
        Some("select" | "with" | "explain" | "table" | "values") if !calls_unknown() => Class::Read,
        Some("pragma") if !has(&["="]) && !calls_unknown() => Class::Read,
        _ => Class::Unknown,
    }
}
