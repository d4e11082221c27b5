use std::fs::{DirBuilder, File, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::Path;

use tempfile::TempDir;

const PRIVATE: u32 = 0o700;

/// What is compiled from a private source is private too.
pub fn create_private(directory: &Path) -> io::Result<()> {
    DirBuilder::new()
        .recursive(true)
        .mode(PRIVATE)
        .create(directory)
}

pub fn private_temporary() -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    builder
        .prefix("sfnd-")
        .permissions(Permissions::from_mode(PRIVATE))
        .tempdir()
}

pub fn make_runnable(file: &File) -> io::Result<()> {
    file.set_permissions(Permissions::from_mode(0o500))
}

/// With the permissions that the umask leaves.
pub fn ordinary_file(is_program: bool) -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.permissions(Permissions::from_mode(if is_program {
        0o777
    } else {
        0o666
    }));
    builder
}

pub fn keep_across_exec(file: &File) {
    let _ = rustix::io::fcntl_setfd(file, rustix::io::FdFlags::empty());
}
