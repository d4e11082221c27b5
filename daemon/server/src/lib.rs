//! Connections and lifecycle of the sfnd daemon. Answers come from `sfnd-engine`.
//!
//! - Only the holder of an endpoint's lock binds or removes its socket.
//! - The threads that serve connections never read a source file. Whatever the engine cannot
//!   recall is computed on a thread of its own, so a slow query holds up no other.
//! - Every wait on a client has a deadline, and a client that waits on us hears heartbeats.
//! - A panic costs the request that met it.

mod compute;
mod connection;
mod daemon;
mod endpoint_lock;
mod fault;
mod lifecycle;
mod limits;
mod log;
mod metrics;
#[cfg_attr(unix, path = "os/unix.rs")]
#[cfg_attr(windows, path = "os/windows.rs")]
mod os;
pub mod snapshot;
mod snapshot_saver;
mod wire;

use std::io;
use std::path::PathBuf;
use std::time::Duration;

pub use lifecycle::serve;
pub use os::grow_heaps_in_large_steps;
pub use os::systemd::is_activated;
use sfnd_protocol::{BuildId, DirectoryError, Endpoint, Home};
pub use tracing::Level as LogLevel;

#[derive(Debug, Clone)]
pub struct Settings {
    pub home: Home,
    pub build: BuildId,
    pub listen: Listen,
    /// Users who are served beside the daemon's own. They can read all that lies in `roots`.
    pub guests: Vec<u32>,
    /// If there are any, no file outside these directories is looked at.
    pub roots: Vec<PathBuf>,
    pub started_because: String,
    pub memory_budget: u64,
    /// Exit after this long without a query.
    pub idle_timeout: Option<Duration>,
    /// Give up on a query, and exit, after this long without using the processor.
    pub stall_timeout: Duration,
    pub log_level: LogLevel,
    /// Copy the log to standard error.
    pub foreground: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Listen {
    /// Where this build's clients look by themselves. They may stop or replace the daemon.
    Own,
    /// Where `SFND_SOCKET` will point. Only a signal stops the daemon.
    Managed(Endpoint),
    /// On the socket that systemd passed in. Otherwise as `Managed`.
    Activated,
}

#[derive(Debug, thiserror::Error)]
pub enum ServeError {
    #[error("a daemon already listens at {0}")]
    AlreadyRunning(Endpoint),
    #[error(transparent)]
    Directory(DirectoryError),
    #[error("cannot listen at {0}: {1}")]
    Listen(Endpoint, io::Error),
    #[error("cannot keep to the roots: {0}")]
    Roots(io::Error),
    #[error("cannot set up the daemon: {0}")]
    Setup(io::Error),
}
