//! Operators get operands that they can take.

use sfnd_semantics::Ty;
use sfnd_syntax::ast::{BinaryOperator, Expr, ExprKind};
use sfnd_syntax::{Diagnostic, Span};

use crate::Context;
use crate::wording::{Writer, keyword};

pub enum Problem<'a> {
    IntWithFloat(Operation<'a>),
    ArithmeticOnArrays(Operation<'a>),
    ArithmeticOnStructs(Operation<'a>),
    /// Of `?:`.
    ConditionIsNoBoolean {
        condition: &'a Expr<'a>,
        question: Span,
    },
    UnlikeBranches {
        conditional: &'a Expr<'a>,
        branches: [&'a Expr<'a>; 2],
        question: Span,
    },
    AwaitOfNoTask {
        operand: &'a Expr<'a>,
        span: Span,
    },
    TryOfNoResult {
        operand: &'a Expr<'a>,
        question: Span,
    },
    TryOutsideResult {
        question: Span,
    },
    TryOfOtherError {
        found: Ty<'a>,
        expected: Ty<'a>,
        question: Span,
    },
}

/// `left + right`, or `left += right`.
#[derive(Clone, Copy)]
pub struct Operation<'a> {
    pub operator: BinaryOperator,
    pub span: Span,
    pub operands: [&'a Expr<'a>; 2],
    pub assigns: bool,
}

impl<'a> Operation<'a> {
    pub(crate) fn undefined(&self, writer: &Writer<'_, 'a>) -> Diagnostic {
        let symbol = self.operator.symbol();
        let [left, right] = self.operands.map(|it| writer.semantics.ty(it));
        writer.at(
            self.span,
            format!("`{symbol}` is not defined on `{left}` and `{right}`"),
        )
    }

    fn of(expression: &Expr<'a>) -> Option<Self> {
        match expression.kind {
            ExprKind::Binary {
                operator,
                operator_span: span,
                left,
                right,
            }
            | ExprKind::Assign {
                operator: Some(operator),
                operator_span: span,
                target: left,
                value: right,
            } => Some(Operation {
                operator,
                span,
                operands: [left, right],
                assigns: matches!(expression.kind, ExprKind::Assign { .. }),
            }),
            _ => None,
        }
    }
}

#[inline]
pub(crate) fn operator<'a>(context: &mut Context<'_, 'a>, expression: &'a Expr<'a>) {
    match expression.kind {
        ExprKind::Conditional {
            condition,
            question,
            then,
            otherwise,
        } => conditional(context, expression, condition, question, [then, otherwise]),
        ExprKind::Await(operand) => awaited(context, operand, keyword(expression.span, "await")),
        ExprKind::Try { operand, question } => tried(context, operand, question),
        _ => {
            if let Some(operation) = Operation::of(expression) {
                arithmetic(context, operation);
                crate::operands::binary(context, operation);
                crate::patterns::variant_string(context, operation);
            }
        }
    }
}

#[inline]
fn arithmetic<'a>(context: &mut Context<'_, 'a>, operation: Operation<'a>) {
    let [left, right] = operation.operands;
    let compares = operation.operator.is_comparison();
    let computes = operation.operator.is_arithmetic();
    context.report(
        match operation.operands.map(|it| context.semantics.ty(it)) {
            _ if !computes && !compares => return,
            [Ty::Int(_), Ty::Float(_)] if !adapts(left) => Problem::IntWithFloat(operation),
            [Ty::Float(_), Ty::Int(_)] if !adapts(right) => Problem::IntWithFloat(operation),
            [Ty::Array(_), Ty::Array(_)] if computes => Problem::ArithmeticOnArrays(operation),
            [left, right] if computes && are_aggregates(left, right) => {
                Problem::ArithmeticOnStructs(operation)
            }
            _ => return,
        },
    );
}

/// Two arrays, or two structs.
pub(crate) fn are_aggregates(left: Ty<'_>, right: Ty<'_>) -> bool {
    let is_struct = |ty: Ty| ty.declared().is_some_and(|it| it.is_struct());
    (left.is_array() && right.is_array()) || (is_struct(left) && is_struct(right))
}

/// An integer literal is a float where one is wanted, and so is arithmetic on such literals.
pub(crate) fn adapts(int: &Expr<'_>) -> bool {
    match int.kind {
        ExprKind::Int(_) => true,
        ExprKind::Unary { operand, .. } => adapts(operand),
        ExprKind::Binary { left, right, .. }
        | ExprKind::Conditional {
            then: left,
            otherwise: right,
            ..
        } => adapts(right) && adapts(left),
        _ => false,
    }
}

