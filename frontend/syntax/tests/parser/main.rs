//! The parser through its public interface.

mod faults;
mod limits;
mod outlines;
mod robustness;
mod trees;

use sfnd_syntax::{Arena, Diagnostic, parse};

/// A source that uses every form of the language.
const TOUR: &str = include_str!("tour.sfn");

fn diagnostics(text: &str) -> Vec<Diagnostic> {
    parse(&Arena::new(), text).diagnostics
}

fn codes(text: &str) -> Vec<&'static str> {
    diagnostics(text)
        .iter()
        .map(|it| it.code.as_str())
        .collect()
}
