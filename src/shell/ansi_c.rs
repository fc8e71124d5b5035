//! The escapes of `$'…'`.

/// Decodes the text between the quotes. Bytes that form no character become U+FFFD.
pub(super) fn decode(text: &str) -> String {
    let mut decoded = Vec::with_capacity(text.len());
    let mut rest = text.as_bytes();
    while let Some(byte) = rest.split_off_first() {
        match byte {
            b'\\' => push_escape(&mut rest, &mut decoded),
            _ => decoded.push(*byte),
        }
    }
    // Bash keeps the result as a C string, so a NUL ends it.
    let length = decoded.iter().position(|&byte| byte == 0).unwrap_or(decoded.len());
    String::from_utf8_lossy(&decoded[..length]).into_owned()
}

/// Decodes the escape whose backslash stood just before `rest`.
fn push_escape(rest: &mut &[u8], decoded: &mut Vec<u8>) {
    if let Some(value) = take_number(rest, 8, 3) {
        return decoded.push(value as u8);
    }
    let Some(&letter) = rest.split_off_first() else { return decoded.push(b'\\') };
    let byte = match letter {
        b'a' => Some(0x07),
        b'b' => Some(0x08),
        b'e' | b'E' => Some(0x1b),
        b'f' => Some(0x0c),
        b'n' => Some(b'\n'),
        b'r' => Some(b'\r'),
        b't' => Some(b'\t'),
        b'v' => Some(0x0b),
        b'\\' | b'\'' | b'"' | b'?' => Some(letter),
        b'c' => take_control(rest),
        b'x' if take_byte(rest, b'{') => {
            let value = take_number(rest, 16, usize::MAX).unwrap_or(0);
            take_byte(rest, b'}');
            Some(value as u8)
        }
        b'x' => take_number(rest, 16, 2).map(|value| value as u8),
        b'u' | b'U' => match take_number(rest, 16, if letter == b'u' { 4 } else { 8 }) {
            // Bash writes nothing for a value that does not fit in 31 bits.
            Some(0x8000_0000..) => return,
            Some(value) => {
                let character = char::from_u32(value).unwrap_or(char::REPLACEMENT_CHARACTER);
                return decoded.extend(character.encode_utf8(&mut [0; 4]).bytes());
            }
            None => None,
        },
        _ => None,
    };
    match byte {
        Some(byte) => decoded.push(byte),
        None => decoded.extend([b'\\', letter]),
    }
}

fn take_byte(rest: &mut &[u8], byte: u8) -> bool {
    rest.first() == Some(&byte) && rest.split_off_first().is_some()
}

fn take_control(rest: &mut &[u8]) -> Option<u8> {
    let letter = *rest.split_off_first()?;
    if letter == b'\\' {
        take_byte(rest, b'\\');
    }
    Some(if letter == b'?' { 0x7f } else { letter & 0x1f })
}

fn take_number(rest: &mut &[u8], radix: u32, max_digits: usize) -> Option<u32> {
    let digits = rest.iter().take(max_digits).map_while(|&byte| char::from(byte).to_digit(radix));
    let (count, value) =
        digits.fold((0, 0_u32), |(count, value), digit| (count + 1, value.wrapping_mul(radix) | digit));
    *rest = &rest[count..];
    (count > 0).then_some(value)
}
