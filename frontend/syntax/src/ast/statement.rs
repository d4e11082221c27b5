//! Blocks, statements and patterns.

use super::{Decorator, Expr, Function, Ident, Let};
use crate::Span;

#[derive(Clone, Copy, Debug, Default)]
pub struct Block<'a> {
    pub statements: &'a [Stmt<'a>],
    /// From `{` to `}`.
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Stmt<'a> {
    pub kind: StmtKind<'a>,
    /// Only loops, `if`, `match`, `with` and `routine` can have any.
    pub decorators: &'a [Decorator<'a>],
    /// From its first token after the decorators.
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum StmtKind<'a> {
    Let(&'a Let<'a>),
    Function(&'a Function<'a>),
    Expr(&'a Expr<'a>),
    Return(Option<&'a Expr<'a>>),
    Throw(&'a Expr<'a>),
    Assert(&'a Expr<'a>),
    Break,
    Continue,
    /// `if`, then each `else if`, so that a long chain is not deep.
    If {
        branches: &'a [Branch<'a>],
        otherwise: Option<&'a Block<'a>>,
    },
    While {
        condition: &'a Expr<'a>,
        body: &'a Block<'a>,
    },
    For {
        target: &'a Pattern<'a>,
        iterable: &'a Expr<'a>,
        body: &'a Block<'a>,
    },
    Loop(&'a Block<'a>),
    Match {
        scrutinee: &'a Expr<'a>,
        arms: &'a [Arm<'a>],
    },
    With {
        clauses: &'a [&'a Expr<'a>],
        body: &'a Block<'a>,
    },
    Try {
        body: &'a Block<'a>,
        catch: Option<&'a Catch<'a>>,
        finally: Option<&'a Block<'a>>,
    },
    Routine(&'a Block<'a>),
    Unsafe(&'a Block<'a>),
    Block(&'a Block<'a>),
    Error,
}

#[derive(Clone, Copy, Debug)]
pub struct Branch<'a> {
    pub condition: &'a Expr<'a>,
    pub body: Block<'a>,
    /// From `if`.
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Catch<'a> {
    pub name: Option<Ident<'a>>,
    pub body: Block<'a>,
    /// From `catch`.
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Arm<'a> {
    pub pattern: Pattern<'a>,
    pub guard: Option<&'a Expr<'a>>,
    /// A body without braces is a block of one statement.
    pub body: Block<'a>,
    /// Without its comma.
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Pattern<'a> {
    pub kind: PatternKind<'a>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum PatternKind<'a> {
    /// `_`
    Wildcard,
    Binding(Ident<'a>),
    /// Any other pattern that reads as an expression: `1`, `Color.Red`, `Point { x: 0, y: 0 }`.
    /// It binds nothing, and the names in it are uses.
    Value(&'a Expr<'a>),
    /// `Shape.Circle { radius }`: braces with at least one field in shorthand.
    Destructure {
        path: &'a [Ident<'a>],
        fields: &'a [FieldPattern<'a>],
    },
    /// None of these. Every name between its first `{` and the next `}` counts as bound.
    Error {
        bindings: &'a [Ident<'a>],
    },
}

#[derive(Clone, Copy, Debug)]
pub struct FieldPattern<'a> {
    pub name: Ident<'a>,
    /// What follows the `:`, unless the field is in shorthand.
    pub pattern: Option<&'a Pattern<'a>>,
    pub span: Span,
}

impl<'a> Stmt<'a> {
    /// Calls `visit` on the blocks directly in it. A nested function's is not one.
    pub fn for_each_block(&self, mut visit: impl FnMut(&'a Block<'a>)) {
        match self.kind {
            StmtKind::If {
                branches,
                otherwise,
            } => branches
                .iter()
                .map(|it| &it.body)
                .chain(otherwise)
                .for_each(visit),
            StmtKind::Match { arms, .. } => arms.iter().map(|it| &it.body).for_each(visit),
            StmtKind::Try {
                body,
                catch,
                finally,
            } => [Some(body), catch.map(|it| &it.body), finally]
                .into_iter()
                .flatten()
                .for_each(visit),
            StmtKind::While { body, .. }
            | StmtKind::For { body, .. }
            | StmtKind::With { body, .. }
            | StmtKind::Loop(body)
            | StmtKind::Routine(body)
            | StmtKind::Unsafe(body)
            | StmtKind::Block(body) => visit(body),
            _ => {}
        }
    }
}

impl Arm<'_> {
    pub fn may_match_anything(&self) -> bool {
        self.guard.is_none()
            && matches!(
                self.pattern.kind,
                PatternKind::Wildcard | PatternKind::Binding(_)
            )
    }
}
