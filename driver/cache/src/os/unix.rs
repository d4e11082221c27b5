use std::fs::{DirBuilder, File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::Path;

use tempfile::TempDir;

const PRIVATE: u32 = 0o700;
/// Enough for the sandboxes of the actions that run at once.
const FEWEST_INODES: u64 = 4096;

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

pub fn is_runnable(metadata: &Metadata) -> bool {
    metadata.permissions().mode() & 0o100 != 0
}

/// The bytes that this user can still write there. `None` if that is not known.
pub fn free_space(directory: &Path) -> Option<u64> {
    let disk = rustix::fs::statvfs(directory).ok()?;
    let is_out_of_inodes = disk.f_files > 0 && disk.f_favail < FEWEST_INODES;
    let blocks = if is_out_of_inodes { 0 } else { disk.f_bavail };
    (disk.f_blocks > 0).then(|| blocks.saturating_mul(disk.f_frsize))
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
