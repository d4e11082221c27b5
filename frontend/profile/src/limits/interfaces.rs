//! Values of an interface, which `sfn` supports as annotated local variables and in arrays of those.

use sfnd_rules::{Role, Site};
use sfnd_semantics::{Member, Ty};
use sfnd_syntax::ast::{Annotation, Expr, ExprKind, Ident, Item, ItemKind, Parameter};

use super::limit::{Finding, INTERFACE_CALL, INTERFACE_CONVERSION, INTERFACE_IN_SIGNATURE};
use super::representation::{Representation, needs_conversion};
use super::shapes::{is_int_literal, is_interface};
use super::unions;
use super::view::{View, Written};

#[inline]
pub(super) fn signature<'a>(
    view: &View<'_, 'a>,
    parameters: &[Parameter<'a>],
    result: Option<&Annotation<'a>>,
) -> Option<Finding> {
    let mut annotations = parameters
        .iter()
        .filter_map(|it| it.annotation.as_ref())
        .chain(result);
    let annotation = annotations.find(|it| is_interface(view.semantics.annotation(it)))?;
    let help = format!(
        "use the struct itself or an enum of the structs; if only this file calls it, a type parameter `<T: {}>` works too",
        annotation.text
    );
    if view.has_tests() {
        let is_implementer = |it: &&Item<'_>| matches!(it.kind, ItemKind::Struct(it) if it.implements.iter().any(|it| it.text == annotation.text));
        let items = view.semantics.module.items.iter();
        return items.filter(is_implementer).nth(1).map(|_| {
            let message = format!(
                "`sfn` takes this `{}` for the first struct that implements it",
                annotation.text
            );
            INTERFACE_IN_SIGNATURE
                .built()
                .at(annotation.span, message, help)
        });
    }
    Some(INTERFACE_IN_SIGNATURE.at(
        annotation.span,
        format!(
            "`sfn` cannot build a function that takes or returns the interface `{}`",
            annotation.text
        ),
        help,
    ))
}

/// Only an annotated `let` turns a struct into an interface.
#[inline]
pub(super) fn value<'a>(view: &View<'_, 'a>, it: &'a Expr<'a>, role: Role<'a>) -> Option<Finding> {
    let slot = view.semantics.expected(it);
    if !is_interface(slot.present()) {
        return None;
    }
    let (ty, interface) = (view.ty(it), slot.present());
    if matches!(slot, Ty::Optional(_)) {
        return ty.declared().map(|_| {
            INTERFACE_CONVERSION.at(
                it.span,
                format!("`sfn` cannot hold a value in a `{slot}`"),
                "use an enum with a variant for each struct and one for none",
            )
        });
    }
    let is_spared = match role {
        Role::Initialiser(_) => view.statements_around(it.span).next().is_some(),
        // The fault is then in the signature.
        Role::Returned(_) => true,
        Role::Argument {
            call:
                &Expr {
                    kind: ExprKind::Call { callee, .. },
                    ..
                },
            ..
        } => view.member(callee).is_none_or(|it| it.owner.is_in_module()),
        _ => false,
    };
    // It may be assigned before anything reads it.
    let limit = match role {
        Role::Initialiser(variable) if variable.mutable => INTERFACE_CONVERSION.suspected(),
        _ => INTERFACE_CONVERSION,
    };
    (ty.declared()?.is_struct() && !is_spared).then(|| {
        limit.at(
            it.span,
            format!("`sfn` does not turn this `{ty}` into a `{interface}` here"),
            format!("first bind it to a variable: `let value: {interface} = ..;`"),
        )
    })
}

pub(super) fn call<'a>(
    view: &View<'_, 'a>,
    site: &Site<'a>,
    receiver: &'a Expr<'a>,
    name: Ident<'a>,
    method: &Member<'a>,
    arguments: &[&'a Expr<'a>],
) -> Option<Finding> {
    let interface = view.ty(receiver).present();
    if receiver.as_name().is_none() {
        let may_work = matches!(receiver.kind, ExprKind::Index { .. })
            && !is_another_structs(view, receiver, name.name);
        let limit = if may_work {
            INTERFACE_CALL.suspected()
        } else {
            INTERFACE_CALL
        };
        return Some(limit.at(
            name.span,
            "`sfn` calls a method of an interface only on a variable",
            format!("first bind it to one: `let value: {interface} = ..;`"),
        ));
    }
    if method.owner.is_generic() {
        return Some(INTERFACE_CALL.at(
            name.span,
            format!("`sfn` cannot call a method of the generic interface `{interface}`"),
            "call it on the struct itself",
        ));
    }
    // It passes each argument as it is, without a look at the parameter.
    let declared = method.as_method()?.signature.parameters.iter().skip(1);
    let (argument, _) = arguments.iter().zip(declared).find(|&(it, parameter)| {
        let (slot, home) = (view.semantics.expected(it), Some(method.owner.home));
        needs_conversion(view, it, slot)
            || is_array_of_other_numbers(site, it, slot)
            || unions::is_of_structs(slot)
            || slot.nominal().is_some_and(|it| it.declared.is_generic())
            || (slot.nominal().is_some()
                && Representation::of(view, it) == Some(Representation::Whole))
            || parameter
                .ty
                .as_ref()
                .is_some_and(|ty| view.alias(Written { ty, home }).is_some())
    })?;
    Some(INTERFACE_CALL.at(
        argument.span,
        format!(
            "`sfn` does not pass this as a `{}` through an interface",
            view.semantics.expected(argument)
        ),
        "call the method on the struct itself",
    ))
}

/// With no slot to go by, `[7, 8]` holds floats inside `${ }`, and integers elsewhere.
fn is_array_of_other_numbers(site: &Site<'_>, value: &Expr<'_>, slot: Ty<'_>) -> bool {
    let ExprKind::Array(elements @ [_, ..]) = value.kind else {
        return false;
    };
    let wanted = slot.present().element();
    let built = match site.in_interpolation {
        true => Ty::FLOAT,
        false => Ty::INT,
    };
    wanted.is_number()
        && wanted.is_float() != built.is_float()
        && elements.iter().all(|it| is_int_literal(it))
}

/// On an element, `sfn` calls the method of the first struct that has one of that name. This is
/// whether the element is plainly of another struct.
fn is_another_structs<'a>(view: &View<'_, 'a>, element: &'a Expr<'a>, method: &str) -> bool {
    let held = || {
        let ExprKind::Index { object, index } = element.kind else {
            return None;
        };
        let ExprKind::Array(elements) = view.constant(object).kind else {
            return None;
        };
        let value = view.constant(elements.get(index.as_int::<usize>()?)?);
        view.ty(value).declared().filter(|it| it.is_struct())
    };
    (held().zip(view.first_owner(method))).is_some_and(|(held, first)| held.name() != first)
}
