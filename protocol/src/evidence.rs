//! What a daemon saw of the files, so that a client elsewhere can tell whether it sees the same.

use serde::{Deserialize, Serialize};
use sfnd_fingerprint::Digest;
pub use sfnd_fingerprint::Stamp;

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

/// BLAKE3 of a file's bytes.
pub fn content_digest(bytes: &[u8]) -> Vec<u8> {
    Digest::of_bytes(bytes).0.into()
}

/// BLAKE3 of a directory's entries, sorted by name: each name, a `/`, and `d` for a directory, `l`
/// for a link or `f` for anything else.
pub fn listing_digest<'a>(entries: impl IntoIterator<Item = (&'a str, u8)>) -> Vec<u8> {
    content_digest(&listing_bytes(entries))
}

/// What the [`listing_digest`] is of.
pub fn listing_bytes<'a>(entries: impl IntoIterator<Item = (&'a str, u8)>) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (name, kind) in entries {
        bytes.extend(name.bytes().chain([b'/', kind]));
    }
    bytes
}
