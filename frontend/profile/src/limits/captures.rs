//! The variables that a lambda takes from around it.

use rustc_hash::FxHashSet;
use sfnd_rules::Role;
use sfnd_semantics::{Local, LocalKind, Ty, visit};
use sfnd_syntax::ast::{Expr, ExprKind, Lambda};

use super::limit::{CAPTURE, Finding};
use super::shapes::{is_generic_enum, is_generic_struct, is_interface, is_scalar_literal};
use super::view::{REACH, View};

pub(super) fn of<'a>(
    view: &View<'_, 'a>,
    lambda: &'a Lambda<'a>,
    role: Role<'a>,
) -> Option<Finding> {
    let captured = |it: &Expr<'_>| {
        let local = view
            .local(it)
            .filter(|it| !lambda.span.covers(it.name.span))?;
        (!matches!(local.kind, LocalKind::Function(..))).then_some(local)
    };
    // `sfn` does not look for captures inside `${ }` or before `is`.
    let (mut unseen_until, mut seen, mut unseen) = (0, FxHashSet::default(), Vec::new());
    let mut found = None;
    visit::block(&lambda.body, &mut |it| {
        if matches!(it.kind, ExprKind::String { .. } | ExprKind::Is { .. }) {
            unseen_until = unseen_until.max(it.span.end);
        }
        if let Some(local) = captured(it) {
            match it.span.start < unseen_until {
                true => unseen.push((it, local)),
                false => _ = seen.insert(local.name.span.start),
            }
            found = found.take().or_else(|| by_type(view, it, local, role));
        }
        if it.span.start >= unseen_until {
            found = found.take().or_else(|| global(view, it));
        }
        it.for_each_child(|child| {
            found = found
                .take()
                .or_else(|| by_use(view, it, child, captured(child)?));
        });
    });
    found.or_else(|| {
        let (it, local) = unseen
            .into_iter()
            .find(|it| !seen.contains(&it.1.name.span.start))?;
        let name = local.name.name;
        Some(CAPTURE.at(
            it.span,
            format!(
                "`sfn` does not capture `{name}` where it is only inside `${{ }}` or before `is`"
            ),
            format!("start the lambda with `let copy = {name};`, and use that"),
        ))
    })
}

/// A constant above the lambda is captured like a local, but by its address in place of its value.
fn global<'a>(view: &View<'_, 'a>, it: &Expr<'a>) -> Option<Finding> {
    let (name, ty) = (
        it.as_name().filter(|_| view.local(it).is_none())?.name,
        view.ty(it),
    );
    let global = view
        .own_global(name)
        .filter(|it| !it.mutable && it.annotation.is_some())?;
    let help = match view.semantics.widened_ty(it) {
        _ if global.span.start >= it.span.start => return None,
        Ty::Optional(Ty::Nominal(_)) => "pass it to the lambda as an argument".to_owned(),
        Ty::String
        | Ty::Array(_)
        | Ty::Optional(_)
        | Ty::Pointer { .. }
        | Ty::Channel(_)
        | Ty::Unknown => return None,
        _ => format!("before the lambda, write `let copy: {ty} = {name};`"),
    };
    let message = format!("`sfn` cannot read the global `{name}` in a lambda");
    Some(CAPTURE.at(it.span, message, help))
}

fn by_type<'a>(
    view: &View<'_, 'a>,
    it: &'a Expr<'a>,
    local: &Local<'a>,
    role: Role<'a>,
) -> Option<Finding> {
    let (name, ty) = (local.name.name, local.ty);
    let is_compound = is_generic_enum(ty)
        || is_generic_struct(ty)
        || is_interface(ty)
        || matches!(ty, Ty::Optional(Ty::Nominal(_)))
        || view.is_union(it)
        || view.written(it).is_some_and(|it| view.alias(it).is_some());
    let (message, help) = match local.kind {
        _ if matches!(ty, Ty::Channel(_)) => return None,
        _ if is_compound => (
            format!("`sfn` cannot capture a `{ty}`"),
            "pass it to the lambda as an argument".to_owned(),
        ),
        LocalKind::Let(variable) if variable.mutable && matches!(role, Role::Returned(_)) => (
            format!("with `sfn`, `{name}` is gone once this lambda has been returned"),
            "keep the state in a field of a struct, and capture that in an annotated `let`"
                .to_owned(),
        ),
        LocalKind::Field { .. } => (
            format!("`sfn` cannot capture `{name}`, which a pattern binds"),
            format!("before the lambda, write `let copy: {ty} = {name};`"),
        ),
        // It is a pointer, which is stored as if it were the contents.
        LocalKind::Parameter(it)
            if matches!(ty, Ty::Nominal(_)) && !it.mutable && name != "self" =>
        {
            (
                format!("`sfn` cannot capture the parameter `{name}`, because it is a `{ty}`"),
                format!("before the lambda, write `let copy: {ty} = {name};`"),
            )
        }
        _ if is_typed(view, local, REACH) => return None,
        LocalKind::Element { .. } if matches!(ty, Ty::Nominal(_)) => {
            return Some(untyped(it, local));
        }
        _ if ty.is_number() || matches!(ty, Ty::Boolean | Ty::Array(_) | Ty::Function(_)) => {
            return Some(untyped(it, local));
        }
        _ => return None,
    };
    Some(CAPTURE.at(it.span, message, help))
}

