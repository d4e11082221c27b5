//! Diagnostics for people, for programs and for GitHub's workflow log.

mod excerpt;
pub mod github;
pub mod json;
mod selection;

pub use excerpt::{plain_excerpts, print_excerpts};
pub use selection::Selection;

use sfnd_profile::syntax::UNKNOWN_SYNTAX;
use sfnd_protocol::{Diagnostic, Severity};

/// The warning that the project's `sfn` is older than those that we follow.
const OLDER_LANGUAGE: &str = "D0109";
/// And that it is newer.
const NEWER_LANGUAGE: &str = "D0114";

/// How many findings there are of each severity.
#[derive(Clone, Copy)]
pub struct Tally {
    pub errors: usize,
    pub warnings: usize,
    /// Declarations in a syntax that we do not know. Each has one of the warnings.
    pub unchecked: usize,
}

impl Tally {
    pub fn of(diagnostics: &[Diagnostic]) -> Self {
        let errors = diagnostics.iter().filter(|it| it.is_error()).count();
        Self {
            errors,
            warnings: diagnostics.len() - errors,
            unchecked: diagnostics
                .iter()
                .filter(|it| UNKNOWN_SYNTAX == &*it.code)
                .count(),
        }
    }
}

/// Whether it is an error about files, manifests or the workspace, and not about code.
pub fn is_of_setup(diagnostic: &Diagnostic) -> bool {
    diagnostic.is_error() && diagnostic.code.starts_with("D01")
}

/// Whether it says that the project's `sfn` is outside the range that we follow.
pub fn is_of_version(diagnostic: &Diagnostic) -> bool {
    [OLDER_LANGUAGE, NEWER_LANGUAGE].contains(&diagnostic.code.as_str())
}

pub fn severity_name(severity: Severity) -> &'static str {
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

/// For a flag that takes a code.
pub fn known_code(text: &str) -> Result<&'static str, &'static str> {
    let entry = sfnd_profile::catalogue::find(text);
    entry
        .map(|it| it.code)
        .ok_or("there is no such code; `sfnd explain` lists them")
}
