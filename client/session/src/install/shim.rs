//! A link named `sfn` that leads to this program.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use super::{InstallError, own_path};
use crate::Error;
use crate::sfn::{NAME, is_shim};

/// Returns the shim's path. With no `directory`, one is chosen.
pub fn install(directory: Option<PathBuf>) -> Result<PathBuf, InstallError> {
    let directory = directory.map_or_else(choose_directory, Ok)?;
    let shim = directory.join(NAME);
    if is_shim(&shim) {
        fs::remove_file(&shim).map_err(Error::file("replace", &shim))?;
    }
    if shim.symlink_metadata().is_ok() {
        return Err(InstallError::ForeignSfn(shim));
    }
    (fs::create_dir_all(directory).and_then(|()| link(&own_path()?, &shim)))
        .map_err(Error::file("create", &shim))?;
    Ok(shim)
}

/// Returns those that it removed. With no `directory`, it looks wherever one may be.
pub fn uninstall(directory: Option<PathBuf>) -> Result<Vec<PathBuf>, InstallError> {
    let directories = match directory {
        Some(directory) => vec![directory],
        None => [search_path(), usual_directories(), vec![own_directory()?]].concat(),
    };
    let mut removed = Vec::new();
    for shim in directories.iter().map(|directory| directory.join(NAME)) {
        if is_shim(&shim) {
            fs::remove_file(&shim).map_err(Error::file("remove", &shim))?;
            removed.push(shim);
        }
    }
    Ok(removed)
}

pub fn is_first_on_path() -> bool {
    which::which(NAME).is_ok_and(|first| is_shim(&first))
}

/// With no real `sfn` yet, a usual directory may be where its installer is about to write.
fn choose_directory() -> Result<PathBuf, InstallError> {
    let holds_real = |directory: &PathBuf| {
        let sfn = directory.join(NAME);
        sfn.exists() && !is_shim(&sfn)
    };
    let (path, usual) = (search_path(), usual_directories());
    let earlier = &path[..path.iter().position(holds_real).unwrap_or(0)];
    let chosen = earlier.iter().find(|directory| usual.contains(directory));
    chosen.cloned().map_or_else(own_directory, Ok)
}

fn search_path() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect()
}

fn usual_directories() -> Vec<PathBuf> {
    let below = |home: PathBuf| [".local/bin", "bin"].map(|it| home.join(it));
    env::home_dir().into_iter().flat_map(below).collect()
}

fn own_directory() -> Result<PathBuf, InstallError> {
    let data = dirs::data_local_dir().ok_or(InstallError::NoHome("pass --dir"))?;
    Ok(data.join("sfnd/shim"))
}

#[cfg(unix)]
fn link(program: &Path, shim: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(program, shim)
}

#[cfg(not(unix))]
fn link(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::Error::other(
        "the shim needs Linux or macOS; call `sfnd check` by name",
    ))
}
