//! What `sfnd` and `sfnd-remote-cache` say to each other. That program talks to the remote cache and
//! the executor, so that `sfnd` need not load gRPC or TLS.
//!
//! Invariants:
//! - Nothing here waits but [`Relay::close`]: orders are queued, and news is collected.
//! - No message holds a credential. The helper has them in its [environment](credentials).
//! - If the helper is lost, so are the cache and the executor, and nothing else.

pub mod credentials;
pub mod frame;
mod link;
mod messages;
mod relay;

pub use messages::*;
pub use relay::Relay;

/// The helper's only argument. Both sides read and write the same cache, so they must be of one build.
pub const EDITION: &str = env!("RELAY_EDITION");
