//! `perl -pe 's/…/…/'`, which is only sed by another name. Any other Perl is open.

use crate::effects::run::Run;
use crate::effects::spec::Invocation;
use crate::effects::spec::format::Role;
use crate::effects::value::texts;

pub fn perl(run: &mut Run, call: &Invocation) {
    if !call.has("-e") {
        return run.operands(call);
    }
    let substitutes = call.values("-e").all(|code| code.known().and_then(only_substitutes).is_some());
    // Perl opens a name such as `date|` as a command.
    if !substitutes || texts(&call.operands).any(|file| file.contains(['|', '<', '>'])) {
        run.take_all(Role::Open, call.values("-e").take(1));
    }
    if call.values("-i").any(|suffix| suffix.text.contains(['/', '*'])) {
        run.doubt("perl puts its backups elsewhere");
    }
    run.take_all(if call.has("-i") { Role::Edit } else { Role::Show }, &call.operands);
    run.has_code = true;
}

fn only_substitutes(mut code: &str) -> Option<()> {
    while let Some(rest) = Some(code.trim_start_matches([' ', '\n', ';'])).filter(|rest| !rest.is_empty()) {
        let rest = rest.strip_prefix('s')?;
        let delimiter = rest.chars().next().filter(|c| "/|#!,~".contains(*c))?;
        let rest = after_plain_text(after_plain_text(&rest[1..], delimiter)?, delimiter)?;
        code = rest.trim_start_matches(['g', 'i', 'm', 's', 'x']);
        (code.is_empty() || code.starts_with([' ', '\n', ';'])).then_some(())?;
    }
    Some(())
}

/// What follows a pattern or replacement that holds no code and no variable but the groups of the match.
fn after_plain_text(text: &str, delimiter: char) -> Option<&str> {
    let mut characters = text.char_indices();
    loop {
        let (at, c) = characters.next()?;
        let rest = &text[at + c.len_utf8()..];
        let is_plain = match c {
            _ if c == delimiter => return Some(rest),
            '\\' => characters.next().is_some(),
            '(' => !["?{", "??{", "*{"].iter().any(|code| rest.starts_with(code)),
            '@' => !rest.starts_with(|next: char| next.is_alphanumeric() || "{$_:-+".contains(next)),
            '$' => {
                let braced = rest.strip_prefix('{').and_then(|inner| inner.get(1..)?.strip_prefix('}'));
                let after = braced.or_else(|| Some(rest.trim_start_matches(|c: char| c.is_ascii_digit())));
                let is_group = after
                    .filter(|after| after.len() < rest.len())
                    .is_some_and(|after| !["[", "{", "->"].iter().any(|subscript| after.starts_with(subscript)));
                is_group || rest.starts_with([delimiter, ')', '|'])
            }
            _ => true,
        };
        is_plain.then_some(())?;
    }
}
