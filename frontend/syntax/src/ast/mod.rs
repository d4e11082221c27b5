//! The syntax tree. Nodes are `Copy`, live in an [`Arena`] and borrow their text from the source.
//!
//! Text that could not be parsed is an `Error` node. A name, an expression or a type that is
//! missing has an empty span. [`Module::contains_error`] and [`Module::is_recovered`] say where that is so.

mod expression;
mod item;
mod statement;

pub use expression::*;
pub use item::*;
pub use statement::*;

use crate::{Span, Type};

/// Owns the nodes of syntax trees, and frees them without walking them.
#[derive(Default)]
pub struct Arena {
    pub(crate) nodes: bumpalo::Bump,
    pub(crate) types: typed_arena::Arena<Type>,
}

impl Arena {
    pub fn new() -> Arena {
        Arena::default()
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Module<'a> {
    pub items: &'a [Item<'a>],
    /// The source.
    pub(crate) text: &'a str,
    /// More than every [`ExprId::index`]. Some indexes may belong to no expression.
    pub expression_count: u32,
    /// The stretches that syntax errors have spoilt: in order, apart and never empty.
    pub(crate) recovered: &'a [Span],
    /// The bodies that [`parse_around`](crate::parse_around) has left empty, in order.
    pub(crate) unread: &'a [Span],
    /// The words of each item that has a flaw outside its bodies, without those bodies. A grammar
    /// that we do not know may declare any of them there. Sorted.
    pub doubtful_words: &'a [&'a str],
}

impl Module<'_> {
    /// Whether a body in `span` was left unread. What its declaration lacks then proves nothing.
    #[inline]
    pub fn has_unread_body(&self, span: Span) -> bool {
        let next = self.unread.partition_point(|it| it.end <= span.start);
        self.unread.get(next).is_some_and(|it| it.start < span.end)
    }

    /// Whether a syntax error has spoilt any part of the node at `span`. If so, what the node lacks
    /// (a `return`, an argument, the use of a name) proves nothing.
    #[inline]
    pub fn contains_error(&self, span: Span) -> bool {
        let next = self.recovered.partition_point(|it| it.end <= span.start);
        let overlaps = |it: &Span| it.start < span.end;
        self.recovered.get(next).is_some_and(overlaps) || self.is_recovered(span)
    }

    /// Whether the node at `span` lies wholly in a malformed expression, statement or declaration.
    /// Its shape is then a guess: good for an editor, and no ground for a finding.
    #[inline]
    pub fn is_recovered(&self, span: Span) -> bool {
        let next = self.recovered.partition_point(|it| it.end < span.end);
        (self.recovered.get(next)).is_some_and(|it| it.start <= span.start)
    }
}

/// A name where it is written. Effects are names too, with their dots: `io.fs`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ident<'a> {
    pub name: &'a str,
    pub span: Span,
}

impl Ident<'_> {
    /// Whether a name belongs here and none is written. Its span is then empty.
    pub fn is_missing(&self) -> bool {
        self.span.is_empty()
    }
}

/// A type where it is written. One that is missing is an empty [`Type::Malformed`].
#[derive(Clone, Copy, Debug)]
pub struct Annotation<'a> {
    pub ty: &'a Type,
    /// The source under `span`.
    pub text: &'a str,
    /// The name of each [`Type::Named`] in `ty`, in pre-order, which is the order of the source.
    pub names: &'a [Ident<'a>],
    pub span: Span,
}
