//! What a daemon saw of the files, so that a client elsewhere can tell whether it sees the same.

use std::fs::Metadata;

use serde::{Deserialize, Serialize};

/// Every path that an answer depends on, those that were missing included.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Evidence {
    pub sightings: Vec<Sighting>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sighting {
    pub path: String,
    pub sight: Sight,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Sight {
    /// Or outside the roots of a confined daemon.
    Missing,
    /// It could not be examined or read.
    Unusable,
    /// A file whose contents did not matter.
    File(Stamp),
    Directory(Stamp),
    /// With the [`content_digest`], or nothing if the file was too large.
    Read {
        stamp: Stamp,
        digest: Vec<u8>,
    },
    /// With the [`listing_digest`].
    Listed {
        stamp: Stamp,
        digest: Vec<u8>,
    },
    /// The path with no link in it.
    Canonical(String),
}

/// What `stat` says. Times are nanoseconds since the epoch.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub device: u64,
    pub inode: u64,
    pub size: u64,
    pub modified: u64,
    pub changed: u64,
}

impl Stamp {
    /// `None` where the standard library does not tell one file from another.
    #[cfg(unix)]
    pub fn of(metadata: &Metadata) -> Option<Self> {
        use std::os::unix::fs::MetadataExt;
        let time = |seconds: i64, nanoseconds| {
            let whole = seconds.saturating_mul(1_000_000_000);
            whole.saturating_add(nanoseconds).cast_unsigned()
        };
        Some(Self {
            device: metadata.dev(),
            inode: metadata.ino(),
            size: metadata.size(),
            modified: time(metadata.mtime(), metadata.mtime_nsec()),
            changed: time(metadata.ctime(), metadata.ctime_nsec()),
        })
    }

    #[cfg(not(unix))]
    pub fn of(_: &Metadata) -> Option<Self> {
        None
    }
}

/// BLAKE3 of a file's bytes.
pub fn content_digest(bytes: &[u8]) -> Vec<u8> {
    blake3::hash(bytes).as_bytes().into()
}

/// BLAKE3 of a directory's entries, sorted by name: each name, a `/`, and `d` for a directory, `l`
/// for a link or `f` for anything else.
pub fn listing_digest<'a>(entries: impl IntoIterator<Item = (&'a str, u8)>) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (name, kind) in entries {
        bytes.extend(name.bytes().chain([b'/', kind]));
    }
    content_digest(&bytes)
}
