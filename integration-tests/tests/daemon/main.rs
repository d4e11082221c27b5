//! The daemon's lifecycle and guarantees, through the real binary, sockets and signals.
//!
//! Every query here has `--require-daemon` unless falling back is what is tested.

#![cfg(target_os = "linux")]

mod crash;
mod faults;
mod freshness;
mod insight;
mod limits;
mod memory;
mod privileged;
mod rig;
mod snapshot;
mod soak;
mod start;
mod stop;
mod upgrade;
mod wire;
