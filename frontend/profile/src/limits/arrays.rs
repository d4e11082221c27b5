//! Array literals, and the methods of arrays.

use sfnd_rules::Role;
use sfnd_rules::calls::Callee;
use sfnd_semantics::Ty;
use sfnd_syntax::ast::{Expr, ExprKind, Ident};

use super::limit::{ARRAY_CALLBACK, Finding, UNSTORABLE, UNTYPED_VARIABLE};
use super::shapes::{is_int_literal, is_scalar_literal};
use super::storage;
use super::view::View;

/// With nothing to say otherwise, an integer literal beside other elements is compiled as a float.
pub(super) fn literal<'a>(
    view: &View<'_, 'a>,
    it: &'a Expr<'a>,
    elements: &[&'a Expr<'a>],
    role: Role<'a>,
) -> Option<Finding> {
    // Literals alone decide the type of an array, and so does one in a union's place.
    let slot = view.semantics.expected(it).element();
    let is_taken_as_it_is = matches!(slot, Ty::Union(_))
        || slot.is_float()
        || elements.iter().all(|it| is_scalar_literal(it));
    if is_taken_as_it_is
        && let Some(finding) = elements
            .iter()
            .find_map(|it| storage::unconverted(view, it, slot))
    {
        return Some(finding);
    }
    let is_built = |it: &&Expr<'_>| {
        matches!(it.kind, ExprKind::Struct(_))
            || view
                .member(it)
                .is_some_and(|it| it.variant_index().is_some())
    };
    if matches!(slot, Ty::Optional(Ty::Nominal(_)))
        && !elements.is_empty()
        && elements.iter().all(is_built)
    {
        let message = format!(
            "`sfn` builds this as a `{}[]`, which is not laid out like a `{slot}[]`",
            slot.present()
        );
        return Some(UNSTORABLE.built().at(
            it.span,
            message,
            "start with `[]`, and `push` each element",
        ));
    }
    let variable = match role {
        Role::Initialiser(variable) if variable.annotation.is_none() => Some(variable),
        Role::Iterated => None,
        _ => return None,
    };
    if let Ty::Optional(inner) = view.ty(it).element()
        && (inner.is_number() || *inner == Ty::Boolean)
        && !elements
            .iter()
            .any(|it| matches!(view.semantics.widened_ty(it), Ty::Optional(_)))
    {
        return Some(UNTYPED_VARIABLE.at(
            it.span,
            "`sfn` takes an array with `null` and no annotation for one of strings",
            format!("bind it to a variable that is annotated `{inner}?[]`"),
        ));
    }
    let is_mixed = view.ty(it).element() == Ty::INT
        && elements.iter().any(|it| is_int_literal(it))
        && elements
            .iter()
            .any(|it| !is_int_literal(it) && !matches!(it.kind, ExprKind::Binary { .. }));
    let finding = is_mixed.then(|| {
        UNTYPED_VARIABLE.at(
            it.span,
            "`sfn` cannot mix literals with other integers in an array that has no annotation",
            "bind it to a variable that is annotated `int[]`",
        )
    })?;
    Some(match variable {
        Some(variable) => finding.inserting(variable.name.span.end, ": int[]"),
        None => finding,
    })
}

pub(super) fn method<'a>(
    view: &View<'_, 'a>,
    call: &'a Expr<'a>,
    receiver: &'a Expr<'a>,
    name: Ident<'a>,
    arguments: &[&'a Expr<'a>],
) -> Option<Finding> {
    let is_of_function_value = || {
        matches!(receiver.kind, ExprKind::Call { callee, .. } if callee.as_name().is_some())
            && Callee::of(view.semantics, receiver).is_some_and(|it| it.declared.is_none())
    };
    match name.name {
        "push" | "concat" if is_of_function_value() => {
            let (method, ty) = (name.name, view.ty(receiver));
            Some(UNTYPED_VARIABLE.at(
                receiver.span,
                format!("`sfn` cannot call `{method}` on what a function in a variable returns"),
                format!("first bind it to a variable: `let items: {ty} = ..;`"),
            ))
        }
        "push" => pushed(view, receiver, arguments.first()?),
        "concat" => joined_to_literal(view, receiver),
        "map" | "filter" | "reduce" => callback(view, call, receiver, name, arguments.last()?),
        _ => None,
    }
}

