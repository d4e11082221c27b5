//! What the frames of a querying connection hold. Each request gets one response, in order.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::evidence::Evidence;
use crate::{Answer, Query};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Request<'a> {
    Query(Cow<'a, Query>),
    Ping,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Response {
    Answer(Answer),
    Pong,
    Failure(Failure),
    /// What a managed daemon sends instead of `Answer`, as it may see other files than its client.
    Witnessed {
        answer: Answer,
        evidence: Evidence,
    },
}

impl Response {
    /// The byte that makes an encoded [`Answer`] into an encoded response.
    pub const ANSWER_TAG: u8 = 0;
    /// The same for an encoded [`Answer`] followed by its [`Evidence`].
    pub const WITNESSED_TAG: u8 = 3;
}

/// Why there is no answer. Faults in the user's files are not failures: they are in the answer.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Failure {
    /// The daemon closes the connection after this.
    #[error("the daemon could not read the request: {0}")]
    BadRequest(String),
    #[error("the daemon is at its limit of {0}")]
    Limit(String),
    #[error("the daemon {cause} (a bug in sfnd; see {log})")]
    Panicked { cause: String, log: String },
    /// The daemon exits after this.
    #[error("the daemon made no progress for {seconds} s (see {log})")]
    Stuck { seconds: u64, log: String },
}
