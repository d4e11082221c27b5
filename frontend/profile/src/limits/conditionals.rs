//! `?:`, which `sfn` writes out again without parentheses, and whose branches it never converts.

use sfnd_rules::{Role, Site};
use sfnd_semantics::Ty;
use sfnd_syntax::ast::{Expr, ExprKind};

use super::limit::{CONDITIONAL_BRANCHES, CONDITIONAL_OPERAND, Finding};
use super::representation::Representation;
use super::view::View;

pub(super) fn conditional<'a>(
    view: &View<'_, 'a>,
    site: &Site<'a>,
    it: &'a Expr<'a>,
    role: Role<'a>,
) -> Option<Finding> {
    let ExprKind::Conditional {
        question,
        then,
        otherwise,
        ..
    } = it.kind
    else {
        return None;
    };
    let is_operand = match role {
        Role::Operand { parent } => matches!(parent.kind, ExprKind::Binary { .. }),
        Role::Assigned { assignment } => matches!(
            assignment.kind,
            ExprKind::Assign {
                operator: Some(_),
                ..
            }
        ),
        _ => false,
    };
    if is_operand && !site.in_interpolation {
        return Some(CONDITIONAL_OPERAND.at(
            it.span,
            "`sfn` loses the parentheses around a `?:` that is an operand",
            "bind it to a variable first",
        ));
    }
    let help = "set a variable in an `if` statement";
    if view.ty(then) == Ty::Void {
        return Some(CONDITIONAL_BRANCHES.at(
            question,
            "`sfn` cannot compile a `?:` without a value",
            "write an `if` statement",
        ));
    }
    (Representation::of(view, then)? != Representation::of(view, otherwise)?).then(|| {
        CONDITIONAL_BRANCHES.at(
            question,
            "`sfn` holds the branches of this `?:` in different forms, and cannot join them",
            help,
        )
    })
}
