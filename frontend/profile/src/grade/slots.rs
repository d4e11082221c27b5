//! Values that do not fit where they stand.

use sfnd_rules::calls::{Callee, called_name};
use sfnd_rules::slots::{Kind, Problem};
use sfnd_rules::{Condition, Container, Role, Site};
use sfnd_semantics::Ty;
use sfnd_syntax::ast::{Expr, ExprKind};
use sfnd_syntax::{Span, Type};

use super::Grade;
use super::operators::counter_help;
use crate::knowledge::{Basis, names_scalar};
use crate::sfn::{Provenance, Sfn};
use crate::verdict::{Lowering, Verdict};

pub(super) fn slot<'a>(sfn: &Sfn<'_, 'a>, problem: &Problem<'a>, site: &Site<'a>) -> Option<Grade> {
    let Problem { kind, value, role } = *problem;
    if matches!(role, Role::Returned(_)) && site.container == Container::Test {
        return None;
    }
    let (found, expected) = (sfn.semantics.ty(value), sfn.semantics.expected(value));
    match kind {
        Kind::NoResult => no_result(sfn, value, role, site).map(Grade::from),
        Kind::ObjectWithoutStruct => {
            object(sfn, expected, written_slot(sfn, role, site)).map(Grade::from)
        }
        Kind::Mismatch if found.is_float() && expected.is_int() => rounding(sfn, value, role),
        // Numbers convert to each other, and a boolean to either.
        Kind::Mismatch
            if found.is_scalar()
                && expected.is_scalar()
                && (found == Ty::String || !expected.is_number()) =>
        {
            scalar(sfn, problem, site)
        }
        Kind::Mismatch => None,
    }
}

/// The annotation that says what a place expects.
fn written_slot<'a>(sfn: &Sfn<'_, 'a>, role: Role<'a>, site: &Site<'a>) -> Option<&'a Type> {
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

fn target<'a>(assignment: &'a Expr<'a>) -> &'a Expr<'a> {
    match assignment.kind {
        ExprKind::Assign { target, .. } => target,
        _ => assignment,
    }
}

/// Whether a literal stores its fields with their declared types.
fn is_plain_struct<'a>(sfn: &Sfn<'_, 'a>, literal: &'a Expr<'a>) -> bool {
    matches!(literal.kind, ExprKind::Struct(_))
        && (sfn.semantics.ty(literal).declared())
            .is_some_and(|it| it.is_struct() && !it.is_generic())
}

/// A string where a number belongs, or the like.
fn scalar<'a>(sfn: &Sfn<'_, 'a>, problem: &Problem<'a>, site: &Site<'a>) -> Option<Grade> {
    let Problem { value, role, .. } = *problem;
    let known = sfn.known(value);
    let is_named = written_slot(sfn, role, site).is_some_and(names_scalar);
    // `sfn` converts all but a string.
    let storing = match sfn.semantics.ty(value) {
        Ty::String => known.lowering(Lowering::Fails),
        _ => Lowering::Succeeds,
    };
    let stored_if = |is_stored: bool| {
        if is_stored {
            storing
        } else {
            Lowering::Succeeds
        }
    };
    let (is_checked, span, lowering): (bool, Option<Span>, Lowering) = match role {
        Role::Initialiser(variable) => (true, Some(variable.value_span), stored_if(is_named)),
        Role::Returned(_) => (true, problem.taker(), stored_if(is_named)),
        Role::Default(_) => (true, problem.taker(), Lowering::Succeeds),
        Role::Argument { call, .. } => {
            let callee = Callee::of(sfn.semantics, call)?;
            let is_plain = sfn.is_plain(&callee);
            match sfn.provenance(&callee) {
                Provenance::Runtime => return None,
                Provenance::Builtin if callee.name.name != "push" => return None,
                _ => (
                    is_plain,
                    is_plain.then_some(callee.name.span),
                    Lowering::Succeeds,
                ),
            }
        }
        Role::Field { literal, .. } => (
            false,
            None,
            stored_if(is_named && is_plain_struct(sfn, literal)),
        ),
        Role::Assigned { assignment } => {
            let place = target(assignment);
            let is_stored = !matches!(place.kind, ExprKind::Index { .. });
            (false, None, sfn.known(place).lowering(stored_if(is_stored)))
        }
        _ => (false, None, Lowering::Succeeds),
    };
    let is_seen = is_checked && is_named && known.is_evident();
    let verdict = Verdict::lowered("E0309", lowering).seen_if(is_seen);
    Some(Grade {
        span,
        ..verdict.into()
    })
}

/// A variable or a result converts a float to an int. An argument or a field does not.
fn rounding<'a>(sfn: &Sfn<'_, 'a>, value: &'a Expr<'a>, role: Role<'a>) -> Option<Grade> {
    let is_named = || written_slot(sfn, role, &Site::default()).is_some_and(names_scalar);
    let is_sure = match role {
        Role::Argument { call, .. } => {
            let callee = Callee::of(sfn.semantics, call)?;
            if matches!(
                sfn.provenance(&callee),
                Provenance::Runtime | Provenance::Builtin
            ) {
                return None;
            }
            // `sfn` may take a namesake for the callee, and may not know the parameters of a generic one.
            callee.declared.is_none_or(|(owner, signature)| {
                is_named()
                    && signature.type_parameters.is_empty()
                    && !owner.is_generic()
                    && (sfn.is_own(owner) || !sfn.is_ambiguous(owner))
            })
        }
        Role::Field { literal, .. }
            if is_plain_struct(sfn, literal) && sfn.known(literal).is_typed() =>
        {
            is_named()
        }
        Role::Assigned { assignment }
            if matches!(target(assignment).kind, ExprKind::Member { .. }) =>
        {
            sfn.known(target(assignment)).is_typed()
        }
        _ => return None,
    };
    let known = sfn.known(value);
    let lowering = if is_sure {
        known.lowering(Lowering::Fails)
    } else {
        Lowering::Succeeds
    };
    Some(Grade::helped(
        Verdict::lowered("E0309", lowering),
        counter_help(&[known]),
    ))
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
        Role::Field { .. } | Role::Interpolated => false,
        _ => return None,
    };
    if matches!(role, Role::Operand { .. }) && !is_checked {
        return None;
    }
    let lowering = match sfn.namesakes(called_name(callee).name).len() {
        0 | 1 => known.lowering(Lowering::YieldsNothing),
        _ => Lowering::Succeeds,
    };
    Some(Verdict::lowered("E0422", lowering).seen_if(is_checked && is_known))
}

fn object<'a>(
    sfn: &Sfn<'_, 'a>,
    expected: Ty<'a>,
    mut written: Option<&'a Type>,
) -> Option<Verdict> {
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
    Some(Verdict::tolerated("E0828").seen_if(is_seen))
}
