//! Where sfnd keeps its state.

use std::path::{Path, PathBuf};
use std::{env, io};

/// The state directories of one user: all below `SFND_HOME`, else the platform's usual places.
///
/// Finding them touches no file. Whoever writes to one creates it first.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Home {
    runtime: Vec<PathBuf>,
    state: PathBuf,
    cache: PathBuf,
}

#[derive(Debug, thiserror::Error)]
pub enum HomeError {
    #[error("there is no home directory to keep state in; set HOME or SFND_HOME")]
    Missing,
    #[error("SFND_HOME is relative and the current directory is unusable: {0}")]
    Relative(io::Error),
}

impl Home {
    /// The variable that moves all state.
    pub const VARIABLE: &str = "SFND_HOME";

    pub fn from_env() -> Result<Self, HomeError> {
        match Self::root_from_env()? {
            Some(root) => Ok(Self::at(&root)),
            None => Self::platform().ok_or(HomeError::Missing),
        }
    }

    /// `SFND_HOME` made absolute, to hand to a process with another working directory.
    pub fn root_from_env() -> Result<Option<PathBuf>, HomeError> {
        let root = env::var_os(Self::VARIABLE).filter(|root| !root.is_empty());
        root.map(std::path::absolute)
            .transpose()
            .map_err(HomeError::Relative)
    }

    /// The layout below an absolute `root`.
    pub fn at(root: &Path) -> Self {
        Self {
            runtime: vec![root.join("run")],
            state: root.join("state"),
            cache: root.join("cache"),
        }
    }

    fn platform() -> Option<Self> {
        let state = dirs::state_dir().or_else(dirs::data_local_dir)?;
        let state = state.join("sfnd");
        let mut runtime = Vec::from_iter(dirs::runtime_dir().map(|path| path.join("sfnd")));
        runtime.push(state.join("run"));
        #[cfg(unix)]
        runtime.push(env::temp_dir().join(format!("sfnd-{}", rustix::process::geteuid().as_raw())));
        // Windows has one local directory for both, and a cache may be emptied wholesale.
        let cache = if cfg!(windows) {
            state.join("cache")
        } else {
            dirs::cache_dir()?.join("sfnd")
        };
        Some(Self {
            runtime,
            state,
            cache,
        })
    }

    /// The preferred place for sockets and locks.
    pub fn runtime_dir(&self) -> &Path {
        &self.runtime[0]
    }

    /// Every place for sockets and locks, best first. A daemon takes the first that is usable.
    pub fn runtime_dirs(&self) -> &[PathBuf] {
        &self.runtime
    }

    /// Logs, snapshots and timing history.
    pub fn state_dir(&self) -> &Path {
        &self.state
    }

    /// The log that all daemons of this home write to.
    pub fn log_file(&self) -> PathBuf {
        self.state.join("daemon.log")
    }

    /// The entries that came before those of [`Home::log_file`].
    pub fn older_log_file(&self) -> PathBuf {
        self.state.join("daemon.log.1")
    }

    /// Build products, which can all be made again.
    pub fn cache_dir(&self) -> &Path {
        &self.cache
    }
}
