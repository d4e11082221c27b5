//! Unary, binary, assignment and conditional operators.

use sfnd_syntax::Span;
use sfnd_syntax::ast::{BinaryOperator, Expr, ExprKind, UnaryOperator};

use super::values::{noting_counter, storing};
use super::{Checker, Evidence, Fate, Slot, Value};
use crate::findings::type_error;
use crate::model::Ty;

#[derive(Clone, Copy)]
struct Operand<'a> {
    expression: &'a Expr<'a>,
    value: Value,
}

impl<'a> Checker<'a> {
    pub(super) fn unary(&mut self, operator: UnaryOperator, operand: &'a Expr<'a>) -> Value {
        let value = self.infer(operand);
        self.used(operand, value, true);
        match (operator, operand.kind) {
            (UnaryOperator::Negate, ExprKind::Int(_) | ExprKind::Float(_)) => value,
            (UnaryOperator::Negate, _) if value.ty.is_number() => Value::inferred(value.ty),
            (UnaryOperator::Not, _) => Value::inferred(Ty::BOOLEAN),
            _ => Value::UNKNOWN,
        }
    }

    pub(super) fn binary(
        &mut self,
        operator: BinaryOperator,
        span: Span,
        left: &'a Expr<'a>,
        right: &'a Expr<'a>,
    ) -> Value {
        use BinaryOperator::*;
        // `sfn` takes a side of `&&` or `||` that yields nothing for false.
        let is_needed = self.context.value_is_needed && !matches!(operator, And | Or);
        let outer = std::mem::replace(&mut self.context.value_is_needed, is_needed);
        let (left_value, right_value) = (self.infer(left), self.infer(right));
        let operand = |expression, value| Operand { expression, value };
        let ty = match operator {
            Add | Subtract | Multiply | Divide | Remainder => self.arithmetic(
                operator,
                span,
                operand(left, left_value),
                operand(right, right_value),
                true,
            ),
            BitAnd | BitOr | BitXor | ShiftLeft | ShiftRight => Ty::UNKNOWN,
            _ => Ty::BOOLEAN,
        };
        self.used(left, left_value, true);
        self.used(right, right_value, true);
        self.context.value_is_needed = outer;
        Value::inferred(ty)
    }

    fn arithmetic(
        &mut self,
        operator: BinaryOperator,
        span: Span,
        left: Operand<'a>,
        right: Operand<'a>,
        sfn_checks: bool,
    ) -> Ty {
        match (left.value.ty, right.value.ty) {
            (Ty::UNKNOWN, _) | (_, Ty::UNKNOWN) => Ty::UNKNOWN,
            (Ty::STRING, Ty::STRING) if operator == BinaryOperator::Add => Ty::STRING,
            (Ty::INT, Ty::INT) | (Ty::FLOAT, Ty::FLOAT) => left.value.ty,
            (Ty::INT, Ty::FLOAT) | (Ty::FLOAT, Ty::INT) => {
                self.mixed_arithmetic(operator, left, right, sfn_checks)
            }
            _ => {
                self.aggregate_arithmetic(operator, span, left.value, right.value, sfn_checks);
                Ty::UNKNOWN
            }
        }
    }

    #[cold]
    fn mixed_arithmetic(
        &mut self,
        operator: BinaryOperator,
        left: Operand<'a>,
        right: Operand<'a>,
        sfn_checks: bool,
    ) -> Ty {
        let int = if left.value.ty == Ty::INT {
            left
        } else {
            right
        };
        // An integer literal is a float where one is wanted, and arithmetic on such literals may be too.
        match int.expression.kind {
            _ if int.value.evidence == Evidence::Literal => return Ty::FLOAT,
            ExprKind::Binary { .. } | ExprKind::Unary { .. } | ExprKind::Conditional { .. } => {
                return Ty::UNKNOWN;
            }
            _ => {}
        }
        let message = format!("`{}` mixes an int and a float", operator.symbol());
        let diagnostic = type_error(
            "E0306",
            left.expression.span.to(right.expression.span),
            message,
        )
        .with_suggestion("convert one side with `as float` or `as int`");
        let diagnostic = noting_counter(diagnostic, &[left.value, right.value]);
        let is_seen = [left, right]
            .iter()
            .all(|it| it.value.evidence == Evidence::Annotated);
        self.report(
            diagnostic,
            sfn_checks && is_seen,
            left.value.fate(right.value.fate(Fate::Stops)),
        );
        Ty::UNKNOWN
    }

    fn aggregate_arithmetic(
        &mut self,
        operator: BinaryOperator,
        span: Span,
        left: Value,
        right: Value,
        sfn_checks: bool,
    ) {
        let model = &self.model;
        let is_erased = |value: Value| model.nominal(value.ty).is_some_and(|it| it.is_erased);
        let fate = match is_erased(left) || is_erased(right) {
            true => Fate::Builds,
            false => left.fate(right.fate(Fate::Stops)),
        };
        let as_struct = |value: Value| model.declaration_of(value.ty).filter(|it| it.is_struct());
        let is_plain = sfn_checks && [left, right].iter().all(|it| it.is_evident());
        let (code, is_seen, help) = if model.is_array(left.ty) && model.is_array(right.ty) {
            ("E0307", is_plain, "join arrays with `.concat(..)`")
        } else if let (Some(left), Some(right)) = (as_struct(left), as_struct(right)) {
            let is_seen = is_plain && model.is_own(left) && model.is_own(right);
            (
                "E0308",
                is_seen,
                "operators cannot be overloaded; write a function or a method",
            )
        } else {
            return;
        };
        let (symbol, left, right) = (operator.symbol(), model.show(left.ty), model.show(right.ty));
        let message = format!("`{symbol}` is not defined on `{left}` and `{right}`");
        self.report(
            type_error(code, span, message).with_help(help),
            is_seen,
            fate,
        );
    }

