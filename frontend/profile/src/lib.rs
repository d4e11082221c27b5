//! What `sfn` reports, what it lets pass and what it cannot build.
//!
//! The layers above say what is wrong with a program. This one gives each finding its code and severity.
//!
//! Invariants:
//! - Where `sfn check` is right, a finding has its code and its place.
//! - No I/O. A diagnostic is a function of the finding and the text.

pub mod syntax;
