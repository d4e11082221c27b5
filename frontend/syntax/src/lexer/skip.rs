//! Finds the ends of strings, comments and whole bodies without making tokens.

use memchr::memmem;
use wide::u8x16;

use super::TokenKind;

/// The bytes that are looked at together. So many make a search's one branch predictable.
const WINDOW: usize = 64;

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
    while at < bytes.len() {
        let (start, mut found) = (at, matches(bytes, at, *b"{}\"/"));
        at += WINDOW;
        while found != 0 {
            let next = start + found.trailing_zeros() as usize + 1;
            let end = match (bytes[next - 1], bytes.get(next)) {
                (b'"', _) => string(bytes, next).1,
                (b'/', Some(b'/')) => line_end(bytes, next),
                (b'/', Some(b'*')) => block_comment_end(bytes, next + 1).unwrap_or(bytes.len()),
                (byte, _) => {
                    depth += i64::from(byte == b'{') - i64::from(byte == b'}');
                    if depth == 0 {
                        return next - 1;
                    }
                    next
                }
            };
            if end >= at {
                at = end;
                break;
            }
            found &= u64::MAX << (end - start);
        }
    }
    bytes.len()
}

/// The first of `needles` from `at` on. It is seldom far, so a call to `memchr` would cost more
/// than the search.
#[inline(always)]
fn find<const N: usize>(bytes: &[u8], mut at: usize, needles: [u8; N]) -> Option<usize> {
    while at < bytes.len() {
        match matches(bytes, at, needles) {
            0 => at += WINDOW,
            found => return Some(at + found.trailing_zeros() as usize),
        }
    }
    None
}

/// A bit for each byte of the window at `at` that is one of `needles`.
#[inline(always)]
fn matches<const N: usize>(bytes: &[u8], at: usize, needles: [u8; N]) -> u64 {
    let Some(window) = bytes[at..].first_chunk::<WINDOW>() else {
        let bit = |byte| u64::from(needles.contains(byte));
        return (bytes[at..].iter().rev()).fold(0, |found, byte| found << 1 | bit(byte));
    };
    let mut found = 0;
    for (index, chunk) in window.as_chunks::<16>().0.iter().enumerate() {
        let mut any = u8x16::ZERO;
        for needle in needles {
            any |= u8x16::from(*chunk).simd_eq(u8x16::splat(needle));
        }
        found |= u64::from(any.to_bitmask()) << (16 * index);
    }
    found
}
