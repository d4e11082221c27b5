//! Finds the end of a word and its kind, eight bytes at a time.

use super::TokenKind::{self, *};

const ONES: u64 = u64::MAX / 0xff;
const HIGH_BITS: u64 = ONES * 0x80;

/// Longer contextual words, such as `interface`, are rare enough to be compared as text.
#[rustfmt::skip]
pub const KEYWORDS: &[(&str, TokenKind)] = &[
    ("as", As), ("assert", Assert), ("async", Async), ("await", Await), ("break", Break),
    ("catch", Catch), ("channel", Channel), ("continue", Continue), ("else", Else), ("enum", Enum),
    ("export", Export), ("extern", Extern), ("false", False), ("finally", Finally), ("fn", Fn),
    ("for", For), ("if", If), ("import", Import), ("in", In), ("is", Is), ("let", Let),
    ("loop", Loop), ("match", Match), ("mut", Mut), ("null", Null), ("parallel", Parallel),
    ("return", Return), ("routine", Routine), ("serve", Serve), ("spawn", Spawn),
    ("struct", Struct), ("test", Test), ("throw", Throw), ("true", True), ("try", Try),
    ("type", Type), ("unsafe", Unsafe), ("while", While), ("with", With),
];

/// A perfect hash table, keyed by a word's bytes as one integer.
struct KeywordTable {
    multiplier: u64,
    words: [u64; 256],
    kinds: [TokenKind; 256],
}

static TABLE: KeywordTable = {
    let mut multiplier: u64 = 1;
    loop {
        multiplier = multiplier.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        if let Some(table) = KeywordTable::without_collisions(multiplier) {
            break table;
        }
    }
};

impl KeywordTable {
    const fn without_collisions(multiplier: u64) -> Option<KeywordTable> {
        let mut table = KeywordTable {
            multiplier,
            words: [0; 256],
            kinds: [Name; 256],
        };
        let mut rest = KEYWORDS;
        while let [(word, kind), others @ ..] = rest {
            let word = padded(word.as_bytes());
            let slot = table.slot(word);
            if table.words[slot] != 0 {
                return None;
            }
            table.words[slot] = word;
            table.kinds[slot] = *kind;
            rest = others;
        }
        Some(table)
    }

    const fn slot(&self, word: u64) -> usize {
        (word.wrapping_mul(self.multiplier) >> 56) as usize
    }

    #[inline]
    fn kind(&self, word: u64) -> TokenKind {
        let slot = self.slot(word);
        std::hint::select_unpredictable(self.words[slot] == word, self.kinds[slot], Name)
    }
}

/// The kind and the end of the word that starts at `start`.
#[inline(always)]
pub fn word(bytes: &[u8], start: usize) -> (TokenKind, usize) {
    let head = eight(bytes, start);
    let length = word_length(head);
    if length < 8 {
        return (TABLE.kind(head & ((1 << (8 * length)) - 1)), start + length);
    }
    let mut end = start + 8;
    loop {
        let more = word_length(eight(bytes, end));
        end += more;
        if more < 8 {
            return (
                if end - start == 8 {
                    TABLE.kind(head)
                } else {
                    Name
                },
                end,
            );
        }
    }
}

/// The end of the run of spaces at `at`.
#[inline]
pub fn spaces_end(bytes: &[u8], mut at: usize) -> usize {
    loop {
        let spaces = (eight(bytes, at) ^ (ONES * b' ' as u64)).trailing_zeros() as usize / 8;
        at += spaces;
        if spaces < 8 {
            return at;
        }
    }
}

/// How many of these bytes, from the first, are letters, digits or `_`.
#[inline]
fn word_length(eight: u64) -> usize {
    // With its high bit clear, no byte carries into the next.
    let within = |bytes: u64, first: u8, last: u8| {
        (bytes + ONES * (0x80 - first) as u64) & !(bytes + ONES * (0x7f - last) as u64)
    };
    let ascii = eight & !HIGH_BITS;
    let lowercase = ascii | (ONES * 0x20);
    let in_word =
        within(lowercase, b'a', b'z') | within(ascii, b'0', b'9') | within(ascii, b'_', b'_');
    ((!in_word | eight) & HIGH_BITS).trailing_zeros() as usize / 8
}

#[inline]
fn eight(bytes: &[u8], at: usize) -> u64 {
    let rest = &bytes[at..];
    rest.first_chunk()
        .map_or_else(|| padded(rest), |chunk| u64::from_le_bytes(*chunk))
}

#[cold]
const fn padded(short: &[u8]) -> u64 {
    let mut chunk = [0; 8];
    chunk.split_at_mut(short.len()).0.copy_from_slice(short);
    u64::from_le_bytes(chunk)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_keyword_is_known_only_as_a_whole_word() {
        for &(keyword, kind) in KEYWORDS {
            assert_eq!(
                word(format!("{keyword}(").as_bytes(), 0),
                (kind, keyword.len())
            );
            assert_eq!(
                word(format!("{keyword}_").as_bytes(), 0),
                (Name, keyword.len() + 1)
            );
        }
    }

    #[test]
    fn a_word_ends_at_the_first_other_byte_wherever_that_is() {
        for length in 1..20 {
            for byte in 0..=u8::MAX {
                let text = [vec![b'x'; length], vec![byte]].concat();
                let continues = byte.is_ascii_alphanumeric() || byte == b'_';
                assert_eq!(
                    word(&text, 0).1,
                    length + usize::from(continues),
                    "{text:?}"
                );
            }
        }
    }
}
