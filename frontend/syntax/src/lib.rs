//! Sailfin source text to syntax trees and module interfaces.
//!
//! [`parse`] gives the typed tree of one file, and [`outline`] the little that other files need of it.
//! A [`SyntaxTree`] shows the typed tree as uniform nodes and tokens, for editors.
//!
//! Invariants:
//! - Any text parses, in time linear in its length and without a panic. What is wrong becomes a [`SyntaxError`].
//! - A result is a function of the text alone. Callers decode UTF-8 and strip a byte-order mark.
//! - Nothing is lost: each byte is in one token, and each token in one innermost node.
//! - An error costs no declaration but its own, provided that declarations start their lines.
//! - Nothing here knows a code or a severity.
//! - No tree is deeper than [`MAX_HEIGHT`], so a recursive walk that spends 2 KiB of stack on each
//!   level fits in 2 MiB, as the parser itself does. Dropping a tree does not walk it.

pub mod ast;
mod code;
mod diagnostic;
mod error;
mod interface;
mod later;
mod lexer;
mod parser;
mod span;
mod spelling;
mod tree;
mod types;

pub use ast::Arena;
pub use code::{Code, Producer};
pub use diagnostic::{Diagnostic, Edit, Related, Severity, Suggestion};
pub use error::{Cause, CauseKind, Context, ErrorKind, Expected, Fix, FlawedText, SyntaxError};
pub use interface::*;
pub use later::{LaterForm, LaterForms};
pub use lexer::{Token, TokenKind, tokenize};
pub use span::{LineIndex, Span};
pub use spelling::{Speller, closest};
pub use tree::{Element, Node, SyntaxTree, Violation};
pub use types::{FunctionType, Qualifier, Type, joined};

/// An owned name. Most are stored inline, and all are cheap to clone.
pub type Name = smol_str::SmolStr;

/// How deeply blocks, brackets, prefix operators and types may nest.
pub const MAX_NESTING: u32 = 200;

/// How deep a tree may be. Each link of a chain such as `a + b + c` or `a.b().c()` adds a level.
pub const MAX_HEIGHT: u32 = 1000;

#[derive(Debug, Default)]
pub struct Parsed<'a> {
    pub module: ast::Module<'a>,
    /// In source order. One mistake gives one error, as far as can be told.
    pub errors: Vec<SyntaxError>,
    /// The same errors, by the declaration that they belong to. In source order.
    pub flawed: Vec<FlawedText>,
    /// In source order.
    pub later_forms: Vec<(Span, LaterForm)>,
    tokens: Vec<Token>,
    /// The stretches of tokens that are no part of the node around them, in order.
    skipped: Vec<Span>,
    /// Where each `>>` starts that closes two lists, in order.
    split_shifts: Vec<u32>,
}

/// Parses a whole source, bodies included.
pub fn parse<'a>(arena: &'a Arena, text: &'a str) -> Parsed<'a> {
    parse_with(arena, text, LaterForms::Read)
}

pub fn parse_with<'a>(arena: &'a Arena, text: &'a str, forms: LaterForms) -> Parsed<'a> {
    parser::parse(arena, text, parser::Bodies::Parse, forms)
}

/// As [`parse`], for a question about part of a file: the body of a function or a test that is not
/// wanted may be left empty, and then neither its errors nor its tokens are known.
pub fn parse_bodies<'a>(
    arena: &'a Arena,
    text: &'a str,
    is_wanted: &dyn Fn(Span) -> bool,
) -> Parsed<'a> {
    let mut taken = Vec::new();
    let takes = |body: Span| {
        // One that is left open has swallowed the declarations after it.
        let is_taken = body.end as usize == text.len() || is_wanted(body);
        taken.extend(is_taken.then_some(Span::new(body.start, body.end + 1)));
        is_taken
    };
    let parsed = parser::parse_tokens(
        arena,
        text,
        parser::Bodies::Parse,
        LaterForms::Read,
        |lexer, tokens| lexer.without_bodies(tokens, takes),
    );
    // An error between the bodies may mean that one of them does not end where it seems to.
    let is_in_body = |error: &SyntaxError| {
        let next = taken.partition_point(|it| it.end < error.span.end);
        taken.get(next).is_some_and(|it| it.covers(error.span))
    };
    match parsed.errors.iter().all(is_in_body) {
        true => parsed,
        false => parse(arena, text),
    }
}

/// As [`parse`], but leaves empty the bodies at `unread`, which are in order and have come from here
/// without an error before. Their tokens are still seen by an error that runs on into them.
/// `None` for a text so tangled that with those bodies the parser might give up.
pub fn parse_around<'a>(
    arena: &'a Arena,
    text: &'a str,
    forms: LaterForms,
    unread: &[Span],
) -> Option<Parsed<'a>> {
    parser::parse_around(arena, text, forms, unread)
}

/// From the `{` at `start` to the `}` that closes it, by the tokens alone.
pub fn braces_at(text: &str, start: u32) -> Option<Span> {
    let bytes = text.as_bytes();
    bytes.get(start as usize).filter(|it| **it == b'{')?;
    let end = lexer::closing_brace(bytes, start as usize + 1);
    (end < bytes.len()).then_some(Span::new(start, u32::try_from(end + 1).ok()?))
}

/// Reads imports and declarations, and skips bodies unless it meets an error. It reports nothing: see [`parse`].
pub fn outline(text: &str) -> Outline {
    let arena = Arena::new();
    let skimmed = parser::parse(&arena, text, parser::Bodies::Skip, LaterForms::Read);
    if skimmed.errors.is_empty() {
        return Outline::from(&skimmed.module);
    }
    Outline {
        is_damaged: true,
        ..Outline::from(&parse(&arena, text).module)
    }
}
