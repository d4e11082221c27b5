//! Calls of C: the arguments for `...`, and the functions that are passed for it to call.

use sfnd_semantics::{Callable, FloatWidth, Ty};
use sfnd_syntax::ast::{Expr, ExprKind, Item, ItemKind};
use sfnd_syntax::{DeclarationKind, Diagnostic, Span};

use crate::Context;
use crate::calls::Callee;
use crate::wording::Writer;

pub enum Problem<'a> {
    MisplacedEllipsis(Span),
    /// C would widen it, and reads it so.
    NotWidened(&'a Expr<'a>),
    LambdaAsCallback(&'a Expr<'a>),
    /// With the signature that is wanted.
    UnfitCallback(&'a Expr<'a>, &'a Callable<'a>),
}

pub(crate) fn item<'a>(context: &mut Context<'_, 'a>, item: &'a Item<'a>) {
    if let ItemKind::ExternFunction(function) = item.kind
        && let Some(dots) = function.ellipsis
        && !item.is_incomplete
        && (function.parameters.last()).is_none_or(|it| it.span.start > dots.start)
    {
        context.report(Problem::MisplacedEllipsis(dots));
    }
}

#[inline]
pub(crate) fn argument<'a>(
    context: &mut Context<'_, 'a>,
    call: &'a Expr<'a>,
    index: usize,
    argument: &'a Expr<'a>,
) {
    let semantics = context.semantics;
    match semantics.ty(argument) {
        Ty::Function(given) => {
            if let Some(wanted) = callback_slot(semantics, call, index) {
                callback(context, argument, given, wanted);
            }
        }
        ty if widened(ty).is_some() => {
            let callable = Callee::of(semantics, call).map(|it| it.callable);
            if callable.is_some_and(|it| it.is_variadic && index >= it.parameters.len()) {
                context.report(Problem::NotWidened(argument));
            }
        }
        _ => {}
    }
}

/// The signature, if the parameter is a `*fn` of an extern function.
pub fn callback_slot<'a>(
    semantics: &sfnd_semantics::Semantics<'a>,
    call: &'a Expr<'a>,
    index: usize,
) -> Option<&'a Callable<'a>> {
    let callee = Callee::of(semantics, call)?;
    match (
        &callee.declared?.0.declaration.kind,
        callee.callable.parameter(index),
    ) {
        (DeclarationKind::ExternFunction(_), Ty::Pointer { pointee, .. }) => pointee.callable(),
        _ => None,
    }
}

fn callback<'a>(
    context: &mut Context<'_, 'a>,
    argument: &'a Expr<'a>,
    given: &'a Callable<'a>,
    wanted: &'a Callable<'a>,
) {
    if let ExprKind::Lambda(_) = argument.kind {
        return context.report(Problem::LambdaAsCallback(argument));
    }
    let declared = context.semantics.resolution(argument).declared();
    let named = declared.filter(|it| !it.declaration.is_incomplete);
    let signature = named.and_then(|it| it.declaration.as_function());
    if signature.is_some_and(|it| {
        it.is_async || !it.type_parameters.is_empty() || !have_one_signature(given, wanted)
    }) {
        context.report(Problem::UnfitCallback(argument, wanted));
    }
}

fn have_one_signature<'a>(one: &Callable<'a>, other: &Callable<'a>) -> bool {
    let mut pairs = one.parameters.iter().zip(other.parameters);
    one.parameters.len() == other.parameters.len()
        && pairs.all(|(one, other)| are_one_c_type(*one, *other))
        && are_one_c_type(one.result, other.result)
}

/// Widths count, and the qualifiers of pointers do not.
fn are_one_c_type<'a>(one: Ty<'a>, other: Ty<'a>) -> bool {
    match (one, other) {
        (Ty::Unknown, _) | (_, Ty::Unknown) => true,
        (Ty::Pointer { pointee: one, .. }, Ty::Pointer { pointee: other, .. }) => {
            are_one_c_type(*one, *other)
        }
        (Ty::Function(one), Ty::Function(other)) => have_one_signature(one, other),
        (Ty::Opaque(name), Ty::Nominal(it)) | (Ty::Nominal(it), Ty::Opaque(name)) => {
            *name == it.declared.name()
        }
        _ => one == other,
    }
}

/// What C makes of a value of this type that it passes for `...`, if that is another type.
#[inline]
fn widened(ty: Ty<'_>) -> Option<&'static str> {
    match ty {
        Ty::Boolean => Some("i32"),
        Ty::Int(width) if width.bits() < 32 => Some("i32"),
        Ty::Float(FloatWidth::F32) => Some("f64"),
        _ => None,
    }
}

impl<'a> Problem<'a> {
    pub(crate) fn describe(&self, writer: &Writer<'_, 'a>) -> Diagnostic {
        match *self {
            Problem::MisplacedEllipsis(span) => {
                writer.at(span, "`...` must come last, after at least one parameter")
            }
            Problem::NotWidened(argument) => {
                let ty = writer.semantics.ty(argument);
                let wide = widened(ty).unwrap_or_default();
                let message = format!("C reads this `{ty}` as an `{wide}`, since it is for `...`");
                (writer.at(argument.span, message))
                    .with_help(format!("convert it with `as {wide}`"))
            }
            Problem::LambdaAsCallback(lambda) => writer
                .at(lambda.span, "C cannot call a lambda")
                .with_help("declare a function at the top level, and pass its name"),
            Problem::UnfitCallback(function, wanted) => {
                let name = function.span.text(writer.text);
                (writer.at(function.span, format!("`{name}` is not a `*{wanted}`"))).with_help(
                    "C needs these very types, in a function that is neither generic nor async",
                )
            }
        }
    }
}
