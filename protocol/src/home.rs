//! Where sfnd keeps its state.

use std::path::{self, Path, PathBuf};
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
        match env::var_os(Self::VARIABLE).filter(|root| !root.is_empty()) {
            Some(root) => Ok(Self::at(
                &path::absolute(root).map_err(HomeError::Relative)?,
            )),
            None => Self::platform().ok_or(HomeError::Missing),
        }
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
        let state = path::absolute(state.join("sfnd")).ok()?;
        let mut runtime = Vec::from_iter(dirs::runtime_dir().map(|path| path.join("sfnd")));
        runtime.push(state.join("run"));
        #[cfg(unix)]
        {
            // An empty TMPDIR comes back as it is.
            let temporary = path::absolute(env::temp_dir()).unwrap_or_else(|_| "/tmp".into());
            runtime.push(temporary.join(format!("sfnd-{}", rustix::process::geteuid().as_raw())));
        }
        // Windows has one local directory for both, and a cache may be emptied wholesale.
        let cache = if cfg!(windows) {
            state.join("cache")
        } else {
            path::absolute(dirs::cache_dir()?.join("sfnd")).ok()?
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
