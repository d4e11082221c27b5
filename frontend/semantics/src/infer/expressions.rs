//! The type of each kind of expression, and operators.

use sfnd_syntax::ast::{Annotation, BinaryOperator, Expr, ExprKind, UnaryOperator};

use super::Inference;
use crate::{Fit, Resolution, Ty};

impl<'a> Inference<'a> {
    pub(super) fn infer(&mut self, expression: &'a Expr<'a>) -> Ty<'a> {
        self.check(expression, Ty::Unknown)
    }

    /// Infers an expression where a type is expected. Literals and lambdas take hints from that.
    pub(super) fn check(&mut self, expression: &'a Expr<'a>, expected: Ty<'a>) -> Ty<'a> {
        let ty = match expression.kind {
            ExprKind::Name(_) | ExprKind::Member { .. } | ExprKind::Index { .. } => {
                let declared = self.place_type(expression, expected);
                self.narrowed(expression, declared)
            }
            _ => self.value_type(expression, expected),
        };
        let entry = self.entry(expression);
        (entry.ty, entry.expected) = (ty, expected);
        ty
    }

    /// Sets what a name or a member is found to be, and gives its type.
    pub(super) fn resolve(&mut self, expression: &Expr<'_>, resolution: Resolution<'a>) -> Ty<'a> {
        self.entry(expression).resolution = resolution;
        match resolution {
            Resolution::Local(id) | Resolution::Uncapturable(id) => self.result[id].ty,
            Resolution::Global(global) => global.ty,
            _ => Ty::Unknown,
        }
    }

    /// The declared type of what can be assigned.
    fn place_type(&mut self, expression: &'a Expr<'a>, expected: Ty<'a>) -> Ty<'a> {
        match expression.kind {
            ExprKind::Name(name) => {
                let resolution = self.value_name(name);
                self.resolve(expression, resolution)
            }
            ExprKind::Member { object, member } => {
                self.member(expression, object, member, expected)
            }
            ExprKind::Index { object, index } => {
                let sequence = self.infer(object);
                match (self.infer(index), sequence.target(), index.kind) {
                    (Ty::Range, whole, _) => whole,
                    (_, Ty::Tuple(parts), ExprKind::Int(_)) => {
                        let part = index.as_int().and_then(|it: usize| parts.get(it));
                        part.copied().unwrap_or(Ty::Unknown)
                    }
                    _ => sequence.element(),
                }
            }
            _ => self.value_type(expression, expected),
        }
    }

    fn value_type(&mut self, expression: &'a Expr<'a>, expected: Ty<'a>) -> Ty<'a> {
        match expression.kind {
            ExprKind::Int(_) => Some(expected.present())
                .filter(|it| it.is_int())
                .unwrap_or(Ty::INT),
            ExprKind::Float(_) => Some(expected.present())
                .filter(|it| it.is_float())
                .unwrap_or(Ty::FLOAT),
            ExprKind::Boolean(_) => Ty::Boolean,
            ExprKind::Null => Ty::Null,
            ExprKind::String { .. } => self.parts(expression, Ty::String),
            ExprKind::Range { .. } => self.parts(expression, Ty::Range),
            ExprKind::Array(elements) => self.array(elements, expected),
            ExprKind::Object(fields) => self.object(fields, expected),
            ExprKind::Struct(literal) => self.struct_literal(expression, literal, expected),
            ExprKind::Lambda(lambda) => self.lambda(lambda, expected),
            ExprKind::Unary { operator, operand } => self.unary(operator, operand, expected),
            ExprKind::Binary {
                operator,
                left,
                right,
                ..
            } => self.binary(operator, left, right),
            ExprKind::Assign {
                operator,
                target,
                value,
                ..
            } => self.assignment(operator, target, value),
            ExprKind::Conditional {
                condition,
                then,
                otherwise,
                ..
            } => {
                self.check(condition, Ty::Boolean);
                let then = self.given(condition, true, then, expected);
                let otherwise = self.given(condition, false, otherwise, expected);
                let fits =
                    |ty| expected.is_fully_known() && self.model().fit(ty, expected) == Fit::Yes;
                match self.common(then, otherwise) {
                    Ty::Unknown if fits(then) && fits(otherwise) => expected,
                    ty => ty,
                }
            }
            ExprKind::Call {
                callee,
                type_arguments,
                arguments,
            } => self.call(callee, type_arguments, arguments, expected),
            ExprKind::Cast { operand, target } => {
                self.infer(operand);
                self.annotation(target)
            }
            ExprKind::Is { operand, target } => self.type_test(operand, target),
            ExprKind::Try { operand, .. } => {
                let parts = self.infer(operand).result_parts();
                parts.map_or(Ty::Unknown, |(value, _)| value)
            }
            ExprKind::Spawn(_) | ExprKind::Parallel(_) | ExprKind::Channel { .. } => {
                self.concurrent(expression, expected)
            }
            ExprKind::Await(operand) => match self.infer(operand) {
                Ty::Task(result) => *result,
                // `await channel.receive()` gives what the call gives.
                ty if matches!(operand.kind, ExprKind::Call { .. }) => ty,
                _ => Ty::Unknown,
            },
            ExprKind::Serve(arguments) => self.serve(expression, arguments),
            ExprKind::Name(_)
            | ExprKind::Member { .. }
            | ExprKind::Index { .. }
            | ExprKind::Error => Ty::Unknown,
        }
    }

    fn parts(&mut self, expression: &'a Expr<'a>, ty: Ty<'a>) -> Ty<'a> {
        expression.for_each_child(|part| _ = self.infer(part));
        ty
    }

    /// Checks an expression that runs only if `condition` is `truth`.
    fn given(
        &mut self,
        condition: &'a Expr<'a>,
        truth: bool,
        expression: &'a Expr<'a>,
        expected: Ty<'a>,
    ) -> Ty<'a> {
        let mark = self.facts.mark();
        self.assume(condition, truth);
        let ty = self.check(expression, expected);
        self.facts.forget_since(mark);
        ty
    }

    /// The type of a value that is one of two.
    pub(super) fn common(&self, one: Ty<'a>, other: Ty<'a>) -> Ty<'a> {
        let model = self.model();
        match (one, other) {
            (Ty::Unknown, _) | (_, Ty::Unknown) => Ty::Unknown,
            (Ty::Null, ty) | (ty, Ty::Null) => model.optional(ty),
            (Ty::Optional(inner), ty) | (ty, Ty::Optional(inner)) => {
                match self.common(*inner, ty.present()) {
                    Ty::Unknown => Ty::Unknown,
                    ty => model.optional(ty),
                }
            }
            (Ty::Int(a), Ty::Int(b)) if a.bits() < b.bits() => other,
            _ if model.differ(one, other) => Ty::Unknown,
            (Ty::Nominal(a), Ty::Nominal(b)) if a.variant != b.variant => {
                model.instance(a.declared, a.arguments)
            }
            _ if one.is_fully_known() => one,
            _ => other,
        }
    }

    fn unary(
        &mut self,
        operator: UnaryOperator,
        operand: &'a Expr<'a>,
        expected: Ty<'a>,
    ) -> Ty<'a> {
        match operator {
            UnaryOperator::Not => {
                self.check(operand, Ty::Boolean);
                Ty::Boolean
            }
            UnaryOperator::Negate => {
                let is_literal = matches!(operand.kind, ExprKind::Int(_) | ExprKind::Float(_));
                let ty = self.check(operand, if is_literal { expected } else { Ty::Unknown });
                if ty.is_number() { ty } else { Ty::Unknown }
            }
            UnaryOperator::Dereference => match self.infer(operand) {
                Ty::Pointer { pointee: inner, .. }
                | Ty::Reference {
                    referent: inner, ..
                } => *inner,
                _ => Ty::Unknown,
            },
            UnaryOperator::AddressOf => {
                let referent = self.infer(operand);
                let model = self.model();
                model.bounded(Ty::Reference {
                    mutable: false,
                    referent: model.keep(referent),
                })
            }
        }
    }

    fn binary(
        &mut self,
        operator: BinaryOperator,
        left: &'a Expr<'a>,
        right: &'a Expr<'a>,
    ) -> Ty<'a> {
        use BinaryOperator::*;
        if matches!(operator, And | Or) {
            self.check(left, Ty::Boolean);
            self.given(left, operator == And, right, Ty::Boolean);
            return Ty::Boolean;
        }
        let (one, other) = (self.infer(left).present(), self.infer(right).present());
        if matches!(operator, Equal | NotEqual) {
            self.variant_string(left, right);
            self.variant_string(right, left);
        }
        match (operator, one, other) {
            _ if operator.is_comparison() => Ty::Boolean,
            (Add, Ty::Pointer { .. }, Ty::Int(_)) | (Subtract, Ty::Pointer { .. }, Ty::Int(_)) => {
                one
            }
            (Subtract, Ty::Pointer { .. }, Ty::Pointer { .. }) => Ty::INT,
            (Add, Ty::String, _) | (Add, _, Ty::String) => Ty::String,
            (ShiftLeft | ShiftRight, Ty::Int(_), _) => one,
            (BitAnd | BitOr | BitXor, Ty::Boolean, Ty::Boolean) => one,
            (_, Ty::Any, _) | (_, _, Ty::Any) => Ty::Any,
            // An integer literal takes the type of the number beside it.
            (_, Ty::Int(_) | Ty::Float(_), Ty::Int(_)) if is_constant(right) => one,
            (_, Ty::Int(_), Ty::Int(_) | Ty::Float(_)) if is_constant(left) => other,
            (_, Ty::Int(_), Ty::Int(_)) | (_, Ty::Float(_), Ty::Float(_)) => {
                self.common(one, other)
            }
            (_, Ty::Parameter(_), Ty::Parameter(_)) if one == other => one,
            _ => Ty::Unknown,
        }
    }

    fn assignment(
        &mut self,
        operator: Option<BinaryOperator>,
        target: &'a Expr<'a>,
        value: &'a Expr<'a>,
    ) -> Ty<'a> {
        if operator.is_some() {
            self.infer(target);
            self.infer(value);
            return Ty::Void;
        }
        let declared = self.place_type(target, Ty::Unknown);
        self.entry(target).ty = declared;
        self.check(value, declared);
        self.assigned(target, value);
        Ty::Void
    }

    /// `value is Variant`, or `value is Type`.
    fn type_test(&mut self, operand: &'a Expr<'a>, target: &'a Annotation<'a>) -> Ty<'a> {
        let owner = self.infer(operand).target().declared();
        match (owner.filter(|it| it.is_enum()), target.names) {
            (Some(owner), &[name]) if !name.name.contains('.') => {
                let resolution = match self.model().variant(owner, name.name) {
                    Some(variant) => Resolution::Member(variant),
                    None => self.type_name(name.name),
                };
                self.note(name, resolution);
            }
            _ => _ = self.annotation(target),
        }
        Ty::Boolean
    }
}

/// `1`, `-1`, `60 * 60`. It looks only a few levels down, so that a long sum costs no more.
fn is_constant(expression: &Expr<'_>) -> bool {
    fn within(expression: &Expr<'_>, levels: u32) -> bool {
        match expression.kind {
            ExprKind::Int(_) => true,
            _ if levels == 0 => false,
            ExprKind::Unary { operand, .. } => within(operand, levels - 1),
            ExprKind::Binary { left, right, .. } => {
                within(right, levels - 1) && within(left, levels - 1)
            }
            _ => false,
        }
    }
    within(expression, 4)
}
