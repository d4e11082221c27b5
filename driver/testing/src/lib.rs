//! Runs the test files of a [`Plan`](sfnd_protocol::Plan), each as soon as its program exists.
//!
//! It prints nothing. Each file's receipt goes to the suite's reporters, with a [`Detail`] in it.
//!
//! Invariants:
//! - A test's process only executes a program, with what `sfn test` would have given it.
//! - A test passes only if the harness saw it return, whatever the process printed or exited with.
//! - Filters act at run time, so they need no other program.
//! - A file that cannot be built fails, and its siblings go on.
//! - What a damaged program did is not believed: it is built again and run again.

mod children;
mod filter;
mod outcome;
mod run;

use std::io;
use std::path::PathBuf;

pub use children::{Children, SetByFlags, suite_options};
pub use filter::Filter;
pub use outcome::{Complaint, Detail, GroupTally, Tally, Tested};
pub use run::Run;

#[derive(Debug, thiserror::Error)]
pub enum TestError {
    #[error("{0}={1:?} is not {2}")]
    Variable(&'static str, String, &'static str),
    #[error("cannot create SAILFIN_TEST_SCRATCH at {0:?}")]
    Scratch(PathBuf, #[source] io::Error),
    #[error("cannot read what a test printed")]
    Output(#[from] io::Error),
    #[error(
        "a cached program was damaged, and its sources have changed since; run the tests again"
    )]
    DamagedAndChanged,
    #[error(transparent)]
    Rebuild(#[from] sfnd_toolchain::BuildError),
}
