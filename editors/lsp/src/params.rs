//! The parts of the editor's messages that are read. Whatever else they hold is passed over.

use serde::Deserialize;

use crate::text::{Position, Range};

#[derive(Deserialize)]
pub struct Resource {
    pub uri: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct InFile {
    pub text_document: Resource,
    pub range: Option<Range>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AtPosition {
    pub text_document: Resource,
    pub position: Position,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CallHierarchyItem {
    pub uri: String,
    pub selection_range: Range,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FileRename {
    pub old_uri: String,
    pub new_uri: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Opened {
    pub uri: String,
    pub language_id: Option<String>,
    pub version: Option<i64>,
    pub text: String,
}

#[derive(Deserialize)]
pub struct Versioned {
    pub uri: String,
    pub version: Option<i64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Changed {
    pub text_document: Versioned,
    pub content_changes: Vec<Change>,
}

#[derive(Deserialize)]
pub struct Change {
    /// Without one, it is the whole text.
    pub range: Option<Range>,
    pub text: String,
}

#[derive(Deserialize)]
pub struct FoldersChanged {
    pub added: Vec<Resource>,
    pub removed: Vec<Resource>,
}
