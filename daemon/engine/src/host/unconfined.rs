//! Systems on which a process cannot be kept to named directories.

use std::io;
use std::path::{Path, PathBuf};

pub fn confine(_: &[PathBuf]) -> io::Result<()> {
    Err(io::Error::other("roots need Linux"))
}

pub fn examining<T>(path: &str, examine: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    examine(Path::new(path))
}

pub use examining as opening;

pub fn canonicalize(path: &str) -> io::Result<PathBuf> {
    dunce::canonicalize(path)
}
