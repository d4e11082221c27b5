//! Puts the shim on the `PATH` and the units before systemd, and takes them away again.
//!
//! Neither ever replaces or removes a file that it did not write.

pub mod shim;
pub mod units;

use std::path::{self, PathBuf};
use std::{env, io};

#[derive(Debug, thiserror::Error)]
pub enum InstallError {
    #[error("there is no home directory; {0}")]
    NoHome(&'static str),
    #[error(
        "{0:?} is not sfnd's, and stays; pass --dir with a directory that comes earlier on the PATH"
    )]
    ForeignSfn(PathBuf),
    #[error("{0:?} was not written by sfnd, and stays; move it away first")]
    ForeignUnit(PathBuf),
    #[error("systemd cannot run {0:?}; move it to a path with no quote or backslash")]
    UnquotableProgram(PathBuf),
    #[error("there is no systemd user manager to talk to; sfnd works as well without one")]
    NoManager(#[source] Box<InstallError>),
    #[error("`systemctl --user {arguments}` failed: {complaint}")]
    Systemctl {
        arguments: String,
        complaint: String,
    },
    #[error(transparent)]
    Other(#[from] crate::Error),
}

/// As the `PATH` spells it, if it does: package managers keep that name through upgrades.
fn own_path() -> io::Result<PathBuf> {
    let real = env::current_exe()?;
    let is_us = |path: &PathBuf| path.canonicalize().is_ok_and(|it| it == real);
    let spelt = which::which("sfnd").ok().filter(is_us);
    path::absolute(spelt.unwrap_or(real))
}
