//! Generic functions and structs. `sfn` copies one for each use that it finds in the functions of
//! the same module, and reads the type arguments off the text of the arguments.

use sfnd_rules::calls::Callee;
use sfnd_rules::{Container, Site};
use sfnd_semantics::{Declared, Local, LocalKind, Ty};
use sfnd_syntax::ast::{Expr, ExprKind, StructLiteral};
use sfnd_syntax::{Span, Type, TypeParameter};

use super::limit::{Finding, IMPORTED_GENERIC, UNINSTANTIATED};
use super::shapes::{is_generic_struct, is_interface, is_scalar_literal};
use super::view::View;

pub(super) fn call<'a>(
    view: &View<'_, 'a>,
    site: &Site<'a>,
    callee: &Callee<'a>,
    arguments: &[&'a Expr<'a>],
) -> Option<Finding> {
    let ((declared, signature), span) = (callee.declared?, callee.name.span);
    let open = &signature.type_parameters;
    if !declared.is_in_module()
        || (open.is_empty() && !declared.is_generic())
        || declared.is_interface()
    {
        return None;
    }
    if callee.method.is_none() {
        let slots = signature.parameters.iter().map(|it| it.ty.as_ref());
        let given: Vec<_> = slots.zip(arguments.iter().copied()).collect();
        return out_of_reach(view, site, declared, span)
            .or_else(|| uninferred(view, declared, span, open, &given));
    }
    let is_string = |it: &&Expr<'_>| matches!(view.ty(it), Ty::String | Ty::Unknown);
    match open.is_empty() {
        true => out_of_reach(view, site, declared, span),
        false => (!arguments.iter().all(is_string)).then(|| {
            let message = "`sfn` does not instantiate a method's own type parameters";
            UNINSTANTIATED
                .built()
                .at(span, message, "make it a generic function")
        }),
    }
}

pub(super) fn literal<'a>(
    view: &View<'_, 'a>,
    site: &Site<'a>,
    it: &'a Expr<'a>,
    literal: &'a StructLiteral<'a>,
) -> Option<Finding> {
    let declared = view
        .ty(it)
        .declared()
        .filter(|it| it.is_struct() && it.is_generic())?;
    let span = literal.path.first()?.span;
    out_of_reach(view, site, declared, span).or_else(|| {
        let slot = |name| {
            declared
                .fields(None)
                .find(|it| it.name == name)
                .map(|it| &it.ty)
        };
        let given: Vec<_> = literal
            .fields
            .iter()
            .map(|it| (slot(it.name.name), it.value))
            .collect();
        let open = declared.declaration.type_parameters();
        literal
            .type_arguments
            .is_empty()
            .then(|| uninferred(view, declared, span, open, &given))?
    })
}

#[inline]
pub(super) fn field<'a>(
    view: &View<'_, 'a>,
    site: &Site<'a>,
    it: &'a Expr<'a>,
    object: &'a Expr<'a>,
) -> Option<Finding> {
    let declared = view
        .ty(object)
        .declared()
        .filter(|it| it.is_generic() && it.is_struct())?;
    let is_open = matches!(
        view.member(it)?.ty,
        Ty::Parameter(_) | Ty::Array(Ty::Parameter(_))
    );
    is_open.then(|| out_of_reach(view, site, declared, it.span))?
}

/// A method's signature keeps the struct's name as it is written, where all else has that of its copy.
pub(super) fn method_result<'a>(view: &View<'_, 'a>, callee: &Callee<'a>) -> Option<Finding> {
    let (owner, ty) = (callee.method?.owner, callee.callable.result);
    (is_generic_struct(ty) && owner.is_struct() && !owner.is_generic() && view.sfn.is_own(owner))
        .then(|| {
            let message = format!("`sfn` does not instantiate `{ty}` for a method");
            UNINSTANTIATED
                .built()
                .at(callee.name.span, message, "make the method a function")
        })
}

fn out_of_reach<'a>(
    view: &View<'_, 'a>,
    site: &Site<'a>,
    declared: Declared<'a>,
    span: Span,
) -> Option<Finding> {
    let name = declared.name();
    let finding = if !view.sfn.is_own(declared) {
        IMPORTED_GENERIC.at(
            span,
            format!("`sfn` cannot use the generic `{name}` outside its own module"),
            "copy it into this file, or export a version of it without type parameters",
        )
    } else if matches!(site.container, Container::Global(_)) {
        UNINSTANTIATED.at(
            span,
            format!("`sfn` does not instantiate `{name}` for a global"),
            "keep the value in a local variable",
        )
    } else if view.is_in_struct() && !site.in_generic && !site.in_lambda {
        UNINSTANTIATED.at(
            span,
            format!("`sfn` does not instantiate `{name}` for a method"),
            "move this code into a function, and call that from the method",
        )
    } else {
        return None;
    };
    Some(finding.caused_by(declared.declaration))
}

