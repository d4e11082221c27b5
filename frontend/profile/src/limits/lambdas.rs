//! Lambdas, whose missing types `sfn` fills in only for a few callees.

use sfnd_rules::{Context, Role};
use sfnd_semantics::{LocalKind, Ty};
use sfnd_syntax::ast::{Expr, ExprKind, ItemKind, Lambda, Stmt, StmtKind};

use super::limit::{Finding, UNLIFTED_FUNCTION, UNTYPED_PARAMETER, UNTYPED_RESULT};
use super::operators::is_printed;
use super::shapes::{
    find_expression, find_statement, has_blocks, is_int_literal, is_scalar_literal,
};
use super::view::{REACH, View};
use super::{captures, interfaces};

pub(super) fn lambda<'a>(
    view: &View<'_, 'a>,
    context: &Context<'_, 'a>,
    it: &'a Expr<'a>,
    lambda: &'a Lambda<'a>,
    role: Role<'a>,
) -> Option<Finding> {
    let place = match role {
        Role::Default(_) => Some("as a default"),
        _ => unlifted_place(context),
    };
    if let Some(place) = place {
        return Some(UNLIFTED_FUNCTION.at(
            it.span,
            format!("`sfn` cannot compile a lambda {place}"),
            "bind the lambda to a variable first",
        ));
    }
    interfaces::signature(view, lambda.parameters, lambda.return_type.as_ref())
        .or_else(|| {
            let finding =
                untyped_parameter(view, it, lambda).or_else(|| untyped_result(view, lambda));
            finding.filter(|_| !is_given_types(view, role))
        })
        .or_else(|| captures::of(view, lambda, role))
}

/// Where the pass that lifts lambdas and nested functions to the top level does not look.
pub(super) fn unlifted_place(context: &Context<'_, '_>) -> Option<&'static str> {
    context.roles().find_map(|role| match role {
        Role::Interpolated => Some("inside `${ }`"),
        Role::Iterated => Some("in the head of a `for`"),
        Role::Operand { parent } => match parent.kind {
            ExprKind::Try { .. } => Some("before `?`"),
            ExprKind::Is { .. } => Some("before `is`"),
            _ => None,
        },
        _ => None,
    })
}

/// As an argument of a function of this file, or of a method of what is plainly an `int[]`.
fn is_given_types<'a>(view: &View<'_, 'a>, role: Role<'a>) -> bool {
    let Role::Argument { call, .. } = role else {
        return false;
    };
    match call.kind {
        ExprKind::Call {
            callee:
                &Expr {
                    kind: ExprKind::Member { object, .. },
                    ..
                },
            ..
        } => is_plainly_array(view, object, REACH) && is_listed(view, object),
        ExprKind::Call { callee, .. } => {
            let function = view.semantics.resolution(callee).declared();
            function.is_some_and(|it| view.sfn.is_own(it) || !it.is_in_module())
        }
        _ => true,
    }
}

/// `sfn` lists variables by name for the whole file, without those of tests, lambdas and nested functions.
fn is_listed<'a>(view: &View<'_, 'a>, array: &'a Expr<'a>) -> bool {
    let (Some(local), Some(body)) = (view.local(array), view.semantics.body_at(array.span.start))
    else {
        return true;
    };
    let is_in_inner_function =
        |it: &'a Stmt<'a>| !has_blocks(it) && it.span.covers(local.name.span);
    let is_left_out = matches!(body.item.kind, ItemKind::Test(_))
        || view.statements_around(array.span).any(is_in_inner_function);
    let others = || view.whole_file().locals().map(|it| it.1);
    !is_left_out
        || others()
            .any(|it| it.name.name == local.name.name && it.name != local.name && it.ty.is_array())
}

