//! A client of Bazel's Remote Execution API: a tier behind the build cache, and an executor. `sfnd`
//! does not link this: it runs in `sfnd-remote-cache`, on the orders of [`sfnd_relay`].
//!
//! Invariants:
//! - Every fault is a miss, or an action that runs elsewhere. Every wait is bounded.
//! - No byte from a server is handed on before it has matched its digest.
//! - Headers are secrets. They are cut out of whatever a server says before anyone is shown it.

mod address;
mod batch;
mod cas;
mod content;
mod executor;
mod fault;
mod helper;
mod merkle;
mod operation;
mod progress;
mod records;
mod remote_cache;
mod server;
mod transfer;

use std::sync::{Mutex, MutexGuard, PoisonError};

use bazel_remote_apis::build::bazel::remote::execution::v2 as api;
pub use helper::serve;

/// Named in each request, since a server's own default may be another.
const SHA256: i32 = api::digest_function::Value::Sha256 as i32;

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Keeps hashing and the disk off the threads that serve the connections.
async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, fault::Fault> + Send + 'static,
) -> Result<T, fault::Fault> {
    let done = tokio::task::spawn_blocking(work).await;
    done.map_err(std::io::Error::other)?
}
