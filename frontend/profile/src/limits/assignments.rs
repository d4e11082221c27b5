//! Assignments that have no effect, and effects that come too often or too early.

use sfnd_rules::Role;
use sfnd_rules::calls::Callee;
use sfnd_semantics::{LocalKind, MemberKind, Ty};
use sfnd_syntax::ast::{Expr, ExprKind, Function, StructLiteral};

use super::limit::{CHANGED_COPY, EVALUATION, Finding, LOST_ASSIGNMENT, UNSUPPORTED};
use super::shapes::find_expression;
use super::view::{REACH, View};
use super::{operators, untyped};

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
    lost(view, target, value).or_else(|| match operator {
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

/// An element or an annotated variable, or a struct inside one, is copied when it is given to a function.
pub(super) fn changed_copy<'a>(
    view: &View<'_, 'a>,
    call: &'a Expr<'a>,
    callee: &Callee<'a>,
) -> Option<Finding> {
    let ExprKind::Call {
        callee: named,
        arguments,
        ..
    } = call.kind
    else {
        return None;
    };
    let receiver = match named.kind {
        ExprKind::Member { object, .. } if callee.method?.takes_self() => Some(object),
        _ => None,
    };
    let mut given = receiver
        .into_iter()
        .chain(arguments.iter().copied())
        .enumerate();
    given.find_map(|(index, value)| {
        let copied = view.ty(value).declared().filter(|it| it.is_struct())?;
        let holder = holder(view, value, REACH)?;
        let ((declared, signature), name) = (callee.declared?, callee.name.name);
        let (limit, change) = if view.sfn.is_own(declared) {
            let owner = callee.method.map_or("", |_| declared.name());
            changes_field(view, view.own_function(owner, name)?, index)
                .then_some((CHANGED_COPY, "its change"))?
        } else {
            // Its body is not known, but such a method can have no other purpose.
            let is_mutator = receiver.is_some()
                && index == 0
                && callee.callable.result == Ty::Void
                && signature.effects.is_empty()
                && copied.fields(None).any(|it| it.mutable);
            is_mutator.then_some((CHANGED_COPY.suspected(), "any change to it"))?
        };
        let (what, help) = match holder {
            Holder::Annotated => ("annotated variable", "remove the annotation from its `let`"),
            Holder::Array => (
                "element",
                "assign to its fields here, or have the function return the new value",
            ),
        };
        is_read_after(view, value, call).then(|| {
            let message =
                format!("`sfn` gives `{name}` a copy of this {what}, so {change} is lost");
            limit.at(value.span, message, help)
        })
    })
}

/// What holds the contents of a struct, where any other variable points to them.
enum Holder {
    Array,
    Annotated,
}

fn holder<'a>(view: &View<'_, 'a>, value: &'a Expr<'a>, reach: u32) -> Option<Holder> {
    view.semantics
        .widened_ty(value)
        .declared()
        .filter(|it| it.is_struct())?;
    match (value.kind, view.local(value).map(|it| it.kind)) {
        (ExprKind::Index { .. }, _) | (_, Some(LocalKind::Element { .. })) => Some(Holder::Array),
        (ExprKind::Member { object, .. }, _) => holder(view, object, reach),
        (_, Some(LocalKind::Let(it))) if it.annotation.is_some() => Some(Holder::Annotated),
        _ => holder(view, view.inferred_from(value)?, reach.checked_sub(1)?),
    }
}

/// Whether the variable at the root of `value` is named again. An element may be read from anywhere.
fn is_read_after<'a>(view: &View<'_, 'a>, mut value: &'a Expr<'a>, call: &Expr<'a>) -> bool {
    while let ExprKind::Member { object, .. } = value.kind {
        value = object;
    }
    let (Some(local), Some(body)) = (view.local(value), view.semantics.body_at(call.span.start))
    else {
        return true;
    };
    let mut is_read = false;
    body.for_each_expression(&mut |it| {
        is_read |= it.span.start >= call.span.end
            && view.local(it).is_some_and(|it| it.name == local.name);
    });
    is_read
}

/// Whether a function assigns to a field of its parameter, and does not hand the parameter on.
fn changes_field<'a>(view: &View<'_, 'a>, function: &'a Function<'a>, index: usize) -> bool {
    let Some(parameter) = function.parameters.get(index) else {
        return false;
    };
    let is_parameter = |it: &Expr<'_>| view.local(it).is_some_and(|it| it.name == parameter.name);
    let is_its_field = |mut target: &Expr<'_>| {
        while let ExprKind::Member { object, .. } = target.kind {
            target = object;
        }
        is_parameter(target)
    };
    let is_change =
        |it: &Expr<'_>| matches!(it.kind, ExprKind::Assign { target, .. } if is_its_field(target));
    let result = function
        .return_type
        .map(|it| view.semantics.annotation(&it));
    result.is_none_or(|it| it.declared().is_none())
        && find_expression(&function.body, is_change).is_some()
}
