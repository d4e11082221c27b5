//! Byte ranges of a source, and their lines and columns.

use serde::{Deserialize, Serialize};

/// A half-open range of bytes. Both ends lie on character boundaries.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub const fn new(start: u32, end: u32) -> Span {
        Span { start, end }
    }

    /// The smallest span that holds both.
    pub fn to(self, other: Span) -> Span {
        Span::new(self.start.min(other.start), self.end.max(other.end))
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    /// Whether `other` lies within this span.
    pub fn covers(self, other: Span) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }

    /// What the span covers; empty if it is not a span of `text`.
    pub fn text(self, text: &str) -> &str {
        text.get(self.range()).unwrap_or_default()
    }
}

/// Lines and columns as `sfn` counts them: from 1, with columns in bytes and lines ended by `\n`.
#[derive(Clone, Debug)]
pub struct LineIndex {
    starts: Vec<u32>,
    length: u32,
}

impl LineIndex {
    pub fn new(text: &str) -> LineIndex {
        let breaks = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at as u32 + 1);
        LineIndex {
            starts: std::iter::once(0).chain(breaks).collect(),
            length: text.len() as u32,
        }
    }

    /// The line and column of a byte offset.
    pub fn position(&self, offset: u32) -> (u32, u32) {
        let line = self.starts.partition_point(|&start| start <= offset);
        (line as u32, offset - self.starts[line - 1] + 1)
    }

    /// A line, with its terminator. Empty past the end of the text.
    pub fn line(&self, line: u32) -> Span {
        let start = |index: u32| {
            self.starts
                .get(index as usize)
                .copied()
                .unwrap_or(self.length)
        };
        Span::new(start(line.saturating_sub(1)), start(line))
    }
}
