//! What all commands print with: buffered streams, styles, short paths and inert text.

use std::borrow::Cow;
use std::fmt::{self, Display};
use std::io::{self, BufWriter, StdoutLock, Write};
use std::path::{MAIN_SEPARATOR, Path};

use anstream::AutoStream;
use anstyle::{AnsiColor, Style};
use serde::Serialize;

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

/// Shortens the paths that lie below the working directory.
pub struct WorkingDirectory {
    prefix: Option<String>,
}

impl WorkingDirectory {
    pub fn current() -> Self {
        Self::at(std::env::current_dir().ok().as_deref())
    }

    pub fn at(directory: Option<&Path>) -> Self {
        let prefix = directory.and_then(|directory| {
            // Answers use `/` on every system.
            let directory = directory.to_str()?.replace(MAIN_SEPARATOR, "/");
            Some(format!("{}/", directory.trim_end_matches('/')))
        });
        Self { prefix }
    }

    pub fn shorten<'a>(&self, path: &'a str) -> &'a str {
        let prefix = self.prefix.as_deref();
        prefix
            .and_then(|prefix| path.strip_prefix(prefix))
            .unwrap_or(path)
    }
}
