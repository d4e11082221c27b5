//! Where a daemon listens, and the files that lie beside it.
//!
//! The name of a daemon that clients start for themselves holds its build and its view of the
//! machine. Clients that differ in either never meet the same daemon, even in a shared directory.

mod lock;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod os;

use std::hash::Hasher;
use std::path::{Path, PathBuf};
use std::{env, fmt, fs, io};

use fnv::FnvHasher;
pub use lock::FileLock;
pub use os::create_private_dir;

use crate::{BuildId, Home};

const LOCK_SUFFIX: &str = ".lock";

/// The path of a socket. On Windows no such file exists, and the path only names a pipe.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Endpoint {
    path: PathBuf,
}

/// Why a runtime directory is not used.
#[derive(Debug, thiserror::Error)]
pub enum DirectoryError {
    #[error("{path:?} belongs to user {owner}, not to you; remove it or set SFND_HOME")]
    Foreign { path: PathBuf, owner: u32 },
    #[error("{path:?} is open to other users (mode {mode:03o}); run `chmod 700` on it")]
    Loose { path: PathBuf, mode: u32 },
    #[error("{path:?} is a link or a file, not a directory; remove it or set SFND_HOME")]
    NotDirectory { path: PathBuf },
    #[error("cannot write to {path:?}: {cause}; set SFND_HOME to a writable directory")]
    Unwritable { path: PathBuf, cause: io::Error },
}

impl Endpoint {
    /// The variable that names an endpoint which someone else manages.
    pub const VARIABLE: &str = "SFND_SOCKET";

    /// What a background daemon writes to its standard error once it listens. Anything before is
    /// the loader's chatter, and anything after is a crash.
    pub const LISTENING_MARK: u8 = 0;

    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into() }
    }

    pub fn from_env() -> Option<Self> {
        let path = env::var_os(Self::VARIABLE)?;
        (!path.is_empty()).then(|| Self::at(path))
    }

    /// Each place where this process's own daemon may be, best first. None has been checked.
    pub fn candidates(home: &Home, build: BuildId) -> Vec<Self> {
        let name = format!("{build}{}", view_suffix());
        let directories = home.runtime_dirs().iter();
        directories.map(|path| Self::at(path.join(&name))).collect()
    }

    /// Where `sfnd.socket` listens, if that unit is running.
    pub fn of_service(home: &Home) -> Option<Self> {
        let endpoint = Self::at(home.runtime_dir().join("service.sock"));
        (cfg!(target_os = "linux") && endpoint.path.exists() && endpoint.check_private().is_ok())
            .then_some(endpoint)
    }

    /// Whether its name says that the daemon sees the machine as this process does.
    pub fn shares_view(&self) -> bool {
        self.path.to_string_lossy().ends_with(&view_suffix())
    }

    /// The first candidate in whose directory a daemon can start, and why earlier ones will not do.
    pub fn choose(candidates: &[Self]) -> (Option<&Self>, Vec<DirectoryError>) {
        let mut passed_over = Vec::new();
        for candidate in candidates {
            match os::prepare_directory(candidate.directory()) {
                Ok(()) => return (Some(candidate), passed_over),
                Err(error) => passed_over.push(error),
            }
        }
        (None, passed_over)
    }

    /// Every endpoint in this one's directory at which clients of any build have started a daemon.
    pub fn neighbours(&self) -> Vec<Self> {
        let names = self.file_names();
        let sockets = names
            .iter()
            .filter_map(|name| name.strip_suffix(LOCK_SUFFIX))
            .filter(|name| is_generated(name));
        sockets
            .map(|name| Self::at(self.directory().join(name)))
            .collect()
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn directory(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// Fails unless the directory exists and only this user can enter it.
    pub fn check_private(&self) -> Result<(), DirectoryError> {
        os::check_private(self.directory())
    }

    /// Calls `use_address` with a name for the endpoint that the system can bind or connect to.
    pub fn with_address<T>(
        &self,
        use_address: impl FnOnce(&Path) -> io::Result<T>,
    ) -> io::Result<T> {
        os::with_address(&self.path, use_address)
    }

    /// The file that a daemon keeps locked for as long as it owns the endpoint.
    pub fn owner_lock(&self) -> PathBuf {
        self.companion(LOCK_SUFFIX)
    }

    /// The file that a client keeps locked while it starts a daemon.
    pub fn start_lock(&self) -> PathBuf {
        self.companion(".start")
    }

    /// A file that belongs to this endpoint.
    pub fn companion(&self, suffix: &str) -> PathBuf {
        let mut path = self.path.clone().into_os_string();
        path.push(suffix);
        path.into()
    }

    /// The existing companions whose suffix begins with `prefix`.
    pub fn companions(&self, prefix: &str) -> Vec<PathBuf> {
        let wanted = self.companion(prefix);
        let wanted = wanted.file_name().unwrap_or_default().to_string_lossy();
        let names = self.file_names().into_iter();
        (names.filter(|name| name.starts_with(&*wanted)))
            .map(|name| self.directory().join(name))
            .collect()
    }

    fn file_names(&self) -> Vec<String> {
        let entries = fs::read_dir(self.directory()).into_iter().flatten();
        let names = entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
        let mut names: Vec<_> = names.collect();
        names.sort();
        names
    }
}

fn unwritable(path: &Path, cause: io::Error) -> DirectoryError {
    let path = path.to_owned();
    DirectoryError::Unwritable { path, cause }
}

/// Whether it is `BUILD-VIEW.sock`, as no name that a person gives to a managed daemon is.
fn is_generated(name: &str) -> bool {
    let is_hex = |text: &str, digits| {
        text.len() == digits && text.bytes().all(|byte| byte.is_ascii_hexdigit())
    };
    let parts = name.strip_suffix(".sock").and_then(|it| it.split_once('-'));
    parts.is_some_and(|(build, view)| is_hex(build, 16) && is_hex(view, 12))
}

/// A client from another release of Rust must come to the same, which rules out `DefaultHasher`.
fn view_suffix() -> String {
    let mut view = FnvHasher::default();
    os::hash_view(&mut view);
    format!("-{:012x}.sock", view.finish() >> 16)
}

impl fmt::Display for Endpoint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.display().fmt(formatter)
    }
}
