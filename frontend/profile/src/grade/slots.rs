//! Values that do not fit where they stand.

use sfnd_rules::calls::{Callee, called_name};
use sfnd_rules::slots::{Kind, Problem};
use sfnd_rules::{Condition, Container, Role, Site};
use sfnd_semantics::Ty;
use sfnd_syntax::Type;
use sfnd_syntax::ast::{Expr, ExprKind};

use super::Grade;
use crate::knowledge::Basis;
use crate::sfn::{Provenance, Sfn};
use crate::verdict::{Lowering, Verdict};

pub(super) fn slot<'a>(sfn: &Sfn<'_, 'a>, problem: &Problem<'a>, site: &Site<'a>) -> Option<Grade> {
    let Problem {
        kind, value, role, ..
    } = *problem;
    if matches!(role, Role::Returned(_)) && site.container == Container::Test {
        return None;
    }
    let expected = sfn.semantics.expected(value);
    match kind {
        Kind::NoResult => no_result(sfn, value, role, site).map(Grade::from),
        Kind::ObjectWithoutStruct => {
            Some(object(sfn, expected, written_slot(sfn, role, site)).into())
        }
        Kind::Mismatch => super::mismatches::mismatch(sfn, problem, site),
    }
}

/// The annotation that says what a place expects.
pub(super) fn written_slot<'a>(
    sfn: &Sfn<'_, 'a>,
    role: Role<'a>,
    site: &Site<'a>,
) -> Option<&'a Type> {
    match role {
        Role::Initialiser(variable) => Some(variable.annotation?.ty),
        Role::Default(parameter) => Some(parameter.annotation?.ty),
        Role::Returned(_) => Some(site.returns?.ty),
        Role::Argument { call, index } => Callee::of(sfn.semantics, call)?
            .parameter(index)?
            .ty
            .as_ref(),
        Role::Field { literal, field } => {
            let owner = sfn.semantics.ty(literal).declared()?;
            Some(
                &sfn.semantics
                    .model
                    .field(owner, None, field.name.name)?
                    .as_field()?
                    .ty,
            )
        }
        _ => None,
    }
}

fn no_result<'a>(
    sfn: &Sfn<'_, 'a>,
    call: &'a Expr<'a>,
    role: Role<'a>,
    site: &Site<'a>,
) -> Option<Verdict> {
    let ExprKind::Call { callee, .. } = call.kind else {
        return None;
    };
    let known = sfn.known(call);
    let is_known = callee.as_name().is_some()
        && match Callee::of(sfn.semantics, call).map(|it| sfn.provenance(&it)) {
            Some(Provenance::Provided(name)) => sfn.knows(name, |signature| {
                (signature.return_type.as_ref()).is_none_or(|it| it.name() == Some("void"))
            }),
            _ => known.by == Basis::Statement,
        };
    let is_checked = match role {
        Role::Argument { call, .. } => !matches!(call.kind, ExprKind::Serve(_)),
        Role::Assigned { .. } | Role::Condition(Condition::While) => true,
        Role::Operand { parent } => matches!(
            parent.kind,
            ExprKind::Unary { .. } | ExprKind::Binary { .. }
        ),
        Role::Initialiser(_) => !site.in_lambda,
        // `return nothing();` is a common way to leave early, and only `sfn check` minds it.
        Role::Returned(_) if !site.is_kept && (site.in_lambda || !is_known) => return None,
        Role::Returned(_) => !site.in_lambda,
        Role::Clause | Role::Branch { .. } | Role::Pattern => return None,
        _ => false,
    };
    if matches!(role, Role::Operand { parent } if matches!(parent.kind, ExprKind::Await(_) | ExprKind::Spawn(_) | ExprKind::Parallel(_) | ExprKind::Try { .. }))
    {
        return None;
    }
    let lowering = match sfn.namesakes(called_name(callee).name).len() {
        0 | 1 => known.lowering(Lowering::YieldsNothing),
        _ => Lowering::Succeeds,
    };
    Some(Verdict::lowered("E0422", lowering).seen_if(is_checked && is_known))
}

fn object<'a>(sfn: &Sfn<'_, 'a>, expected: Ty<'a>, mut written: Option<&'a Type>) -> Verdict {
    while let Some(Type::Optional(inner)) = written {
        written = Some(inner);
    }
    let is_seen = match (written, expected.present().declared()) {
        (None | Some(Type::Array(_)), _) => true,
        (Some(written), Some(it)) if it.is_interface() => {
            sfn.is_own(it) && written.name() == Some(it.name())
        }
        _ => false,
    };
    Verdict::tolerated("E0828").seen_if(is_seen)
}
