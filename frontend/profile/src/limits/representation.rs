//! How the generated code holds a value. Values of one type can differ in that, and `sfn` converts
//! them only where it knows the type of the place that they go to.

use sfnd_semantics::{LocalKind, Ty};
use sfnd_syntax::ast::{Expr, ExprKind};

use super::shapes::{is_generic_enum, is_interface, is_scalar_literal};
use super::view::{REACH, View};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Representation {
    /// A number, a string with its length, or the contents of a struct.
    Whole,
    Pointer,
    /// One byte of a string.
    Character,
    /// A float of less than 64 bits, which no literal is.
    Narrow,
    /// A union, with the tag that says which member it is.
    Tagged,
}

impl Representation {
    pub fn of<'a>(view: &View<'_, 'a>, value: &'a Expr<'a>) -> Option<Self> {
        Self::within(view, value, REACH)
    }

    fn within<'a>(view: &View<'_, 'a>, value: &'a Expr<'a>, reach: u32) -> Option<Self> {
        use Representation::*;
        if let Some(origin) = view.inferred_from(value) {
            return Self::within(view, origin, reach.checked_sub(1)?).filter(|it| *it != Character);
        }
        let local = view.local(value).map(|it| it.kind);
        let is_let = matches!(local, Some(LocalKind::Let(_)));
        let is_parameter = matches!(local, Some(LocalKind::Parameter(_)));
        let is_function_call = || {
            view.called_function(value)
                .is_some_and(|it| it.is_in_module())
        };
        let is_alias = || {
            view.written(value)
                .is_some_and(|it| view.alias(it).is_some())
        };
        Some(match (view.semantics.widened_ty(value), value.kind) {
            _ if is_scalar_literal(value) => Whole,
            _ if view.is_union(value) => (is_let || is_parameter).then_some(Tagged)?,
            (Ty::Null | Ty::Optional(_), _) => Pointer,
            _ if is_alias() => Pointer,
            (ty @ Ty::Float(_), _)
                if ty != Ty::FLOAT && (is_let || is_parameter || is_function_call()) =>
            {
                Narrow
            }
            (Ty::Int(_) | Ty::FLOAT | Ty::Boolean, _) => Whole,
            (Ty::String, ExprKind::Binary { .. }) => Whole,
            (Ty::String, ExprKind::Index { object, .. }) if view.ty(object) == Ty::String => {
                Character
            }
            (Ty::String, ExprKind::Index { .. }) => Pointer,
            (Ty::String, ExprKind::Member { .. }) if view.member(value)?.owner.is_struct() => {
                Pointer
            }
            (Ty::String, _) if is_let || is_parameter || is_function_call() => Whole,
            (Ty::String, _) if matches!(local, Some(LocalKind::Element { .. })) => Pointer,
            (ty @ Ty::Nominal(_), _) if is_interface(ty) => return None,
            (Ty::Nominal(_), ExprKind::Index { .. }) => Whole,
            (Ty::Nominal(_), _) if is_let => Whole,
            (Ty::Nominal(_), ExprKind::Struct(_)) => Pointer,
            (Ty::Nominal(_), ExprKind::Member { .. }) => {
                view.member(value)?.variant_index().map(|_| Pointer)?
            }
            (ty @ Ty::Nominal(_), _)
                if !is_generic_enum(ty) && (is_parameter || is_function_call()) =>
            {
                Pointer
            }
            _ => return None,
        })
    }
}

/// Whether a value needs a conversion, which `sfn` leaves out where it does not look at the slot.
pub(super) fn needs_conversion<'a>(view: &View<'_, 'a>, value: &'a Expr<'a>, slot: Ty<'a>) -> bool {
    let ty = view.semantics.widened_ty(value);
    let is_plain = is_scalar_literal(value)
        || (ty.is_scalar() && view.written(value).is_none_or(|it| it.ty.name().is_some()));
    match slot {
        Ty::Optional(inner) => is_plain && (inner.is_number() || *inner == Ty::Boolean),
        Ty::Union(_) => !matches!(ty, Ty::Union(_) | Ty::Unknown),
        Ty::Float(_) => slot != Ty::FLOAT && is_scalar_literal(value),
        _ => false,
    }
}
