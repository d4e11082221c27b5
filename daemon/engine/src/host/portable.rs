//! Stamps where the standard library gives no change time. They never settle, so every query reads
//! and hashes its files, and only parsing and checking are spared.

use std::fs::{self, Metadata};
use std::hash::BuildHasher;
use std::io;

use rustc_hash::FxBuildHasher;
use sfnd_resolve::Identity;

use super::Stamp;

pub fn stamp(path: &str, metadata: &Metadata) -> Stamp {
    let real = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    Stamp {
        identity: Identity(FxBuildHasher.hash_one(&real), real.as_os_str().len() as u64),
        size: metadata.len(),
        modified: i64::MAX,
        changed: i64::MAX,
    }
}

pub fn is_link_loop(error: &io::Error) -> bool {
    const ERROR_CANT_RESOLVE_FILENAME: i32 = 1921;
    error.raw_os_error() == Some(ERROR_CANT_RESOLVE_FILENAME)
}
