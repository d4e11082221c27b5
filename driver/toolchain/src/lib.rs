//! Turns a [`BuildPlan`](sfnd_protocol::BuildPlan) into programs, with the user's own `sfn`, clang and linker.
//!
//! ```text
//! signatures ─ stage ─ interface ─┐ (of each module that it needs)
//! a few functions ─────────────── lower ─ merge ─ IR ─ audit ─ compile ─ object ─ link ─ program
//! ```
//!
//! Invariants:
//! - **An action's key is the digest of all that its process can read.** It runs in a directory that
//!   holds those bytes and nothing else, with a fixed list of variables. No key holds a path of this
//!   machine, so every checkout has the same ones.
//! - **No union.** A module is lowered against the declarations that the plan says it means.
//! - A module gives the same code in parts as it does whole. At any doubt it is lowered whole.
//! - No program is made from IR that lacks an `assert` which its source can reach, unless that is
//!   allowed. Then the program says so, and no test that may reach the `assert` is reported as passed.
//! - A source is read once and checked against the plan, so an edit in mid-build changes no result.
//! - An `sfn` that we have not run is [probed](probes) before anything rests on how it behaves.
//! - Only successes are cached, and a test's verdict never is.

mod audit;
mod build;
mod bytes;
mod context;
pub mod coverage;
pub mod harness;
mod instrument;
mod ir;
mod parts;
mod places;
pub mod probes;
mod programs;
mod reach;
mod recipe;
pub mod report;
mod requirements;
mod setup;
mod sources;
mod tools;
mod warning;

/// Of all the code that decides what is made of a plan and of the tools' outputs.
const EDITION: &str = env!("TOOLCHAIN_EDITION");

pub use audit::asserts::{DROPPED_ASSERT_CODE, waive_asserts};
pub use audit::traces::{DROPPED_CODE, forgo_traces};
pub use build::{
    ActionId, Build, Dropped, Failure, LoweredModule, Progress, Statistics, is_accident, lower_all,
};
pub use parts::difference;
pub use programs::{Dependencies, Layout, ListedModule, Manifest, Programs};
pub use setup::{
    BuildError, Lowering, Observer, Options, Profile, Reuse, Setup, Silent, action_suite,
    is_library, memory_budget, objections,
};
pub use tools::{Toolchain, ToolchainError, is_newer, is_switched_on, version_of};
