//! Syntax errors as `sfn` grades them.

use sfnd_syntax::{Diagnostic, Parsed};

/// In source order. `sfn` reports those whose producer is `Parse` before anything else, and those
/// whose producer is `Typecheck` among its type errors.
pub fn diagnostics(_text: &str, parsed: &Parsed<'_>) -> Vec<Diagnostic> {
    parsed.diagnostics.clone()
}
