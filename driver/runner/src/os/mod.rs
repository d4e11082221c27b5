//! All that differs between systems: process groups on Unix, job objects on Windows.
#![allow(unsafe_code, reason = "this is the boundary with the operating system")]

#[cfg(unix)]
mod unix;
#[cfg(unix)]
pub use unix::*;

#[cfg(windows)]
mod windows;
#[cfg(windows)]
pub use windows::*;
