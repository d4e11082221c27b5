//! Values that cannot do what is asked of them, and patterns. `sfn check` looks at none of this.

use sfnd_rules::operands::{Demand, Problem};
use sfnd_rules::{Site, patterns};
use sfnd_semantics::Ty;
use sfnd_syntax::ast::BinaryOperator;

use super::mismatches::{have_one_layout, is_character};
use crate::Sfn;
use crate::verdict::Lowering::{Fails, Misbehaves, Succeeds, YieldsNothing};
use crate::verdict::Verdict;

pub(super) fn operand<'a>(sfn: &Sfn<'_, 'a>, problem: &Problem<'a>) -> Verdict {
    let ty = |expression| sfn.semantics.ty(expression).present();
    let (code, lowering) = match *problem {
        Problem::Binary(it) => {
            let is_equality = matches!(
                it.operator,
                BinaryOperator::Equal | BinaryOperator::NotEqual
            );
            let is_pointer = |it| matches!(ty(it), Ty::String | Ty::Nominal(_) | Ty::Array(_));
            // Where it has a pointer it compares addresses, and rightly finds the two unequal.
            let is_compared = it.operands.iter().all(|it| is_pointer(it))
                || it.operands.iter().any(|it| {
                    ty(it) == Ty::Null || (ty(it) == Ty::String && !sfn.known(it).is_typed())
                });
            // One character of a string is ordered by its code.
            let is_ordered = !is_equality
                && !it.operator.is_arithmetic()
                && it.operands.iter().any(|it| is_character(sfn, it))
                && it.operands.iter().any(|it| ty(it).is_int());
            (
                "D0308",
                if is_ordered || (is_equality && is_compared) {
                    Succeeds
                } else {
                    Misbehaves
                },
            )
        }
        Problem::UnlikeElement(..) => ("D0305", Succeeds),
        Problem::Unfit(value, demand) => match (demand, ty(value)) {
            (Demand::Boolean(_), Ty::Int(_) | Ty::Float(_)) => ("D0309", Succeeds),
            (Demand::Boolean(_), _) => ("D0309", YieldsNothing),
            (Demand::Negated | Demand::Dereferenced, _) => ("D0308", YieldsNothing),
            (Demand::Index | Demand::RangeBound, Ty::Boolean) => ("D0310", Succeeds),
            (Demand::Called, _) => ("D0310", Fails),
            (Demand::Indexed | Demand::Value, _) => ("D0310", YieldsNothing),
            (Demand::Index | Demand::RangeBound | Demand::Iterated | Demand::Assigned, _) => {
                ("D0310", Misbehaves)
            }
            (Demand::CastTo(Ty::Int(_)), _) => ("D0316", Misbehaves),
            (Demand::CastTo(_), _) => ("D0316", YieldsNothing),
        },
    };
    Verdict::lowered(code, lowering)
}

pub(super) fn pattern<'a>(
    sfn: &Sfn<'_, 'a>,
    problem: &patterns::Problem<'a>,
    site: &Site<'a>,
) -> Verdict {
    match *problem {
        // A variant of another enum matches by its position. A literal of another type never matches.
        patterns::Problem::Unfit { found, subject, .. } => {
            let owners = found
                .declared()
                .zip(sfn.semantics.ty(subject).present().declared());
            let is_misread = owners.is_some_and(|(one, other)| {
                one.is_enum() && other.is_enum() && !have_one_layout(one, other)
            });
            Verdict::lowered("D0312", if is_misread { Misbehaves } else { Succeeds })
        }
        patterns::Problem::NoSuchVariant { .. } => Verdict::tolerated("D0312"),
        patterns::Problem::VariantsLeftOut { .. } => {
            let must_return = site
                .returns
                .is_some_and(|it| !matches!(sfn.semantics.annotation(it), Ty::Void | Ty::Unknown));
            Verdict::lowered(
                "D0313",
                if site.is_last && must_return {
                    Fails
                } else {
                    Succeeds
                },
            )
        }
    }
}
