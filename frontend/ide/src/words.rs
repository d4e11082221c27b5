//! Which words a text may hold, so that a search need not read the others.

use std::hash::BuildHasher;

use memchr::memmem;
use rustc_hash::FxBuildHasher;

/// The short hash of each word, comments and strings included. It errs only towards yes.
pub struct Words(Box<[u16]>);

impl Words {
    pub fn of(text: &str) -> Self {
        let mut seen = [0_u64; 1 << 10];
        let mut hashes = Vec::new();
        for word in text.as_bytes().split(|byte| !is_word_byte(*byte)) {
            if !word.is_empty() {
                let hash = hash(word);
                let (slot, bit) = (&mut seen[usize::from(hash >> 6)], 1 << (hash & 63));
                if *slot & bit == 0 {
                    *slot |= bit;
                    hashes.push(hash);
                }
            }
        }
        hashes.sort_unstable();
        Self(hashes.into())
    }

    pub fn may_hold(&self, word: &str) -> bool {
        self.0.binary_search(&hash(word.as_bytes())).is_ok()
    }

    pub fn weight(&self) -> usize {
        size_of::<Self>() + size_of_val(&*self.0)
    }
}

fn hash(word: &[u8]) -> u16 {
    (FxBuildHasher.hash_one(word) >> 16) as u16
}

pub(crate) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Where `word` starts in `text`, wherever it is no part of a longer one.
pub(crate) fn find<'t>(text: &'t str, word: &'t str) -> impl Iterator<Item = u32> {
    let bytes = text.as_bytes();
    let is_apart = move |at: usize| !bytes.get(at).copied().is_some_and(is_word_byte);
    memmem::find_iter(bytes, word)
        .filter(move |start| is_apart(start.wrapping_sub(1)) && is_apart(start + word.len()))
        .map(|start| start as u32)
}
