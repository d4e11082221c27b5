//! Calls after a dot. `sfn` finds a method from the spelling of its receiver, and else by name alone.

use sfnd_rules::{Role, Site};
use sfnd_semantics::{Member, Ty};
use sfnd_syntax::Type;
use sfnd_syntax::ast::{Expr, ExprKind, Ident};

use super::limit::{ANNOTATED_RECEIVER, Finding, IMPORTED_METHOD, RESERVED_NAME, WRONG_METHOD};
use super::view::View;
use super::{arrays, concurrency, interfaces};

pub(super) fn call<'a>(
    view: &View<'_, 'a>,
    site: &Site<'a>,
    call: &'a Expr<'a>,
    receiver: &'a Expr<'a>,
    name: Ident<'a>,
    role: Role<'a>,
) -> Option<Finding> {
    let ExprKind::Call {
        callee, arguments, ..
    } = call.kind
    else {
        return None;
    };
    let method = view
        .member(callee)
        .filter(|it| it.as_method().is_some() && name.name != "toString")?;
    let own = match view.ty(receiver).present() {
        Ty::Array(_) | Ty::Range => arrays::method(view, call, receiver, name, arguments),
        Ty::Channel(_) => concurrency::channel(view, call, receiver, arguments, role),
        Ty::Nominal(_) if method.owner.is_interface() => {
            interfaces::call(view, site, receiver, name, method, arguments)
        }
        Ty::Nominal(_) => of_struct(view, receiver, name, method, arguments),
        Ty::Static(owner) if !owner.is_in_module() => return None,
        Ty::Static(&owner) if !view.sfn.is_own(owner) => imported(view, name, method, arguments),
        _ => None,
    };
    own.or_else(|| annotated_receiver(view, receiver, name))
}

/// `sfn` takes all after the first dot for one method of the type that the variable's annotation names.
fn annotated_receiver<'a>(
    view: &View<'_, 'a>,
    receiver: &'a Expr<'a>,
    name: Ident<'a>,
) -> Option<Finding> {
    let (mut root, mut follows_dot) = (receiver, true);
    loop {
        (root, follows_dot) = match root.kind {
            ExprKind::Member { object, .. } => (object, true),
            ExprKind::Index { object: inner, .. } | ExprKind::Call { callee: inner, .. } => {
                (inner, false)
            }
            _ => break,
        };
    }
    let variable = (view.variable(root).or_else(|| view.global(root))).filter(|_| follows_dot)?;
    let (annotation, variable_name) = (variable.annotation?, variable.name.name);
    let (message, help) = if root.id != receiver.id {
        let help = match view.variable(root) {
            Some(_) => "remove the annotation, or bind what is before this dot to a variable",
            None => "bind the global to a variable that has no annotation, and call through that",
        };
        (
            format!(
                "`sfn` cannot call `{}` through `{variable_name}`, because that variable has an annotation",
                name.name
            ),
            help,
        )
    } else if matches!(annotation.ty, Type::Optional(_)) && !view.ty(root).present().is_array() {
        (
            format!(
                "`sfn` cannot call a method of a variable that is annotated `{}`",
                annotation.text
            ),
            "after the test for `null`, bind it to a variable of the plain type",
        )
    } else {
        return None;
    };
    Some(ANNOTATED_RECEIVER.at(name.span, message, help))
}

fn of_struct<'a>(
    view: &View<'_, 'a>,
    receiver: &'a Expr<'a>,
    name: Ident<'a>,
    method: &Member<'a>,
    arguments: &[&'a Expr<'a>],
) -> Option<Finding> {
    let (owner, called) = (method.owner, name.name);
    let is_variable = view.local(receiver).is_some();
    if is_variable && matches!(called, "push" | "concat") {
        let message = format!("`sfn` takes every `{called}` on a variable for that of an array");
        return Some(
            RESERVED_NAME
                .built()
                .at(name.span, message, "give the method another name"),
        );
    }
    if !view.sfn.is_own(owner) {
        return imported(view, name, method, arguments);
    }
    let first = view
        .first_owner(called)
        .filter(|_| receiver.as_name().is_none())?;
    let help = "bind what is before the dot to a variable first";
    if first != owner.name() {
        let message = format!(
            "`sfn` calls the `{called}` of `{first}` here, not that of `{}`",
            owner.name()
        );
        return Some(WRONG_METHOD.at(name.span, message, help));
    }
    let ty = owner.is_generic().then(|| view.ty(receiver).present())?;
    if ty
        .nominal()?
        .arguments
        .iter()
        .any(|it| matches!(it, Ty::Parameter(_)))
    {
        return None;
    }
    let mut earliest = None;
    view.whole_file().for_each_expression(|it| {
        if matches!(it.kind, ExprKind::Struct(_)) && view.ty(it).declared() == Some(owner) {
            earliest = earliest.or(Some(view.ty(it)));
        }
    });
    // Which copy comes first is up to the order in which `sfn` meets them.
    let other = earliest.filter(|it| view.semantics.model.differ(*it, ty))?;
    let message = format!("`sfn` may call the `{called}` of `{other}` here, not that of `{ty}`");
    Some(WRONG_METHOD.suspected().at(name.span, message, help))
}

fn imported<'a>(
    view: &View<'_, 'a>,
    name: Ident<'a>,
    method: &Member<'a>,
    arguments: &[&'a Expr<'a>],
) -> Option<Finding> {
    let (owner, called) = (
        Some(method.owner).filter(|it| it.is_in_module())?,
        name.name,
    );
    // A file with tests is shown every module that it reaches.
    if !view.has_tests() && view.lacks_import_from(owner.home) {
        return Some(IMPORTED_METHOD.at(
            name.span,
            format!("`sfn` does not find `{called}`, because this file imports nothing from the module of `{}`", owner.name()),
            format!("import `{}`; without that, only sfnd can build this", owner.name()),
        ));
    }
    // It declares the method from the text of the first call.
    let is_null_pointer = |it: &&&Expr<'_>| {
        matches!(it.kind, ExprKind::Null)
            && matches!(
                view.semantics.expected(it),
                Ty::Optional(Ty::Nominal(_) | Ty::Array(_))
            )
    };
    let null = view
        .is_first_call(method)
        .then(|| arguments.iter().find(is_null_pointer))??;
    Some(IMPORTED_METHOD.at(
        null.span,
        format!("`sfn` cannot pass `null` to the imported method `{called}`"),
        format!(
            "pass a variable: `let none: {} = null;`",
            view.semantics.expected(null)
        ),
    ))
}
