//! Parameters and variables without a type, which `sfn` takes for strings.

use sfnd_rules::Role;
use sfnd_rules::calls::Callee;
use sfnd_semantics::{LocalKind, Ty};
use sfnd_syntax::ast::{BinaryOperator, Expr, ExprKind, Parameter};

use super::limit::{Finding, Limit, UNTYPED_PARAMETER, UNTYPED_VARIABLE};
use super::shapes::find_expression;
use super::view::View;

/// A use that no string allows.
#[inline]
pub(super) fn parameter<'a>(
    view: &View<'_, 'a>,
    it: &'a Expr<'a>,
    role: Role<'a>,
) -> Option<Finding> {
    if !matches!(view.ty(it), Ty::Unknown | Ty::Any) {
        return None;
    }
    let parameter = match view.local(it)?.kind {
        LocalKind::Parameter(parameter) => parameter,
        LocalKind::Let(variable)
            if variable.annotation?.text == "any" && view.semantics.expected(it).is_number() =>
        {
            let message =
                "`sfn` keeps an `any` as a string, and does not turn it back into a number";
            return Some(UNTYPED_VARIABLE.at(
                it.span,
                message,
                "annotate it with the type that it has",
            ));
        }
        _ => return None,
    };
    let is_misused = match role {
        _ if parameter.name.name == "self" => false,
        _ if parameter.annotation.is_some_and(|it| it.text != "any") => false,
        Role::Receiver { member } => {
            matches!(member.kind, ExprKind::Member { member, .. } if !is_string_member(member.name) && (parameter.annotation.is_none() || !view.sfn.is_method_name(member.name)))
        }
        Role::Iterated => true,
        Role::Operand { parent } => match parent.kind {
            ExprKind::Binary {
                operator: BinaryOperator::Add,
                ..
            } => view.semantics.expected(parent).is_number(),
            ExprKind::Binary { operator, .. } => operator.is_arithmetic(),
            _ => false,
        },
        _ => view.semantics.expected(it).is_number(),
    };
    is_misused.then(|| misused(parameter, it))
}

fn is_string_member(name: &str) -> bool {
    matches!(name, "length" | "toString") || sfnd_semantics::builtins::is_helper(name)
}

fn misused(parameter: &Parameter<'_>, at: &Expr<'_>) -> Finding {
    taken_for_string(UNTYPED_PARAMETER, parameter.name.name, at).caused_by(parameter)
}

fn taken_for_string(limit: Limit, name: &str, at: &Expr<'_>) -> Finding {
    let message =
        format!("`sfn` takes the parameter `{name}` for a string, since it has no type of its own");
    limit.at(
        at.span,
        message,
        format!("annotate `{name}` with the type that it has"),
    )
}

/// A number or a struct for a parameter that has no type, and that its function reads.
#[inline]
pub(super) fn arguments<'a>(
    view: &View<'_, 'a>,
    callee: &Callee<'a>,
    arguments: &[&'a Expr<'a>],
) -> Option<Finding> {
    let (declared, signature) = callee.declared.filter(|_| callee.method.is_none())?;
    let mut given = signature.parameters.iter().zip(arguments).enumerate();
    given.find_map(|(index, (parameter, argument))| {
        let ty = view.ty(argument);
        if parameter.ty.is_some() || !(ty.is_number() || ty.declared().is_some()) {
            return None;
        }
        if !view.sfn.is_own(declared) {
            // Its body is not known, and may not read the parameter.
            let limit = UNTYPED_PARAMETER.suspected();
            let finding =
                || taken_for_string(limit, &parameter.name, argument).caused_by(parameter);
            return declared.is_in_module().then(finding);
        }
        let function = view.own_function("", declared.name())?;
        let parameter = function.parameters.get(index)?;
        find_expression(&function.body, |it| {
            view.local(it).is_some_and(|it| it.name == parameter.name)
        })?;
        Some(misused(parameter, argument))
    })
}

/// `let mut found = null;` and `let mut found;`
#[inline]
pub(super) fn assigned<'a>(
    view: &View<'_, 'a>,
    target: &'a Expr<'a>,
    value: &'a Expr<'a>,
) -> Option<Finding> {
    let (variable, ty) = (
        view.variable(target).filter(|it| it.annotation.is_none())?,
        view.ty(value),
    );
    let (taken_for, fits) = match variable.value.map(|it| it.kind) {
        None => ("a float", ty.is_number()),
        Some(ExprKind::Null) => ("a string", ty.present() == Ty::String),
        _ => return None,
    };
    (!fits && !matches!(ty, Ty::Unknown | Ty::Any | Ty::Null | Ty::Pointer { .. })).then(|| {
        let name = variable.name.name;
        let message =
            format!("`sfn` takes `{name}` for {taken_for}, since nothing says what it is");
        UNTYPED_VARIABLE
            .at(
                value.span,
                message,
                format!("annotate `{name}` where it is declared"),
            )
            .caused_by(variable)
    })
}
