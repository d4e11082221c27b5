//! The type of each expression, and whether a value fits the place where it stands.

use sfnd_syntax::Span;
use sfnd_syntax::ast::{Annotation, Expr, ExprKind, Ident};

use super::names::names_primitive;
use super::values::noting_counter;
use super::{Checker, Evidence, Fate, Slot, Value};
use crate::findings::type_error;
use crate::model::Ty;

impl<'a> Checker<'a> {
    pub(super) fn infer(&mut self, expression: &'a Expr<'a>) -> Value {
        self.expression(expression, Slot::ANY)
    }

    /// An expression whose value is stored or passed on.
    pub(super) fn needed(&mut self, expression: &'a Expr<'a>, expected: Slot<'a>) -> Value {
        self.needing(true, |checker| checker.expression(expression, expected))
    }

    pub(super) fn needing<T>(&mut self, is_needed: bool, walk: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.context.value_is_needed, is_needed);
        let result = walk(self);
        self.context.value_is_needed = outer;
        result
    }

    pub(super) fn expression(&mut self, expression: &'a Expr<'a>, expected: Slot<'a>) -> Value {
        let literal = |ty| Value::new(ty, Evidence::Literal);
        let span = expression.span;
        let is_guess = self.module.is_recovered(span);
        match if is_guess {
            ExprKind::Error
        } else {
            expression.kind
        } {
            ExprKind::Name(name) => self.name(Ident { name, span }, expected),
            ExprKind::Int(_) => literal(Ty::INT),
            ExprKind::Float(_) => literal(Ty::FLOAT),
            ExprKind::Boolean(_) => literal(Ty::BOOLEAN),
            ExprKind::String {
                text,
                interpolations,
            } => {
                self.string(text, interpolations, span);
                literal(Ty::STRING)
            }
            ExprKind::Null => Value::UNKNOWN,
            ExprKind::Error => {
                self.reach(Span::new(span.end, span.end));
                Value::UNKNOWN
            }
            ExprKind::Array(elements) => self.array(elements, expected),
            ExprKind::Struct(literal) => self.struct_literal(literal, expected),
            ExprKind::Lambda(lambda) => self.lambda(lambda),
            ExprKind::Unary { operator, operand } => self.unary(operator, operand),
            ExprKind::Binary {
                operator,
                operator_span,
                left,
                right,
            } => self.binary(operator, operator_span, left, right),
            ExprKind::Assign {
                operator,
                operator_span,
                target,
                value,
            } => self.assignment(operator, operator_span, target, value),
            ExprKind::Conditional {
                condition,
                question,
                then,
                otherwise,
            } => self.conditional(condition, question, [then, otherwise], expected),
            ExprKind::Member { object, member } => self.member(object, member),
            ExprKind::Index { object, index } => {
                let sequence = self.infer(object);
                self.infer(index);
                match index.kind {
                    ExprKind::Range { .. } => Value::UNKNOWN,
                    _ => self.element(sequence),
                }
            }
            ExprKind::Call {
                callee, arguments, ..
            } => self.call(callee, arguments),
            ExprKind::Cast { operand, target } => self.cast(operand, target),
            ExprKind::Is { operand, .. } => {
                self.infer(operand);
                Value::inferred(Ty::BOOLEAN)
            }
            ExprKind::Try { operand, question } => self.try_operator(operand, question),
            ExprKind::Spawn(operand) => self.spawn(operand, span),
            ExprKind::Await(operand) => self.await_operator(operand, span),
            ExprKind::Serve(arguments) => self.serve(arguments, span),
            ExprKind::Channel { .. } | ExprKind::Parallel(_) => {
                self.model.has_owned_values = true;
                self.children(expression)
            }
            ExprKind::Object(_) | ExprKind::Range { .. } => self.children(expression),
        }
    }

    pub(super) fn element(&self, sequence: Value) -> Value {
        Value::part(
            self.model.element(sequence.ty),
            sequence.evidence == Evidence::Erased,
        )
    }

    fn children(&mut self, expression: &'a Expr<'a>) -> Value {
        expression.for_each_child(|child| _ = self.infer(child));
        Value::UNKNOWN
    }

    fn cast(&mut self, operand: &'a Expr<'a>, target: &'a Annotation<'a>) -> Value {
        self.type_names(target, target.span);
        if !self.function_address(operand, target) {
            self.infer(operand);
        }
        let ty = self.slot(target).ty;
        match names_primitive(target.ty) {
            true => Value::new(ty, Evidence::Stated),
            false => Value::inferred(ty),
        }
    }

    pub(super) fn slot(&mut self, annotation: &Annotation<'a>) -> Slot<'a> {
        Slot {
            ty: self.model.resolve(annotation.ty, &self.type_parameters),
            written: Some(annotation.ty),
        }
    }

    /// E0309. Numbers convert to each other, and a boolean to either.
    #[inline]
    pub(super) fn fits(&mut self, value: Value, slot: Slot<'a>, span: Span, fate: Fate) {
        let (found, expected) = (value.ty, slot.ty);
        let converts = expected.is_number() && found != Ty::STRING;
        if found != expected && found.is_primitive() && expected.is_primitive() && !converts {
            self.mismatch(value, slot, span, fate);
        }
    }

    #[cold]
    fn mismatch(&mut self, value: Value, slot: Slot<'a>, span: Span, fate: Fate) {
        let (found, expected) = (self.model.show(value.ty), self.model.show(slot.ty));
        let is_seen = value.is_evident() && slot.written.is_some_and(names_primitive);
        let message = format!("expected `{expected}`, but this gives `{found}`");
        self.report(type_error("E0309", span, message), is_seen, fate);
    }

    /// E0309, for an argument or a field: unlike a variable, neither converts a float to an int.
    #[inline]
    pub(super) fn needs_no_rounding(&mut self, value: Value, expected: Ty, span: Span, fate: Fate) {
        if (value.ty, expected) == (Ty::FLOAT, Ty::INT) {
            let diagnostic = type_error("E0309", span, "expected `int`, but this gives `float`")
                .with_suggestion("convert it with `as int`");
            self.report(
                noting_counter(diagnostic, &[value]),
                false,
                value.fate(fate),
            );
        }
    }

    /// E0422, for an expression whose value is used. `sfn_checks` is whether it checks such a place.
    #[inline]
    pub(super) fn used(&mut self, expression: &'a Expr<'a>, value: Value, sfn_checks: bool) {
        if value.ty == Ty::VOID {
            self.void_used(expression, value, sfn_checks);
        }
    }

    #[cold]
    fn void_used(&mut self, expression: &'a Expr<'a>, value: Value, sfn_checks: bool) {
        let ExprKind::Call { callee, .. } = expression.kind else {
            return;
        };
        let (ExprKind::Name(name)
        | ExprKind::Member {
            member: Ident { name, .. },
            ..
        }) = callee.kind
        else {
            return;
        };
        let message = format!("`{name}` returns nothing, but its result is used");
        let diagnostic = type_error("E0422", callee.span, message)
            .with_help("call it as a statement of its own, or give it a return type");
        let is_seen = sfn_checks && self.sfn_knows_void(expression, value);
        let fate = match self.model.namesakes(name).len() {
            0 | 1 => Fate::YieldsNothing,
            _ => Fate::Builds,
        };
        self.report(diagnostic, is_seen, fate);
    }
}
