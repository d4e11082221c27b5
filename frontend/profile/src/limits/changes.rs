//! Whether a call assigns to the contents of a struct that it is given.

use sfnd_rules::calls::Callee;
use sfnd_semantics::{Declared, Ty};
use sfnd_syntax::Change;
use sfnd_syntax::ast::{Expr, ExprKind};

use super::shapes::find_expression;
use super::view::{REACH, View};

/// The receiver and the arguments of a call, each with the place of its parameter.
pub(super) fn given<'a>(
    call: &'a Expr<'a>,
    callee: &Callee<'a>,
) -> impl Iterator<Item = (usize, &'a Expr<'a>)> + use<'a> {
    let (receiver, arguments) = match call.kind {
        ExprKind::Call {
            callee: named,
            arguments,
            ..
        } => match named.kind {
            ExprKind::Member { object, .. }
                if callee
                    .signature()
                    .is_some_and(|it| it.parameters.len() > callee.callable.parameters.len()) =>
            {
                (Some(object), arguments)
            }
            _ => (None, arguments),
        },
        _ => (None, &[][..]),
    };
    receiver
        .into_iter()
        .chain(arguments.iter().copied())
        .enumerate()
}

/// `a` of `a.b.c`, if each of those fields is a struct that lies in the one before, and no pointer to one.
pub(super) fn held_root<'a>(view: &View<'_, 'a>, mut value: &'a Expr<'a>) -> Option<&'a Expr<'a>> {
    while let ExprKind::Member { object, .. } = value.kind {
        as_struct(view.semantics.widened_ty(value))?;
        value = object;
    }
    Some(value)
}

fn as_struct(ty: Ty<'_>) -> Option<Declared<'_>> {
    ty.declared().filter(|it| it.is_struct())
}

/// Whether the function that is called surely has an assignment to the contents of that parameter.
pub(super) fn changes<'a>(view: &View<'_, 'a>, call: &'a Expr<'a>, index: usize) -> bool {
    changes_within(view, call, index, &mut Vec::new())
}

/// `met` has the parameters that were looked at, each by where it is written.
fn changes_within<'a>(
    view: &View<'_, 'a>,
    call: &'a Expr<'a>,
    index: usize,
    met: &mut Vec<u32>,
) -> bool {
    const MOST_BODIES: usize = 16;
    let Some(function) = view.own_callee(call) else {
        return imported_changes(view, call, index).unwrap_or(false);
    };
    let parameter = function.parameters.get(index).map(|it| it.name);
    let Some(parameter) = parameter.filter(|it| !met.contains(&it.span.start)) else {
        return false;
    };
    met.push(parameter.span.start);
    let is_in_it = |it| {
        let local = held_root(view, it).and_then(|it| view.local(it));
        local.is_some_and(|it| it.name == parameter)
    };
    let is_change = |it: &'a Expr<'a>| match it.kind {
        ExprKind::Assign { target, .. } => {
            matches!(target.kind, ExprKind::Member { object, .. } if is_in_it(object))
        }
        ExprKind::Call { .. } if met.len() < MOST_BODIES => Callee::of(view.semantics, it)
            .is_some_and(|callee| {
                given(it, &callee)
                    .any(|(at, value)| is_in_it(value) && changes_within(view, it, at, met))
            }),
        _ => false,
    };
    find_expression(&function.body, is_change).is_some()
}

fn imported_changes<'a>(view: &View<'_, 'a>, call: &'a Expr<'a>, index: usize) -> Option<bool> {
    let callee = Callee::of(view.semantics, call)?;
    Some(match callee.signature()?.parameters.get(index)?.change? {
        Change::Field => true,
        Change::BehindField => {
            let (_, value) = given(call, &callee).nth(index)?;
            holds_all(view, as_struct(view.ty(value))?, &mut (4 * REACH))
        }
    })
}

fn field_types<'a>(view: &View<'_, 'a>, owner: Declared<'a>) -> impl Iterator<Item = Ty<'a>> {
    (owner.fields(None)).map(move |it| view.semantics.model.lower_inside(&it.ty, owner))
}

/// Whether every field that can be named from a struct lies in the struct itself.
fn holds_all<'a>(view: &View<'_, 'a>, owner: Declared<'a>, steps: &mut u32) -> bool {
    *steps = steps.saturating_sub(1);
    *steps > 0
        && field_types(view, owner).all(|ty| match ty.declared() {
            Some(it) if it.is_struct() => holds_all(view, it, steps),
            Some(it) => it.is_enum(),
            None => ty.present().is_scalar() || ty.is_array(),
        })
}

/// An interface does not follow calls into a third module. But an imported method that gives nothing
/// and has no effect can have little other purpose than to call one that changes a struct of its own.
pub(super) fn may_change_inner_struct<'a>(view: &View<'_, 'a>, callee: &Callee<'a>) -> bool {
    let Some(owner) = callee
        .method
        .filter(|it| it.takes_self())
        .map(|it| it.owner)
    else {
        return false;
    };
    let has_mutator = |it: Declared<'a>| {
        let methods = it.declaration.methods().iter();
        let mut receivers = methods.filter_map(|it| it.signature.parameters.first());
        it.home != owner.home && receivers.any(|it| it.change.is_some())
    };
    !view.sfn.is_own(owner)
        && callee.callable.result == Ty::Void
        && callee.callable.effects.is_empty()
        && field_types(view, owner)
            .filter_map(as_struct)
            .any(has_mutator)
}
