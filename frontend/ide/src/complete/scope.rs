//! The names that are in scope, and keywords.

use rustc_hash::FxHashSet;
use sfnd_semantics::{LocalKind, Ty, builtins};
use sfnd_syntax::ast::Expr;
use sfnd_syntax::{Declaration, TokenKind};

use super::{Completer, Completion, Nearness};
use crate::SymbolKind;
use crate::names::Meaning;

#[rustfmt::skip]
pub(super) const ITEM_KEYWORDS: &[&str] = &[
    "fn", "import", "export", "struct", "enum", "interface", "type", "let", "test", "async", "extern",
];
#[rustfmt::skip]
const STATEMENT_KEYWORDS: &[&str] = &[
    "let", "if", "else", "for", "while", "loop", "match", "return", "break", "continue", "assert",
    "try", "catch", "finally", "throw", "routine", "unsafe",
];
const VALUE_KEYWORDS: &[&str] = &["true", "false", "null", "fn", "await", "spawn"];
#[rustfmt::skip]
const PRIMITIVES: &[&str] = &[
    "int", "float", "string", "boolean", "void", "any", "number", "i8", "i16", "i32", "i64", "isize",
    "u8", "u16", "u32", "u64", "usize", "f32", "f64",
];

/// Which kinds of names belong at the cursor.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wanted {
    Types,
    /// A struct or an enum can begin one too.
    Values,
}

impl Wanted {
    pub fn takes(self, kind: SymbolKind) -> bool {
        match self {
            Self::Types => kind.is_type(),
            Self::Values => !matches!(kind, SymbolKind::Interface | SymbolKind::TypeParameter),
        }
    }
}

impl<'f, 'a> Completer<'f, 'a> {
    pub(super) fn types(&mut self) {
        self.keywords(PRIMITIVES);
        self.in_scope(Wanted::Types, Ty::Unknown);
    }

    pub(super) fn values(&mut self, expression: Option<&Expr<'a>>) {
        use TokenKind::*;
        let previous = self
            .file
            .tree()
            .token_before(self.typed.start)
            .map(|it| it.kind);
        if matches!(
            previous,
            Some(Semicolon | OpenBrace | CloseBrace | Else | FatArrow)
        ) {
            self.keywords(STATEMENT_KEYWORDS);
        }
        self.keywords(VALUE_KEYWORDS);
        let expected = expression.map_or(Ty::Unknown, |it| self.file.semantics.expected(it));
        self.qualified_variants(expected);
        self.in_scope(Wanted::Values, expected);
    }

    pub(super) fn nearness_of(
        &self,
        ty: Ty<'a>,
        expected: Ty<'a>,
        otherwise: Nearness,
    ) -> Nearness {
        match expected.is_fully_known() && (ty == expected || ty == expected.present()) {
            true => Nearness::Expected,
            false => otherwise,
        }
    }

    fn in_scope(&mut self, wanted: Wanted, expected: Ty<'a>) {
        let mut taken = self.locals(wanted, expected);
        let (file, model) = (self.file, &self.file.semantics.model);
        let graph = file.workspace.graph;
        let providers = graph.scope(file.node).providers.iter();
        let provided = providers.flat_map(|it| file.workspace.offered_by(*it));
        for name in model.top_level_names().chain(provided) {
            if self.quality(name).is_some()
                && let Some(global) = model.global(name)
                && taken.insert(name)
            {
                let nearness = self.nearness_of(global.ty, expected, Nearness::File);
                match file.global_meaning(global, name) {
                    Meaning::Declaration(it) => {
                        self.declaration(name, it.declaration, wanted, nearness)
                    }
                    _ => self.offer_word(name, SymbolKind::Global, nearness),
                }
            }
        }
        let mut of_language = Vec::from_iter(builtins::functions().chain(builtins::namespaces()));
        let prelude = file.workspace.prelude(file.node);
        if prelude.is_none() {
            of_language.extend(builtins::stand_ins());
        }
        of_language.sort_by_key(|it| &it.name);
        let mut ambient = Vec::from_iter(of_language.into_iter().map(|it| (it, Nearness::Ambient)));
        // The runtime's inner modules hold thousands of names, which wait until something is typed.
        let modules = prelude.map_or(&[][..], |it| &it.modules);
        let shown = if self.typed.is_empty() {
            1
        } else {
            modules.len()
        };
        self.is_incomplete |= shown < modules.len();
        for (index, (_, source)) in modules.iter().enumerate().take(shown) {
            let nearness = if index == 0 {
                Nearness::Ambient
            } else {
                Nearness::Internal
            };
            let declarations = source.interface().declarations.iter();
            ambient.extend(
                declarations
                    .filter(|it| it.is_nameable())
                    .map(|it| (it, nearness)),
            );
        }
        for (declaration, nearness) in ambient {
            if self.quality(&declaration.name).is_some() && taken.insert(&declaration.name) {
                self.declaration(&declaration.name, declaration, wanted, nearness);
            }
        }
        self.unimported(wanted, &taken);
    }

    /// Gives their names, which hide any others.
    fn locals(&mut self, wanted: Wanted, expected: Ty<'a>) -> FxHashSet<&'a str> {
        let (file, offset) = (self.file, self.typed.start);
        let locals = Vec::from_iter(file.semantics.locals_at(offset).map(|it| it.1));
        // A nested function sees none of the variables around it.
        let nested = locals.iter().filter_map(|local| match local.kind {
            LocalKind::Function(it, _) if crate::touches(it.span, offset) => Some(it.span.start),
            _ => None,
        });
        let visible_from = nested.max().unwrap_or(0);
        let mut taken = FxHashSet::default();
        for local in locals {
            let (name, kind) = (local.name.name, SymbolKind::of_local(local));
            let is_variable = matches!(kind, SymbolKind::Variable | SymbolKind::Parameter);
            if !wanted.takes(kind)
                || (is_variable && local.name.span.start < visible_from)
                || !taken.insert(name)
            {
                continue;
            }
            let nearness = self.nearness_of(local.ty, expected, Nearness::Local);
            self.offer(name, nearness, move || match local.kind {
                LocalKind::Function(_, declared) => {
                    Completion::of_declaration(name, declared.declaration)
                }
                _ => Completion::new(name, kind, file.local_symbol(local).signature),
            });
        }
        taken
    }

    fn declaration(
        &mut self,
        name: &'f str,
        declaration: &'f Declaration,
        wanted: Wanted,
        nearness: Nearness,
    ) {
        if wanted.takes(SymbolKind::of_declaration(declaration)) {
            self.offer(name, nearness, move || {
                Completion::of_declaration(name, declaration)
            });
        }
    }
}
