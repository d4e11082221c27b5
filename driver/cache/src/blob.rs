//! The name of some bytes.

use std::fs::File;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};
use sfnd_fingerprint::Digest;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Blob {
    pub digest: Digest,
    pub size: u64,
}

impl Blob {
    pub fn of(bytes: &[u8]) -> Self {
        Self {
            digest: Digest::of_bytes(bytes),
            size: bytes.len() as u64,
        }
    }

    pub fn of_file(path: &Path) -> io::Result<Self> {
        let (digest, size) = Digest::of_reader(File::open(path)?)?;
        Ok(Self { digest, size })
    }

    pub fn is_in(self, path: &Path) -> bool {
        Self::of_file(path).is_ok_and(|found| found == self)
    }
}
