//! Sailfin source text to syntax trees and module interfaces.
//!
//! [`parse`] gives the whole tree of one file, and [`outline`] the little that other files need of it.
//!
//! Invariants:
//! - Any text parses, in time linear in its length and without a panic. What is wrong becomes a diagnostic.
//! - A result is a function of the text alone. Callers decode UTF-8 and strip a byte-order mark.
//! - What `sfn` rejects gets the same code at the same place. What it builds is at most a warning.
//! - No tree is deeper than [`MAX_HEIGHT`], so a recursive walk that spends 2 KiB of stack on each
//!   level fits in 2 MiB, as the parser itself does. Dropping a tree does not walk it.

pub mod ast;
mod code;
mod diagnostic;
mod interface;
mod lexer;
mod parser;
mod span;
mod spelling;
mod types;

pub use ast::Arena;
pub use code::{Code, Producer};
pub use diagnostic::{Diagnostic, Edit, Related, Severity, Suggestion};
pub use interface::*;
pub use lexer::{Token, TokenKind, tokenize};
pub use span::{LineIndex, Span};
pub use spelling::{Speller, closest};
pub use types::{FunctionType, Type};

/// An owned name. Most are stored inline, and all are cheap to clone.
pub type Name = smol_str::SmolStr;

/// How deeply blocks, brackets, prefix operators and types may nest.
pub const MAX_NESTING: u32 = 200;

/// How deep a tree may be. Each link of a chain such as `a + b + c` or `a.b().c()` adds a level.
pub const MAX_HEIGHT: u32 = 1000;

#[derive(Debug, Default)]
pub struct Parsed<'a> {
    pub module: ast::Module<'a>,
    /// In source order. `sfn` reports those whose producer is `parse` before anything else, and
    /// those whose producer is `typecheck` among its type errors.
    pub diagnostics: Vec<Diagnostic>,
}

/// Parses a whole source, bodies included.
pub fn parse<'a>(arena: &'a Arena, text: &'a str) -> Parsed<'a> {
    parser::parse(arena, text, parser::Bodies::Parse)
}

/// Reads imports and declarations and skips bodies. It reports nothing: see [`parse`].
pub fn outline(text: &str) -> Outline {
    let arena = Arena::new();
    let parsed = parser::parse(&arena, text, parser::Bodies::Skip);
    Outline {
        is_damaged: !parsed.diagnostics.is_empty(),
        ..Outline::from(&parsed.module)
    }
}
