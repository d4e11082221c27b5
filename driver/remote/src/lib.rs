//! A tier behind the build cache, on any server with the action cache and CAS of Bazel's Remote
//! Execution API. `sfnd` does not link this: it runs in `sfnd-remote-cache`.
//!
//! Invariants:
//! - Every fault is a miss, and is told once. Every wait has a deadline, and so has their sum.
//! - No byte is handed on, in either direction, before it has matched its digest.
//! - Headers are secrets. Nothing that holds one, and no text of the server's, is ever printed.

mod address;
mod grpc;
mod messages;
mod reapi;
mod tier;

pub use address::{Address, AddressError};
pub use tier::Tier;
