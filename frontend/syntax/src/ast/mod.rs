//! The syntax tree. Nodes are `Copy`, live in an [`Arena`] and borrow their text from the source.
//!
//! What could not be parsed is an `Error` node (or, at the top level, absent), and has been reported.

mod expression;
mod item;
mod statement;
mod uses;

pub use expression::*;
pub use item::*;
pub use statement::*;
pub use uses::Uses;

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
}

/// A name where it is written. Effects are names too, with their dots: `io.fs`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ident<'a> {
    pub name: &'a str,
    pub span: Span,
}

/// A type where it is written.
#[derive(Clone, Copy, Debug)]
pub struct Annotation<'a> {
    pub ty: &'a Type,
    /// The source under `span`.
    pub text: &'a str,
    pub span: Span,
}
