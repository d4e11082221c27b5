//! Why a message could not be acted on.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use lsp_server::ErrorCode;
use sfnd_protocol::editor::Refusal;

#[derive(Debug)]
pub struct Failure {
    pub code: ErrorCode,
    pub message: String,
}

pub type Outcome<T = serde_json::Value> = Result<T, Failure>;

impl Failure {
    pub fn new(code: ErrorCode, message: impl Display) -> Self {
        let message = message.to_string();
        Self { code, message }
    }

    /// The request was in order, and the user should hear why it has no answer.
    pub fn refused(message: impl Display) -> Self {
        Self::new(ErrorCode::RequestFailed, message)
    }
}

impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        Self::new(ErrorCode::InvalidParams, error)
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        match refusal.places.first() {
            Some(place) => {
                let line = place.range.start.line + 1;
                Self::refused(format!("{refusal} ({}:{line})", place.path))
            }
            None => Self::refused(refusal),
        }
    }
}

/// A panic costs one answer, and not the editor's session.
pub fn guarded<T>(work: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        let message = "sfnd has a bug; the server's standard error says where";
        Err(Failure::new(ErrorCode::InternalError, message))
    })
}
