//! Tasks and channels.

use sfnd_rules::Role;
use sfnd_semantics::{FloatWidth, Resolution, Ty};
use sfnd_syntax::Type;
use sfnd_syntax::ast::{Expr, ExprKind};

use super::limit::{CHANNEL, Finding, TASK};
use super::representation::{Representation, needs_conversion};
use super::shapes::{is_generic_enum, is_interface};
use super::view::View;

pub(super) fn task<'a>(view: &View<'_, 'a>, it: &'a Expr<'a>, role: Role<'a>) -> Option<Finding> {
    let (message, help) = match (it.kind, view.ty(it)) {
        _ if matches!(role, Role::Statement) => return None,
        (
            ExprKind::Spawn(&Expr {
                kind: ExprKind::Call { .. },
                ..
            }),
            _,
        ) => (
            "`sfn` makes no task of a call".to_owned(),
            "spawn a lambda that makes the call: `spawn fn() -> int { return work(); }`",
        ),
        (ExprKind::Spawn(task), Ty::Task(&result)) if !is_one_word(result) || gives_union(task) => {
            (
                format!("with `sfn`, a task cannot give a `{result}`"),
                "return it in a field of a struct",
            )
        }
        _ => return None,
    };
    Some(TASK.at(it.span, message, help))
}

fn gives_union(task: &Expr<'_>) -> bool {
    matches!(task.kind, ExprKind::Lambda(it) if it.return_type.is_some_and(|it| matches!(it.ty, Type::Union(_))))
}

/// An index into what `parallel` gives.
#[inline]
pub(super) fn results<'a>(
    view: &View<'_, 'a>,
    it: &'a Expr<'a>,
    array: &'a Expr<'a>,
) -> Option<Finding> {
    matches!(view.variable(array)?.value?.kind, ExprKind::Parallel(_)).then(|| {
        let message = "with `sfn`, `parallel` gives no array of results";
        TASK.at(it.span, message, "spawn each lambda, and await the tasks")
    })
}

fn is_one_word(ty: Ty<'_>) -> bool {
    match ty {
        Ty::Int(width) => width.bits() == 64,
        Ty::Float(_) | Ty::Union(_) | Ty::Function(_) => false,
        _ => true,
    }
}

pub(super) fn channel<'a>(
    view: &View<'_, 'a>,
    call: &'a Expr<'a>,
    channel: &'a Expr<'a>,
    arguments: &[&'a Expr<'a>],
    role: Role<'a>,
) -> Option<Finding> {
    let is_made_here = match view.variable(channel) {
        Some(variable) => variable
            .value
            .is_some_and(|it| matches!(it.kind, ExprKind::Channel { .. })),
        None => matches!(view.semantics.resolution(channel), Resolution::Global(_)),
    };
    if !is_made_here {
        return Some(CHANNEL.at(
            channel.span,
            "`sfn` can use a channel only through the variable that it was made for",
            "make the channel a global",
        ));
    }
    if let &[sent] = arguments {
        let element = view.ty(channel).element();
        let is_lost = needs_conversion(view, sent, element)
            || view.is_union(sent)
            || matches!(element, Ty::Float(FloatWidth::F32))
            || (element.nominal().is_some()
                && !is_generic_enum(element)
                && Representation::of(view, sent) == Some(Representation::Whole));
        return is_lost.then(|| {
            let message = format!(
                "with `sfn`, this `{}` does not survive the channel",
                view.ty(sent)
            );
            CHANNEL.built().at(
                sent.span,
                message,
                "send a number, a string, an array or a struct literal",
            )
        });
    }
    let element = Some(view.ty(call)).filter(|it| *it != Ty::Void)?;
    if is_interface(element) {
        let message = format!("`sfn` cannot receive the interface `{element}` from a channel");
        return Some(CHANNEL.at(call.span, message, "send the struct itself, or an enum"));
    }
    let is_untyped = match role {
        Role::Initialiser(variable) => variable.annotation.is_none(),
        Role::Operand { parent } if matches!(parent.kind, ExprKind::Await(_)) => {
            view.is_unannotated_initialiser(parent)
        }
        Role::Operand { .. } | Role::Interpolated | Role::Statement => true,
        _ => false,
    };
    (is_untyped && element.callable().is_none()).then(|| {
        CHANNEL.at(
            call.span,
            "`sfn` does not know the type of what is received here",
            "receive it into an annotated variable: `let value: int = ..;`",
        )
    })
}