    pub(super) fn assignment(
        &mut self,
        operator: Option<BinaryOperator>,
        span: Span,
        target: &'a Expr<'a>,
        source: &'a Expr<'a>,
    ) -> Value {
        let place = self.needing(false, |checker| checker.infer(target));
        let written = match target.kind {
            ExprKind::Name(name) if !place.ty.is_primitive() => {
                let meaning = self.meaning(name);
                self.as_variable(meaning).and_then(|it| it.written)
            }
            _ => None,
        };
        let value = self.needed(
            source,
            Slot {
                ty: place.ty,
                written,
            },
        );
        self.needing(true, |checker| checker.used(source, value, true));
        match operator {
            None => {
                let fate = match target.kind {
                    ExprKind::Index { .. } => Fate::Builds,
                    _ => place.fate(storing(value)),
                };
                self.fits(value, Slot::inferred(place.ty), source.span, fate);
                if matches!(target.kind, ExprKind::Member { .. }) {
                    self.needs_no_rounding(value, place.ty, source.span, place.fate(Fate::Stops));
                }
            }
            Some(operator) => {
                let operand = |expression, value| Operand { expression, value };
                self.arithmetic(
                    operator,
                    span,
                    operand(target, place),
                    operand(source, value),
                    false,
                );
            }
        }
        Value::UNKNOWN
    }

    pub(super) fn conditional(
        &mut self,
        condition: &'a Expr<'a>,
        question: Span,
        branches: [&'a Expr<'a>; 2],
        expected: Slot<'a>,
    ) -> Value {
        let test = self.infer(condition);
        let [then, otherwise] = branches.map(|branch| self.expression(branch, expected));
        if test.ty != Ty::BOOLEAN {
            self.condition_type(condition, test, question);
        }
        if branches.iter().any(|it| is_empty_array(it)) {
            let message = "a branch of `?:` cannot be `[]`, which has no type of its own";
            let help = "bind the empty array to an annotated variable first";
            self.reject(type_error("E0304", question, message).with_help(help));
        } else if then.ty != otherwise.ty && then.ty.is_primitive() && otherwise.ty.is_primitive() {
            // An integer literal is a float in most places that expect one, and in some others.
            let may_convert = [then.ty, otherwise.ty].contains(&Ty::FLOAT)
                && branches.iter().any(|it| is_integer_literal(it));
            self.unlike_branches(
                [then, otherwise],
                question,
                may_convert.then_some(expected.ty),
            );
        }
        let is_erased = [then, otherwise]
            .iter()
            .any(|it| it.evidence == Evidence::Erased);
        match then.ty == otherwise.ty {
            true => Value::part(then.ty, is_erased),
            false => Value::UNKNOWN,
        }
    }

    fn condition_type(&mut self, condition: &Expr<'_>, test: Value, question: Span) {
        let is_untyped = matches!(condition.kind, ExprKind::Null) || is_empty_array(condition);
        if is_untyped || test.ty.is_primitive() {
            let fate = if test.ty == Ty::STRING {
                test.fate(Fate::YieldsNothing)
            } else {
                Fate::Builds
            };
            let diagnostic =
                type_error("E0305", question, "the condition of `?:` is not a boolean")
                    .with_related(condition.span, "compare this with something");
            self.report(
                diagnostic,
                is_untyped || test.evidence == Evidence::Literal,
                fate,
            );
        }
    }

    /// `converted_to` is what the place expects, if a branch is a literal that may become a float.
    #[cold]
    fn unlike_branches(&mut self, branches: [Value; 2], question: Span, converted_to: Option<Ty>) {
        let [then, otherwise] = branches;
        let is_seen = branches.iter().all(|it| it.evidence == Evidence::Literal);
        let fate = match converted_to {
            Some(Ty::FLOAT) if !is_seen => return,
            Some(_) => Fate::Builds,
            None => then.fate(otherwise.fate(Fate::YieldsNothing)),
        };
        let [then, otherwise] = branches.map(|it| self.model.show(it.ty));
        let message = format!("the branches of `?:` give `{then}` and `{otherwise}`");
        let diagnostic = noting_counter(type_error("E0304", question, message), &branches);
        self.report(diagnostic, is_seen, fate);
    }
}

/// `1`, `-1`, or a choice between such.
fn is_integer_literal(expression: &Expr<'_>) -> bool {
    match expression.kind {
        ExprKind::Int(_) => true,
        ExprKind::Unary { operator, operand } => {
            operator == UnaryOperator::Negate && matches!(operand.kind, ExprKind::Int(_))
        }
        ExprKind::Conditional {
            then, otherwise, ..
        } => is_integer_literal(then) && is_integer_literal(otherwise),
        _ => false,
    }
}

fn is_empty_array(expression: &Expr<'_>) -> bool {
    matches!(expression.kind, ExprKind::Array([]))
}
