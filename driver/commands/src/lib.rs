//! The work of `test`, `build`, `run`, `each` and `doctor --toolchain`: from what was asked for to an exit code.
//!
//! A [`Driver`] holds what the first three share, from a plan and a toolchain to programs.
//!
//! Invariants:
//! - It parses no argument and prints nothing. What a user should see goes to a [`Console`], or to
//!   the caller's reporters.
//! - Work that was cut short never gets the exit code of work that succeeded.
//! - What only `sfn` can do is handed to it whole, before anything is built.

pub mod build;
pub mod crash;
pub mod credentials;
pub mod doctor;
mod driver;
pub mod each;
mod error;
mod handover;
mod probing;
mod programs;
mod remote;
mod sfn_settings;
mod suite;
pub mod test;
mod toolchain;
mod warnings;

pub use driver::{Console, Driver, DriverOptions, build_cache, is_sfn_newer};
pub use error::Error;
pub use programs::ProgramOptions;
pub use remote::{CACHE_VARIABLE, EXECUTOR_VARIABLE, RemoteOptions, remote_width};
pub use suite::RunnerOptions;

/// As a process that SIGPIPE killed.
const CLOSED_PIPE: u8 = 141;
