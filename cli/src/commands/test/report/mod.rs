//! What `sfn test` prints, which scripts read: lines, or JSON events.

mod events;
mod text;

use std::collections::HashSet;
use std::fmt;
use std::io::{self, Write};

use sfnd_protocol::{Plan, TestCase};
use sfnd_runner::{Captured, Receipt};
use sfnd_testing::{Detail, Tally, Tested};

use crate::diagnostics::print_excerpts;
use crate::output::{Inert, WorkingDirectory};
use crate::runner::copy;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Text,
    Json,
}

pub struct FilePrinter {
    format: Format,
    /// A module that does not compile fails each file that imports it, in the same words.
    explained: HashSet<String>,
}

impl Format {
    pub fn start(self, tests: usize) -> io::Result<()> {
        match self {
            Self::Json => events::start(tests),
            Self::Text => Ok(()),
        }
    }

    pub fn list(self, file: &str, test: &TestCase) -> io::Result<()> {
        let (line, name) = (test.line, Inert(&test.name));
        match self {
            Self::Json => events::listed(file, test),
            Self::Text => writeln!(io::stdout(), "{}:{line}: {name}", Inert(file)),
        }
    }

    /// Kept off standard output when that is for events.
    pub fn note(self, text: fmt::Arguments) -> io::Result<()> {
        match self {
            Self::Json => writeln!(io::stderr(), "{text}"),
            Self::Text => writeln!(io::stdout(), "{text}"),
        }
    }

    pub fn finish(self, tally: &Tally, plan: &Plan, has_banners: bool) -> io::Result<()> {
        match self {
            Self::Json => events::summary(tally),
            Self::Text => text::summary(tally, plan, has_banners),
        }
    }
}

impl FilePrinter {
    pub fn new(format: Format) -> Self {
        Self {
            format,
            explained: HashSet::new(),
        }
    }

    /// A file's own output, and then what came of it.
    pub fn print(&mut self, name: &str, receipt: &Receipt) -> io::Result<()> {
        if self.format == Format::Text {
            writeln!(io::stdout(), "test: {}", Inert(name))?;
        }
        if let Some(first) = &receipt.first_attempt {
            self.print_first_attempt(name, first)?;
        }
        if self.format == Format::Text {
            copy_lines(&receipt.stdout, io::stdout().lock())?;
        }
        let tested = match Detail::of(receipt) {
            Some(Detail::Tested(tested)) => tested,
            Some(Detail::Built(program)) => return text::built(name, program.as_deref()),
            None => return Ok(()),
        };
        self.print_errors(receipt, tested)?;
        match self.format {
            Format::Json => events::file(name, tested)?,
            Format::Text => text::file(name, tested, receipt)?,
        }
        print_kept_scratch(receipt)
    }

    fn print_first_attempt(&self, name: &str, first: &Receipt) -> io::Result<()> {
        if self.format == Format::Text {
            copy_lines(&first.stdout, io::stdout().lock())?;
        }
        copy_lines(&first.stderr, io::stderr().lock())?;
        match self.format {
            Format::Json => events::retry(name, first)?,
            Format::Text => text::first_failures(first)?,
        }
        let (name, code) = (Inert(base_name(name)), first.exit.code());
        self.format.note(format_args!(
            "[test] RETRY: {name} (exit code {code}, retrying once)"
        ))?;
        print_kept_scratch(first)
    }

    fn print_errors(&mut self, receipt: &Receipt, tested: &Tested) -> io::Result<()> {
        if tested.complaints.is_empty() {
            return copy_lines(&receipt.stderr, io::stderr().lock());
        }
        for complaint in &tested.complaints {
            let description = &complaint.description;
            match description.lines().next() {
                Some(heading) if !self.explained.insert(description.clone()) => {
                    writeln!(io::stderr(), "{heading} (see above)")?
                }
                _ => {
                    io::stderr().write_all(description.as_bytes())?;
                    print_excerpts(&complaint.diagnostics, &WorkingDirectory::current())?;
                }
            }
        }
        Ok(())
    }
}

fn print_kept_scratch(attempt: &Receipt) -> io::Result<()> {
    match &attempt.kept_scratch {
        Some(scratch) => writeln!(io::stderr(), "[test] scratch kept in {}", scratch.display()),
        None => Ok(()),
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
