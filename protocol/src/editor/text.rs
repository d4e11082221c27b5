//! Places in files, and edits to them, complete enough to be used without reading a file again.

use serde::{Deserialize, Serialize};

/// One position in every unit that an editor may count in. All count from 0.
///
/// A line ends at `\n`, `\r\n` or `\r`. A byte order mark counts in `offset`, and in no column.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct TextPoint {
    /// Bytes from the start of the file.
    pub offset: u32,
    pub line: u32,
    pub utf8_column: u32,
    pub utf16_column: u32,
    pub utf32_column: u32,
}

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct TextRange {
    pub start: TextPoint,
    pub end: TextPoint,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub path: String,
    pub range: TextRange,
    /// The line on which the range starts, cut short if it is very long.
    pub line_text: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TextEdit {
    pub range: TextRange,
    pub replacement: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileEdit {
    pub path: String,
    /// BLAKE3 of the bytes that the edits are for: the unsaved text, or else the file.
    pub digest: [u8; 32],
    /// In order, and none overlaps another.
    pub edits: Vec<TextEdit>,
}
