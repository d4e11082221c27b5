//! Nothing is written through a `*const` pointer, and only a cast takes its `const` away.

use sfnd_semantics::Ty;
use sfnd_syntax::ast::{Expr, ExprKind, UnaryOperator};
use sfnd_syntax::{Diagnostic, Qualifier};

use crate::wording::Writer;
use crate::{Context, Role, slots};

pub enum Problem<'a> {
    /// With the pointer.
    Written(&'a Expr<'a>, &'a Expr<'a>),
    MadeWritable(&'a Expr<'a>),
}

pub(crate) fn assigned<'a>(context: &mut Context<'_, 'a>, target: &'a Expr<'a>) {
    let ty = |it| context.semantics.ty(it);
    // A field of a struct lies where the struct does. Any other step reads a pointer or an array.
    let mut place = target;
    while let ExprKind::Member { object, .. } = place.kind
        && matches!(ty(object), Ty::Nominal(_))
    {
        place = object;
    }
    let pointer = match place.kind {
        ExprKind::Member { object, .. } | ExprKind::Index { object, .. } => Some(object),
        _ => dereferenced(place),
    };
    if let Some(pointer) = pointer
        && let Ty::Pointer {
            qualifier: Qualifier::Const,
            ..
        } = ty(pointer)
    {
        context.report(Problem::Written(target, pointer));
    }
}

fn dereferenced<'a>(expression: &Expr<'a>) -> Option<&'a Expr<'a>> {
    match expression.kind {
        ExprKind::Unary {
            operator: UnaryOperator::Dereference,
            operand,
        } => Some(operand),
        _ => None,
    }
}

#[inline]
pub(crate) fn value<'a>(context: &mut Context<'_, 'a>, value: &'a Expr<'a>, role: Role<'a>) {
    let found = context.semantics.ty(value);
    if matches!(found, Ty::Pointer { .. })
        && slots::is_slot(role)
        && loses_const(found, context.semantics.expected(value).present())
    {
        context.report(Problem::MadeWritable(value));
    }
}

fn loses_const(found: Ty<'_>, expected: Ty<'_>) -> bool {
    match (found, expected) {
        (
            Ty::Pointer { qualifier, pointee },
            Ty::Pointer {
                qualifier: wanted,
                pointee: inner,
            },
        ) => {
            (qualifier == Qualifier::Const && wanted != Qualifier::Const)
                || loses_const(*pointee, *inner)
        }
        _ => false,
    }
}

impl<'a> Problem<'a> {
    pub(crate) fn describe(&self, writer: &Writer<'_, 'a>) -> Diagnostic {
        let semantics = writer.semantics;
        match *self {
            Problem::Written(target, pointer) => {
                let message = format!("this writes through a `{}`", semantics.ty(pointer));
                (writer.with_declaration(writer.at(target.span, message), pointer))
                    .with_help("if it may be written, leave `const` out of its type")
            }
            Problem::MadeWritable(value) => {
                let (found, expected) = (semantics.ty(value), semantics.expected(value).present());
                let message =
                    format!("expected `{expected}`, but this gives the read-only `{found}`");
                (writer.at(value.span, message)).with_help(format!(
                    "if nothing is written through it, cast it with `as {expected}`"
                ))
            }
        }
    }
}
