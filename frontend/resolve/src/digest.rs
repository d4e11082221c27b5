//! Identity by content.

use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Digest(pub [u8; 32]);

impl Digest {
    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self(blake3::hash(bytes).into())
    }

    /// Comparable only within one build of sfnd, as `Hash` promises no more.
    pub fn of_value(value: &impl Hash) -> Self {
        let mut bytes = Transcript(Vec::with_capacity(1024));
        value.hash(&mut bytes);
        Self::of_bytes(&bytes.0)
    }
}

/// Gathers what `Hash` writes, since one long input hashes far faster than many short ones.
struct Transcript(Vec<u8>);

impl Hasher for Transcript {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        self.0.len() as u64
    }
}
