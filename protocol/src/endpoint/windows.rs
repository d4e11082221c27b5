//! Endpoints as named pipes. The pipe's own access list keeps other users out, not the directory.

use std::fs::{self, File};
use std::hash::{Hash, Hasher};
use std::path::Path;
use std::{env, io};

use super::{DirectoryError, unwritable};

const PIPE_PREFIX: &str = r"\\.\pipe\";

/// A roaming profile is seen from several machines.
pub fn hash_view(hasher: &mut impl Hasher) {
    env::var_os("COMPUTERNAME").hash(hasher);
}

/// Creates a directory and any missing parent. It inherits the privacy of the user's profile.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

pub fn prepare_directory(path: &Path) -> Result<(), DirectoryError> {
    create_private_dir(path).map_err(|cause| unwritable(path, cause))
}

pub fn check_private(path: &Path) -> Result<(), DirectoryError> {
    let metadata = fs::metadata(path);
    metadata.map(drop).map_err(|cause| unwritable(path, cause))
}

pub fn with_address<T>(
    path: &Path,
    use_address: impl FnOnce(&Path) -> io::Result<T>,
) -> io::Result<T> {
    if path.to_string_lossy().starts_with(PIPE_PREFIX) {
        return use_address(path);
    }
    // FNV-1a, since every build must derive the same name from the same path.
    let spelling = std::path::absolute(path)?.to_string_lossy().to_lowercase();
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(spelling.as_bytes());
    let digest = hasher.finish();
    use_address(Path::new(&format!("{PIPE_PREFIX}sfnd-{digest:016x}")))
}

pub fn is_same_file(file: &File, path: &Path) -> bool {
    let open = file.try_clone().and_then(same_file::Handle::from_file);
    matches!((open, same_file::Handle::from_path(path)), (Ok(open), Ok(named)) if open == named)
}
