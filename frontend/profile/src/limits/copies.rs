//! Changes that reach only a copy of a struct.

use sfnd_rules::calls::Callee;
use sfnd_semantics::{Local, LocalKind, Ty};
use sfnd_syntax::ast::{Expr, ExprKind, Function, StmtKind};

use super::limit::{CHANGED_COPY, Finding};
use super::shapes::{find_expression, find_statement};
use super::view::{REACH, View};

/// An assignment to a field of a variable that was set from an element.
pub(super) fn assigned<'a>(
    view: &View<'_, 'a>,
    assignment: &Expr<'a>,
    target: &'a Expr<'a>,
) -> Option<Finding> {
    let variable = Some(root(target)).filter(|it| it.id != target.id)?;
    let local = view
        .local(variable)
        .filter(|_| is_copied_element(view, variable, REACH))?;
    let limit = match later_use(view, local, assignment)? {
        Use::Nothing => CHANGED_COPY,
        Use::Fields => CHANGED_COPY.suspected(),
        // It may be stored again.
        Use::Whole => return None,
    };
    let message = format!(
        "with `sfn`, `{}` is a copy of an element, so the array does not get this change",
        local.name.name
    );
    let help = "assign through the array, as in `items[i].count = ..`";
    Some(limit.at(target.span, message, help).caused_by(local))
}

/// `a` of `a.b.c`.
fn root<'a>(mut value: &'a Expr<'a>) -> &'a Expr<'a> {
    while let ExprKind::Member { object, .. } = value.kind {
        value = object;
    }
    value
}

fn is_copied_element<'a>(view: &View<'_, 'a>, value: &'a Expr<'a>, reach: u32) -> bool {
    let is_struct = |ty: Ty<'_>| ty.declared().is_some_and(|it| it.is_struct());
    let follows = |it| reach > 0 && is_copied_element(view, it, reach - 1);
    match (value.kind, view.local(value).map(|it| it.kind)) {
        // An optional element is a pointer.
        (ExprKind::Index { .. }, _) | (_, Some(LocalKind::Element { .. })) => {
            is_struct(view.semantics.widened_ty(value))
        }
        (_, Some(LocalKind::Let(it))) => {
            it.value.is_some_and(follows) && (!it.mutable || it.annotation.is_none())
        }
        (ExprKind::Call { .. }, _) if is_struct(view.ty(value).present()) => {
            view.own_callee(value).is_some_and(|function| {
                find_statement(
                    &function.body,
                    &|it| matches!(it.kind, StmtKind::Return(Some(it)) if follows(it)),
                )
                .is_some()
            })
        }
        _ => false,
    }
}

enum Use {
    Nothing,
    Fields,
    Whole,
}

/// What is read of a variable after `change`, which in a loop includes what stands before it.
fn later_use<'a>(view: &View<'_, 'a>, local: &Local<'a>, change: &Expr<'a>) -> Option<Use> {
    let loops = view.statements_around(change.span).filter(|it| {
        matches!(
            it.kind,
            StmtKind::Loop(_) | StmtKind::While { .. } | StmtKind::For { .. }
        ) && !it.span.covers(local.name.span)
    });
    let from = loops.last().map_or(change.span.end, |it| it.span.start);
    let is_it = |it: &Expr<'_>| {
        it.span.start >= from && view.local(it).is_some_and(|it| it.name == local.name)
    };
    let (mut named, mut before_field, mut written) = (0, 0, 0);
    view.semantics
        .body_at(change.span.start)?
        .for_each_expression(&mut |it| match it.kind {
            ExprKind::Member { object, .. } if is_it(object) => {
                before_field +=
                    usize::from(view.member(it).is_some_and(|it| it.as_field().is_some()));
            }
            ExprKind::Assign { target, .. } => {
                written += usize::from(is_it(root(target)) && !is_it(target))
            }
            _ => named += usize::from(is_it(it)),
        });
    Some(match named {
        _ if named == written => Use::Nothing,
        _ if named == before_field => Use::Fields,
        _ => Use::Whole,
    })
}

