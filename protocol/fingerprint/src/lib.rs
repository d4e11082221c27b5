//! Tells whether something has changed: by a [`Digest`] of its contents, or by a file's [`Stamp`].
//!
//! Invariants:
//! - A digest is identity. A stamp only spares a read, and only if it [can vouch](Stamp::can_vouch).
//! - The daemon, its clients and the build cache all judge stamps by this one rule.

mod digest;
#[cfg_attr(unix, path = "os/unix.rs")]
#[cfg_attr(not(unix), path = "os/portable.rs")]
mod os;
mod stamp;

pub use digest::{Digest, Hasher};
pub use os::has_reliable_stamps;
pub use stamp::{Identity, Stamp};
