//! Seeing which program a wrapper really starts, however it comes to choose it.

#[cfg(target_os = "linux")]
mod linux;

use std::path::PathBuf;

#[cfg(target_os = "linux")]
pub use linux::observe;

/// Asks a tool for something that it prints, and that costs it nothing.
pub const VERSION: &str = "--version";

/// The process that answered, as the system has it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Launch {
    pub program: PathBuf,
    pub arguments: Vec<String>,
    /// Sorted, as `NAME=VALUE`.
    pub variables: Vec<String>,
}

/// Other systems leave building to `sfn`.
#[cfg(not(target_os = "linux"))]
pub fn observe(_: std::process::Command) -> Option<Launch> {
    None
}
