//! Diagnostics for people, for programs and for GitHub's workflow log.

mod excerpt;
pub mod github;
pub mod json;

pub use excerpt::print_excerpts;

use sfnd_protocol::{Diagnostic, Severity};

/// How many findings there are of each severity.
#[derive(Clone, Copy)]
pub struct Tally {
    pub errors: usize,
    pub warnings: usize,
}

impl Tally {
    pub fn of(diagnostics: &[Diagnostic]) -> Self {
        let errors = diagnostics.iter().filter(|it| it.is_error()).count();
        Self {
            errors,
            warnings: diagnostics.len() - errors,
        }
    }
}

fn severity_name(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
    }
}

/// What to do about it: the help, then the suggestion.
fn advice(diagnostic: &Diagnostic) -> impl Iterator<Item = &str> {
    let suggestion = diagnostic.suggestion.as_ref().map(|it| it.message.as_str());
    diagnostic.help.as_deref().into_iter().chain(suggestion)
}
