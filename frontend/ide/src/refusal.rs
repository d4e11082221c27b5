//! Why a question has no answer.

use crate::Location;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    pub kind: RefusalKind,
    pub message: String,
    pub places: Vec<Location>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RefusalKind {
    BadPlace,
    NoSymbol,
    Ambiguous,
    ReadOnly,
    InvalidName,
    Conflict,
}

impl Refusal {
    pub fn new(kind: RefusalKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            places: Vec::new(),
        }
    }

    pub(crate) fn at(mut self, places: impl IntoIterator<Item = Location>) -> Self {
        self.places.extend(places);
        self
    }
}
