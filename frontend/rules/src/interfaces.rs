//! `implements`, and the bounds of type parameters.

use sfnd_semantics::{Declared, Origin, Semantics, Ty};
use sfnd_syntax::ast::{self, Annotation, Expr, Ident, Item, ItemKind};
use sfnd_syntax::{Diagnostic, Span};

use crate::Context;
use crate::annotations::unknown_type;
use crate::calls::Callee;
use crate::wording::{Writer, counted};

pub enum Problem<'a> {
    UnknownInterface(&'a Annotation<'a>),
    BoundIsNoInterface {
        parameter: Ident<'a>,
        bound: &'a Annotation<'a>,
        declared: Declared<'a>,
    },
    /// In the bound of `parameter`, or with none, after `implements`.
    TypeArgumentCount {
        parameter: Option<Ident<'a>>,
        written: &'a Annotation<'a>,
        interface: Declared<'a>,
    },
    MissingMethod {
        owner: Ident<'a>,
        written: &'a Annotation<'a>,
        interface: Declared<'a>,
        method: &'a str,
    },
    UnmetBound {
        span: Span,
        argument: Ty<'a>,
        /// How the argument is written, if it is a type argument and no value.
        written: Option<&'a sfnd_syntax::Type>,
        bound: Declared<'a>,
        generic: Declared<'a>,
    },
}

pub(crate) fn header<'a>(context: &mut Context<'_, 'a>, item: &'a Item<'a>) {
    match item.kind {
        ItemKind::Struct(it) => {
            bounds(context, it.type_parameters);
            (it.implements.iter()).for_each(|written| claim(context, item, it, written));
        }
        ItemKind::Enum(it) => bounds(context, it.type_parameters),
        ItemKind::Interface(it) => bounds(context, it.type_parameters),
        ItemKind::Alias(it) => bounds(context, it.type_parameters),
        _ => {}
    }
}

pub(crate) fn bounds<'a>(context: &mut Context<'_, 'a>, parameters: &'a [ast::TypeParameter<'a>]) {
    for &ast::TypeParameter { name, bounds, .. } in parameters {
        for bound in bounds {
            if let Some(interface) = interface(context.semantics, bound) {
                type_argument_count(context, Some(name), bound, interface);
            } else if let Some(declared) = context.semantics.annotation(bound).declared() {
                context.report(Problem::BoundIsNoInterface {
                    parameter: name,
                    bound,
                    declared,
                });
            }
        }
    }
}

/// The interface that is meant: the one in scope, or else one that the file reaches and did not import.
fn interface<'a>(semantics: &Semantics<'a>, written: &Annotation<'a>) -> Option<Declared<'a>> {
    let (model, name) = (&semantics.model, written.ty.name()?);
    let not_imported = || {
        let reached = model
            .program
            .reachable(name)
            .into_iter()
            .map(Declared::from);
        reached.into_iter().find(|it| it.is_interface())
    };
    let is_declared = model
        .global(name)
        .is_some_and(|it| it.origin != Origin::Ambient);
    let in_scope = semantics
        .annotation(written)
        .declared()
        .filter(|it| it.is_interface());
    (!is_declared).then(not_imported).flatten().or(in_scope)
}

fn type_argument_count<'a>(
    context: &mut Context<'_, 'a>,
    parameter: Option<Ident<'a>>,
    written: &'a Annotation<'a>,
    interface: Declared<'a>,
) {
    if written.ty.arguments().len() != interface.declaration.type_parameters().len()
        && !interface.declaration.is_incomplete
    {
        context.report(Problem::TypeArgumentCount {
            parameter,
            written,
            interface,
        });
    }
}

