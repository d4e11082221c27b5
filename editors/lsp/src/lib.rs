//! The language server: it turns an editor's messages into the daemon's questions, and back.
//!
//! Invariants:
//! - It knows nothing of Sailfin. Buffers travel with each query, so a lost daemon loses nothing.
//! - One thread reads the messages and applies them in order. A request is answered elsewhere, from
//!   a [`Snapshot`](snapshot::Snapshot) of the moment it arrived, so typing never makes one fail.
//! - No input ends it but `exit` or the end of the stream, and every request gets one response.
//! - It writes no file of the user's.

mod capabilities;
mod child;
mod diagnostics;
mod document;
mod failure;
mod notifications;
mod params;
mod requests;
mod server;
mod snapshot;
mod text;
mod transport;
mod uri;

use std::path::PathBuf;
use std::sync::Arc;

use sfnd_protocol::Environment;
use sfnd_session::Session;

pub use server::{Ending, serve};

pub struct Options {
    pub session: Arc<Session>,
    pub environment: Environment,
    /// The program that runs a test.
    pub sfnd: PathBuf,
    /// Finds the `sfn` that formats, which may be installed while the editor is open.
    pub find_sfn: fn() -> Option<PathBuf>,
}
