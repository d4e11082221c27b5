//! Changes that reach only a copy of a struct.

use sfnd_rules::Role;
use sfnd_rules::calls::Callee;
use sfnd_semantics::{Declared, Local, LocalKind, Ty};
use sfnd_syntax::ast::{Expr, ExprKind, StmtKind};

use super::changes::{changes, given, held_root, may_change_inner_struct};
use super::limit::{CHANGED_COPY, Finding};
use super::shapes::find_statement;
use super::view::{REACH, View};

/// An assignment to a field of a variable that was set from an element.
pub(super) fn assigned<'a>(
    view: &View<'_, 'a>,
    assignment: &Expr<'a>,
    target: &'a Expr<'a>,
) -> Option<Finding> {
    let ExprKind::Member { object, .. } = target.kind else {
        return None;
    };
    let variable = held_root(view, object)?;
    let local = view.local(variable)?;
    if !is_copied_element(view, variable, REACH) {
        return after_storing(view, variable, assignment);
    }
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

/// A change to a struct that was made here and then put into a field or an array, and is not used again.
fn after_storing<'a>(
    view: &View<'_, 'a>,
    variable: &'a Expr<'a>,
    change: &Expr<'a>,
) -> Option<Finding> {
    let (local, made) = (view.local(variable)?, view.variable(variable)?.value?);
    let is_new = matches!(made.kind, ExprKind::Struct(_) | ExprKind::Call { .. });
    local.ty.declared().filter(|it| is_new && it.is_struct())?;
    let stored = view.first_stored(local)?;
    (stored < change.span.start && matches!(later_use(view, local, change)?, Use::Nothing)).then(
        || {
            let message = format!(
                "`sfn` stored a copy of `{}` above, which does not get this change",
                local.name.name
            );
            let help =
                "change it before it is stored, or through the field or the array that holds it";
            (CHANGED_COPY.suspected().at(variable.span, message, help)).caused_by(local)
        },
    )
}

/// Calls `found` with each value that `it` copies into a field or an array. An optional place points to it instead.
pub(super) fn for_each_stored<'a>(
    view: &View<'_, 'a>,
    it: &'a Expr<'a>,
    mut found: impl FnMut(&'a Expr<'a>),
) {
    let mut store = |value: &'a Expr<'a>| {
        if !matches!(view.semantics.expected(value), Ty::Optional(_)) {
            found(value);
        }
    };
    match it.kind {
        ExprKind::Struct(it) => it.fields.iter().for_each(|it| store(it.value)),
        ExprKind::Array(elements) => elements.iter().for_each(|it| store(it)),
        ExprKind::Assign { target, value, .. } if target.as_name().is_none() => store(value),
        ExprKind::Call {
            callee,
            arguments: &[value],
            ..
        } => match callee.kind {
            ExprKind::Member { object, member }
                if member.name == "push" && view.ty(object).is_array() =>
            {
                store(value)
            }
            _ => {}
        },
        _ => {}
    }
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

/// Where the code starts that may use a variable after `change`. In a loop, that is before it.
fn runs_next_from<'a>(view: &View<'_, 'a>, local: &Local<'a>, change: &Expr<'a>) -> u32 {
    let loops = view.statements_around(change.span).filter(|it| {
        matches!(
            it.kind,
            StmtKind::Loop(_) | StmtKind::While { .. } | StmtKind::For { .. }
        ) && !it.span.covers(local.name.span)
    });
    loops.last().map_or(change.span.end, |it| it.span.start)
}

/// What is read of a variable after `change`.
fn later_use<'a>(view: &View<'_, 'a>, local: &Local<'a>, change: &Expr<'a>) -> Option<Use> {
    let from = runs_next_from(view, local, change);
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
    role: Role<'a>,
) -> Option<Finding> {
    given(call, callee).find_map(|(index, value)| {
        let copied = view.ty(value).declared().filter(|it| it.is_struct())?;
        let (name, is_unused) = (callee.name.name, matches!(role, Role::Statement));
        let Some(holder) = holder(view, value, REACH) else {
            let variable = held_root(view, value).filter(|_| is_unused)?;
            view.first_stored(view.local(variable)?)?;
            let is_only_change = callee.callable.effects.is_empty() && changes(view, call, index);
            return is_only_change.then(|| after_storing(view, variable, call))?;
        };
        let (limit, change) = match changes(view, call, index) {
            // The changed copy may be what it gives back.
            _ if !is_unused && may_hold(view, callee.callable.result, copied, &mut 64) => {
                return None;
            }
            true => (CHANGED_COPY, "its change"),
            false if index == 0 && may_change_inner_struct(view, callee) => {
                (CHANGED_COPY.suspected(), "any change to it")
            }
            false => return None,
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

/// Whether a value of `ty` can have a `held` in it, or too much else to tell.
fn may_hold<'a>(view: &View<'_, 'a>, ty: Ty<'a>, held: Declared<'a>, steps: &mut u32) -> bool {
    if ty.is_scalar() || ty == Ty::Void {
        return false;
    }
    *steps = steps.saturating_sub(1);
    match ty {
        _ if *steps == 0 => true,
        Ty::Array(it) | Ty::Optional(it) => may_hold(view, *it, held, steps),
        Ty::Nominal(it) if it.declared != held && !it.declared.is_interface() => {
            let model = &view.semantics.model;
            let fields = it.declared.fields(None);
            let fields = fields.map(|field| model.lower_inside(&field.ty, it.declared));
            let fields = fields.filter(|it| !matches!(it, Ty::Parameter(_)));
            (it.arguments.iter().copied().chain(fields)).any(|it| may_hold(view, it, held, steps))
        }
        _ => true,
    }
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
    let (from, mut is_read) = (runs_next_from(view, local, call), false);
    body.for_each_expression(&mut |it| {
        is_read |= it.span.start >= from && view.local(it).is_some_and(|it| it.name == local.name);
    });
    is_read
}
