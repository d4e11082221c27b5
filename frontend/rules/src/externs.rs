//! What may cross the boundary to C.

use sfnd_semantics::Ty;
use sfnd_syntax::ast::{Annotation, Function, Ident, Item, ItemKind};
use sfnd_syntax::{Diagnostic, Qualifier, Type};

use crate::Context;
use crate::wording::Writer;

pub enum Problem<'a> {
    Generic(Ident<'a>),
    HasEffects(Ident<'a>),
    Untyped(Ident<'a>),
    NotForC(&'a Annotation<'a>, Reason),
}

#[derive(Clone, Copy)]
pub enum Reason {
    Array,
    String,
    SpaceAfterFn,
    /// `*const` or `*mut` before the name of a handle.
    QualifiedHandle,
    /// A function type with no `*`.
    Closure,
    Other,
}

pub(crate) fn item<'a>(context: &mut Context<'_, 'a>, item: &'a Item<'a>) {
    match item.kind {
        _ if item.is_incomplete => {}
        ItemKind::ExternFunction(it) => function(context, it),
        ItemKind::ExternVariable(it) => value(context, it.name, &it.annotation),
        _ => {}
    }
}

fn function<'a>(context: &mut Context<'_, 'a>, function: &'a Function<'a>) {
    if !function.type_parameters.is_empty() {
        context.report(Problem::Generic(function.name));
    }
    if !function.effects.names.is_empty() {
        context.report(Problem::HasEffects(function.name));
    }
    for parameter in function.parameters {
        value(context, parameter.name, &parameter.annotation);
    }
    if function
        .return_type
        .is_some_and(|it| it.ty.name() != Some("void"))
    {
        value(context, function.name, &function.return_type);
    }
}

fn value<'a>(
    context: &mut Context<'_, 'a>,
    name: Ident<'a>,
    annotation: &'a Option<Annotation<'a>>,
) {
    let Some(annotation @ Annotation { text, ty, .. }) = annotation else {
        return context.report(Problem::Untyped(name));
    };
    let outside_generics = text.split_once('<').map_or(*text, |(head, _)| head);
    let reason = if outside_generics.contains('[') || text.ends_with("[]") {
        Reason::Array
    } else if leads_to_string(ty) {
        Reason::String
    } else if !is_c_value(ty, &|_| true) {
        Reason::Other
    } else {
        return spelling(context, annotation);
    };
    context.report(Problem::NotForC(annotation, reason));
}

/// What only some versions of the language refuse.
fn spelling<'a>(context: &mut Context<'_, 'a>, annotation: &'a Annotation<'a>) {
    let Annotation { text, ty, .. } = annotation;
    if !is_c_value(ty, &|it| it == Qualifier::None && !text.contains("const ")) {
        context.report(Problem::NotForC(annotation, Reason::QualifiedHandle));
    } else if text.contains("fn (") || text.contains("fn\t(") {
        context.report(Problem::NotForC(annotation, Reason::SpaceAfterFn));
    }
    if let Type::Function(_) = ty {
        context.report(Problem::NotForC(annotation, Reason::Closure));
    }
}

pub fn is_c_primitive(name: &str) -> bool {
    Ty::primitive(name).is_some_and(Ty::is_scalar)
        && !matches!(name, "string" | "SfnString" | "number" | "boolean")
}

fn leads_to_string(ty: &Type) -> bool {
    match ty {
        Type::Pointer { pointee, .. } => leads_to_string(pointee),
        Type::Optional(inner) => inner.name() == Some("string"),
        _ => ty.name() == Some("string"),
    }
}

fn is_c_value(ty: &Type, may_be_handle: &dyn Fn(Qualifier) -> bool) -> bool {
    let is_c_result = |ty: &Type| ty.name() == Some("void") || is_c_value(ty, may_be_handle);
    match ty {
        Type::Named { name, arguments } => arguments.is_empty() && is_c_primitive(name),
        Type::Pointer { pointee, qualifier } => {
            let is_opaque = pointee.arguments().is_empty()
                && pointee.name().is_some_and(|it| {
                    it.starts_with(|c: char| c.is_ascii_uppercase()) && !it.contains('.')
                });
            is_c_result(pointee) || (is_opaque && may_be_handle(*qualifier))
        }
        Type::Function(function) => {
            (function.parameters.iter()).all(|it| is_c_value(it, may_be_handle))
                && function.return_type.as_ref().is_none_or(is_c_result)
        }
        _ => false,
    }
}

impl<'a> Problem<'a> {
    pub(crate) fn describe(&self, writer: &Writer<'_, 'a>) -> Diagnostic {
        match *self {
            Problem::Generic(Ident { name, span }) => writer.at(
                span,
                format!("the extern function `{name}` cannot be generic"),
            ),
            Problem::HasEffects(Ident { name, span }) => writer
                .at(
                    span,
                    format!("the extern function `{name}` cannot declare effects"),
                )
                .with_help("declare them on the function that calls it"),
            Problem::Untyped(Ident { name, span }) => writer.at(
                span,
                format!("`{name}` needs a type, since it crosses to C"),
            ),
            Problem::NotForC(annotation, reason) => writer
                .at(
                    annotation.span,
                    format!("`{}` cannot cross to C", annotation.ty),
                )
                .with_help(match reason {
                    Reason::Array => "pass a pointer and a length",
                    Reason::String => "pass a `*u8` to bytes that end in a zero",
                    Reason::SpaceAfterFn => "write `fn(` with no space",
                    Reason::QualifiedHandle => "write a plain `*` before the name",
                    Reason::Closure => "write `*fn`, which is a pointer to code",
                    Reason::Other => "use `int`, `float`, `bool`, a sized number or a pointer",
                }),
        }
    }
}
