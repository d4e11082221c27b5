//! Whether two runs of one file did the same.

use std::io::{self, BufRead, Read};
use std::str::FromStr;

use regex_lite::Regex;

use crate::Outcome;

/// A longer line is compared in pieces of this size.
const LINE_LIMIT: u64 = 4 << 20;
/// How many bytes of a differing line are shown on each side of the first difference.
const CONTEXT: usize = 60;

/// Text that may differ between runs, matched within each line.
#[derive(Debug, Clone)]
pub struct Ignore(Regex);

impl FromStr for Ignore {
    type Err = regex_lite::Error;

    fn from_str(pattern: &str) -> Result<Self, Self::Err> {
        Regex::new(pattern).map(Self)
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Aspect {
    Exit,
    Stdout,
    Stderr,
}

/// The first place where two runs part.
#[derive(Debug, Clone, serde::Serialize)]
pub struct Difference {
    /// `exit`, `stdout` or `stderr`.
    pub aspect: &'static str,
    /// In the first run's output.
    pub line: Option<u64>,
    /// Absent where the output has ended.
    pub first: Option<String>,
    pub second: Option<String>,
}

pub(super) fn compare(
    aspect: Aspect,
    runs: [&Outcome; 2],
    ignore: &[Ignore],
) -> io::Result<Option<Difference>> {
    let (aspect, streams) = match aspect {
        Aspect::Stdout => ("stdout", runs.map(|run| &run.stdout)),
        Aspect::Stderr => ("stderr", runs.map(|run| &run.stderr)),
        Aspect::Exit => {
            return Ok(
                (runs[0].exit.code() != runs[1].exit.code()).then(|| Difference {
                    aspect: "exit",
                    line: None,
                    first: Some(runs[0].exit.to_string()),
                    second: Some(runs[1].exit.to_string()),
                }),
            );
        }
    };
    let lines = |side: usize| {
        io::Result::Ok(Lines {
            reader: streams[side].reader()?,
            scratch: runs[side].scratch.as_deref().and_then(|path| path.to_str()),
            ignore,
            number: 0,
        })
    };
    let (mut left, mut right) = (lines(0)?, lines(1)?);
    loop {
        let (first, second) = (left.read()?, right.read()?);
        if first != second {
            let pairs = first.iter().flatten().zip(second.iter().flatten());
            let alike = pairs.take_while(|(left, right)| left == right).count();
            let shown = |line: Vec<u8>| {
                let part = &line[alike.saturating_sub(CONTEXT)..line.len().min(alike + CONTEXT)];
                String::from_utf8_lossy(part).into_owned()
            };
            return Ok(Some(Difference {
                aspect,
                line: Some(left.number),
                first: first.map(shown),
                second: second.map(shown),
            }));
        }
        if first.is_none() {
            return Ok(None);
        }
    }
}

/// A stream's lines, without what is expected to differ.
struct Lines<'a> {
    reader: Box<dyn BufRead + 'a>,
    scratch: Option<&'a str>,
    ignore: &'a [Ignore],
    number: u64,
}

impl Lines<'_> {
    /// The next line with its ending. One that is ignored from end to end does not count.
    fn read(&mut self) -> io::Result<Option<Vec<u8>>> {
        loop {
            let mut line = Vec::new();
            self.number += 1;
            if self
                .reader
                .by_ref()
                .take(LINE_LIMIT)
                .read_until(b'\n', &mut line)?
                == 0
            {
                return Ok(None);
            }
            let content = line.strip_suffix(b"\n").unwrap_or(&line);
            let content = content.strip_suffix(b"\r").unwrap_or(content);
            let mut kept = Vec::with_capacity(line.len());
            for chunk in content.utf8_chunks() {
                kept.extend(self.mask(chunk.valid()).as_bytes());
                kept.extend(chunk.invalid());
            }
            if content.is_empty() || !kept.is_empty() {
                kept.extend(&line[content.len()..]);
                return Ok(Some(kept));
            }
        }
    }

    fn mask(&self, text: &str) -> String {
        let text = match self.scratch {
            Some(scratch) => text.replace(scratch, "$SCRATCH"),
            None => text.to_owned(),
        };
        let remove = |text: String, ignore: &Ignore| ignore.0.replace_all(&text, "").into_owned();
        self.ignore.iter().fold(text, remove)
    }
}
