//! What `reporter.c` writes, a JSON text for each message. The parts that a build puts into a program
//! come back in them.

use serde::{Deserialize, Serialize};
use sfnd_protocol::Position;

use super::values::Value;

#[derive(Debug, Deserialize)]
pub enum Message {
    Assert(Site, Vec<(Label, Value)>),
    /// That of the assert just before it, if there is one.
    Trace(Trace),
    Signal(Signal),
    BadIndex(BadIndex),
    /// What was thrown where nothing catches.
    Uncaught(Value),
    Unverified(Unverified),
}

/// Where an assert is.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Site {
    /// Its slug.
    pub module: String,
    pub position: Position,
}

/// Of one operand.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Label {
    pub text: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_literal: bool,
    /// The same for two strings that should be equal.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub comparison: Option<u32>,
}

/// An assert that `sfn` left out, and was allowed to.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Unverified {
    pub module: String,
    pub position: Position,
    /// The place of the test that holds it. If none does, any may have reached it.
    pub case: Option<usize>,
}

/// Addresses, innermost first, counted from [`ANCHOR`](super::backtrace::ANCHOR).
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Trace {
    pub inner: Vec<i64>,
    pub omitted: usize,
    pub outer: Vec<i64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
pub struct Signal {
    pub number: i32,
    pub fault: Fault,
}

/// Where the address at fault lies.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
pub enum Fault {
    /// There is none: some process sent the signal.
    Sent,
    Null,
    Stack,
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
pub struct BadIndex {
    pub index: i64,
    pub length: i64,
}

/// All that a program has said of one failure.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Evidence {
    pub(super) assert: Option<FailedAssert>,
    pub(super) trace: Option<Trace>,
    bad_index: Option<BadIndex>,
    signal: Option<Signal>,
    uncaught: Option<Value>,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct FailedAssert {
    pub site: Site,
    pub operands: Vec<(Label, Value)>,
    pub trace: Option<Trace>,
}

/// Joins the pieces in which messages come.
#[derive(Default)]
pub struct Pieces(String);

impl Pieces {
    /// One that cannot be read is dropped: it would only have added detail.
    pub fn add(&mut self, piece: &str, is_last: bool) -> Option<Message> {
        self.0 += piece;
        let whole = is_last.then(|| std::mem::take(&mut self.0))?;
        serde_json::from_str(&whole).ok()
    }
}

impl Evidence {
    pub fn add(&mut self, message: Message) {
        match message {
            Message::Assert(site, operands) => {
                let trace = None;
                self.assert = Some(FailedAssert {
                    site,
                    operands,
                    trace,
                });
            }
            Message::Trace(trace) => match &mut self.assert {
                Some(assert) if assert.trace.is_none() => assert.trace = Some(trace),
                _ => self.trace = Some(trace),
            },
            Message::Signal(signal) => self.signal = Some(signal),
            Message::BadIndex(it) => self.bad_index = Some(it),
            Message::Uncaught(thrown) => self.uncaught = Some(thrown),
            Message::Unverified(_) => {}
        }
    }

    /// Of a throw. The last assert to fail is its cause only if the runtime says that it was on this line.
    pub fn of_throw(mut self, asserted_line: Option<u32>) -> Self {
        self.assert = (self.assert).filter(|it| Some(it.site.position.line) == asserted_line);
        self
    }

    /// Why the program died, in words. `signal` is what its parent saw, if anything.
    pub fn cause(&self, signal: Option<i32>) -> Option<String> {
        let number = signal.or(self.signal.map(|it| it.number));
        if let Some(thrown) = self
            .uncaught
            .as_ref()
            .filter(|_| matches!(number, None | Some(6)))
        {
            return Some(format!("nothing catches {}", thrown.brief()));
        }
        let number = number?;
        let fault = self
            .signal
            .filter(|it| it.number == number)
            .map(|it| it.fault);
        let cause = match (number, fault) {
            (6, _) if self.bad_index.is_some() => {
                let BadIndex { index, length } = self.bad_index?;
                return Some(format!(
                    "index {index} is out of bounds for a length of {length}"
                ));
            }
            (6, _) => "it aborted",
            (9, _) => "it was killed, perhaps for lack of memory",
            (_, Some(Fault::Sent)) => "it was sent a signal",
            (7 | 11, Some(Fault::Stack)) => "stack overflow",
            (7 | 11, Some(Fault::Null)) => "it read or wrote through null",
            (7 | 11, _) => "invalid memory access",
            (8, _) => "an integer was divided by zero, or the quotient overflowed",
            (4 | 5, _) => "it reached code that should be unreachable",
            _ => "it was sent a signal",
        };
        Some(format!("{cause} ({})", signal_name(number)))
    }
}

/// As Linux numbers them.
fn signal_name(number: i32) -> String {
    const NAMES: [&str; 15] = [
        "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2",
        "PIPE", "ALRM", "TERM",
    ];
    let name = usize::try_from(number - 1)
        .ok()
        .and_then(|it| NAMES.get(it));
    name.map_or(format!("signal {number}"), |it| format!("SIG{it}"))
}