fn joined_to_literal<'a>(view: &View<'_, 'a>, receiver: &'a Expr<'a>) -> Option<Finding> {
    let ty = view.ty(receiver);
    (matches!(receiver.kind, ExprKind::Array([_, ..])) && ty.element().is_array()).then(|| {
        let message = "`sfn` cannot call `concat` on a literal of arrays";
        UNTYPED_VARIABLE.at(
            receiver.span,
            message,
            format!("first bind it to a variable: `let first: {ty} = ..;`"),
        )
    })
}

/// An element of `array` is read. What `concat` makes of arrays of pointers is taken for a `string[]`.
#[inline]
pub(super) fn joined_element<'a>(view: &View<'_, 'a>, array: &'a Expr<'a>) -> Option<Finding> {
    let ty @ Ty::Array(Ty::Array(_) | Ty::Optional(Ty::Nominal(_))) = view.ty(array) else {
        return None;
    };
    let origin = view.inferred_from(array).unwrap_or(array);
    let ExprKind::Call {
        callee:
            &Expr {
                kind: ExprKind::Member { object, member },
                ..
            },
        ..
    } = origin.kind
    else {
        return None;
    };
    (member.name == "concat" && view.ty(object).is_array()).then(|| {
        let message = format!("`sfn` takes the `{ty}` that `concat` gives for a `string[]`");
        let help = format!("keep it in a variable that is annotated `{ty}`");
        let finding = UNTYPED_VARIABLE
            .at(array.span, message, help)
            .caused_by(origin);
        match view
            .variable(array)
            .filter(|_| ty.element().element().is_scalar())
        {
            Some(variable) => finding.inserting(variable.name.span.end, format!(": {ty}")),
            None => finding,
        }
    })
}

/// `let items = [];` is compiled as an array of floats.
fn pushed<'a>(view: &View<'_, 'a>, array: &'a Expr<'a>, element: &'a Expr<'a>) -> Option<Finding> {
    if let slot @ Ty::Union(_) = view.ty(array).element() {
        return storage::unconverted(view, element, slot);
    }
    let (variable, ty) = (view.variable(array)?, view.ty(element));
    let is_untyped = matches!(view.inferred_from(array)?.kind, ExprKind::Array([]));
    let is_float = ty.is_float() || ty.is_unknown() || is_int_literal(element);
    (is_untyped && !is_float).then(|| {
        let name = variable.name.name;
        let message =
            format!("`sfn` takes `{name}` for an array of floats, since it starts as `[]`");
        UNTYPED_VARIABLE
            .at(
                element.span,
                message,
                format!("declare it as `{name}: {ty}[]`"),
            )
            .caused_by(variable)
    })
}

fn callback<'a>(
    view: &View<'_, 'a>,
    call: &'a Expr<'a>,
    receiver: &'a Expr<'a>,
    name: Ident<'a>,
    callback: &'a Expr<'a>,
) -> Option<Finding> {
    let (method, ty) = (name.name, view.ty(receiver).present());
    let result = view
        .ty(callback)
        .callable()
        .map_or(Ty::Unknown, |it| it.result);
    let is_ints = |it: Ty<'_>| it.is_array() && it.element() == Ty::INT;
    let is_range = matches!(receiver.kind, ExprKind::Range { .. });
    let help = "write a `for` loop";
    if !ty.is_fully_known() {
        None
    } else if !(is_range || is_ints(ty) || (method == "map" && is_ints(ty.element()))) {
        Some(ARRAY_CALLBACK.at(
            name.span,
            format!("`sfn` has `{method}` only for `int[]`, and this is `{ty}`"),
            help,
        ))
    } else if !is_range && receiver.as_name().is_none() {
        let message = format!("`sfn` can call `{method}` only on a variable");
        Some(ARRAY_CALLBACK.at(name.span, message, "bind the array to a variable first"))
    } else if is_range && method != "reduce" && view.is_unannotated_initialiser(call) {
        let message = format!("`sfn` does not know what `{method}` gives for a range");
        Some(
            ARRAY_CALLBACK
                .built()
                .at(name.span, message, "annotate the variable"),
        )
    } else if method != "filter"
        && matches!(
            result,
            Ty::Float(_) | Ty::Boolean | Ty::String | Ty::Nominal(_)
        )
    {
        let message = format!(
            "with `sfn`, the callback of `{method}` must give an `int`, and this gives `{result}`"
        );
        // An array of strings has the layout of one of integers, if its place says what it is.
        let is_told =
            method == "map" && result == Ty::String && view.semantics.expected(call).is_array();
        (!is_told).then(|| ARRAY_CALLBACK.built().at(name.span, message, help))
    } else {
        None
    }
}
