//! The real file system.

#[cfg_attr(target_os = "linux", path = "confined.rs")]
#[cfg_attr(not(target_os = "linux"), path = "unconfined.rs")]
mod access;
mod fact;

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::MAIN_SEPARATOR;
use std::sync::Arc;
use std::time::SystemTime;

use sfnd_fingerprint::Stamp;
use sfnd_resolve::{DirectoryEntry, EntryKind, FileError};

pub use access::confine;
pub use fact::{Fact, Moment, State};

const LARGEST_FILE: u64 = 64 << 20;

#[cfg(unix)]
const LINK_LOOP: i32 = libc::ELOOP;
/// `ERROR_CANT_RESOLVE_FILENAME`.
#[cfg(not(unix))]
const LINK_LOOP: i32 = 1921;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stat {
    Missing,
    File(Stamp),
    Directory(Stamp),
}

/// Whether every change after `now` must give what is at `path` another stamp.
pub fn can_vouch(path: &str, stamp: &Stamp, now: SystemTime) -> bool {
    access::examining(path, |it| Ok(stamp.can_vouch(it, now))).unwrap_or(false)
}

pub fn stat(path: &str) -> Result<Stat, FileError> {
    match access::examining(path, |it| fs::metadata(it)).map_err(file_error) {
        Ok(metadata) if metadata.is_file() => Ok(Stat::File(Stamp::of(path.as_ref(), &metadata))),
        Ok(metadata) if metadata.is_dir() => {
            Ok(Stat::Directory(Stamp::of(path.as_ref(), &metadata)))
        }
        Ok(_) => Err(FileError::NotAFile),
        Err(FileError::Missing) => Ok(Stat::Missing),
        Err(error) => Err(error),
    }
}

/// The bytes, and the stamp of the very file that they came from.
pub fn read(path: &str) -> Result<(Vec<u8>, Stamp), FileError> {
    let too_large = FileError::TooLarge {
        limit: LARGEST_FILE,
    };
    let file = access::opening(path, |it| File::open(it)).map_err(file_error)?;
    let stamp = Stamp::of(path.as_ref(), &file.metadata().map_err(file_error)?);
    if stamp.size > LARGEST_FILE {
        return Err(too_large);
    }
    let mut bytes = Vec::with_capacity(stamp.size as usize + 1);
    let length = file
        .take(LARGEST_FILE + 1)
        .read_to_end(&mut bytes)
        .map_err(file_error)?;
    match length as u64 > LARGEST_FILE {
        true => Err(too_large),
        false => Ok((bytes, stamp)),
    }
}

pub fn list(directory: &str) -> Result<Arc<[DirectoryEntry]>, FileError> {
    let entry = |entry: io::Result<fs::DirEntry>| {
        let entry = entry?;
        let kind = match entry.file_type()? {
            kind if kind.is_dir() => EntryKind::Directory,
            kind if kind.is_symlink() => EntryKind::Link,
            _ => EntryKind::File,
        };
        let name = entry.file_name().to_string_lossy().into();
        Ok(DirectoryEntry { name, kind })
    };
    let entries = access::opening(directory, |it| fs::read_dir(it))
        .and_then(|entries| entries.map(entry).collect());
    let mut entries: Vec<_> = entries.map_err(file_error)?;
    entries.sort_unstable_by(|left, right| left.name.cmp(&right.name));
    Ok(entries.into())
}

pub fn canonical(path: &str) -> Result<Arc<str>, FileError> {
    let path = access::canonicalize(path).map_err(file_error)?;
    let path = path
        .to_str()
        .ok_or_else(|| FileError::Io("its real path is not UTF-8".into()))?;
    Ok(portable(path).into())
}

/// A path with `/` between its components.
pub fn portable(path: &str) -> String {
    path.replace(MAIN_SEPARATOR, "/")
}

fn file_error(error: io::Error) -> FileError {
    match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory => FileError::Missing,
        // No file can have a name that is too long, or one with a NUL in it.
        ErrorKind::InvalidFilename | ErrorKind::InvalidInput => FileError::Missing,
        _ if error.raw_os_error() == Some(LINK_LOOP) => FileError::LinkLoop,
        _ => FileError::Io(error.to_string()),
    }
}
