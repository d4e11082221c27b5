//! Wire types, framing, handshake and endpoint names of the sfnd daemon.
//!
//! A connection opens with a [`Hello`] and a [`Greeting`], whose layout never changes. All that
//! follows travels in [`frame`]s. Queries and answers are postcard, which does not describe itself,
//! so any change but a new question needs a new [`VERSION`]. `docs/protocol.md` is the specification.

mod answer;
mod build;
pub mod editor;
mod endpoint;
pub mod evidence;
pub mod frame;
mod handshake;
mod home;
mod message;
mod paths;
mod query;
pub mod question;
mod status;

pub use answer::*;
pub use build::BuildId;
pub use endpoint::{DirectoryError, Endpoint, FileLock, create_private_dir};
pub use handshake::{Greeting, HANDSHAKE_BYTES, HandshakeError, Hello, Intent, VERSION, Verdict};
pub use home::{Home, HomeError};
pub use message::{Failure, Request, Response};
pub use paths::MAX_PATHS;
pub use query::*;
pub use question::{Answerer, Ask, Question};
pub use status::{Latency, Status};
