//! `Result` and other generic enums. `sfn` knows their type arguments only from an annotation in
//! sight, and rewrites `?` into a `match` only in some places.

use sfnd_rules::{Condition, Container, Context, Role};
use sfnd_semantics::{LocalKind, MemberKind, Resolution, Ty};
use sfnd_syntax::Span;
use sfnd_syntax::ast::{
    BinaryOperator, Expr, ExprKind, Ident, Pattern, PatternKind, Stmt, StmtKind,
};

use super::limit::{EVALUATION, Finding, GENERIC_ENUM_MEMBER, MISPLACED_TRY, UNKNOWN_PAYLOAD};
use super::shapes::is_generic_enum;
use super::storage;
use super::view::View;

/// An annotated variable, a call of a plain function, or a variable set from such a call.
fn shows_arguments<'a>(view: &View<'_, 'a>, value: &'a Expr<'a>) -> bool {
    let is_plain_call = |it| {
        let function = view.called_function(it);
        function.is_some_and(|it| !it.is_generic())
    };
    match view.semantics.resolution(value) {
        Resolution::Local(id) => match view.semantics[id].kind {
            LocalKind::Let(it) => it.annotation.is_some() || it.value.is_some_and(is_plain_call),
            LocalKind::Parameter(_) => true,
            _ => false,
        },
        Resolution::Global(_) => true,
        _ => is_plain_call(value),
    }
}

fn unknown_payload(span: Span, ty: Ty<'_>) -> Finding {
    UNKNOWN_PAYLOAD.at(
        span,
        format!("`sfn` does not know what this `{ty}` holds"),
        format!("first bind it to a variable with its type: `let outcome: {ty} = ..;`"),
    )
}

pub(super) fn pattern<'a>(
    view: &View<'_, 'a>,
    subject: &'a Expr<'a>,
    pattern: &'a Pattern<'a>,
) -> Option<Finding> {
    let (PatternKind::Destructure { fields, .. }, ty) = (pattern.kind, view.ty(subject)) else {
        return None;
    };
    let owner = ty
        .declared()
        .filter(|_| is_generic_enum(ty) && !shows_arguments(view, subject))?;
    let is_open = |name| {
        let field = view.semantics.model.field(owner, None, name);
        field.is_some_and(|it| matches!(it.ty, Ty::Parameter(_)))
    };
    (fields.iter().any(|it| is_open(it.name.name))).then(|| unknown_payload(subject.span, ty))
}

#[inline]
pub(super) fn member<'a>(
    view: &View<'_, 'a>,
    it: &'a Expr<'a>,
    object: &'a Expr<'a>,
    member: Ident<'a>,
) -> Option<Finding> {
    let ty = view.ty(object);
    let is_lost = is_generic_enum(ty)
        && !view.is_from_field(object)
        && matches!(view.member(it)?.kind, MemberKind::Field { .. });
    is_lost.then(|| {
        GENERIC_ENUM_MEMBER.at(
            it.span,
            format!(
                "`sfn` cannot read `{}` from a `{ty}`, and gives an empty value",
                member.name
            ),
            "take it apart with `match`",
        )
    })
}

pub(super) fn question_mark<'a>(
    view: &View<'_, 'a>,
    context: &Context<'_, 'a>,
    it: &'a Expr<'a>,
    operand: &'a Expr<'a>,
    question: Span,
) -> Option<Finding> {
    let ty = view.ty(operand);
    let (value, _) = ty.result_parts()?;
    let statement = view.statements_around(it.span).next()?;
    if view.is_in_struct() && context.site.container != Container::Lambda {
        return Some(MISPLACED_TRY.at(
            question,
            "`sfn` does not compile `?` in a method",
            "use `match`, or move the code into a function that takes the struct",
        ));
    }
    let is_in_try = |it: &Stmt<'_>| matches!(it.kind, StmtKind::Try { .. } | StmtKind::Routine(_));
    let is_of_this_function = |it: &&Stmt<'_>| !matches!(it.kind, StmtKind::Function(_));
    let mut around = view
        .statements_around(it.span)
        .take_while(is_of_this_function);
    if !context.site.in_lambda && around.any(is_in_try) {
        return Some(MISPLACED_TRY.at(
            question,
            "`sfn` does not compile `?` in a `try` or `routine` block",
            "use `match`, or move it out of the block",
        ));
    }
    if let Some(place) = unvisited_place(context, it, statement) {
        let finding = MISPLACED_TRY.at(
            question,
            format!("`sfn` does not compile `?` {place}"),
            "unwrap the value in a `let` of its own",
        );
        return Some(
            match (statement.kind, fresh_name(view, statement, "unwrapped")) {
                (
                    StmtKind::Expr(&Expr {
                        kind:
                            ExprKind::Assign {
                                operator,
                                target,
                                value,
                                ..
                            },
                        span,
                        ..
                    }),
                    Some(fresh),
                ) if value.id == it.id
                    && span.end == it.span.end
                    && shows_arguments(view, operand)
                    && view.variable(target).is_some() =>
                {
                    let (name, symbol) = (
                        target.as_name()?.name,
                        operator.map_or("", BinaryOperator::symbol),
                    );
                    (finding.replacing(
                        statement.span.start,
                        it.span.start,
                        format!("let {fresh} = "),
                    ))
                    .inserting(it.span.end, format!("; {name} {symbol}= {fresh}"))
                }
                _ => finding,
            },
        );
    }
    if let Some(earlier) = earlier_effect(view, context, it).filter(|_| view.has_effects(operand)) {
        let message = "`sfn` evaluates this after the operand of the `?` to its right";
        return Some(EVALUATION.at(earlier.span, message, "bind it to a variable first"));
    }
    match shows_arguments(view, operand) {
        true => storage::type_argument(question, value),
        false => Some(unknown_payload(operand.span, ty)),
    }
}

