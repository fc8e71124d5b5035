//! The unknown command, and the tests for text from which bash can make a command that is not written there.

use super::{Chain, Command, CommandKind, Parameter, Piece, Pipeline, Span, Word};

pub(super) fn alone(command: Command) -> Chain {
    Chain { first: Pipeline { negated: false, commands: vec![command] }, rest: Vec::new(), background: false }
}

/// Stands for whatever bash might run from the text in `span`.
pub(super) fn unknown_command(span: Span) -> Chain {
    let parameter = Box::new(Parameter { prefix: None, name: String::new(), index: None, operation: None });
    let words = vec![Word { span, pieces: vec![Piece::Parameter { parameter, quoted: false }] }];
    alone(Command { span, kind: CommandKind::Simple { assignments: Vec::new(), words }, redirects: Vec::new() })
}

pub(super) fn unknown_piece(span: Span) -> Piece {
    Piece::Substitution { body: vec![unknown_command(span)], quoted: true }
}

/// Inside brackets, bash often puts the value of `$'…'` back unquoted. Tells whether that could change the syntax.
pub(super) fn decodes_to_syntax(written: &str, decoded: &str) -> bool {
    decoded.is_empty()
        || written.contains(['$', '`'])
        || decoded.contains(['$', '`', '\\', '"', '\'', '}', '(', ')', '<', '>'])
}

/// Some of bash's passes over arithmetic or a quoted operand do pair its single quotes. Tells whether an expansion
/// starts inside such a pair and may hold its end, so that those passes would see other text as unquoted.
pub(super) fn straddles_single_quote(pieces: &[Piece], written: &str) -> bool {
    let (mut quotes, mut starts_inside) = (0, false);
    for piece in pieces {
        match piece {
            Piece::Quoted(text) => quotes += text.matches('\'').count(),
            _ => starts_inside |= quotes > 0,
        }
    }
    starts_inside && written.matches('\'').count() > quotes
}

/// Brace expansion works on a word's source, before all else. Tells whether it could put an expansion together.
pub(super) fn braces_make_syntax(pieces: &[Piece], written: &str) -> bool {
    let literals =
        || pieces.iter().filter_map(|piece| if let Piece::Literal(text) = piece { Some(text) } else { None });
    if !literals().any(|text| text.contains('{')) {
        return false;
    }
    // `{$,}[…]` becomes `$[…]`.
    let frees_dollar = literals().any(|text| text.contains("$,") || text.contains("$}"));
    // A backslash and a backtick lie between the cases, so `{Z..a}` yields them.
    let spans_cases = literals().flat_map(|text| text.as_bytes().windows(5)).any(|window| {
        matches!(window, [b'{', b'A'..=b'Z', b'.', b'.', b'a'..=b'z'] | [b'{', b'a'..=b'z', b'.', b'.', b'A'..=b'Z'])
    });
    // It pairs the quotes in `"${a#'"'}"` wrongly, and may then split the word inside them.
    let nests_quotes = written.contains('\'')
        && pieces.iter().any(|piece| {
            matches!(piece, Piece::Parameter { parameter, quoted: true }
                if parameter.operation.is_some() || parameter.index.is_some())
        });
    frees_dollar || spans_cases || nests_quotes
}

/// Bash tells an assignment from a command's name by a rougher search for the `]`, which a substitution can mislead.
pub(super) fn subscript_may_end_elsewhere(written: &str) -> bool {
    let misleads = written.contains(['\'', '"', '\\', '[', ']', '#', '\n']);
    written.contains("<(") || written.contains(">(") || (misleads && written.contains("$("))
}

/// Bash expands an array element's subscript twice, so quotes in it can hide a substitution from the first reading.
pub(super) fn subscript_expands_again(written: &str) -> bool {
    written.contains(['\'', '"', '\\']) && (written.contains(['`', '(']) || written.contains("$'"))
}

/// Bash expands the word after `>&` a second time when it turns out to name a file.
pub(super) fn target_expands_again(target: &Word) -> bool {
    target.pieces.iter().any(|piece| matches!(piece, Piece::Quoted(text) if text.contains(['$', '`', '('])))
}

/// Bash 5.2 prints a substitution's commands, redirects last, and runs the print. Tells whether a command's name that
/// followed a redirect would then be read as syntax.
pub(super) fn name_changes_when_first(name: &Word) -> bool {
    const RESERVED: &[&str] = &[
        "!", "{", "}", "[[", "]]", "case", "coproc", "do", "done", "elif", "else", "esac", "fi", "for", "function",
        "if", "select", "then", "time", "until", "while",
    ];
    matches!(name.pieces.first(), Some(Piece::Literal(text))
        if RESERVED.contains(&text.as_str()) || text.find('[').is_some_and(|at| at > 0))
}