fn claim<'a>(
    context: &mut Context<'_, 'a>,
    item: &'a Item<'a>,
    it: &'a ast::Struct<'a>,
    written: &'a Annotation<'a>,
) {
    let semantics = context.semantics;
    let Some(interface) = interface(semantics, written) else {
        if written
            .ty
            .name()
            .is_some_and(|it| semantics.model.global(it).is_none())
        {
            context.report(Problem::UnknownInterface(written));
        }
        return;
    };
    type_argument_count(context, None, written, interface);
    let Some(body) = semantics
        .body_at(item.span.start)
        .filter(|_| !item.is_incomplete)
    else {
        return;
    };
    for method in interface.method_names() {
        match semantics.model.method(body.owner, method) {
            Some(own) => crate::signatures::conform(context, it, own, written),
            None => context.report(Problem::MissingMethod {
                owner: it.name,
                written,
                interface,
                method,
            }),
        }
    }
    let claimed = semantics.annotation(written).nominal();
    let parameters = interface.declaration.type_parameters().iter();
    for (index, (parameter, spelt)) in parameters.zip(written.ty.arguments()).enumerate() {
        let argument = claimed.map_or(Ty::Unknown, |it| it.argument(index));
        for bound in &parameter.bounds {
            let bound = semantics.model.lower_inside(bound, interface);
            meets(
                context,
                written.span,
                (argument, Some(spelt)),
                bound,
                interface,
            );
        }
    }
}

/// An argument whose parameter is a bare type parameter meets that parameter's bounds.
#[inline]
pub(crate) fn argument<'a>(
    context: &mut Context<'_, 'a>,
    call: &'a Expr<'a>,
    index: usize,
    value: &'a Expr<'a>,
) {
    let semantics = context.semantics;
    if matches!(semantics.ty(value), Ty::Nominal(_))
        && let Some(Callee {
            declared: Some((generic, signature)),
            method: None,
            ..
        }) = Callee::of(semantics, call)
        && !signature.type_parameters.is_empty()
        && let Some(name) = (signature.parameters.get(index)).and_then(|it| it.ty.as_ref()?.name())
        && let Some(parameter) = signature
            .type_parameters
            .iter()
            .take(32)
            .find(|it| it.name == name)
    {
        for bound in &parameter.bounds {
            let bound = semantics.model.lower_inside(bound, generic);
            meets(
                context,
                value.span,
                (semantics.ty(value), None),
                bound,
                generic,
            );
        }
    }
}

fn meets<'a>(
    context: &mut Context<'_, 'a>,
    span: Span,
    (argument, written): (Ty<'a>, Option<&'a sfnd_syntax::Type>),
    bound: Ty<'a>,
    generic: Declared<'a>,
) {
    let model = &context.semantics.model;
    let Some(bound) = bound.nominal().filter(|it| it.declared.is_interface()) else {
        return;
    };
    let is_met = match argument {
        Ty::Nominal(it) if it.declared.is_struct() => {
            let mut required = bound.declared.method_names();
            model.meets(argument, bound)
                && required.all(|name| model.method(it.declared, name).is_some())
        }
        Ty::Parameter(_) => model.meets(argument, bound),
        _ => true,
    };
    if !is_met {
        context.report(Problem::UnmetBound {
            span,
            argument,
            written,
            bound: bound.declared,
            generic,
        });
    }
}

impl<'a> Problem<'a> {
    pub(crate) fn describe(&self, writer: &Writer<'_, 'a>) -> Diagnostic {
        match *self {
            Problem::UnknownInterface(it) => {
                unknown_type(writer, it.ty.name().unwrap_or(it.text), it.span)
            }
            Problem::BoundIsNoInterface {
                parameter, bound, ..
            } => writer.at(
                parameter.span,
                format!(
                    "the bound `{}` of `{}` is not an interface",
                    bound.ty, parameter.name
                ),
            ),
            Problem::TypeArgumentCount {
                parameter,
                written,
                interface,
            } => {
                let expected = counted(
                    interface.declaration.type_parameters().len(),
                    "type argument",
                );
                let (name, given) = (interface.name(), written.ty.arguments().len());
                let span = parameter.map_or(written.span, |it| it.span);
                writer.at(
                    span,
                    format!("`{name}` takes {expected}, but is given {given}"),
                )
            }
            Problem::MissingMethod {
                owner,
                written,
                interface,
                method,
            } => {
                let (owner, interface) = (owner.name, interface.name());
                writer.at(
                    written.span,
                    format!("`{owner}` lacks the method `{method}` of `{interface}`"),
                )
            }
            Problem::UnmetBound {
                span,
                argument,
                bound,
                generic,
                ..
            } => {
                let (bound, generic) = (bound.name(), generic.name());
                writer.at(
                    span,
                    format!("`{argument}` does not implement `{bound}`, as `{generic}` requires"),
                )
            }
        }
    }
}
