//! The rules that need both the resolver's graph and the code of a module: what a module sees of
//! the others, how much a faulty import matters, what a check covers, and the workspace's envelope.
//!
//! Invariants:
//! - Nothing is kept between calls. What to keep, and on which thread to work, is the caller's choice.
//! - A [`ModuleContext`] notes all that is read through it, so that a result can be kept against that.

mod allow;
mod baseline;
mod check;
mod context;
mod coverage;
pub mod envelope;
mod import_lints;
pub mod imports;
mod missing_import;
mod unknown_syntax;

pub use allow::allowed_lines;
pub use baseline::Baseline;
pub use check::{Finding, check};
pub use context::{ModuleContext, Reads};
pub use coverage::{CheckOptions, CoveredFile, covered_files, paths_to_check, usable_entries};
