//! One file, parsed and inferred for the length of one question.

use std::cell::OnceCell;

use sfnd_program::ModuleContext;
use sfnd_resolve::{AbsolutePath, NodeId};
use sfnd_semantics::Semantics;
use sfnd_syntax::ast::Item;
use sfnd_syntax::{Parsed, Span, SyntaxTree};

use crate::names::Name;
use crate::{Location, Refusal, RefusalKind, Workspace, names, touches, words};

pub(crate) struct File<'a> {
    pub workspace: &'a Workspace<'a>,
    pub node: NodeId,
    pub text: &'a str,
    pub parsed: &'a Parsed<'a>,
    pub semantics: Semantics<'a>,
    tree: OnceCell<SyntaxTree<'a>>,
    names: OnceCell<Vec<Name<'a>>>,
}

/// Which declarations and bodies are parsed and inferred. Only their names, and those of import and export lists, are known.
#[derive(Clone, Copy)]
pub(crate) enum Focus<'f> {
    Span(Span),
    /// Those that hold one of these words.
    Words(&'f [sfnd_syntax::Name]),
}

impl Focus<'_> {
    pub fn at(offset: u32) -> Self {
        Self::Span(Span::new(offset, offset))
    }

    fn takes(self, text: &str, part: Span) -> bool {
        match self {
            Self::Span(span) => part.start <= span.end && span.start <= part.end,
            Self::Words(wanted) => {
                (wanted.iter()).any(|it| words::find(part.text(text), it).next().is_some())
            }
        }
    }
}

impl File<'_> {
    pub fn with_text<R>(
        workspace: &Workspace,
        node: NodeId,
        text: &str,
        focus: Focus,
        read: impl FnOnce(&File<'_>) -> R,
    ) -> R {
        let (nodes, types) = (sfnd_syntax::Arena::new(), sfnd_semantics::Arena::default());
        let parsed = sfnd_syntax::parse_bodies(&nodes, text, &|it| focus.takes(text, it));
        let program = ModuleContext::new(workspace.graph, node, workspace.prelude(node));
        // Unfinished code ends before the cursor that is writing it.
        let items = parsed.module.items;
        let last_begun = |offset| items.iter().rfind(|it| it.span.start <= offset);
        let focus = match focus {
            Focus::Span(span) => {
                Focus::Span(last_begun(span.start).map_or(span, |it| it.span.to(span)))
            }
            words => words,
        };
        let is_wanted = |item: &Item| focus.takes(text, item.span);
        read(&File {
            workspace,
            node,
            text,
            parsed: &parsed,
            semantics: Semantics::of_items(&types, parsed.module, &program, &is_wanted),
            tree: OnceCell::new(),
            names: OnceCell::new(),
        })
    }
}

impl<'a> File<'a> {
    pub fn path(&self) -> &'a AbsolutePath {
        &self.workspace.graph[self.node].path
    }

    pub fn location(&self, span: Span) -> Location {
        let path = self.path().clone();
        Location { path, span }
    }

    pub fn tree(&self) -> &SyntaxTree<'a> {
        (self.tree).get_or_init(|| SyntaxTree::new(self.text, self.parsed))
    }

    /// In source order. A field in a pattern is there twice: as the field, then as the local.
    pub fn names(&self) -> &[Name<'a>] {
        self.names.get_or_init(|| names::of(self))
    }

    /// The name that a cursor is in or, failing that, just after.
    pub fn name_at(&self, offset: u32) -> Result<&Name<'a>, Refusal> {
        let names = self.names();
        let begun = &names[..names.partition_point(|it| it.span.start <= offset)];
        let last = begun.last().filter(|it| touches(it.span, offset));
        last.map(|it| &names[names.partition_point(|other| other.span.start < it.span.start)])
            .ok_or_else(|| Refusal::new(RefusalKind::NoSymbol, "there is no name here"))
    }

    pub fn names_in(&self, span: Span) -> &[Name<'a>] {
        let names = self.names();
        let rest = &names[names.partition_point(|it| it.span.start < span.start)..];
        &rest[..rest.partition_point(|it| it.span.start < span.end)]
    }
}
