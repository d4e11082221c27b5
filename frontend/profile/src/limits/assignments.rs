//! Assignments that have no effect, and effects that come too often or too early.

use sfnd_rules::Role;
use sfnd_semantics::{LocalKind, MemberKind, Ty};
use sfnd_syntax::ast::{Expr, ExprKind, StructLiteral};

use super::limit::{EVALUATION, Finding, LOST_ASSIGNMENT, UNSUPPORTED};
use super::view::View;
use super::{copies, operators, untyped};

pub(super) fn assignment<'a>(
    view: &View<'_, 'a>,
    it: &'a Expr<'a>,
    role: Role<'a>,
) -> Option<Finding> {
    let ExprKind::Assign {
        operator,
        operator_span,
        target,
        value,
    } = it.kind
    else {
        return None;
    };
    if matches!(
        role,
        Role::Assigned { .. } | Role::Initialiser(_) | Role::Argument { .. }
    ) {
        return Some(UNSUPPORTED.at(
            it.span,
            "`sfn` cannot use an assignment as a value",
            "make it a statement of its own",
        ));
    }
    lost(view, target, value)
        .or_else(|| copies::assigned(view, it, target))
        .or_else(|| match operator {
            None => untyped::assigned(view, target, value),
            Some(operator) => repeated(view, target)
                .or_else(|| operators::negated_operand(view, operator, operator_span, value)),
        })
}

fn lost<'a>(view: &View<'_, 'a>, target: &'a Expr<'a>, value: &'a Expr<'a>) -> Option<Finding> {
    let (what, help) = match target.kind {
        ExprKind::Name(name) => {
            let LocalKind::Parameter(parameter) = view.local(target)?.kind else {
                return None;
            };
            // `items = with_more(items)` may well return the array that it was given.
            let is_passed = |it: &&Expr<'_>| it.as_name().is_some_and(|it| it.name == name);
            let limit = match value.kind {
                ExprKind::Call { arguments, .. }
                    if view.ty(target).is_array() && arguments.iter().any(is_passed) =>
                {
                    LOST_ASSIGNMENT.suspected()
                }
                ExprKind::Call {
                    callee:
                        &Expr {
                            kind: ExprKind::Member { object, member },
                            ..
                        },
                    ..
                } if member.name == "push" && is_passed(&object) => return None,
                _ => LOST_ASSIGNMENT,
            };
            let finding = limit.at(
                target.span,
                format!("`sfn` drops every assignment to the parameter `{name}`"),
                format!("start the function with `let mut {name} = {name};`"),
            );
            return Some(finding.caused_by(parameter));
        }
        ExprKind::Index { object, .. } if view.ty(object) == Ty::String => (
            "a character of a string",
            "build a new string with `substring` and `+`",
        ),
        ExprKind::Member { object, member } => match view.member(target)?.kind {
            MemberKind::Field {
                variant: Some(_), ..
            } => (
                "a field of a variant",
                "build the variant again, and assign all of it",
            ),
            _ if member.name == "length" && view.ty(object).is_array() => (
                "the length of an array",
                "copy the elements to keep into a new array",
            ),
            _ => return None,
        },
        _ => return None,
    };
    Some(LOST_ASSIGNMENT.at(
        target.span,
        format!("`sfn` drops an assignment to {what}"),
        help,
    ))
}

fn repeated<'a>(view: &View<'_, 'a>, target: &'a Expr<'a>) -> Option<Finding> {
    (target.as_name().is_none() && view.has_effects(target)).then(|| {
        EVALUATION.at(
            target.span,
            "with `sfn`, the call in this target runs twice",
            "store its result in a variable first",
        )
    })
}

/// `sfn` evaluates the fields of a literal in the order of the declaration.
pub(super) fn field_order<'a>(
    view: &View<'_, 'a>,
    it: &'a Expr<'a>,
    literal: &'a StructLiteral<'a>,
) -> Option<Finding> {
    let is_acting_call =
        |it: &'a Expr<'a>| matches!(it.kind, ExprKind::Call { .. }) && view.has_effects(it);
    let mut acting = literal.fields.iter().filter(|it| is_acting_call(it.value));
    let (first, second, shape) = (acting.next()?, acting.next()?, view.ty(it).nominal()?);
    let mut declared = shape
        .declared
        .fields(view.member(it).and_then(|it| it.variant_index()))
        .map(|it| it.name.as_str());
    let earlier = declared.find(|it| [first.name.name, second.name.name].contains(it))?;
    (earlier == second.name.name).then(|| {
        let message = format!(
            "`sfn` evaluates this before the field `{}`",
            first.name.name
        );
        EVALUATION.at(
            second.value.span,
            message,
            "write the fields in the order of their declaration",
        )
    })
}
