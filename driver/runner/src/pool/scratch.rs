//! The private temporary directory of one pool: scratch directories and spilled output.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::{fs, io};

use walkdir::WalkDir;

use crate::os;

#[derive(Debug)]
pub struct RunDirectory {
    path: PathBuf,
    scratches: AtomicU64,
    kept: AtomicBool,
}

impl RunDirectory {
    pub fn create() -> io::Result<Self> {
        // Short names, since tests bind sockets in here and a socket's path is limited.
        let mut builder = tempfile::Builder::new();
        os::make_private(builder.prefix("sfnd-"));
        Ok(Self {
            path: builder.tempdir()?.keep(),
            scratches: AtomicU64::new(0),
            kept: AtomicBool::new(false),
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn new_scratch(&self) -> io::Result<PathBuf> {
        // Of one width, so that output which aligns or cuts the path is alike from run to run.
        let name = format!("{:06}", self.scratches.fetch_add(1, Relaxed));
        let path = self.path.join(name);
        fs::create_dir(&path)?;
        Ok(path)
    }

    pub fn keep(&self) {
        self.kept.store(true, Relaxed);
    }
}

impl Drop for RunDirectory {
    fn drop(&mut self) {
        if !self.kept.load(Relaxed) {
            remove_tree(&self.path);
        }
    }
}

/// Removes a scratch directory that was kept. Its pool's directory goes with the last of them.
pub fn discard_scratch(scratch: PathBuf) {
    remove_tree(&scratch);
    let _ = scratch.parent().map(fs::remove_dir);
}

/// Removes what it can, read-only directories included.
pub fn remove_tree(path: &Path) {
    if fs::remove_dir(path).is_ok() || fs::remove_dir_all(path).is_ok() {
        return;
    }
    let entries = WalkDir::new(path).follow_root_links(false).into_iter();
    for entry in entries.flatten().filter(|entry| entry.file_type().is_dir()) {
        os::make_removable(entry.path());
    }
    let _ = fs::remove_dir_all(path);
}
