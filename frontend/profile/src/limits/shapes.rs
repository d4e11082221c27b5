//! Tests of the shape of a node or a type, and searches under a node.

use sfnd_rules::Role;
use sfnd_semantics::{Declared, Ty};
use sfnd_syntax::ast::{Block, Expr, ExprKind, Stmt, UnaryOperator};

/// `1`, `-1`
pub(super) fn is_int_literal(expression: &Expr<'_>) -> bool {
    matches!(unsigned(expression).kind, ExprKind::Int(_))
}

/// A number, a string or a boolean.
pub(super) fn is_scalar_literal(expression: &Expr<'_>) -> bool {
    matches!(
        unsigned(expression).kind,
        ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::String { .. } | ExprKind::Boolean(_)
    )
}

/// `1` of `-1`.
pub(super) fn unsigned<'e, 'a>(expression: &'e Expr<'a>) -> &'e Expr<'a> {
    match expression.kind {
        ExprKind::Unary {
            operator: UnaryOperator::Negate,
            operand,
        } => operand,
        _ => expression,
    }
}

/// What stands on the other side of a binary operator.
pub(super) fn other_operand<'a>(it: &Expr<'a>, role: Role<'a>) -> Option<&'a Expr<'a>> {
    match role {
        Role::Operand { parent } => match parent.kind {
            ExprKind::Binary { left, right, .. } => {
                Some(if left.id == it.id { right } else { left })
            }
            _ => None,
        },
        _ => None,
    }
}

/// If not, a statement inside it is in a lambda or a nested function.
pub(super) fn has_blocks<'a>(statement: &'a Stmt<'a>) -> bool {
    let mut has_blocks = false;
    statement.for_each_block(|_| has_blocks = true);
    has_blocks
}

/// The first statement of one function that `test` accepts, at any depth under `block`.
pub(super) fn find_statement<'a>(
    block: &'a Block<'a>,
    test: &dyn Fn(&'a Stmt<'a>) -> bool,
) -> Option<&'a Stmt<'a>> {
    block.statements.iter().find_map(|statement| {
        let mut found = Some(statement).filter(|it| test(it));
        statement.for_each_block(|it| found = found.or_else(|| find_statement(it, test)));
        found
    })
}

/// The first expression under `block` that `test` accepts.
pub(super) fn find_expression<'a>(
    block: &Block<'a>,
    mut test: impl FnMut(&'a Expr<'a>) -> bool,
) -> Option<&'a Expr<'a>> {
    let mut found = None;
    sfnd_semantics::visit::block(block, &mut |it| {
        if found.is_none() && test(it) {
            found = Some(it);
        }
    });
    found
}

pub(super) fn contains<'a>(outer: &'a Expr<'a>, test: impl Fn(&'a Expr<'a>) -> bool) -> bool {
    let mut is_found = false;
    sfnd_semantics::visit::expression(outer, &mut |it| is_found = is_found || test(it));
    is_found
}

pub(super) fn is_interface(ty: Ty<'_>) -> bool {
    ty.declared().is_some_and(Declared::is_interface)
}

pub(super) fn is_generic_enum(ty: Ty<'_>) -> bool {
    ty.declared()
        .is_some_and(|it| it.is_enum() && it.is_generic())
}

pub(super) fn is_generic_struct(ty: Ty<'_>) -> bool {
    ty.declared()
        .is_some_and(|it| it.is_struct() && it.is_generic())
}