/// An element or an annotated variable, or a struct inside one, is copied when it is given to a function.
pub(super) fn passed<'a>(
    view: &View<'_, 'a>,
    call: &'a Expr<'a>,
    callee: &Callee<'a>,
) -> Option<Finding> {
    let ExprKind::Call {
        callee: named,
        arguments,
        ..
    } = call.kind
    else {
        return None;
    };
    let receiver = match named.kind {
        ExprKind::Member { object, .. } if callee.method?.takes_self() => Some(object),
        _ => None,
    };
    let mut given = receiver
        .into_iter()
        .chain(arguments.iter().copied())
        .enumerate();
    given.find_map(|(index, value)| {
        let copied = view.ty(value).declared().filter(|it| it.is_struct())?;
        let holder = holder(view, value, REACH)?;
        let ((declared, signature), name) = (callee.declared?, callee.name.name);
        let (limit, change) = if view.sfn.is_own(declared) {
            changes_field(view, view.own_callee(call)?, index, 2)
                .then_some((CHANGED_COPY, "its change"))?
        } else {
            // Its body is not known, but such a method can have no other purpose.
            let is_mutator = receiver.is_some()
                && index == 0
                && callee.callable.result == Ty::Void
                && signature.effects.is_empty()
                && copied.fields(None).any(|it| it.mutable);
            is_mutator.then_some((CHANGED_COPY.suspected(), "any change to it"))?
        };
        let (what, help) = match holder {
            Holder::Annotated => ("annotated variable", "remove the annotation from its `let`"),
            Holder::Array => (
                "element",
                "assign to its fields here, or have the function return the new value",
            ),
        };
        (matches!(holder, Holder::Array) || is_read_after(view, value, call)).then(|| {
            let message =
                format!("`sfn` gives `{name}` a copy of this {what}, so {change} is lost");
            limit.at(value.span, message, help)
        })
    })
}

/// What holds the contents of a struct, where any other variable points to them.
enum Holder {
    Array,
    Annotated,
}

fn holder<'a>(view: &View<'_, 'a>, value: &'a Expr<'a>, reach: u32) -> Option<Holder> {
    view.semantics
        .widened_ty(value)
        .declared()
        .filter(|it| it.is_struct())?;
    match (value.kind, view.local(value).map(|it| it.kind)) {
        (ExprKind::Index { .. }, _) | (_, Some(LocalKind::Element { .. })) => Some(Holder::Array),
        (ExprKind::Member { object, .. }, _) => holder(view, object, reach),
        (_, Some(LocalKind::Let(it))) if it.annotation.is_some() => Some(Holder::Annotated),
        _ => holder(view, view.inferred_from(value)?, reach.checked_sub(1)?),
    }
}

/// Whether the variable at the root of `value` is named again.
fn is_read_after<'a>(view: &View<'_, 'a>, value: &'a Expr<'a>, call: &Expr<'a>) -> bool {
    let (Some(local), Some(body)) = (
        view.local(root(value)),
        view.semantics.body_at(call.span.start),
    ) else {
        return true;
    };
    let mut is_read = false;
    body.for_each_expression(&mut |it| {
        is_read |= it.span.start >= call.span.end
            && view.local(it).is_some_and(|it| it.name == local.name);
    });
    is_read
}

/// Whether a function assigns to a field of its parameter, itself or by a method, and does not hand the parameter on.
fn changes_field<'a>(
    view: &View<'_, 'a>,
    function: &'a Function<'a>,
    index: usize,
    reach: u32,
) -> bool {
    let Some(parameter) = function.parameters.get(index) else {
        return false;
    };
    let is_parameter = |it: &Expr<'_>| view.local(it).is_some_and(|it| it.name == parameter.name);
    let is_change = |it: &'a Expr<'a>| match it.kind {
        ExprKind::Assign { target, .. } => is_parameter(root(target)),
        ExprKind::Call {
            callee:
                &Expr {
                    kind: ExprKind::Member { object, .. },
                    ..
                },
            ..
        } if reach > 0 && is_parameter(object) => view
            .own_callee(it)
            .is_some_and(|it| changes_field(view, it, 0, reach - 1)),
        _ => false,
    };
    let result = function
        .return_type
        .map(|it| view.semantics.annotation(&it));
    result.is_none_or(|it| it.declared().is_none())
        && find_expression(&function.body, is_change).is_some()
}
