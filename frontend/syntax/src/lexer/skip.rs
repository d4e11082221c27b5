//! Finds the ends of strings, comments and whole bodies without making tokens.

use memchr::{memchr2, memchr3, memmem};

use super::TokenKind;

/// The kind and the end of the string whose contents start at `at`. One left open runs to the end.
#[inline]
pub fn string(bytes: &[u8], mut at: usize) -> (TokenKind, usize) {
    let mut kind = TokenKind::String;
    while let Some(found) = bytes
        .get(at..)
        .and_then(|rest| memchr3(b'"', b'\\', b'$', rest))
    {
        at += found + 1;
        match bytes[at - 1] {
            b'"' => return (kind, at),
            b'$' => kind = TokenKind::Template,
            _ => at += 1,
        }
    }
    (kind, bytes.len())
}

#[inline]
pub fn line_end(bytes: &[u8], at: usize) -> usize {
    memchr2(b'\n', b'\r', &bytes[at..]).map_or(bytes.len(), |found| at + found)
}

/// The end of the block comment whose contents start at `at`, if it has one.
pub fn block_comment_end(bytes: &[u8], at: usize) -> Option<usize> {
    memmem::find(&bytes[at..], b"*/").map(|found| at + found + 2)
}

/// Where the `}` is that closes the body whose contents start at `at`; else the end of the text.
pub fn closing_brace(bytes: &[u8], mut at: usize) -> usize {
    let mut depth = 1;
    while let Some(found) = bytes[at..]
        .iter()
        .position(|byte| matches!(byte, b'{' | b'}' | b'"' | b'/'))
    {
        at += found + 1;
        match (bytes[at - 1], bytes.get(at)) {
            (b'{', _) => depth += 1,
            (b'}', _) if depth == 1 => return at - 1,
            (b'}', _) => depth -= 1,
            (b'"', _) => at = string(bytes, at).1,
            (_, Some(b'/')) => at = line_end(bytes, at),
            (_, Some(b'*')) => at = block_comment_end(bytes, at + 1).unwrap_or(bytes.len()),
            _ => {}
        }
    }
    bytes.len()
}
