//! Where a node stands.

use sfnd_syntax::Span;
use sfnd_syntax::ast::{self, Annotation, Effects, Expr, FieldValue, Stmt};

/// The circumstances of some code.
#[derive(Clone, Copy, Default)]
pub struct Site<'a> {
    pub container: Container,
    /// The result type that the innermost function or lambda declares.
    pub returns: Option<&'a Annotation<'a>>,
    /// What the innermost function or test declares. A lambda's effects count for it.
    pub effects: Effects<'a>,
    /// How many blocks of the innermost function, test or lambda are open.
    pub block_depth: u32,
    /// The `for` or `with` in whose head this is.
    pub head_of: Option<Span>,
    /// The text that stands for the pattern of an enclosing `for`, and is none.
    pub broken_pattern: Option<Span>,
    /// Which argument of a `serve(..)` this is in.
    pub serve_argument: Option<u32>,
    /// Even through a nested function.
    pub in_lambda: bool,
    pub in_signature: bool,
    pub in_default: bool,
    pub in_interpolation: bool,
    pub in_pattern: bool,
    pub in_loop: bool,

    /// In a generic function or a generic struct.
    pub in_generic: bool,
    /// Nothing follows the statement in hand but the end of its function or lambda.
    pub is_last: bool,
    /// After a statement that control cannot pass.
    pub is_dead: bool,
    /// The value, or that of an expression around it, is stored, passed or returned.
    pub is_kept: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Container {
    /// The initialiser of the global that starts at this offset.
    Global(u32),
    #[default]
    Function,
    Test,
    Lambda,
}

/// What an expression is to the node directly around it.
#[derive(Clone, Copy)]
pub enum Role<'a> {
    Statement,
    Initialiser(&'a ast::Let<'a>),
    Default(&'a ast::Parameter<'a>),
    Returned(&'a Stmt<'a>),
    Thrown,
    Condition(Condition),
    Iterated,
    Matched,
    Pattern,
    Clause,
    Callee {
        call: &'a Expr<'a>,
    },
    /// Of a call or of `serve`.
    Argument {
        call: &'a Expr<'a>,
        index: usize,
    },
    /// Before a dot.
    Receiver {
        member: &'a Expr<'a>,
    },
    Field {
        literal: &'a Expr<'a>,
        field: &'a FieldValue<'a>,
    },
    Element {
        array: &'a Expr<'a>,
    },
    Target {
        assignment: &'a Expr<'a>,
    },
    Assigned {
        assignment: &'a Expr<'a>,
    },
    /// Of `?:`.
    Branch {
        conditional: &'a Expr<'a>,
    },
    Interpolated,
    /// Of any other expression.
    Operand {
        parent: &'a Expr<'a>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Condition {
    If,
    While,
    Assert,
    Guard,
    /// Before the `?` of `?:`.
    Conditional,
}

impl Site<'_> {
    /// Whether it runs as part of its routine, which a default or a global's initialiser does not.
    pub fn is_in_routine(&self) -> bool {
        !self.in_default && !matches!(self.container, Container::Global(_))
    }
}