fn conditional<'a>(
    context: &mut Context<'_, 'a>,
    conditional: &'a Expr<'a>,
    condition: &'a Expr<'a>,
    question: Span,
    branches: [&'a Expr<'a>; 2],
) {
    let semantics = context.semantics;
    let test = semantics.ty(condition);
    if test != Ty::Boolean
        && (test.is_scalar() || matches!(condition.kind, ExprKind::Null | ExprKind::Array([])))
    {
        context.report(Problem::ConditionIsNoBoolean {
            condition,
            question,
        });
    }
    let [then, otherwise] = branches.map(|it| semantics.ty(it));
    let (model, expected) = (&semantics.model, semantics.expected(conditional));
    let fits = |value, slot| value == Ty::Null || model.fit(value, slot) != sfnd_semantics::Fit::No;
    let have_one_place =
        expected.is_fully_known() && fits(then, expected) && fits(otherwise, expected);
    let is_empty = branches
        .iter()
        .any(|it| matches!(it.kind, ExprKind::Array([])));
    if !(fits(then, otherwise) || fits(otherwise, then) || is_empty)
        && (!have_one_place || (then.is_scalar() && otherwise.is_scalar()))
    {
        context.report(Problem::UnlikeBranches {
            conditional,
            branches,
            question,
        });
    }
}

fn awaited<'a>(context: &mut Context<'_, 'a>, operand: &'a Expr<'a>, span: Span) {
    let semantics = context.semantics;
    let ty = semantics.ty(operand);
    let is_struct = ty
        .declared()
        .is_some_and(|it| it.is_struct() && it.name() != "Task");
    // `await channel.receive()` is how a channel is read.
    let receives = matches!(operand.kind, ExprKind::Call { callee, .. }
        if crate::calls::called_name(callee).name == "receive");
    if (ty.is_scalar() || is_struct) && !receives {
        context.report(Problem::AwaitOfNoTask { operand, span });
    }
}

fn tried<'a>(context: &mut Context<'_, 'a>, operand: &'a Expr<'a>, question: Span) {
    let semantics = context.semantics;
    let returns = match (context.site.returns, context.site.container) {
        (Some(annotation), _) => semantics.annotation(annotation),
        (None, crate::Container::Function | crate::Container::Test) => Ty::Void,
        (None, _) => Ty::Unknown,
    };
    let ty = semantics.ty(operand);
    if is_no_result(ty) {
        context.report(Problem::TryOfNoResult { operand, question });
    }
    if is_no_result(returns) {
        context.report(Problem::TryOutsideResult { question });
    } else if let (Some((_, found)), Some((_, expected))) =
        (ty.result_parts(), returns.result_parts())
        && semantics.model.fit(found, expected) == sfnd_semantics::Fit::No
    {
        context.report(Problem::TryOfOtherError {
            found,
            expected,
            question,
        });
    }
}

fn is_no_result(ty: Ty<'_>) -> bool {
    match ty {
        Ty::Nominal(it) => !it.declared.is_interface() && ty.result_parts().is_none(),
        _ => ty == Ty::Void || ty.is_scalar() || ty.is_array(),
    }
}

impl<'a> Problem<'a> {
    pub(crate) fn describe(&self, writer: &Writer<'_, 'a>) -> Diagnostic {
        let ty = |expression| writer.semantics.ty(expression);

        match *self {
            Problem::IntWithFloat(it) => {
                let message = format!("`{}` mixes an int and a float", it.operator.symbol());
                (writer.at(it.operands[0].span.to(it.operands[1].span), message))
                    .with_suggestion("convert one side with `as float` or `as int`")
            }
            Problem::ArithmeticOnArrays(it) => it
                .undefined(writer)
                .with_help("join arrays with `.concat(..)`"),
            Problem::ArithmeticOnStructs(it) => it
                .undefined(writer)
                .with_help("operators cannot be overloaded; write a function or a method"),
            Problem::ConditionIsNoBoolean {
                condition,
                question,
            } => (writer.at(question, "the condition of `?:` is not a boolean"))
                .with_related(condition.span, "compare this with something"),
            Problem::UnlikeBranches {
                branches, question, ..
            } => {
                let [then, otherwise] = branches.map(ty);
                writer.at(
                    question,
                    format!("the branches of `?:` give `{then}` and `{otherwise}`"),
                )
            }
            Problem::AwaitOfNoTask { operand, span } => writer
                .at(
                    span,
                    format!("`await` needs a task, but this gives `{}`", ty(operand)),
                )
                .with_help("tasks come from `spawn` and from calls of async functions"),
            Problem::TryOfNoResult { operand, question } => writer.at(
                question,
                format!("`?` needs a `Result`, but this gives `{}`", ty(operand)),
            ),
            Problem::TryOutsideResult { question } => writer
                .at(
                    question,
                    "`?` returns an error, but this function does not return a `Result`",
                )
                .with_help("return a `Result`, or handle the error here with `match`"),
            Problem::TryOfOtherError {
                found,
                expected,
                question,
            } => {
                let message = format!(
                    "`?` returns an error of type `{found}`, but this function's is `{expected}`"
                );
                writer
                    .at(question, message)
                    .with_help("`?` does not convert errors")
            }
        }
    }
}