fn is_plainly_array<'a>(view: &View<'_, 'a>, value: &'a Expr<'a>, reach: u32) -> bool {
    match (value.kind, view.local(value).map(|it| it.kind)) {
        (ExprKind::Range { .. }, _) => true,
        (ExprKind::Array(elements), _) => elements.iter().all(|it| is_int_literal(it)),
        (ExprKind::Call { callee, .. }, _) => match callee.kind {
            ExprKind::Member { object, member } if matches!(member.name, "map" | "filter") => {
                reach > 0 && is_plainly_array(view, object, reach - 1)
            }
            _ => false,
        },
        (_, Some(LocalKind::Let(it))) if it.annotation.is_none() => {
            let is_plain =
                |it: &'a Expr<'a>| it.as_name().is_none() && is_plainly_array(view, it, reach - 1);
            reach > 0 && it.value.is_some_and(is_plain)
        }
        (_, Some(LocalKind::Let(_) | LocalKind::Parameter(_))) => view.ty(value).is_array(),
        _ => false,
    }
}

fn untyped_parameter<'a>(
    view: &View<'_, 'a>,
    it: &'a Expr<'a>,
    lambda: &'a Lambda<'a>,
) -> Option<Finding> {
    let callable = view.ty(it).callable()?;
    let mut parameters = lambda.parameters.iter().zip(callable.parameters);
    let (parameter, ty) = parameters.find(|(parameter, ty)| {
        let is_read = |it| {
            view.local(it)
                .is_some_and(|it: &sfnd_semantics::Local<'_>| it.name == parameter.name)
        };
        parameter.annotation.is_none()
            && (ty.is_number() || matches!(ty, Ty::Boolean | Ty::Nominal(_) | Ty::Array(_)))
            && find_expression(&lambda.body, is_read).is_some()
    })?;
    let name = parameter.name;
    let finding = UNTYPED_PARAMETER.at(
        name.span,
        format!("`sfn` does not infer here that `{}` is `{ty}`", name.name),
        format!("write `{}: {ty}`", name.name),
    );
    Some(match ty.is_scalar() {
        true => finding.inserting(name.span.end, format!(": {ty}")),
        false => finding,
    })
}

/// Without an annotation, the result has the type of a literal that is returned, or is an `int`.
fn untyped_result<'a>(view: &View<'_, 'a>, lambda: &'a Lambda<'a>) -> Option<Finding> {
    let returning = |test: &dyn Fn(&'a Expr<'a>) -> bool| match find_statement(
        &lambda.body,
        &|it| matches!(it.kind, StmtKind::Return(Some(value)) if test(value)),
    )?
    .kind
    {
        StmtKind::Return(value) => value,
        _ => None,
    };
    let shows_type = |it: &Expr<'_>| {
        is_scalar_literal(it)
            || matches!(
                it.kind,
                ExprKind::Struct(_) | ExprKind::Member { .. } | ExprKind::Array(_)
            )
    };
    if lambda.return_type.is_some() || returning(&shows_type).is_some() {
        return None;
    }
    let is_no_int = |it: &Expr<'_>| {
        matches!(
            view.ty(it),
            Ty::Float(_) | Ty::String | Ty::Nominal(_) | Ty::Array(_) | Ty::Void
        )
    };
    let value = returning(&is_no_int)?;
    let help = match view.ty(value) {
        Ty::Void => "write its body as a block, with no `return`".to_owned(),
        ty => format!("write `-> {ty}` after its parameters"),
    };
    Some(UNTYPED_RESULT.at(
        value.span,
        "`sfn` takes the result of this lambda for an `int`",
        help,
    ))
}

/// A boolean that a lambda gives as an `int` works as a condition, and shows as a number.
pub(super) fn shown_result<'a>(
    view: &View<'_, 'a>,
    call: &'a Expr<'a>,
    role: Role<'a>,
) -> Option<Finding> {
    let is_shown = view.ty(call) == Ty::Boolean
        && (matches!(role, Role::Interpolated) || is_printed(view, role));
    let lambda = is_shown
        .then(|| view.called_lambda(call))?
        .filter(|it| it.return_type.is_none())?;
    let returns_literal =
        |it: &Stmt<'_>| matches!(it.kind, StmtKind::Return(Some(it)) if is_scalar_literal(it));
    find_statement(&lambda.body, &returns_literal)
        .is_none()
        .then(|| {
            let message = "`sfn` takes the result of this lambda for an `int`";
            UNTYPED_RESULT.at(
                call.span,
                message,
                "write `-> boolean` after its parameters",
            )
        })
}
