//! Finds the ends of strings, comments and whole bodies without making tokens.

use memchr::memmem;
use wide::u8x16;

use super::TokenKind;

/// The kind and the end of the string whose contents start at `at`. One left open runs to the end.
#[inline]
pub fn string(bytes: &[u8], mut at: usize) -> (TokenKind, usize) {
    let mut kind = TokenKind::String;
    while let Some(found) = find(bytes, at, *b"\"\\$") {
        at = found + 1;
        match bytes[found] {
            b'"' => return (kind, at),
            b'$' => kind = TokenKind::Template,
            _ => at += 1,
        }
    }
    (kind, bytes.len())
}

#[inline]
pub fn line_end(bytes: &[u8], at: usize) -> usize {
    find(bytes, at, *b"\n\r").unwrap_or(bytes.len())
}

/// The end of the block comment whose contents start at `at`, if it has one.
pub fn block_comment_end(bytes: &[u8], at: usize) -> Option<usize> {
    memmem::find(&bytes[at..], b"*/").map(|found| at + found + 2)
}

/// Where the `}` is that closes the body whose contents start at `at`; else the end of the text.
pub fn closing_brace(bytes: &[u8], mut at: usize) -> usize {
    let mut depth = 1;
    while let Some(found) = find(bytes, at, *b"{}\"/") {
        at = found + 1;
        match (bytes[found], bytes.get(at)) {
            (b'"', _) => at = string(bytes, at).1,
            (b'/', Some(b'/')) => at = line_end(bytes, at),
            (b'/', Some(b'*')) => at = block_comment_end(bytes, at + 1).unwrap_or(bytes.len()),
            (byte, _) => {
                depth += i64::from(byte == b'{') - i64::from(byte == b'}');
                if depth == 0 {
                    return found;
                }
            }
        }
    }
    bytes.len()
}

/// The first of `needles` from `at` on. It is seldom far, so a call to `memchr` would cost more
/// than the search, and 64 bytes at a time make the loop's one branch predictable.
#[inline(always)]
fn find<const N: usize>(bytes: &[u8], mut at: usize, needles: [u8; N]) -> Option<usize> {
    while let Some(window) = bytes.get(at..)?.first_chunk::<64>() {
        let mut found = 0;
        for (index, chunk) in window.as_chunks::<16>().0.iter().enumerate() {
            let matches = needles.map(|needle| u8x16::from(*chunk).simd_eq(u8x16::splat(needle)));
            let any = matches.into_iter().fold(u8x16::ZERO, |any, one| any | one);
            found |= u64::from(any.to_bitmask()) << (16 * index);
        }
        if found != 0 {
            return Some(at + found.trailing_zeros() as usize);
        }
        at += 64;
    }
    let rest = bytes[at..].iter().position(|byte| needles.contains(byte));
    rest.map(|found| at + found)
}
