//! What kind of thing each name is, for colouring.

use sfnd_resolve::EntryId;
use sfnd_semantics::{Home, LocalKind};
use sfnd_syntax::{DeclarationKind, Span};

use crate::file::{File, Focus};
use crate::names::{Meaning, Name};
use crate::{Refusal, Role, SymbolKind, Workspace};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SemanticToken {
    pub span: Span,
    pub kind: SymbolKind,
    pub is_declaration: bool,
    pub is_mutable: bool,
    /// Of the language or its runtime.
    pub is_builtin: bool,
}

impl Workspace<'_> {
    /// In order. Names that mean nothing known are left out.
    pub fn semantic_tokens(
        &self,
        entry: EntryId,
        span: Span,
    ) -> Result<Vec<SemanticToken>, Refusal> {
        self.with_file(self.graph[entry].node, Focus::Span(span), |file| {
            let mut tokens =
                Vec::from_iter(file.names_in(span).iter().filter_map(|it| file.token(it)));
            tokens.dedup_by_key(|it| it.span);
            tokens
        })
    }
}

impl<'a> File<'a> {
    fn token(&self, name: &Name<'a>) -> Option<SemanticToken> {
        let (kind, is_mutable, home) = match name.meaning {
            Meaning::Local(id) => {
                let local = &self.semantics[id];
                let is_mutable = match local.kind {
                    LocalKind::Let(it) => it.mutable,
                    LocalKind::Parameter(it) => it.mutable,
                    _ => false,
                };
                (SymbolKind::of_local(local), is_mutable, None)
            }
            Meaning::Declaration(it) if it.declaration.is_nameable() => (
                SymbolKind::of_declaration(it.declaration),
                matches!(&it.declaration.kind, DeclarationKind::Global(it) if it.mutable),
                Some(it.home),
            ),
            Meaning::Member(it) | Meaning::SharedField(it) => (
                SymbolKind::of_member(it),
                it.as_field().is_some_and(|it| it.mutable),
                Some(it.owner.home),
            ),
            Meaning::Effect => (SymbolKind::Effect, false, None),
            _ => return None,
        };
        // The dots of an effect may have line breaks around them.
        (!name.span.text(self.text).contains(['\n', '\r'])).then_some(SemanticToken {
            span: name.span,
            kind,
            is_declaration: name.role == Role::Declaration,
            is_mutable,
            is_builtin: matches!(home, Some(Home::Runtime | Home::Builtin)),
        })
    }
}
