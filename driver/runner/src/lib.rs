//! Runs processes in isolation and concurrently, and reports them as a serial run would.
//!
//! A [`Pool`] runs any jobs. A [`Suite`] adds what a list of files needs, and tells each
//! [`Reporter`] about it through one stream of [`Event`]s.
//!
//! - No process of a job's group outlives it, even when the runner is killed with SIGKILL.
//! - Output is captured whole, in memory that does not grow with it.
//! - Files are replayed in the order listed, whatever the width and the history.
//! - A slow file or a slow reader delays printing, never scheduling.
//! - A retry erases nothing, and a report's file is green only after a run that ended and passed.
//! - A shard depends on the list of files and the weights, and on nothing local.

mod os;
mod pool;
mod report;
mod suite;

pub use pool::{
    Cancel, Capture, Captured, Exit, Job, Keep, MAX_WIDTH, Outcome, Pool, PoolError, PoolEvent,
    PoolOptions, Stopper, Waker, default_width, discard_scratch, machine_memory,
};
pub use report::{Event, JUnit, JsonLines, Plan, ReportKind, Reporter, Task, Trace};
pub use report::{GraphNode, Offload, OffloadResult, Placement};
pub use suite::{
    Action, Case, CaseStatus, Cause, Difference, DiscoveryError, Finding, Glob, History, Ignore,
    Receipt, Retry, Shard, ShardError, Step, Suite, SuiteFile, SuiteOptions, Summary, Weights,
    discover,
};
