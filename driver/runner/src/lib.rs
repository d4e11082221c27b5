//! Runs processes in isolation and concurrently, and reports them as a serial run would.
//!
//! - No process outlives its job, even when the runner is killed with SIGKILL.
//! - Output is captured whole, in memory that does not grow with it.

mod os;
mod pool;

pub use pool::{
    Capture, Captured, Exit, Job, Keep, MAX_WIDTH, Outcome, Pool, PoolError, PoolEvent,
    PoolOptions, Stopper, default_width, machine_memory,
};
