//! Separates a test program's standard error into what it printed, and what it reported.
//!
//! The harness writes marks, and the runtime records. Both are a line of tab-separated fields that
//! starts with the byte 0x1f, and may follow a line that a test left unfinished. Only a mark with
//! this run's token is believed: a test may print anything, or start another test program.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufRead, Read, Write};
use std::time::Duration;

use super::Assertion;
use crate::report::{Message, Pieces};

const SEPARATOR: u8 = 0x1f;
/// Then the token, the time, the event, the phase, the test's place and a message.
const MARK: &[u8] = b"\x1fSFND\t";
/// Then the kind, status, name, hook, file, line, column and message.
const RECORD: &[u8] = b"\x1fSFTR\t1\t";
/// A longer line is read in pieces. A message is cut only if it is longer than this.
const PIECE: usize = 1 << 20;

/// Matches what differs between two runs of a test program that do the same.
pub const CLOCK_PATTERN: &str = "\x1fSFND\t\\w*\t\\d+";

/// Given to a program as an argument, so that none of its children inherits it.
#[derive(Debug, Clone)]
pub struct Token(pub(super) String);

/// In the order of their numbers, which are the runtime's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    BeforeAll,
    BeforeEach,
    Test,
    AfterEach,
    AfterAll,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Event {
    Began,
    Returned,
    Skipped,
    Threw,
    /// Nothing is left to run.
    Ended,
}

pub(super) struct Mark<'a> {
    pub time: Duration,
    pub event: Event,
    pub phase: Phase,
    pub case: Option<usize>,
    pub message: &'a str,
}

pub(super) enum Report<'a> {
    Mark(Mark<'a>),
    /// From the runtime, so it may add detail to a verdict but never give one.
    FailedAssert(Assertion),
    /// Likewise.
    SkipReason(&'a str),
    /// From the reporter, which signs as the harness does.
    Message(Message),
}

impl Token {
    pub fn random() -> Self {
        Self(format!("{:016x}", RandomState::new().hash_one(())))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<String> for Token {
    fn from(text: String) -> Self {
        Self(text)
    }
}

/// Of a program that has no harness.
pub fn read_messages(
    input: impl BufRead,
    token: &Token,
    mut hear: impl FnMut(Message),
) -> io::Result<()> {
    read(input, token, &mut io::sink(), |report| {
        if let Report::Message(message) = report {
            hear(message);
        }
    })
}

/// What the program printed for people goes on to `printed`.
pub(super) fn read(
    mut stderr: impl BufRead,
    token: &Token,
    printed: &mut impl Write,
    mut hear: impl FnMut(Report),
) -> io::Result<()> {
    let (mut pending, mut pieces) = (Vec::new(), Pieces::default());
    loop {
        let held = pending.len();
        let mut piece = (&mut stderr).take(PIECE as u64);
        let length = piece.read_until(b'\n', &mut pending)?;
        if pending.is_empty() {
            return Ok(());
        }
        // A report that may go on in the next piece waits for it.
        let goes_on = length == PIECE && !pending.ends_with(b"\n");
        let last = goes_on.then(|| memchr::memrchr(SEPARATOR, &pending[held..]));
        let end = last.flatten().map_or(pending.len(), |at| held + at);
        let mut rest = &pending[..end];
        while !rest.is_empty() {
            let starts = memchr::memchr_iter(SEPARATOR, rest).filter(|at| *at > 0);
            let mut starts = starts.filter(|at| is_report(&rest[*at..]));
            let (part, after) = rest.split_at(starts.next().unwrap_or(rest.len()));
            match is_report(part) {
                true => {
                    let text = String::from_utf8_lossy(part);
                    parse(text.trim_end_matches('\n'), token, &mut pieces).map_or((), &mut hear)
                }
                false => printed.write_all(part)?,
            }
            rest = after;
        }
        pending.drain(..end);
    }
}

fn is_report(bytes: &[u8]) -> bool {
    bytes.starts_with(MARK) || bytes.starts_with(RECORD)
}

fn parse<'a>(text: &'a str, token: &Token, pieces: &mut Pieces) -> Option<Report<'a>> {
    if text.as_bytes().starts_with(MARK) {
        return match fields::<6>(&text[MARK.len()..])? {
            [signed, ..] if signed != token.0 => None,
            [_, _, event @ ("r" | "R"), _, _, piece] => {
                pieces.add(piece, event == "R").map(Report::Message)
            }
            mark => parse_mark(mark).map(Report::Mark),
        };
    }
    match fields(&text[RECORD.len()..])? {
        ["assert", _, _, _, file, line, column, message] => Some(Report::FailedAssert(Assertion {
            file: Some(file.to_owned()),
            line: line.parse().ok()?,
            column: column.parse().ok()?,
            ..Assertion::saying(message)
        })),
        ["test", "skip", .., reason] => Some(Report::SkipReason(reason)),
        _ => None,
    }
}

fn parse_mark([_, time, event, phase, case, message]: [&str; 6]) -> Option<Mark<'_>> {
    use Phase::{AfterAll, AfterEach, BeforeAll, BeforeEach, Test};
    Some(Mark {
        time: Duration::from_nanos(time.parse().ok()?),
        event: match event {
            "b" => Event::Began,
            "p" => Event::Returned,
            "s" => Event::Skipped,
            "f" => Event::Threw,
            "e" => Event::Ended,
            _ => return None,
        },
        phase: *[BeforeAll, BeforeEach, Test, AfterEach, AfterAll]
            .get(phase.parse::<usize>().ok()?)?,
        case: case.parse().ok(),
        message,
    })
}

fn fields<const N: usize>(text: &str) -> Option<[&str; N]> {
    Vec::from_iter(text.splitn(N, '\t')).try_into().ok()
}

#[test]
fn a_mark_is_found_wherever_a_long_line_is_cut() {
    let token = Token("t".to_owned());
    let mark = "\x1fSFND\tt\t1\tf\t2\t0\twhy\n";
    for filler in ["x", "\x1f"] {
        for length in
            (PIECE - mark.len() - 1..=PIECE + 1).step_by(if filler == "x" { 1 } else { 9 })
        {
            let noise = filler.repeat(length);
            let (mut printed, mut messages) = (Vec::new(), Vec::new());
            let stderr = format!("{noise}{mark}{noise}{mark}last");
            read(stderr.as_bytes(), &token, &mut printed, |report| {
                if let Report::Mark(mark) = report {
                    messages.push(mark.message.to_owned());
                }
            })
            .unwrap();
            assert_eq!(messages, ["why", "why"], "after {length} bytes");
            assert!(printed == format!("{noise}{noise}last").as_bytes());
        }
    }
}
