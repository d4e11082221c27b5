//! Wire types, framing, handshake and endpoint names of the sfnd daemon.

mod answer;
mod query;

pub use answer::*;
pub use query::*;

mod home;

pub use home::{Home, HomeError};
