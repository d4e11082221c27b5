//! A text, and positions in it as an editor counts them.

use serde::{Deserialize, Serialize};

pub const BYTE_ORDER_MARK: char = '\u{feff}';

/// The unit of a column.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    #[default]
    Utf16,
    Utf32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    pub line: u32,
    pub character: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Range {
    pub start: Position,
    pub end: Position,
}

/// A line ends at `\n`, `\r\n` or `\r`.
#[derive(Clone)]
pub struct Text {
    string: String,
    line_starts: Vec<usize>,
}

impl Encoding {
    pub fn name(self) -> &'static str {
        match self {
            Self::Utf8 => "utf-8",
            Self::Utf16 => "utf-16",
            Self::Utf32 => "utf-32",
        }
    }

    pub fn width(self, character: char) -> u32 {
        match self {
            Self::Utf8 => character.len_utf8() as u32,
            Self::Utf16 => character.len_utf16() as u32,
            Self::Utf32 => 1,
        }
    }

    pub fn length(self, text: &str) -> u32 {
        text.chars().map(|it| self.width(it)).sum()
    }
}

impl Text {
    pub fn new(string: String) -> Self {
        let bytes = string.as_bytes();
        let ends = memchr::memchr2_iter(b'\n', b'\r', bytes);
        let ends = ends.filter(|at| !bytes[*at..].starts_with(b"\r\n"));
        Self {
            line_starts: [0].into_iter().chain(ends.map(|at| at + 1)).collect(),
            string,
        }
    }

    pub fn as_str(&self) -> &str {
        &self.string
    }

    pub fn replaced(&self, range: Range, replacement: &str, encoding: Encoding) -> Self {
        let start = self.offset(range.start.min(range.end), encoding);
        let end = self.offset(range.start.max(range.end), encoding);
        Self::new([&self.string[..start], replacement, &self.string[end..]].concat())
    }

    /// Past the end of a line or of the text means at that end, and inside a character before it.
    pub fn offset(&self, position: Position, encoding: Encoding) -> usize {
        let Some(&start) = self.line_starts.get(position.line as usize) else {
            return self.string.len();
        };
        let mut column = 0;
        let is_reached = |character| {
            column += encoding.width(character);
            column > position.character || matches!(character, '\r' | '\n')
        };
        let found = self.string[start..].find(is_reached);
        found.map_or(self.string.len(), |it| start + it)
    }

    pub fn position(&self, offset: usize, encoding: Encoding) -> Position {
        let line = self.line_starts.partition_point(|it| *it <= offset) - 1;
        Position {
            line: line as u32,
            character: encoding.length(&self.string[self.line_starts[line]..offset]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Encoding::*;
    use super::*;

    #[test]
    fn a_position_never_splits_a_character_or_leaves_its_line() {
        let text = Text::new("a😀b\r\nc\rd".into());
        for (encoding, line, character, offset) in [
            (Utf8, 0, 3, 1),
            (Utf8, 0, 5, 5),
            (Utf16, 0, 2, 1),
            (Utf16, 0, 3, 5),
            (Utf32, 0, 2, 5),
            (Utf16, 0, u32::MAX, 6),
            (Utf16, 1, 0, 8),
            (Utf16, 2, 7, 11),
            (Utf16, u32::MAX, 0, 11),
        ] {
            let position = Position { line, character };
            assert_eq!(text.offset(position, encoding), offset, "{position:?}");
        }
    }
}
