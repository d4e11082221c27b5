//! Identity by content.

use std::path::Path;
use std::{fmt, hash, io};

use serde::{Deserialize, Serialize};

/// BLAKE3.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Digest(pub [u8; 32]);

/// Digests a list of fields, so that no two lists run together alike. The result is the same on
/// every machine and in every build.
#[derive(Clone, Default)]
pub struct Hasher(blake3::Hasher);

impl Digest {
    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self(blake3::hash(bytes).into())
    }

    /// With the number of bytes that were read.
    pub fn of_reader(reader: impl io::Read) -> io::Result<(Self, u64)> {
        let mut hasher = blake3::Hasher::new();
        hasher.update_reader(reader)?;
        Ok((Self(hasher.finalize().into()), hasher.count()))
    }

    /// Comparable only within one build of sfnd, as `Hash` promises no more.
    pub fn of_value(value: &impl hash::Hash) -> Self {
        let mut bytes = Transcript(Vec::with_capacity(1024));
        value.hash(&mut bytes);
        Self::of_bytes(&bytes.0)
    }
}

impl Hasher {
    pub fn new(subject: &str) -> Self {
        let mut hasher = Self::default();
        hasher.add(subject);
        hasher
    }

    pub fn add(&mut self, field: impl AsRef<[u8]>) -> &mut Self {
        let field = field.as_ref();
        self.0.update(&(field.len() as u64).to_le_bytes());
        self.0.update(field);
        self
    }

    pub fn add_path(&mut self, path: &Path) -> &mut Self {
        self.add(path.as_os_str().as_encoded_bytes())
    }

    pub fn finish(&self) -> Digest {
        Digest(self.0.finalize().into())
    }
}

impl AsRef<[u8]> for Digest {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&blake3::Hash::from(self.0).to_hex())
    }
}

/// Gathers what `Hash` writes, since one long input hashes far faster than many short ones.
struct Transcript(Vec<u8>);

impl hash::Hasher for Transcript {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        self.0.len() as u64
    }
}
