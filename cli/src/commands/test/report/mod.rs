//! What `sfn test` prints, which scripts read: lines, or JSON events.

mod events;
mod text;

use std::fmt;
use std::io::{self, Write};

use sfnd_protocol::Plan;
use sfnd_runner::{Captured, Receipt};
use sfnd_testing::{Detail, Tally};

use crate::diagnostics::print_excerpts;
use crate::output::{Inert, WorkingDirectory};
use crate::runner::copy;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Text,
    Json,
}

impl Format {
    pub fn start(self, tests: usize) -> io::Result<()> {
        match self {
            Self::Json => events::start(tests),
            Self::Text => Ok(()),
        }
    }

    /// Kept off standard output when that is for events.
    pub fn note(self, text: fmt::Arguments) -> io::Result<()> {
        match self {
            Self::Json => writeln!(io::stderr(), "{text}"),
            Self::Text => writeln!(io::stdout(), "{text}"),
        }
    }

    /// A file's own output, and then what came of it.
    pub fn file(self, name: &str, receipt: &Receipt) -> io::Result<()> {
        if self == Self::Text {
            writeln!(io::stdout(), "test: {}", Inert(name))?;
            copy_lines(&receipt.stdout, io::stdout().lock())?;
        }
        copy_lines(&receipt.stderr, io::stderr().lock())?;
        let tested = match Detail::of(receipt) {
            Some(Detail::Tested(tested)) => tested,
            Some(Detail::Built(program)) => return text::built(name, program.as_deref()),
            None => return Ok(()),
        };
        if !tested.diagnostics.is_empty() {
            print_excerpts(&tested.diagnostics, &WorkingDirectory::current())?;
        }
        if let Some(exit) = &receipt.retried_after {
            let (name, code) = (Inert(base_name(name)), exit.code());
            self.note(format_args!(
                "[test] RETRY: {name} (exit code {code}, retrying once)"
            ))?;
        }
        match self {
            Self::Json => events::file(name, tested)?,
            Self::Text => text::file(name, tested, receipt)?,
        }
        match &receipt.kept_scratch {
            Some(scratch) => writeln!(io::stderr(), "[test] scratch kept in {}", scratch.display()),
            None => Ok(()),
        }
    }

    pub fn finish(self, tally: &Tally, plan: &Plan, has_banners: bool) -> io::Result<()> {
        match self {
            Self::Json => events::summary(tally),
            Self::Text => text::summary(tally, plan, has_banners),
        }
    }
}

/// Ends the last line, if the test did not.
fn copy_lines(output: &Captured, mut to: impl Write) -> io::Result<()> {
    match copy(output, &mut to)? {
        None | Some(b'\n') => Ok(()),
        Some(_) => writeln!(to),
    }
}

fn base_name(path: &str) -> &str {
    let path = path.trim_end_matches('/');
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}
