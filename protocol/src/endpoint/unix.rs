//! Endpoints as sockets in a directory of mode 700.

use std::fs::{self, DirBuilder, File};
use std::hash::Hasher;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::Path;

use rustix::process::{getegid, geteuid, getgroups};

use super::{DirectoryError, unwritable};

/// The smallest `sun_path` of any system, less its terminator.
const MAX_ADDRESS_BYTES: usize = 103;

/// All that decides which file a path names, whether it may be read, and what a pid means.
pub fn hash_view(hasher: &mut impl Hasher) {
    hasher.write(rustix::system::uname().nodename().to_bytes_with_nul());
    hasher.write_u32(getegid().as_raw());
    for group in getgroups().unwrap_or_default() {
        hasher.write_u32(group.as_raw());
    }
    if let Ok(root) = fs::metadata("/") {
        hasher.write_u64(root.dev());
        hasher.write_u64(root.ino());
    }
    if cfg!(target_os = "linux") {
        for namespace in ["/proc/self/ns/mnt", "/proc/self/ns/pid"] {
            hasher.write(
                fs::read_link(namespace)
                    .unwrap_or_default()
                    .as_os_str()
                    .as_bytes(),
            );
        }
    }
}

/// Creates a directory, and any missing parent, that only this user can enter.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

pub fn prepare_directory(path: &Path) -> Result<(), DirectoryError> {
    let created = create_private_dir(path);
    match (check_private(path), created) {
        (Err(DirectoryError::Unwritable { .. }), Err(cause)) => Err(unwritable(path, cause)),
        (Err(error), _) => Err(error),
        (Ok(()), _) => rustix::fs::access(path, rustix::fs::Access::WRITE_OK)
            .map_err(|errno| unwritable(path, errno.into())),
    }
}

pub fn check_private(path: &Path) -> Result<(), DirectoryError> {
    let metadata = fs::symlink_metadata(path).map_err(|cause| unwritable(path, cause))?;
    let (owner, mode) = (metadata.uid(), metadata.mode() & 0o777);
    let path = path.to_owned();
    if !metadata.is_dir() {
        Err(DirectoryError::NotDirectory { path })
    } else if owner != geteuid().as_raw() {
        Err(DirectoryError::Foreign { path, owner })
    } else if mode & 0o077 != 0 {
        Err(DirectoryError::Loose { path, mode })
    } else {
        Ok(())
    }
}

pub fn with_address<T>(
    path: &Path,
    use_address: impl FnOnce(&Path) -> io::Result<T>,
) -> io::Result<T> {
    let too_long = path.as_os_str().len() > MAX_ADDRESS_BYTES;
    match (path.parent(), path.file_name()) {
        // An open directory has a short name under /proc, however deep it lies.
        (Some(parent), Some(name)) if too_long && cfg!(target_os = "linux") => {
            let directory = File::open(parent)?;
            let alias = format!("/proc/self/fd/{}", directory.as_raw_fd());
            use_address(&Path::new(&alias).join(name))
        }
        _ => use_address(path),
    }
}

pub fn is_same_file(file: &File, path: &Path) -> bool {
    match (file.metadata(), fs::metadata(path)) {
        (Ok(open), Ok(named)) => (open.dev(), open.ino()) == (named.dev(), named.ino()),
        _ => false,
    }
}
