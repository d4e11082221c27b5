//! From the byte offsets of the frontend to positions in every unit that an editor may count in.

use std::cell::Cell;
use std::sync::Arc;

use sfnd_protocol::editor::{TextPoint, TextRange};
use sfnd_syntax::Span;

pub const BYTE_ORDER_MARK: &str = "\u{feff}";

/// So that many places on one enormous line do not each carry all of it.
const LONGEST_LINE: usize = 400;

/// A file's text, which the frontend sees without its byte order mark.
pub struct Text {
    text: Arc<String>,
    mark_length: u32,
    line_starts: Vec<u32>,
    /// Places mostly come in order, so counting on from the last one makes a long line cost no more than its length.
    last: Cell<(u32, TextPoint)>,
}

impl Text {
    pub fn new(text: Arc<String>, has_mark: bool) -> Self {
        let bytes = text.as_bytes();
        let breaks = memchr::memchr2_iter(b'\n', b'\r', bytes)
            .filter(|&at| bytes[at] == b'\n' || bytes.get(at + 1) != Some(&b'\n'));
        Self {
            line_starts: [0]
                .into_iter()
                .chain(breaks.map(|at| at as u32 + 1))
                .collect(),
            mark_length: if has_mark {
                BYTE_ORDER_MARK.len() as u32
            } else {
                0
            },
            last: Cell::default(),
            text,
        }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The frontend's offset for one of the wire's.
    pub fn offset(&self, in_file: u32) -> u32 {
        self.boundary(in_file.saturating_sub(self.mark_length))
    }

    pub fn point(&self, offset: u32) -> TextPoint {
        let offset = self.boundary(offset);
        let line = self.line_starts.partition_point(|start| *start <= offset) - 1;
        let (from, mut point) = match self.last.get() {
            (last, point) if point.line == line as u32 && last <= offset => (last, point),
            _ => (self.line_starts[line], TextPoint::default()),
        };
        for character in Span::new(from, offset).text(&self.text).chars() {
            point.utf16_column += character.len_utf16() as u32;
            point.utf32_column += 1;
        }
        (point.line, point.offset) = (line as u32, offset + self.mark_length);
        point.utf8_column = offset - self.line_starts[line];
        self.last.set((offset, point));
        point
    }

    pub fn range(&self, span: Span) -> TextRange {
        TextRange {
            start: self.point(span.start),
            end: self.point(span.end),
        }
    }

    pub fn line_text(&self, line: u32) -> &str {
        let start = self.line_starts[line as usize];
        let next = self.line_starts.get(line as usize + 1);
        let end = next.map_or(self.text.len(), |it| *it as usize);
        let line = self.text[start as usize..end].trim_end_matches(['\r', '\n']);
        &line[..line.floor_char_boundary(LONGEST_LINE)]
    }

    fn boundary(&self, offset: u32) -> u32 {
        self.text.floor_char_boundary(offset as usize) as u32
    }
}

#[test]
fn a_point_is_counted_in_each_encoding_and_never_splits_a_character() {
    let text = Text::new(Arc::new("a\r\nb\ré😀x\n".into()), true);
    let columns = |offset| {
        let it = text.point(offset);
        (
            it.offset,
            it.line,
            it.utf8_column,
            it.utf16_column,
            it.utf32_column,
        )
    };
    assert_eq!(columns(7), (10, 2, 2, 1, 1));
    assert_eq!(columns(11), (14, 2, 6, 3, 2));
    assert_eq!(columns(9), (10, 2, 2, 1, 1));
    assert_eq!(columns(u32::MAX), (16, 3, 0, 0, 0));
    assert_eq!((text.offset(14), text.line_text(0)), (11, "a"));
}
