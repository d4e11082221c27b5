//! The last column of a table for people: wrapped to the terminal, and one line in a pipe.

use std::borrow::Cow;
use std::fmt::{self, Display};
use std::io;

use textwrap::{Options, WordSeparator, WordSplitter};

use crate::output::Inert;

/// Users' text that starts `indent` columns in. Lines break only at spaces, so paths stay whole.
pub struct Column<'a> {
    pub indent: usize,
    pub text: &'a str,
}

impl Display for Column<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = Inert(self.text).to_string();
        let Some((width, _)) = terminal_size::terminal_size_of(io::stdout()) else {
            return formatter.write_str(&text);
        };
        let lines = wrap(&text, usize::from(width.0).saturating_sub(self.indent));
        formatter.write_str(&lines.join(&format!("\n{:1$}", "", self.indent)))
    }
}

pub fn wrap(text: &str, width: usize) -> Vec<Cow<'_, str>> {
    let options = Options::new(width)
        .break_words(false)
        .word_separator(WordSeparator::AsciiSpace)
        .word_splitter(WordSplitter::NoHyphenation);
    textwrap::wrap(text, options)
}
