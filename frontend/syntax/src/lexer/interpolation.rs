//! Finds the interpolations of a string.

use crate::Span;

/// What lies between each `${` and its `}`, in the string at `token`. One that is open or empty
/// makes the whole string plain.
pub fn interpolations(text: &str, token: Span) -> Vec<Span> {
    ranges(token.text(text).as_bytes(), token.start).unwrap_or_default()
}

fn ranges(bytes: &[u8], offset: u32) -> Option<Vec<Span>> {
    let mut ranges = Vec::new();
    let mut at = 0;
    while let Some(found) = bytes
        .get(at..)
        .and_then(|rest| memchr::memchr2(b'\\', b'$', rest))
    {
        at += found;
        at += match bytes[at..] {
            [b'$', b'{', ref rest @ ..] => {
                let mut depth = 1;
                let length = rest.iter().position(|&byte| {
                    depth += i32::from(byte == b'{') - i32::from(byte == b'}');
                    depth == 0
                })?;
                if rest[..length].trim_ascii().is_empty() {
                    return None;
                }
                let start = offset + at as u32 + 2;
                ranges.push(Span::new(start, start + length as u32));
                length + 3
            }
            [b'\\', ..] => 2,
            _ => 1,
        };
    }
    Some(ranges)
}
