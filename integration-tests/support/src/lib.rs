//! Sandboxes and txtar fixtures for tests of the real `sfnd` binary.
//!
//! A sandbox has its own files, home and daemon state, so tests share nothing and leave nothing.

mod editor;
mod process;
#[cfg(target_os = "linux")]
pub mod procfs;
mod sandbox;
#[cfg(target_os = "linux")]
mod screen;
#[cfg(target_os = "linux")]
pub mod soak;
mod txtar;

pub use editor::{Editor, uri};
pub use process::{Process, like, wait_until};
pub use sandbox::{Run, Sandbox};
#[cfg(target_os = "linux")]
pub use screen::Screen;
pub use txtar::Txtar;

/// A [`Sandbox`] for the binary that Cargo built for this test, holding the files of a txtar text.
#[macro_export]
macro_rules! sandbox {
    () => {
        $crate::sandbox!("")
    };
    ($archive:expr) => {
        $crate::Sandbox::new(env!("CARGO_BIN_EXE_sfnd"), &$crate::Txtar::parse($archive))
    };
}
