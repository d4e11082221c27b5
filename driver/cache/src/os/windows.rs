use std::fs::{self, File, Metadata};
use std::io;
use std::path::Path;

use tempfile::TempDir;

/// It inherits the access rules of the user's profile.
pub fn create_private(directory: &Path) -> io::Result<()> {
    fs::create_dir_all(directory)
}

pub fn private_temporary() -> io::Result<TempDir> {
    TempDir::with_prefix("sfnd-")
}

pub fn make_runnable(_: &File) -> io::Result<()> {
    Ok(())
}

pub fn is_runnable(_: &Metadata) -> bool {
    true
}

/// Nothing is built here, so nothing needs the answer.
pub fn free_space(_: &Path) -> Option<u64> {
    None
}

pub fn ordinary_file(_: bool) -> tempfile::Builder<'static, 'static> {
    tempfile::Builder::new()
}

/// A process here waits for its program rather than becoming it.
pub fn keep_across_exec(_: &File) {}
