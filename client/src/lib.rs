//! A small blocking client for the sfnd daemon.
//!
//! A warm query is one connect, one write and one read, on the calling thread. Every wait has a
//! deadline, which each heartbeat of the daemon renews. Queries change nothing, so one whose daemon
//! is lost is simply asked again. A daemon that someone else manages is never started or killed,
//! and its answer is believed only if it saw the same files as this process does.
//!
//! ```no_run
//! use sfnd_client::Client;
//! use sfnd_client::protocol::{Environment, Query, question};
//!
//! // Children of `sfnd test` and `sfnd each` are told the endpoint.
//! let client = Client::from_env().expect("SFND_SOCKET is not set");
//! let interfaces = client.ask(&Query {
//!     environment: Environment::default(),
//!     unsaved: Vec::new(),
//!     question: question::Interface { files: vec!["/src/shop/cart.sfn".into()] },
//! })?;
//! # Ok::<(), sfnd_client::Error>(())
//! ```
//!
//! The type of the question fixes that of the answer: here, a list of interfaces. A
//! [`Question`](protocol::Question) gets an [`Answer`](protocol::Answer).
//! `examples/imports.rs` asks about a list of imports instead of a file.

mod client;
mod connection;
mod error;
mod failures;
mod launcher;
#[cfg_attr(unix, path = "os/unix.rs")]
#[cfg_attr(windows, path = "os/windows.rs")]
mod os;
mod same_tree;

pub use client::{Client, DEFAULT_TIMEOUT};
pub use connection::Connection;
pub use error::Error;
pub use launcher::{Launcher, Reason};
#[cfg(windows)]
pub use os::current_user_sid;
pub use sfnd_protocol as protocol;
