//! What giving a module's variable its value may do.

use sfnd_semantics::visit;
use sfnd_syntax::ast::{BinaryOperator, Expr, ExprKind, UnaryOperator};

use crate::Initialiser;

pub fn classify<'a>(value: Option<&'a Expr<'a>>, is_type: impl Fn(&str) -> bool) -> Initialiser {
    let Some(value) = value.filter(|it| !is_literal(it)) else {
        return Initialiser::Literal;
    };
    let mut is_pure = true;
    visit::expression(value, &mut |it| {
        is_pure &= match it.kind {
            ExprKind::Name(_)
            | ExprKind::Array(_)
            | ExprKind::Object(_)
            | ExprKind::Struct(_)
            | ExprKind::Conditional { .. }
            | ExprKind::Cast { .. } => true,
            ExprKind::Unary { operator, .. } => operator != UnaryOperator::Dereference,
            ExprKind::Binary { operator, .. } => {
                !matches!(operator, BinaryOperator::Divide | BinaryOperator::Remainder)
            }
            // A variant. A field could be that of a variable which has no value yet.
            ExprKind::Member { object, .. } => object.as_name().is_some_and(|it| is_type(it.name)),
            _ => is_literal(it),
        };
    });
    match is_pure {
        true => Initialiser::Pure,
        false => Initialiser::Effectful,
    }
}

fn is_literal(expression: &Expr) -> bool {
    match expression.kind {
        ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::Boolean(_) | ExprKind::Null => true,
        ExprKind::String { interpolations, .. } => interpolations.is_empty(),
        _ => false,
    }
}
