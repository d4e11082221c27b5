//! Operators.

use sfnd_rules::Site;
use sfnd_rules::operators::{Operation, Problem};
use sfnd_semantics::Ty;
use sfnd_syntax::ast::{Expr, ExprKind, UnaryOperator};

use super::{Grade, counters};
use crate::Sfn;
use crate::knowledge::{Basis, Known};
use crate::verdict::{Lowering, Verdict};

pub(super) fn operator<'a>(
    sfn: &Sfn<'_, 'a>,
    problem: &Problem<'a>,
    site: &Site<'a>,
) -> Option<Grade> {
    let ty = |expression| sfn.semantics.ty(expression);
    let verdict = match *problem {
        Problem::IntWithFloat(it) => {
            let known = it.operands.map(|it| sfn.known(it));
            let is_seen = !it.assigns
                && it.operator.is_arithmetic()
                && known.iter().all(|it| it.by == Basis::Annotation);
            let verdict = Verdict::lowered("E0306", both(known, Lowering::Fails)).seen_if(is_seen);
            return Some(Grade {
                casts: match it.assigns && ty(it.operands[0]).is_float() {
                    true => Vec::new(),
                    false => counters::casts(sfn, &it.operands, false),
                },
                ..counters::explained(sfn, verdict, &it.operands)
            });
        }
        Problem::ArithmeticOnArrays(it) => aggregate(sfn, "E0307", it, true),
        Problem::ArithmeticOnStructs(it) => {
            let is_own = |it| ty(it).declared().is_some_and(|it| sfn.is_own(it));
            aggregate(sfn, "E0308", it, it.operands.into_iter().all(is_own))
        }
        Problem::ConditionIsNoBoolean { condition, .. } => {
            let known = sfn.known(condition);
            let lowering = match ty(condition) {
                Ty::String => known.lowering(Lowering::YieldsNothing),
                _ => Lowering::Succeeds,
            };
            Verdict::lowered("E0305", lowering)
                .seen_if(known.by == Basis::Literal || ty(condition) == Ty::Null)
        }
        Problem::UnlikeBranches {
            conditional,
            branches,
            ..
        } => return unlike_branches(sfn, conditional, branches),
        Problem::AwaitOfNoTask { operand, .. } => Verdict::lowered(
            "E0814",
            sfn.known(operand).lowering(Lowering::YieldsNothing),
        ),
        Problem::TryOfNoResult { operand, .. } => {
            // What follows is lost, so the function then seems to end without returning.
            let returns = site.returns.map(|it| sfn.semantics.annotation(it));
            let is_fatal = site.block_depth == 1
                && returns.is_some_and(|it| it.result_parts().is_some())
                && sfn.known(operand).by != Basis::Unmodelled;
            Verdict::lowered(
                "E0810",
                if is_fatal {
                    Lowering::Fails
                } else {
                    Lowering::Succeeds
                },
            )
        }
        Problem::TryOutsideResult { .. } => Verdict::tolerated("E0811"),
        Problem::TryOfOtherError { .. } => Verdict::tolerated("E0812"),
    };
    Some(verdict.into())
}

fn both([one, other]: [Known<'_>; 2], if_typed: Lowering) -> Lowering {
    one.lowering(other.lowering(if_typed))
}

fn aggregate<'a>(
    sfn: &Sfn<'_, 'a>,
    code: &'static str,
    it: Operation<'a>,
    are_own: bool,
) -> Verdict {
    let known = it.operands.map(|it| sfn.known(it));
    let is_seen = are_own && !it.assigns && known.iter().all(|it| it.is_evident());
    Verdict::lowered(code, both(known, Lowering::Fails)).seen_if(is_seen)
}

fn unlike_branches<'a>(
    sfn: &Sfn<'_, 'a>,
    conditional: &'a Expr<'a>,
    branches: [&'a Expr<'a>; 2],
) -> Option<Grade> {
    let (semantics, known) = (sfn.semantics, branches.map(|it| sfn.known(it)));
    let are_scalars = branches.iter().all(|it| semantics.ty(it).is_scalar());
    let is_seen = are_scalars && known.iter().all(|it| it.by == Basis::Literal);
    // An integer literal is a float in most places that expect one, and in some others.
    let may_convert = branches.iter().any(|it| semantics.ty(it).is_float())
        && branches.iter().any(|it| is_integer_literal(it));
    let lowering = match may_convert {
        true if !is_seen && semantics.expected(conditional).is_float() => return None,
        true => Lowering::Succeeds,
        false => both(known, Lowering::YieldsNothing),
    };
    Some(counters::explained(
        sfn,
        Verdict::lowered("E0304", lowering).seen_if(is_seen),
        &branches,
    ))
}

/// `1`, `-1`, or a choice between such.
fn is_integer_literal(expression: &Expr<'_>) -> bool {
    match expression.kind {
        ExprKind::Int(_) => true,
        ExprKind::Unary { operator, operand } => {
            operator == UnaryOperator::Negate && matches!(operand.kind, ExprKind::Int(_))
        }
        ExprKind::Conditional {
            then, otherwise, ..
        } => is_integer_literal(then) && is_integer_literal(otherwise),
        _ => false,
    }
}