/// `given` pairs each written type with the value that it takes.
fn uninferred<'a>(
    view: &View<'_, 'a>,
    declared: Declared<'a>,
    span: Span,
    open: &[TypeParameter],
    given: &[(Option<&Type>, &'a Expr<'a>)],
) -> Option<Finding> {
    let is_shown = |name: &str| {
        given
            .iter()
            .any(|(slot, value)| slot.is_some_and(|it| binds(it, name)) && shows_type(view, value))
    };
    let Some(TypeParameter { name: missing, .. }) = open.iter().find(|it| !is_shown(&it.name))
    else {
        return given.iter().find_map(|(slot, value)| {
            let is_open = open
                .iter()
                .any(|it| slot.is_some_and(|slot| binds(slot, &it.name)));
            is_open.then(|| mistaken_argument(view, value))?
        });
    };
    Some(UNINSTANTIATED.at(
        span,
        format!("`sfn` cannot tell what `{missing}` is for this `{}`", declared.name()),
        format!("give it a literal or an annotated variable, for a parameter of type `{missing}` or `{missing}[]`"),
    ))
}

/// The type is that of the function's first annotated variable of the name, and it is then written
/// into a copy of the signature.
fn mistaken_argument<'a>(view: &View<'_, 'a>, value: &'a Expr<'a>) -> Option<Finding> {
    let (local, body) = (
        view.local(value)?,
        view.semantics.body_at(value.span.start)?,
    );
    let name = local.name.name;
    if is_interface(local.ty) {
        let message = format!(
            "`sfn` cannot take the interface `{}` as a type argument",
            local.ty
        );
        return Some(UNINSTANTIATED.at(value.span, message, "pass the struct itself"));
    }
    let locals = || body.locals().map(|it| &view.semantics[it]);
    let is_earlier = |it: &&Local<'a>| {
        it.name.name == name
            && it.name.span.start < local.name.span.start
            && matches!(it.kind, LocalKind::Let(it) if it.annotation.is_some())
    };
    locals().find(is_earlier)?;
    // Each lambda and nested function is compiled as a function of its own.
    let mut inner = Vec::from_iter(locals().filter_map(|it| match it.kind {
        LocalKind::Function(it, _) => Some(it.span),
        _ => None,
    }));
    body.for_each_expression(&mut |it| {
        inner.extend(matches!(it.kind, ExprKind::Lambda(_)).then_some(it.span));
    });
    let function_of = |span: Span| {
        inner
            .iter()
            .filter(|it| it.covers(span))
            .max_by_key(|it| it.start)
    };
    let function = function_of(value.span);
    let first = locals()
        .filter(is_earlier)
        .find(|it| function_of(it.name.span) == function)?;
    view.semantics.model.differ(first.ty, local.ty).then(|| {
        let message = format!(
            "`sfn` takes the type argument from an earlier `{name}`, which is a `{}`",
            first.ty
        );
        UNINSTANTIATED
            .built()
            .at(value.span, message, "rename one of them")
    })
}

fn binds(slot: &Type, parameter: &str) -> bool {
    match slot {
        Type::Array(element) => binds(element, parameter),
        Type::Function(it) => it
            .parameters
            .iter()
            .chain(&it.return_type)
            .any(|it| binds(it, parameter)),
        _ => slot.name() == Some(parameter),
    }
}

fn shows_type<'a>(view: &View<'_, 'a>, value: &'a Expr<'a>) -> bool {
    let is_struct = |it: &Expr<'_>| matches!(it.kind, ExprKind::Struct(it) if it.path.len() == 1);
    match value.kind {
        ExprKind::Name(_) => view.local(value).is_some_and(|local| match local.kind {
            LocalKind::Let(it) => it.annotation.is_some() || it.value.is_some_and(is_struct),
            LocalKind::Parameter(_) => true,
            _ => false,
        }),
        ExprKind::Array(elements) => {
            let is_evident = |it: &&Expr<'_>| {
                is_scalar_literal(it)
                    || matches!(
                        it.kind,
                        ExprKind::Struct(_) | ExprKind::Member { .. } | ExprKind::Array(_)
                    )
            };
            !elements.is_empty() && elements.iter().all(is_evident)
        }
        // Only the first character is looked at.
        ExprKind::Binary { left, .. } => is_scalar_literal(left),
        ExprKind::Lambda(_) | ExprKind::Unary { .. } => true,
        _ => is_scalar_literal(value) || is_struct(value),
    }
}
