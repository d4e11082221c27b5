//! How a command reaches its answers, and how it manages the daemon and the installation.
//!
//! A [`Session`] asks the daemon, or else the same engine in this process. [`Daemons`] starts, stops
//! and inspects daemons. The rest reads the user's environment, and installs the shim and the units.
//!
//! Invariants:
//! - It parses no argument and prints nothing. What a user should hear on the way goes to a [`Warn`].
//! - Losing the daemon costs time, never a result.
//! - Start-up is on every query's path, so nothing connects or starts until it is needed.

mod daemons;
pub mod doctor;
mod error;
pub mod install;
mod log;
mod paths;
mod query;
mod serve;
mod session;
pub mod settings;
pub mod sfn;
pub mod sfn_config;
mod watcher;

pub use daemons::{Daemons, Ended, Stopped, Tuning};
pub use error::Error;
pub use log::Log;
pub use paths::{WorkingDirectory, absolute, all_absolute};
pub use query::query;
pub use serve::{ServeOptions, serve};
pub use session::{DaemonUse, Session};
pub use sfnd_engine::EDITION as ENGINE_EDITION;
pub use watcher::{ChangeWatcher, Waker};

/// Hears of what went wrong without changing a result. The text may hold the user's own.
pub type Warn = fn(&str);
