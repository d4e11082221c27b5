//! Why a command cannot be set up.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{name}={text:?} is not valid: {reason}")]
    Variable {
        name: &'static str,
        text: OsString,
        reason: String,
    },
    #[error("SFND_TIMEOUT must be between 1s and 1h")]
    TimeoutOutOfRange,
    #[error("{0:?} is not UTF-8, which Sailfin needs; rename it")]
    NotUtf8(OsString),
    #[error("cannot {action} {path:?}")]
    File {
        action: &'static str,
        path: PathBuf,
        source: io::Error,
    },
    #[error("cannot run {}", .0.display())]
    NotRun(OsString, #[source] io::Error),
    #[error("cannot tell which build of sfnd this is")]
    UnknownBuild(#[source] io::Error),
    #[error("a daemon with other settings is running (pid {0}); give these to `sfnd restart`")]
    OtherSettings(u32),
    #[error("systemd runs the daemon; run `systemctl --user restart sfnd`")]
    RunBySystemd,
    #[error("--root is for a daemon that others share; name its socket with --socket")]
    RootsWithoutSocket,
    #[error(
        "this `sfn` is sfnd's shim, and there is no other; put the real one on the PATH, or set SFND_TOOLCHAIN to it"
    )]
    OnlyTheShim,
    #[error("{0:?} keeps calling sfnd's shim back; set SFND_TOOLCHAIN to the real `sfn`")]
    ShimLoop(PathBuf),
    #[error(transparent)]
    Home(#[from] sfnd_protocol::HomeError),
    #[error(transparent)]
    Daemon(#[from] sfnd_client::Error),
    #[error(transparent)]
    Serve(#[from] sfnd_server::ServeError),
    #[error(transparent)]
    Cancelled(#[from] sfnd_engine::Cancelled),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Error {
    pub(crate) fn file(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::File {
            action,
            path: path.to_owned(),
            source,
        }
    }
}
