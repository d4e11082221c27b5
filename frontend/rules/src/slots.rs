//! A value fits the place where it stands.

use sfnd_semantics::{Fit, Semantics, Ty};
use sfnd_syntax::ast::{Expr, ExprKind};
use sfnd_syntax::{Diagnostic, Span};

use crate::calls::called_name;
use crate::wording::{Writer, up_to};
use crate::{Context, Role};

pub struct Problem<'a> {
    pub kind: Kind,
    pub value: &'a Expr<'a>,
    pub role: Role<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Mismatch,
    /// The result of a call that has none is used.
    NoResult,
    /// `{ a: 1 }` stands where no struct is expected.
    ObjectWithoutStruct,
}

#[inline]
pub(crate) fn value<'a>(context: &mut Context<'_, 'a>, value: &'a Expr<'a>, role: Role<'a>) {
    let semantics = context.semantics;
    let (found, expected) = (semantics.ty(value), semantics.expected(value));
    let kind = match (found, value.kind) {
        (Ty::Void, ExprKind::Call { .. }) if !matches!(role, Role::Statement) => Kind::NoResult,
        _ if !is_slot(role) => return,
        (Ty::Record(_), ExprKind::Object(_)) if takes_no_object(expected, role) => {
            Kind::ObjectWithoutStruct
        }
        _ if expected.is_unknown() || found == expected => return,
        _ if fit(semantics, value, found, expected) == Fit::No => Kind::Mismatch,
        _ => return,
    };
    context.report(Problem { kind, value, role });
}

fn is_slot(role: Role<'_>) -> bool {
    matches!(
        role,
        Role::Initialiser(_)
            | Role::Default(_)
            | Role::Returned(_)
            | Role::Argument { .. }
            | Role::Field { .. }
            | Role::Element { .. }
            | Role::Assigned { .. }
    )
}

fn takes_no_object(expected: Ty<'_>, role: Role<'_>) -> bool {
    let is_unannotated = match role {
        Role::Initialiser(variable) => variable.annotation.is_none(),
        Role::Default(parameter) => parameter.annotation.is_none(),
        Role::Returned(_) => expected == Ty::Void,
        _ => return false,
    };
    is_unannotated || matches!(expected.present(), Ty::Array(_) | Ty::Nominal(_))
}

/// The parts of a literal are judged one by one, so that one mistake gives one finding.
fn fit<'a>(semantics: &Semantics<'a>, value: &Expr<'_>, found: Ty<'a>, expected: Ty<'a>) -> Fit {
    match (value.kind, expected.target()) {
        (ExprKind::Array(_), Ty::Array(_)) => Fit::Yes,
        _ => semantics.model.fit(found, expected),
    }
}

impl<'a> Problem<'a> {
    /// The variable, the parameter or the `return` that takes the value.
    pub fn taker(&self) -> Option<Span> {
        match self.role {
            Role::Initialiser(variable) => Some(up_to(variable.span, variable.name)),
            Role::Default(parameter) => Some(up_to(parameter.span, parameter.name)),
            Role::Returned(statement) => Some(statement.span),
            _ => None,
        }
    }

    pub(crate) fn describe(&self, writer: &Writer<'_, 'a>) -> Diagnostic {
        let Problem { kind, value, .. } = *self;
        let (found, expected) = (writer.semantics.ty(value), writer.semantics.expected(value));
        match (kind, value.kind) {
            (Kind::NoResult, ExprKind::Call { callee, .. }) => {
                let subject = match called_name(callee).name {
                    "" => "this function".to_owned(),
                    name => format!("`{name}`"),
                };
                (writer.at(
                    callee.span,
                    format!("{subject} returns nothing, but its result is used"),
                ))
                .with_help(
                    "there is no result to keep: drop the use, or add `-> TYPE` and a `return`",
                )
            }
            (Kind::ObjectWithoutStruct, _) => {
                let problem = match expected.present() {
                    Ty::Array(_) => "an array is expected here",
                    Ty::Nominal(it) if it.declared.is_interface() => {
                        "an interface is expected here"
                    }
                    Ty::Nominal(_) => "an enum is expected here",
                    _ => "nothing here says which",
                };
                let message = format!("an object literal builds a struct, but {problem}");
                (writer.at(self.taker().unwrap_or(value.span), message))
                    .with_suggestion("name the struct, in the annotation or before the braces")
            }
            _ => {
                let message = format!("expected `{expected}`, but this gives `{found}`");
                let diagnostic = writer.at(value.span, message);
                match (found, expected) {
                    (Ty::Float(_), Ty::Int(_)) => {
                        diagnostic.with_suggestion(format!("convert it with `as {expected}`"))
                    }
                    _ => diagnostic,
                }
            }
        }
    }
}
