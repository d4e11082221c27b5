//! Optional numbers and booleans, which `sfn` keeps behind a pointer that it follows only to store
//! or pass the value.

use sfnd_rules::calls::Callee;
use sfnd_rules::{Role, Site};
use sfnd_semantics::{Member, Resolution, Ty};
use sfnd_syntax::Type;
use sfnd_syntax::ast::{Arm, Expr, ExprKind, PatternKind};

use super::limit::{Finding, OPTIONAL_LITERAL, OPTIONAL_SCALAR};
use super::operators::is_printed;
use super::shapes::{is_int_literal, is_scalar_literal, other_operand};
use super::unions;
use super::view::{REACH, View};

#[inline]
pub(super) fn literal<'a>(
    view: &View<'_, 'a>,
    site: &Site<'a>,
    it: &'a Expr<'a>,
    role: Role<'a>,
) -> Option<Finding> {
    let Ty::Optional(&Ty::INT) = view.semantics.expected(it) else {
        return None;
    };
    let is_boxed = matches!(written_slot(view, site, role)?, Type::Optional(_));
    (is_boxed && is_int_literal(it)).then(|| {
        let message = "`sfn` cannot store an integer literal in an `int?`";
        OPTIONAL_LITERAL.at(
            it.span,
            message,
            "bind the number to an `int` variable first",
        )
    })
}

/// `[null, 7]`
pub(super) fn elements<'a>(
    view: &View<'_, 'a>,
    site: &Site<'a>,
    it: &'a Expr<'a>,
    elements: &[&'a Expr<'a>],
    role: Role<'a>,
) -> Option<Finding> {
    let ty @ Ty::Optional(Ty::Int(_)) = view.ty(it).element() else {
        return None;
    };
    let literal = elements.iter().find(|it| is_int_literal(it))?;
    let is_boxed = matches!(written_slot(view, site, role)?, Type::Array(it) if matches!(**it, Type::Optional(_)));
    is_boxed.then(|| {
        let message = format!("`sfn` cannot put an integer literal in an array of `{ty}`");
        let help = format!("first bind the number: `let value: {} = ..;`", ty.present());
        OPTIONAL_LITERAL.at(literal.span, message, help)
    })
}

/// The type of the place that a value goes to, as it is written: `T?` and `T | null` differ to `sfn`.
fn written_slot<'a>(view: &View<'_, 'a>, site: &Site<'a>, role: Role<'a>) -> Option<&'a Type> {
    Some(match role {
        Role::Initialiser(variable) => variable.annotation?.ty,
        Role::Default(parameter) => parameter.annotation?.ty,
        Role::Returned(_) => site.returns?.ty,
        Role::Assigned {
            assignment:
                &Expr {
                    kind: ExprKind::Assign { target, .. },
                    ..
                },
        } => target.as_name().and(view.written(target))?.ty,
        Role::Argument { call, index } => match view.called_lambda(call) {
            Some(lambda) => lambda.parameters.get(index)?.annotation?.ty,
            None => Callee::of(view.semantics, call)?
                .parameter(index)?
                .ty
                .as_ref()?,
        },
        Role::Field { literal, field } => match view.semantics.resolution_of(field.name) {
            Resolution::Member(member) => field_type(literal, member)?,
            _ => return None,
        },
        _ => return None,
    })
}

/// As it is written: in the declaration or, for a type parameter, in the literal.
fn field_type<'a>(literal: &Expr<'a>, field: &Member<'a>) -> Option<&'a Type> {
    let declared = &field.as_field()?.ty;
    let mut open = field.owner.declaration.type_parameters().iter();
    match (
        open.position(|it| declared.name() == Some(&it.name)),
        literal.kind,
    ) {
        (Some(at), ExprKind::Struct(it)) => Some(it.type_arguments.get(at)?.ty),
        _ => Some(declared),
    }
}

pub(super) fn value<'a>(view: &View<'_, 'a>, it: &'a Expr<'a>, role: Role<'a>) -> Option<Finding> {
    let plain = view.semantics.widened_ty(it).present();
    let is_scalar = plain.is_number() || plain == Ty::Boolean;
    (is_scalar && is_read(view, it, role)).then(|| unwrapped_first(it, plain))
}

/// A plain number or boolean. `same(limit)` is one after `limit != null`, but not to `sfn`, which
/// takes a type argument from the annotation.
#[inline]
pub(super) fn from_generic<'a>(
    view: &View<'_, 'a>,
    it: &'a Expr<'a>,
    role: Role<'a>,
) -> Option<Finding> {
    is_boxed_by_generic(view, it).then(|| value(view, it, role))?
}

#[inline]
fn is_boxed_by_generic<'a>(view: &View<'_, 'a>, it: &'a Expr<'a>) -> bool {
    let origins = std::iter::successors(Some(it), |it| view.inferred_from(it));
    let origin = origins.take(REACH as usize).last().unwrap_or(it);
    matches!(origin.kind, ExprKind::Call { .. })
        && view
            .called_function(origin)
            .is_some_and(|it| it.is_generic())
        && (view.written(origin)).is_some_and(|it| matches!(it.ty, Type::Optional(_)))
}

fn is_read<'a>(view: &View<'_, 'a>, it: &'a Expr<'a>, role: Role<'a>) -> bool {
    match role {
        Role::Interpolated | Role::Condition(_) => true,
        Role::Operand { parent } => {
            !matches!(parent.kind, ExprKind::Index { .. } | ExprKind::Is { .. })
                && !other_operand(it, role).is_some_and(|it| matches!(it.kind, ExprKind::Null))
        }
        _ => is_printed(view, role),
    }
}

pub(super) fn matched<'a>(
    view: &View<'_, 'a>,
    subject: &'a Expr<'a>,
    arms: &[Arm<'a>],
) -> Option<Finding> {
    let ty = view.semantics.widened_ty(subject);
    let is_literal =
        |it: &Arm<'_>| matches!(it.pattern.kind, PatternKind::Value(it) if is_scalar_literal(it));
    match ty {
        Ty::Optional(Ty::Int(_) | Ty::Float(_) | Ty::Boolean) if arms.iter().any(is_literal) => {
            Some(unwrapped_first(subject, ty.present()))
        }
        Ty::Int(_) | Ty::Float(_) | Ty::Boolean
            if is_boxed_by_generic(view, subject) && arms.iter().any(is_literal) =>
        {
            Some(unwrapped_first(subject, ty))
        }
        Ty::Union(_) if arms.iter().any(is_literal) => Some(unions::looked_into(subject, ty)),
        _ => None,
    }
}

fn unwrapped_first(it: &Expr<'_>, plain: Ty<'_>) -> Finding {
    OPTIONAL_SCALAR.at(
        it.span,
        format!("`sfn` uses the address of this `{plain}?` here, not its value"),
        format!(
            "after the test for `null`, bind it to a plain variable: `let value: {plain} = ..;`"
        ),
    )
}
