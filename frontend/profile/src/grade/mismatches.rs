//! A value of one type where another is expected: `sfn` converts it, refuses it or misreads it.

use sfnd_rules::c_calls::callback_slot;
use sfnd_rules::calls::Callee;
use sfnd_rules::slots::Problem;
use sfnd_rules::{Role, Site};
use sfnd_semantics::{Declared, LocalKind, Resolution, Ty};
use sfnd_syntax::ast::{Expr, ExprKind};
use sfnd_syntax::{DeclarationKind, Field, Type};

use super::calls::takes_callback;
use super::slots::written_slot;
use super::{Grade, counters};
use crate::Change;
use crate::knowledge::{Basis, names_scalar};
use crate::limits::KNOWN_TO_GENERATOR;
use crate::sfn::{Provenance, Sfn};
use crate::verdict::{Lowering, Verdict};

pub(super) fn mismatch<'a>(
    sfn: &Sfn<'_, 'a>,
    problem: &Problem<'a>,
    site: &Site<'a>,
) -> Option<Grade> {
    let Problem { value, role, .. } = *problem;
    let (found, expected) = (
        sfn.semantics.ty(value).present(),
        sfn.semantics.expected(value).present(),
    );
    let callee = match role {
        Role::Argument { call, .. } => Callee::of(sfn.semantics, call),
        _ => None,
    };
    if let Some(callee) = callee.filter(|it| is_ambient(sfn, it)) {
        let is_refused =
            found.is_float() && expected.is_int() && KNOWN_TO_GENERATOR.contains(&callee.name.name);
        let is_generated =
            callee.name.name != "push" && found.is_number() && expected.is_number() && !is_refused;
        let has_own_rule = matches!(
            value.kind,
            ExprKind::Spawn(_) | ExprKind::String { .. } | ExprKind::Boolean(_)
        ) && matches!(
            (callee.name.name, found),
            ("send", _) | ("push", Ty::Task(_))
        );
        // The code generator has signatures of its own for these, and may mean a namesake.
        if is_generated
            || has_own_rule
            || (callee.method.is_none() && !sfn.namesakes(callee.name.name).is_empty())
        {
            return None;
        }
    }
    let lowering = match (found, expected) {
        (Ty::Null, _) => return Some(Verdict::tolerated("D0307").into()),
        _ if found.is_scalar() && expected.is_scalar() => {
            return scalar(sfn, problem, site, callee);
        }
        // A string is a pointer to its bytes, and `sfn` takes anything for an address.
        (Ty::Pointer { .. }, Ty::String) | (Ty::String, Ty::Pointer { .. }) => return None,
        // A struct is passed by its address.
        (Ty::Nominal(given), Ty::Pointer { pointee, .. })
            if (pointee.declared()).is_none_or(|it| have_one_layout(given.declared, it))
                || found == *pointee =>
        {
            return None;
        }
        // It has a rule of its own.
        (Ty::Function(_), _) if is_c_callback(sfn, role) => return None,
        (Ty::Pointer { .. }, _) | (_, Ty::Pointer { .. }) => Lowering::Succeeds,
        (_, Ty::Void) | (Ty::Parameter(_) | Ty::Union(_) | Ty::Task(_), _) => Lowering::Succeeds,
        _ if is_read_alike(sfn, found, expected) => Lowering::Succeeds,
        _ => Lowering::Misbehaves,
    };
    let is_stored = matches!(
        role,
        Role::Initialiser(_) | Role::Field { .. } | Role::Assigned { .. }
    );
    let code = match (found, expected) {
        (Ty::Array(_), Ty::Array(_)) if is_stored && sfn.may_have(Change::NewCodes) => "E0310",
        (_, Ty::Function(_))
            if found.callable().is_none() && callee.is_some_and(|it| takes_callback(sfn, &it)) =>
        {
            "E0845"
        }
        _ => "D0305",
    };
    Some(Verdict::lowered(code, lowering).into())
}

/// An argument for a `*fn` of an extern function, in a version that takes a function's name there.
pub(crate) fn is_c_callback<'a>(sfn: &Sfn<'_, 'a>, role: Role<'a>) -> bool {
    sfn.may_have(Change::CInterface)
        && matches!(role, Role::Argument { call, index } if callback_slot(sfn.semantics, call, index).is_some())
}

fn is_ambient<'a>(sfn: &Sfn<'_, 'a>, callee: &Callee<'a>) -> bool {
    matches!(
        sfn.provenance(callee),
        Provenance::Runtime | Provenance::Builtin
    )
}

/// Whether reading one as the other may do no harm.
fn is_read_alike<'a>(sfn: &Sfn<'_, 'a>, found: Ty<'a>, expected: Ty<'a>) -> bool {
    match (found, expected) {
        (Ty::Array(found), Ty::Array(expected)) => {
            is_read_alike(sfn, found.present(), expected.present())
        }
        // It gives the variant's position.
        (Ty::Nominal(found), Ty::Int(_)) => {
            found.declared.is_enum() && found.declared.fields(None).next().is_none()
        }
        (Ty::Nominal(found), Ty::Nominal(expected)) if expected.declared.is_interface() => {
            (expected.declared.method_names())
                .all(|it| sfn.semantics.model.method(found.declared, it).is_some())
        }
        (Ty::Nominal(found), Ty::Nominal(expected)) => {
            found.declared != expected.declared
                && have_one_layout(found.declared, expected.declared)
        }
        _ => false,
    }
}

