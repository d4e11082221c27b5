//! Stamps where the standard library gives no change time. They never vouch, so files are always
//! read and hashed.

use std::fs::{self, Metadata};
use std::path::Path;

use crate::{Hasher, Stamp};

pub fn stamp(path: &Path, metadata: &Metadata) -> Stamp {
    let real = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    let digest = Hasher::default().add_path(&real).finish();
    let (words, _) = digest.0.as_chunks();
    Stamp {
        device: u64::from_le_bytes(words[0]),
        inode: u64::from_le_bytes(words[1]),
        size: metadata.len(),
        modified: 0,
        changed: 0,
    }
}

pub fn has_reliable_stamps(_: &Path) -> bool {
    false
}
