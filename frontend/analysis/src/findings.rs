//! Collects diagnostics as they are found, and hands them over in the order of `sfn`'s passes.

use sfnd_syntax::ast::Ident;
use sfnd_syntax::{Diagnostic, Producer, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Pass {
    Asserts,
    Decorators,
    TopLevelNames,
    Types,
    Bounds,
    Ownership,
    Effects,
    Capabilities,
    EffectNames,
}

/// A place in the order of a pass, at which a finding can be put later.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Turn(u32);

#[derive(Default)]
pub(crate) struct Findings {
    found: Vec<(Pass, Turn, Diagnostic)>,
    turns: u32,
}

impl Findings {
    pub fn take_turn(&mut self) -> Turn {
        self.turns += 1;
        Turn(self.turns)
    }

    pub fn push(&mut self, pass: Pass, diagnostic: Diagnostic) {
        let turn = self.take_turn();
        self.insert(pass, turn, diagnostic);
    }

    pub fn insert(&mut self, pass: Pass, turn: Turn, diagnostic: Diagnostic) {
        self.found.push((pass, turn, diagnostic));
    }

    pub fn into_ordered(mut self) -> Vec<Diagnostic> {
        self.found.sort_by_key(|&(pass, turn, _)| (pass, turn));
        self.found.into_iter().map(|(.., it)| it).collect()
    }
}

pub(crate) fn type_error(code: &'static str, span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(code, Producer::Typecheck, message).at(span)
}

/// The keyword with which the construct at `span` begins.
pub(crate) fn keyword(span: Span, word: &str) -> Span {
    Span::new(span.start, span.end.min(span.start + word.len() as u32))
}

/// From the start of a declaration to the end of its name.
pub(crate) fn up_to(declaration: Span, name: Ident<'_>) -> Span {
    Span::new(declaration.start.min(name.span.start), name.span.end)
}

/// `1 argument`, `2 arguments`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first few names, quoted, so that a message stays short however many there are.
pub(crate) fn listed<'n>(names: impl IntoIterator<Item = &'n str>) -> String {
    const SHOWN: usize = 8;
    let mut names = names.into_iter();
    let quoted = names.by_ref().take(SHOWN).map(|name| format!("`{name}`"));
    let shown = quoted.collect::<Vec<_>>().join(", ");
    match names.next() {
        Some(_) => format!("{shown} and more"),
        None => shown,
    }
}
