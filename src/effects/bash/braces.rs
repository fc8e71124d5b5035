//! Brace expansion, which comes before every other.

use crate::effects::value::WORD;
use crate::shell::Piece;

/// In characters and pieces, over all the words that one word gives.
const MAX_ATOMS: usize = 1 << 20;
const MAX_DEPTH: usize = 32;
/// A longer sequence of numbers is rated as any number.
const MAX_SEQUENCE: u64 = 256;

#[derive(Clone, Copy)]
enum Atom<'p> {
    Char(char),
    Piece(&'p Piece),
}

pub fn may_expand(pieces: &[Piece]) -> bool {
    let has = |test: fn(&str) -> bool| pieces.iter().any(|piece| matches!(piece, Piece::Literal(text) if test(text)));
    has(|text| text.bytes().any(|byte| byte == b'{')) && has(|text| text.contains(',') || text.contains(".."))
}

/// The words that a word's braces give, or `None` where they are too many.
pub fn expand(pieces: &[Piece]) -> Option<Vec<Vec<Fragment<'_>>>> {
    let mut atoms = Vec::new();
    for piece in pieces {
        match piece {
            Piece::Literal(text) => atoms.extend(text.chars().map(Atom::Char)),
            _ => atoms.push(Atom::Piece(piece)),
        }
    }
    let mut budget = MAX_ATOMS;
    Some(product(&atoms, 0, &mut budget)?.iter().map(|atoms| assemble(atoms)).collect())
}

/// A piece of an expanded word: new text, or a piece of the old word.
pub type Fragment<'p> = std::borrow::Cow<'p, Piece>;

fn assemble<'p>(atoms: &[Atom<'p>]) -> Vec<Fragment<'p>> {
    let mut pieces = Vec::new();
    for atom in atoms {
        match (atom, pieces.last_mut()) {
            (Atom::Char(c), Some(Fragment::Owned(Piece::Literal(text)))) => text.push(*c),
            (Atom::Char(c), _) => pieces.push(Fragment::Owned(Piece::Literal(c.to_string()))),
            (Atom::Piece(piece), _) => pieces.push(Fragment::Borrowed(*piece)),
        }
    }
    pieces
}

fn product<'p>(atoms: &[Atom<'p>], depth: usize, budget: &mut usize) -> Option<Vec<Vec<Atom<'p>>>> {
    (depth < MAX_DEPTH).then_some(())?;
    let mut words = vec![Vec::new()];
    let separators = separators(atoms);
    let mut at = 0;
    while at < atoms.len() {
        let marks = &separators[at];
        let mut alternatives = Vec::new();
        if marks.len() > 1 {
            for (start, end) in std::iter::once(&at).chain(marks).zip(marks) {
                alternatives.extend(product(&atoms[start + 1..*end], depth + 1, budget)?);
            }
        } else if let Some(items) = marks.first().and_then(|end| sequence(&atoms[at + 1..*end])) {
            alternatives = items.iter().map(|item| item.chars().map(Atom::Char).collect()).collect();
        } else {
            *budget = budget.checked_sub(words.len())?;
            words.iter_mut().for_each(|word| word.push(atoms[at]));
            at += 1;
            continue;
        }
        let mut longer = Vec::new();
        for (word, alternative) in
            words.iter().flat_map(|word| alternatives.iter().map(move |alternative| (word, alternative)))
        {
            *budget = budget.checked_sub(word.len() + alternative.len() + 1)?;
            longer.push([&word[..], alternative].concat());
        }
        words = longer;
        at = marks.last()? + 1;
    }
    Some(words)
}

/// For each `{` that is closed, the places of its commas and of its `}`.
fn separators(atoms: &[Atom]) -> Vec<Vec<usize>> {
    let mut separators = vec![Vec::new(); atoms.len()];
    let mut open: Vec<(usize, Vec<usize>)> = Vec::new();
    for (at, atom) in atoms.iter().enumerate() {
        match atom {
            Atom::Char('{') => open.push((at, Vec::new())),
            Atom::Char(',') => open.last_mut().into_iter().for_each(|(_, marks)| marks.push(at)),
            Atom::Char('}') => {
                open.pop().into_iter().for_each(|(start, marks)| separators[start] = [marks, vec![at]].concat())
            }
            _ => {}
        }
    }
    separators
}

fn sequence(atoms: &[Atom]) -> Option<Vec<String>> {
    (atoms.len() < 64).then_some(())?;
    let text: String =
        atoms.iter().map(|atom| if let Atom::Char(c) = atom { Some(*c) } else { None }).collect::<Option<_>>()?;
    let (first, last, step) = match text.split("..").collect::<Vec<_>>()[..] {
        [first, last] => (first, last, 1),
        [first, last, step] => (first, last, step.parse::<i32>().ok()?.unsigned_abs().max(1) as usize),
        _ => return None,
    };
    let letter = |text: &str| {
        matches!(text.as_bytes(), [byte] if byte.is_ascii_alphabetic()).then(|| i64::from(text.as_bytes()[0]))
    };
    let letters = letter(first).zip(letter(last));
    let (from, to) = letters.or_else(|| first.parse().ok().zip(last.parse().ok()))?;
    if from.abs_diff(to) > MAX_SEQUENCE {
        return Some(vec![WORD.into()]);
    }
    let padded = [first, last].iter().any(|end| end.len() > 1 && end.starts_with('0'));
    let width = if padded { first.len().max(last.len()) } else { 0 };
    let numbers = (0..=from.abs_diff(to) as i64)
        .step_by(step)
        .map(|offset| if from <= to { from + offset } else { from - offset });
    Some(
        numbers
            .map(|number| if letters.is_some() { (number as u8 as char).into() } else { format!("{number:0width$}") })
            .collect(),
    )
}
