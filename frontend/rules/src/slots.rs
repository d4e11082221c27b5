//! A value fits the place where it stands.

use sfnd_semantics::{Fit, Semantics, Ty};
use sfnd_syntax::ast::{Annotation, Expr, ExprKind};
use sfnd_syntax::{Diagnostic, Span};

use crate::calls::called_name;
use crate::wording::{Writer, up_to};
use crate::{Context, Role};

pub struct Problem<'a> {
    pub kind: Kind,
    pub value: &'a Expr<'a>,
    pub role: Role<'a>,
    /// The result type that the function around it declares.
    pub returns: Option<&'a Annotation<'a>>,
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
    let returns = context.site.returns;
    context.report(Problem {
        kind,
        value,
        role,
        returns,
    });
}

pub(crate) fn is_slot(role: Role<'_>) -> bool {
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
        (_, Ty::Float(_)) if found.is_int() && crate::operators::adapts(value) => Fit::Yes,
        // Its `return`s are judged.
        (ExprKind::Lambda(lambda), Ty::Function(wanted)) if lambda.return_type.is_none() => {
            let pairs = found
                .callable()
                .map_or(&[][..], |it| it.parameters)
                .iter()
                .zip(wanted.parameters);
            match lambda.parameters.len() == wanted.parameters.len() {
                true => pairs
                    .map(|(given, wanted)| semantics.model.fit(*wanted, *given))
                    .max()
                    .unwrap_or(Fit::Yes),
                false => Fit::No,
            }
        }
        _ if matches!(found, Ty::Static(_)) => Fit::Yes,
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
                let (wanted, given) = (expected.to_string(), found.to_string());
                let message = match (expected, wanted == given) {
                    (Ty::Void, _) => {
                        format!("this function declares no result, but this gives `{given}`")
                    }
                    (_, true) => {
                        format!("expected `{wanted}`, but this gives another module's `{given}`")
                    }
                    _ => format!("expected `{wanted}`, but this gives `{given}`"),
                };
                let diagnostic =
                    crate::expectation::point_at(writer, writer.at(value.span, message), self);
                let holds_it = found
                    .result_parts()
                    .is_some_and(|it| writer.semantics.model.fit(it.0, expected) == Fit::Yes);
                match (found, expected) {
                    (
                        Ty::Float(_) | Ty::Int(_) | Ty::Boolean,
                        Ty::Int(_) | Ty::Float(_) | Ty::String,
                    ) => diagnostic.with_suggestion(format!("convert it with `as {expected}`")),
                    _ if holds_it => {
                        diagnostic.with_suggestion("take the value out with `match` or `?`")
                    }
                    (Ty::Null, _) => diagnostic.with_suggestion(format!(
                        "if it may be absent, declare it as `{expected}?`"
                    )),
                    _ => diagnostic,
                }
            }
        }
    }
}
