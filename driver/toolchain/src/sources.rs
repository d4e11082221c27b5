//! The sources that a build compiles, as they were when it was planned.

use std::fs;
use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use sfnd_cache::Digest;
use sfnd_protocol::{ByteRange, Location, PlannedModule, Position};

use crate::BuildError;

/// Past this many bytes, a source is read when it is needed rather than at the start.
const MOST_HELD: usize = 64 << 20;
/// Bytes of a line that are quoted on each side of a place.
const LONGEST_EXCERPT: usize = 200;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub struct Source {
    /// Without a byte-order mark, which `sfn` takes for code.
    pub bytes: Vec<u8>,
}

pub struct Sources<'p> {
    modules: &'p [PlannedModule],
    held: FxHashMap<u32, Rc<Source>>,
}

/// Lines and columns as `sfn` counts them.
pub struct Lines<'t> {
    bytes: &'t [u8],
    breaks: Vec<usize>,
}

impl<'p> Sources<'p> {
    pub fn read(
        modules: &'p [PlannedModule],
        wanted: impl IntoIterator<Item = u32>,
    ) -> Result<Self, BuildError> {
        let (mut held, mut size) = (FxHashMap::default(), 0);
        for module in wanted {
            if size < MOST_HELD && !held.contains_key(&module) {
                let source = Source::read(&modules[module as usize])?;
                size += source.bytes.len();
                held.insert(module, Rc::new(source));
            }
        }
        Ok(Self { modules, held })
    }

    pub fn get(&self, module: u32) -> Result<Rc<Source>, BuildError> {
        match self.held.get(&module) {
            Some(source) => Ok(source.clone()),
            None => Source::read(&self.modules[module as usize]).map(Rc::new),
        }
    }

    /// Roughly, for estimates.
    pub fn size(&self, module: u32) -> u64 {
        const TYPICAL: usize = 10_000;
        self.held.get(&module).map_or(TYPICAL, |it| it.bytes.len()) as u64
    }
}

impl Source {
    pub fn read(module: &PlannedModule) -> Result<Self, BuildError> {
        let saved = fs::read(&module.path).ok();
        let saved = saved.filter(|it| Digest::of_bytes(it).0 == module.digest);
        let mut bytes = saved.ok_or_else(|| BuildError::SourceChanged(module.path.clone()))?;
        if bytes.starts_with(BYTE_ORDER_MARK) {
            bytes.drain(..BYTE_ORDER_MARK.len());
        }
        Ok(Self { bytes })
    }

    /// A range of the plan, cut to lie within its bytes.
    pub fn range(&self, range: ByteRange) -> Range<usize> {
        let end = (range.end as usize).min(self.bytes.len());
        (range.start as usize).min(end)..end
    }
}

impl<'t> Lines<'t> {
    pub fn of(bytes: &'t [u8]) -> Self {
        let breaks = memchr::memchr_iter(b'\n', bytes).collect();
        Self { bytes, breaks }
    }

    pub fn position(&self, offset: usize) -> Position {
        let passed = self.breaks.partition_point(|it| *it < offset);
        let start = self.breaks[..passed].last().map_or(0, |it| it + 1);
        Position {
            line: passed as u32 + 1,
            column: (offset - start) as u32 + 1,
        }
    }

    /// `None` past the last line. A column past the end of its line counts as the first.
    pub fn offset(&self, line: u32, column: u32) -> Option<usize> {
        let line = (line as usize).checked_sub(1)?;
        let start = match line.checked_sub(1) {
            Some(previous) => self.breaks.get(previous)? + 1,
            None => 0,
        };
        let end = self.breaks.get(line).map_or(self.bytes.len(), |it| *it);
        let offset = start + (column as usize).saturating_sub(1);
        Some(if offset < end { offset } else { start })
    }

    /// The line on which a range starts, with its number, over a line of carets.
    pub fn excerpt(&self, range: Range<usize>) -> String {
        let place = self.location(range);
        let [before, marked, after] =
            [place.before, place.marked, place.after].map(|it| it.replace('\t', "    "));
        let (indent, carets) = (before.chars().count(), marked.trim_end().chars().count());
        format!(
            "{:>4} | {before}{marked}{after}\n     | {:indent$}{}\n",
            place.start.line,
            "",
            "^".repeat(carets.max(1))
        )
    }

    pub fn location(&self, range: Range<usize>) -> Location {
        let start = self.position(range.start);
        let line_end = self.breaks.get(start.line as usize - 1);
        let line_end = line_end.map_or(self.bytes.len(), |it| *it);
        let end = range.end.min(line_end).min(range.start + LONGEST_EXCERPT);
        let text = |range: Range<usize>| {
            let text = String::from_utf8_lossy(&self.bytes[range]);
            text.trim_end_matches('\r').to_owned()
        };
        Location {
            start,
            before: text(range.start - LONGEST_EXCERPT.min(start.column as usize - 1)..range.start),
            marked: text(range.start..end),
            after: text(end..line_end.min(end + LONGEST_EXCERPT)),
            label: None,
        }
    }
}

#[test]
fn columns_count_bytes_and_an_excerpt_ends_with_its_line() {
    let found = Lines::of(b"// \xe9\xe9\r\n/*\xe9*/ name;\r\n").location(13..17);
    assert_eq!(found.start, Position { line: 2, column: 7 });
    assert_eq!(
        [found.before, found.marked, found.after],
        ["/*\u{fffd}*/ ", "name", ";"]
    );
}
