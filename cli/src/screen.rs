//! The terminal on which a `--watch` loop shows its results.

use std::io::{self, IsTerminal, Write};

use textwrap::core::display_width;

/// Whether a person is looking at the results, on a terminal that can be cleared.
pub fn has_screen() -> bool {
    io::stdout().is_terminal()
        && io::stderr().is_terminal()
        && std::env::var_os("TERM").is_none_or(|it| it != "dumb")
}

/// The size of that terminal.
#[derive(Clone, Copy, PartialEq)]
pub struct Screen {
    columns: usize,
    pub rows: usize,
}

impl Screen {
    pub fn current() -> Option<Self> {
        let (width, height) = terminal_size::terminal_size_of(io::stderr())?;
        has_screen().then(|| Self {
            columns: width.0.into(),
            rows: height.0.into(),
        })
    }

    pub fn rows_of(self, text: &str) -> usize {
        let rows = |line| display_width(line).div_ceil(self.columns).max(1);
        text.lines().map(rows).sum()
    }
}

/// Makes room for the next result.
pub fn clear_screen() -> io::Result<()> {
    let mut out = io::stdout();
    if has_screen() {
        out.write_all(b"\x1b[2J\x1b[H")?;
    }
    out.flush()
}
