//! A content-addressed store of build results, shared by commands, checkouts and processes.
//!
//! | Shelf | Key | Value |
//! |---|---|---|
//! | `blobs` | the digest of its bytes | one output |
//! | `records` | the digest of all that an action reads | the blobs that it gave |
//! | `notes` | whatever its writer chooses | a fact about this machine, never shared |
//!
//! Invariants:
//! - An entry appears by a rename and never changes. Nothing is locked.
//! - Any entry may vanish or be damaged at any moment. That is a miss: nothing here fails a build.
//! - Tools are handed private, verified copies in a [`BuildDir`], never the entries themselves.

mod build_dir;
mod entry;
mod evict;
mod identify;
mod os;
pub mod relay;
mod store;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use build_dir::BuildDir;
pub use entry::Blob;
pub use evict::Usage;
pub use sfnd_fingerprint::{Digest, Hasher, Stamp};
pub use store::Cache;

/// How a command came by a result.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Origin {
    /// It has just been made, so it replaces whatever a tier has under its key.
    Made,
    /// It was in the local store, and only fills a gap.
    Found,
}

/// A tier behind the local store, for records and their blobs.
///
/// Keys and outputs hold no path of any machine. A tier verifies what it fetches, bounds its own
/// time, and treats each of its faults as a miss.
pub trait Remote: Send + Sync {
    /// Asked after a local miss. The outputs come in the order in which they were stored.
    fn fetch(&self, key: Digest) -> Option<Vec<Vec<u8>>>;

    /// Told of each result that was made or found here. The files are local entries, which eviction may remove.
    fn store(&self, key: Digest, outputs: &[PathBuf], origin: Origin);

    /// The command is about to end, or to become another program.
    fn flush(&self) {}
}
