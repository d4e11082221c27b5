//! The report for people. Standard output gets the files' own and nothing else.

use std::io::{self, BufRead, Write};

use sfnd_runner::{Captured, CaseStatus, Event, Exit, Plan, Receipt, Reporter};

use super::progress::Progress;
use super::summary::{self, Counts, Slowest};
use crate::output::{BAD, CAUTION, GOOD, Inert, count};

type Printer = dyn FnMut(&str, &Receipt) -> io::Result<()> + Send;

/// Prints the width, a line for each file and the summary on standard error. On a terminal a
/// progress bar takes the place of the lines for files that pass in silence.
pub struct Terminal {
    /// Print each file's output and verdict. Off when another reporter has standard output.
    replay: bool,
    slowest: Slowest,
    print: Box<Printer>,
    /// Print even the files that the bar would stand in for.
    prints_all: bool,
    has_bar: bool,
    counts: Counts,
    progress: Option<Progress>,
}

impl Terminal {
    pub fn new(replay: bool, slowest: Slowest) -> Self {
        Self {
            replay,
            slowest,
            print: Box::new(print_receipt),
            prints_all: false,
            has_bar: true,
            counts: Counts::Files,
            progress: None,
        }
    }

    /// Replays each file in a format of the caller's. If that is for programs, no file is left out.
    pub fn printing_with(
        self,
        print: impl FnMut(&str, &Receipt) -> io::Result<()> + Send + 'static,
        is_for_programs: bool,
    ) -> Self {
        Self {
            print: Box::new(print),
            prints_all: is_for_programs,
            ..self
        }
    }

    /// For a caller that prints lines of its own as the run goes.
    pub fn with_bar(self, has_bar: bool) -> Self {
        Self { has_bar, ..self }
    }

    pub fn counting(self, counts: Counts) -> Self {
        Self { counts, ..self }
    }

    fn replay(&mut self, name: &str, receipt: &Receipt) -> io::Result<()> {
        let silent = receipt.stdout.is_empty() && receipt.stderr.is_empty();
        let uneventful = receipt.passed()
            && !receipt.leaked
            && receipt.first_attempt.is_none()
            && receipt.count(CaseStatus::Unverified) == 0;
        match &self.progress {
            Some(_) if silent && uneventful && !self.prints_all => Ok(()),
            _ => super::above_bar(|| (self.print)(name, receipt)),
        }
    }
}

impl Reporter for Terminal {
    fn report(&mut self, plan: &Plan, event: &Event) -> io::Result<()> {
        if let Some(progress) = &mut self.progress {
            progress.update(plan, event);
        }
        match event {
            Event::Started => {
                let (files, jobs) = (count(plan.files.len(), "file"), count(plan.width, "job"));
                let how = if plan.verifying {
                    "serially, then "
                } else {
                    ""
                };
                say(&format!("running {files} {how}with {jobs}\n"))?;
                self.progress = (self.has_bar)
                    .then(|| Progress::on_terminal(plan, self.replay))
                    .flatten();
            }
            Event::Replayed { file, receipt } if self.replay => {
                self.counts.add(receipt);
                self.replay(&plan.files[*file].name, receipt)?;
            }
            Event::Finished(outcome) => {
                self.progress = None;
                say(&summary::render(plan, outcome, self.slowest, &self.counts))?;
            }
            _ => {}
        }
        Ok(())
    }
}

/// Holds no time, so that it is the same in every run.
fn print_receipt(name: &str, receipt: &Receipt) -> io::Result<()> {
    let name = Inert(name);
    if let Some(first) = &receipt.first_attempt {
        print_attempt(
            first,
            &format!("{CAUTION}RETRY{CAUTION:#} {name} ({})\n", first.exit),
        )?;
    }
    let mut text = String::new();
    if receipt.leaked {
        text += &format!("{CAUTION}LEAK{CAUTION:#}  {name} (left a process holding its output)\n");
    }
    text += &match &receipt.exit {
        _ if receipt.passed() => format!("{GOOD}PASS{GOOD:#}  {name}\n"),
        Exit::Code(0) => format!("{BAD}FAIL{BAD:#}  {name}\n"),
        exit => format!("{BAD}FAIL{BAD:#}  {name} ({})\n", Inert(&exit.to_string())),
    };
    print_attempt(receipt, &text)
}

fn print_attempt(attempt: &Receipt, verdict: &str) -> io::Result<()> {
    let last_of_stdout = copy(&attempt.stdout, io::stdout().lock())?;
    let last = copy(&attempt.stderr, io::stderr().lock())?.or(last_of_stdout);
    let mut text = match last {
        None | Some(b'\n') => verdict.to_owned(),
        Some(_) => format!("\n{verdict}"),
    };
    if let Some(scratch) = &attempt.kept_scratch {
        text += &format!("      scratch kept in {}\n", scratch.display());
    }
    say(&text)
}

/// Returns the last byte.
pub fn copy(output: &Captured, mut to: impl Write) -> io::Result<Option<u8>> {
    let (mut reader, mut last) = (output.reader()?, None);
    while let piece @ [.., end] = reader.fill_buf()? {
        to.write_all(piece)?;
        last = Some(*end);
        let length = piece.len();
        reader.consume(length);
    }
    to.flush()?;
    Ok(last)
}

fn say(text: &str) -> io::Result<()> {
    let mut out = anstream::stderr().lock();
    // Stripping styles here rather than in the stream keeps a line to one write.
    match out.current_choice() {
        anstream::ColorChoice::Never => {
            let plain = anstream::adapter::strip_str(text).to_string();
            io::stderr().write_all(plain.as_bytes())
        }
        _ => out.write_all(text.as_bytes()),
    }
}