fn by_use<'a>(
    view: &View<'_, 'a>,
    parent: &'a Expr<'a>,
    it: &'a Expr<'a>,
    local: &Local<'a>,
) -> Option<Finding> {
    let name = local.name.name;
    let is_mutable = view.variable(it).is_some_and(|it| it.mutable);
    let (message, help) = match parent.kind {
        ExprKind::Member { .. } if matches!(local.ty, Ty::Channel(_)) => (
            format!("`sfn` cannot use the channel `{name}` in a lambda"),
            "make the channel a global",
        ),
        ExprKind::Member { member, .. }
            if member.name == "push" && is_mutable && local.ty.is_array() =>
        {
            (
                format!("`sfn` cannot push onto the captured `let mut {name}`"),
                "declare it without `mut`",
            )
        }
        ExprKind::Member { .. }
            if local.ty.declared().is_some() && !is_typed(view, local, REACH) =>
        {
            view.member(parent)?.as_field()?;
            return Some(untyped(it, local));
        }
        ExprKind::Assign { target, .. } if target.id == it.id && !is_mutable => (
            format!("`sfn` assigns here only to the lambda's copy of `{name}`"),
            "declare it with `let mut`",
        ),
        _ => return None,
    };
    Some(CAPTURE.at(it.span, message, help))
}

fn untyped(it: &Expr<'_>, local: &Local<'_>) -> Finding {
    let (name, ty) = (local.name.name, local.ty);
    let message = format!("`sfn` does not know the type of `{name}` inside this lambda");
    match local.kind {
        LocalKind::Let(variable) => {
            let finding = CAPTURE
                .at(it.span, message, format!("declare it as `{name}: {ty}`"))
                .caused_by(variable);
            match ty.is_scalar() || ty.element().is_scalar() {
                true => finding.inserting(local.name.span.end, format!(": {ty}")),
                false => finding,
            }
        }
        _ => CAPTURE.at(
            it.span,
            message,
            format!("before the lambda, write `let copy: {ty} = {name};`"),
        ),
    }
}

/// Whether `sfn` knows a variable's type without inference: from an annotation or from scalar literals.
fn is_typed<'a>(view: &View<'_, 'a>, local: &Local<'a>, reach: u32) -> bool {
    let follows = |value| reach > 0 && is_evident(view, value, reach - 1);
    match local.kind {
        LocalKind::Let(it) => it.annotation.is_some() || it.value.is_some_and(follows),
        LocalKind::Parameter(it) => it.name.name != "self",
        LocalKind::Element { iterable } => {
            local.ty.is_scalar()
                && !matches!(iterable.kind, ExprKind::Array(_))
                && follows(iterable)
        }
        _ => true,
    }
}

fn is_evident<'a>(view: &View<'_, 'a>, value: &'a Expr<'a>, reach: u32) -> bool {
    let ty = view.ty(value);
    match value.kind {
        _ if !(ty.is_scalar() || ty.is_array() && ty.element().is_scalar()) => {
            matches!(value.kind, ExprKind::Array([_, ..])) && ty.element().element().is_scalar()
        }
        ExprKind::Name(_) => view
            .local(value)
            .is_some_and(|it| is_typed(view, it, reach)),
        ExprKind::Array(elements) => elements.iter().all(|it| is_evident(view, it, reach)),
        ExprKind::Index { object, .. } => is_evident(view, object, reach),
        ExprKind::Member { mut object, member } => {
            if let ExprKind::Index { object: rows, .. } = object.kind {
                object = rows;
            }
            member.name == "length"
                && view
                    .local(object)
                    .is_some_and(|it| is_typed(view, it, reach))
        }
        _ => is_scalar_literal(value),
    }
}