/// An operand with an effect, to the left of `it`.
fn earlier_effect<'a>(
    view: &View<'_, 'a>,
    context: &Context<'_, 'a>,
    it: &Expr<'a>,
) -> Option<&'a Expr<'a>> {
    let (Role::Operand { parent } | Role::Argument { call: parent, .. }) =
        context.roles().next()?
    else {
        return None;
    };
    let mut found = None;
    parent.for_each_child(|sibling| {
        let is_earlier_call =
            sibling.span.end <= it.span.start && matches!(sibling.kind, ExprKind::Call { .. });
        found = found.or((is_earlier_call && view.has_effects(sibling)).then_some(sibling));
    });
    found
}

/// Where the rewriting does not look, or moves the operand ahead of a test that guards it.
fn unvisited_place<'a>(
    context: &Context<'_, 'a>,
    it: &Expr<'a>,
    statement: &Stmt<'a>,
) -> Option<&'static str> {
    for role in context.roles() {
        return Some(match role {
            Role::Assigned { .. } | Role::Target { .. } => "in an assignment",
            Role::Branch { .. } | Role::Condition(Condition::Conditional) => "in a `?:`",
            Role::Interpolated => "inside `${ }`",
            Role::Matched => "in the subject of a `match`",
            Role::Condition(Condition::Guard) => "in a guard",
            Role::Condition(Condition::If) => match statement.kind {
                StmtKind::If {
                    branches: [first, ..],
                    ..
                } if !first.condition.span.covers(it.span) => "in the condition of an `else if`",
                _ => return None,
            },
            Role::Operand { parent } => match parent.kind {
                ExprKind::Binary {
                    operator: BinaryOperator::And | BinaryOperator::Or,
                    right,
                    ..
                } if right.span.covers(it.span) => "lazily after `&&` or `||`",
                ExprKind::Is { .. } => "before `is`",
                ExprKind::Try { .. } => "inside the operand of another `?`",
                _ => continue,
            },
            Role::Statement | Role::Initialiser(_) | Role::Returned(_) | Role::Thrown => {
                return None;
            }
            _ => continue,
        });
    }
    None
}

/// A name that means nothing in the body, where a statement can be made two.
fn fresh_name<'a>(view: &View<'_, 'a>, statement: &Stmt<'a>, stem: &str) -> Option<String> {
    let is_bare_arm = |outer: &Stmt<'_>| match outer.kind {
        StmtKind::Match { arms, .. } => arms
            .iter()
            .any(|it| it.body.span.start == statement.span.start),
        _ => false,
    };
    if view
        .statements_around(statement.span)
        .take(2)
        .any(is_bare_arm)
    {
        return None;
    }
    let body = view.semantics.body_at(statement.span.start)?;
    let taken = body.locals().map(|it| view.semantics[it].name.name);
    let taken: Vec<_> = taken
        .chain(view.semantics.model.top_level_names())
        .filter(|it| it.starts_with(stem))
        .collect();
    // Two fixes in one body must not choose the same.
    let mut earlier = 0;
    body.for_each_expression(&mut |it| {
        let is_unwrapped = matches!(it.kind, ExprKind::Assign { value, .. } if matches!(value.kind, ExprKind::Try { .. }));
        earlier += usize::from(is_unwrapped && it.span.start < statement.span.start);
    });
    let names = (1..).map(|it| {
        if it == 1 {
            stem.to_owned()
        } else {
            format!("{stem}_{it}")
        }
    });
    names
        .filter(|it| !taken.contains(&it.as_str()))
        .nth(earlier)
}