pub(super) fn have_one_layout(one: Declared<'_>, other: Declared<'_>) -> bool {
    let are_alike = |one: &[Field], other: &[Field]| {
        one.iter()
            .map(|it| (&it.name, &it.ty))
            .eq(other.iter().map(|it| (&it.name, &it.ty)))
    };
    match (&one.declaration.kind, &other.declaration.kind) {
        (
            DeclarationKind::Struct { fields: one, .. },
            DeclarationKind::Struct { fields: other, .. },
        ) => are_alike(one, other),
        _ => one.is_enum() && one.variants() == other.variants(),
    }
}

fn scalar<'a>(
    sfn: &Sfn<'_, 'a>,
    problem: &Problem<'a>,
    site: &Site<'a>,
    callee: Option<Callee<'a>>,
) -> Option<Grade> {
    let Problem { value, role, .. } = *problem;
    let (found, expected) = (
        sfn.semantics.ty(value).present(),
        sfn.semantics.expected(value).present(),
    );
    let known = sfn.known(value);
    let is_named = written_slot(sfn, role, site).is_some_and(names_scalar);
    let is_plain = callee.is_some_and(|it| sfn.is_plain(&it));
    let is_open_payload = matches!(role, Role::Field { literal, field }
        if sfn.semantics.ty(literal).declared().is_some_and(|it| it.is_enum())
            && matches!(sfn.semantics.resolution_of(field.name), Resolution::Member(it) if matches!(it.ty, Ty::Parameter(_))));
    let lowering = match (found, expected) {
        // A generic enum keeps the bits.
        (Ty::Int(_), Ty::Float(_)) | (Ty::Float(_), Ty::Int(_)) if is_open_payload => {
            known.lowering(Lowering::Misbehaves)
        }
        (_, Ty::String) | (Ty::Float(_), Ty::Boolean) | (Ty::Int(_), _) => Lowering::Succeeds,
        (Ty::Float(_), _) => match rounds(sfn, role, site, callee) {
            // The user wrote a count, and gets that count.
            true if known.by == Basis::RangeCounter => return None,
            true => Lowering::Succeeds,
            false => known.lowering(Lowering::Fails),
        },
        (Ty::Boolean, _) => match role {
            Role::Initialiser(_) | Role::Argument { .. } | Role::Field { .. } if is_named => {
                known.lowering(Lowering::Fails)
            }
            _ => Lowering::Succeeds,
        },
        // One character of a string becomes its code.
        _ if expected.is_int() && is_character(sfn, value) => Lowering::Succeeds,
        _ if known.is_typed() && is_stored(sfn, role, is_named) => Lowering::Fails,
        _ => Lowering::Misbehaves,
    };
    // `sfn check` lets numbers convert to each other, and a boolean to either.
    let is_refused = found == Ty::String || !expected.is_number();
    let (is_checked, span) = match role {
        Role::Initialiser(variable) => (true, Some(variable.value_span)),
        Role::Returned(_) | Role::Default(_) => (true, problem.taker()),
        _ => (is_plain, callee.filter(|_| is_plain).map(|it| it.name.span)),
    };
    let is_seen = is_refused && is_checked && is_named && known.is_evident();
    let verdict = Verdict::lowered("E0309", lowering).seen_if(is_seen);
    Some(Grade {
        span: span.filter(|_| is_refused),
        casts: match expected {
            Ty::INT => counters::casts(sfn, &[value], true),
            _ => Vec::new(),
        },
        ..counters::explained(sfn, verdict, &[value])
    })
}

pub(super) fn is_character<'a>(sfn: &Sfn<'_, 'a>, value: &'a Expr<'a>) -> bool {
    let source = match sfn.semantics.local(value).map(|it| it.kind) {
        Some(LocalKind::Let(it)) if it.annotation.is_none() => it.value.unwrap_or(value),
        _ => value,
    };
    matches!(source.kind, ExprKind::Index { object, .. } if sfn.semantics.ty(object) == Ty::String)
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

/// Whether the code generator stores the value in a place whose type it knows.
fn is_stored<'a>(sfn: &Sfn<'_, 'a>, role: Role<'a>, is_named: bool) -> bool {
    match role {
        Role::Initialiser(_) | Role::Returned(_) => is_named,
        Role::Field { literal, .. } => is_named && is_plain_struct(sfn, literal),
        Role::Assigned { assignment } => {
            let place = target(assignment);
            !matches!(place.kind, ExprKind::Index { .. }) && sfn.known(place).is_typed()
        }
        _ => false,
    }
}

/// A variable or a result rounds a float to an int. An argument, a field or an element does not,
/// unless `sfn` may take a namesake for the callee or does not know its parameters.
fn rounds<'a>(
    sfn: &Sfn<'_, 'a>,
    role: Role<'a>,
    site: &Site<'a>,
    callee: Option<Callee<'a>>,
) -> bool {
    let is_named = || written_slot(sfn, role, &Site::default()).is_some_and(names_scalar);
    !match role {
        Role::Argument { .. } => callee.is_some_and(|callee| {
            callee.declared.is_none_or(|(owner, signature)| {
                is_named()
                    && signature.type_parameters.is_empty()
                    && !owner.is_generic()
                    && (sfn.is_own(owner) || !sfn.is_ambiguous(owner))
            })
        }),
        Role::Field { literal, .. } => match literal.kind {
            ExprKind::Struct(it) if !it.type_arguments.is_empty() => sfn
                .semantics
                .ty(literal)
                .declared()
                .is_some_and(|it| sfn.is_own(it)),
            ExprKind::Struct(_) => sfn.known(literal).is_typed() && is_named(),
            _ => false,
        },
        Role::Returned(_) => matches!(written_slot(sfn, role, site), Some(Type::Optional(_))),
        Role::Assigned { assignment } => {
            matches!(target(assignment).kind, ExprKind::Member { .. })
                && sfn.known(target(assignment)).is_typed()
        }
        Role::Element { .. } => true,
        _ => false,
    }
}
