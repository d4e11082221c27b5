//! The stored form of records and notes. A change to this code makes all of them unreadable.

use std::fs::File;
use std::io;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sfnd_fingerprint::{Digest, Hasher};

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

pub fn encode(key: Digest, value: &impl Serialize) -> Option<Vec<u8>> {
    let value = postcard::to_stdvec(value).ok()?;
    Some([&checksum(key, &value).0[..], &value].concat())
}

pub fn decode<T: DeserializeOwned>(key: Digest, bytes: &[u8]) -> Option<T> {
    let (sum, value) = bytes.split_first_chunk()?;
    (*sum == checksum(key, value).0).then(|| postcard::from_bytes(value).ok())?
}

/// Covers the key, so that an entry under another's name is not believed.
fn checksum(key: Digest, value: &[u8]) -> Digest {
    Hasher::new(env!("ENTRY_EDITION"))
        .add(key)
        .add(value)
        .finish()
}
