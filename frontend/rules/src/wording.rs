//! What the rules share to put their findings into words.

use sfnd_semantics::{LocalKind, Semantics};
use sfnd_syntax::ast::{Expr, Ident};
use sfnd_syntax::{Code, Diagnostic, Producer, Span, Speller, TokenKind};

/// Starts the diagnostics of one finding, whose code its caller has chosen.
pub struct Writer<'w, 'a> {
    pub semantics: &'w Semantics<'a>,
    pub text: &'w str,
    pub speller: &'w Speller,
    pub code: Code,
    pub producer: Producer,
}

impl<'a> Writer<'_, 'a> {
    pub fn at(&self, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.code, self.producer, message).at(span)
    }

    /// Points at where a variable gets its type, if the expression is one.
    pub(crate) fn with_declaration(
        &self,
        diagnostic: Diagnostic,
        variable: &Expr<'_>,
    ) -> Diagnostic {
        match self.semantics.local(variable) {
            Some(local) => {
                diagnostic.with_related(local.name.span, format!("declared as `{}`", local.ty))
            }
            None => diagnostic,
        }
    }

    /// What to delete so that the code in `span` goes and its comments stay. An emptied line goes too.
    pub(crate) fn without_comments(&self, span: Span) -> Vec<Span> {
        let text = span.text(self.text);
        let mut tokens = sfnd_syntax::tokenize(text);
        tokens.retain(|it| !it.kind.is_trivia() && it.kind != TokenKind::End);
        let slashes = |it: &str| it.matches('/').count();
        if slashes(text) > tokens.iter().map(|it| slashes(it.span.text(text))).sum() {
            let shifted = |it: Span| Span::new(span.start + it.start, span.start + it.end);
            return tokens.into_iter().map(|it| shifted(it.span)).collect();
        }
        let before = self.text[..span.start as usize].trim_end_matches([' ', '\t']);
        let after = self.text[span.end as usize..].trim_start_matches([' ', '\t', '\r']);
        vec![match after
            .strip_prefix('\n')
            .filter(|_| before.is_empty() || before.ends_with('\n'))
        {
            Some(rest) => Span::new(before.len() as u32, (self.text.len() - rest.len()) as u32),
            None => span,
        }]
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
pub(crate) fn up_to(declaration: Span, name: Ident<'_>) -> Span {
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
