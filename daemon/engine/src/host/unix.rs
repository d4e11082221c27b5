//! Stamps on Unix, where no program can set a file's change time.

use std::fs::Metadata;
use std::io;
use std::os::unix::fs::MetadataExt;

use sfnd_resolve::Identity;

use super::Stamp;

pub fn stamp(_path: &str, metadata: &Metadata) -> Stamp {
    let time = |seconds: i64, nanoseconds| {
        seconds
            .saturating_mul(1_000_000_000)
            .saturating_add(nanoseconds)
    };
    Stamp {
        identity: Identity(metadata.dev(), metadata.ino()),
        size: metadata.size(),
        modified: time(metadata.mtime(), metadata.mtime_nsec()),
        changed: time(metadata.ctime(), metadata.ctime_nsec()),
    }
}

pub fn is_link_loop(error: &io::Error) -> bool {
    error.raw_os_error() == Some(libc::ELOOP)
}
