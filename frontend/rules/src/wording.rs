//! What the rules share to put their findings into words.

use sfnd_semantics::{LocalKind, Semantics};
use sfnd_syntax::ast::Ident;
use sfnd_syntax::{Code, Diagnostic, Producer, Span, Speller};

/// Starts the diagnostics of one finding, whose code its caller has chosen.
pub struct Writer<'w, 'a> {
    pub semantics: &'w Semantics<'a>,
    pub speller: &'w Speller,
    pub code: Code,
    pub producer: Producer,
}

impl<'a> Writer<'_, 'a> {
    pub fn at(&self, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.code, self.producer, message).at(span)
    }

    /// The locals in scope at a place, of values or of types, and then the file's top-level names.
    pub(crate) fn names_at(&self, span: Span, of_types: bool) -> impl Iterator<Item = &'a str> {
        let locals = self.semantics.locals_at(span.start).map(|it| it.1);
        let locals =
            locals.filter(move |it| matches!(it.kind, LocalKind::TypeParameter) == of_types);
        (locals.map(|it| it.name.name)).chain(self.semantics.model.top_level_names())
    }
}

/// The keyword with which the construct at `span` begins.
pub fn keyword(span: Span, word: &str) -> Span {
    Span::new(span.start, span.end.min(span.start + word.len() as u32))
}

/// From the start of a declaration to the end of its name.
pub fn up_to(declaration: Span, name: Ident<'_>) -> Span {
    Span::new(declaration.start.min(name.span.start), name.span.end)
}

/// `1 argument`, `2 arguments`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first few distinct names, quoted, so that a message stays short however many there are.
pub fn listed<'n>(names: impl IntoIterator<Item = &'n str>) -> String {
    const SHOWN: usize = 8;
    let mut distinct = Vec::new();
    for name in names.into_iter().take(SHOWN * SHOWN) {
        let quoted = format!("`{name}`");
        if !distinct.contains(&quoted) {
            if distinct.len() == SHOWN {
                return format!("{} and more", distinct.join(", "));
            }
            distinct.push(quoted);
        }
    }
    distinct.join(", ")
}
