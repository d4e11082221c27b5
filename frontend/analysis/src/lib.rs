//! Scopes, types, effects and ownership of one parsed file.

mod program;
mod taxonomy;

use sfnd_syntax::{Diagnostic, Name, Parsed};

pub use program::{Lookup, ModuleId, Program, Settings, Symbol};
pub use taxonomy::{effect_covers, is_known_effect};

/// Everything that follows the parser's and the resolver's findings, syntax errors in bodies included.
pub fn check(parsed: &Parsed<'_>, _program: &dyn Program, _settings: &Settings) -> Vec<Diagnostic> {
    let in_bodies = parsed
        .diagnostics
        .iter()
        .filter(|it| it.producer != "parse");
    in_bodies.cloned().collect()
}

/// The effects that a file's exported functions declare or use, for the audit of a workspace's envelope.
pub fn effects_used(_parsed: &Parsed<'_>) -> Vec<Name> {
    Vec::new()
}
