//! What all commands print with: buffered streams, styles, short paths and inert text.

use std::borrow::Cow;
use std::fmt::{self, Display};
use std::io::{self, BufWriter, IsTerminal, StdoutLock, Write};

use anstream::AutoStream;
use anstyle::{AnsiColor, Style};
use serde::Serialize;
use serde_json::value::RawValue;
pub use sfnd_session::WorkingDirectory;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const NAME: Style = AnsiColor::Cyan.on_default();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const CAUTION: Style = AnsiColor::Yellow.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

const BUFFER_BYTES: usize = 64 * 1024;

/// Standard output for people: styles are dropped unless it is a terminal. Flush it at the end.
pub fn styled() -> BufWriter<AutoStream<StdoutLock<'static>>> {
    BufWriter::with_capacity(BUFFER_BYTES, anstream::stdout().lock())
}

/// Standard output for programs. Flush it at the end.
pub fn plain() -> BufWriter<StdoutLock<'static>> {
    BufWriter::with_capacity(BUFFER_BYTES, io::stdout().lock())
}

pub fn json_line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    out.write_all(b"\n")
}

/// A patch, byte for byte for a program. On a terminal it is coloured, and its text controls nothing.
pub fn diff(out: &mut impl Write, diff: &str) -> io::Result<()> {
    if !io::stdout().is_terminal() {
        return out.write_all(diff.as_bytes());
    }
    let is_coloured = AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never;
    for line in diff.lines() {
        let style = match line.chars().next().filter(|_| is_coloured) {
            Some('+') => AnsiColor::Green.on_default(),
            Some('-') => AnsiColor::Red.on_default(),
            Some('@') => NAME,
            _ => Style::new(),
        };
        writeln!(
            out,
            "{style}{}{style:#}",
            Inert(&line.replace('\t', "    "))
        )?;
    }
    Ok(())
}

/// Users' text for a terminal: control characters are spelt out, so that they control nothing.
pub struct Inert<'a>(pub &'a str);

impl Display for Inert<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = Cow::Borrowed(self.0);
        if text.contains(char::is_control) {
            let spell = |c: char| match c.is_control() {
                true => c.escape_default().to_string(),
                false => c.to_string(),
            };
            text = text.chars().map(spell).collect();
        }
        formatter.pad(&text)
    }
}

/// "1 file", "2 files".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// For libraries to call, as a [`sfnd_session::Warn`].
pub fn warn(message: &str) {
    let _ = writeln!(
        anstream::stderr(),
        "{CAUTION}warning{CAUTION:#}: {}",
        Inert(message)
    );
}

/// A number with four decimals, rounded down so that 1.0000 means that nothing was missed.
pub fn hit_rate(hits: usize, misses: usize) -> Box<RawValue> {
    let rate = (hits * 10_000).checked_div(hits + misses).unwrap_or(0);
    RawValue::from_string(format!("{}.{:04}", rate / 10_000, rate % 10_000)).unwrap_or_default()
}

pub fn note(text: &str) -> io::Result<()> {
    writeln!(io::stderr(), "note: {}", Inert(text))
}
