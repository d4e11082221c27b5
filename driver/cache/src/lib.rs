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
mod store;

use serde::{Deserialize, Serialize};

pub use build_dir::BuildDir;
pub use entry::Blob;
pub use evict::Usage;
pub use sfnd_fingerprint::{Digest, Hasher, Stamp};
pub use store::Cache;

/// How a command came by a result.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Origin {
    /// It has just been made, so it replaces whatever a remote cache has under its key.
    Made,
    /// It was in the local store, and only fills a gap.
    Found,
}

/// Which of a record's blobs must be at hand for it to be of use.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Need {
    All,
    /// The first one's digest may be enough, as it is to find what was made from it.
    AllButFirst,
}
