//! The document that `check --json` prints, whichever checker it is.

use serde::Deserialize;

#[derive(Deserialize)]
pub struct Event {
    pub code: String,
    severity: String,
    pub file_path: String,
    pub message: String,
    pub primary: Option<Place>,
}

#[derive(Deserialize, Clone, Copy)]
pub struct Place {
    pub line: u32,
    pub column: u32,
}

pub fn parse(document: &str) -> serde_json::Result<Vec<Event>> {
    #[derive(Deserialize)]
    struct Document {
        events: Vec<Event>,
    }
    serde_json::from_str(document).map(|it: Document| it.events)
}

impl Event {
    pub fn is_error(&self) -> bool {
        self.severity == "error"
    }
}
