//! The walk through expressions.

use sfnd_syntax::ast::{BinaryOperator, Expr, ExprKind, FieldValue, Lambda};

use super::{Condition, Container, Role, Rule, Walker};
use crate::wording::{keyword, up_to};

impl<'a, R: Rule<'a>> Walker<'_, '_, 'a, R> {
    #[inline]
    pub(super) fn kept(&mut self, is_kept: bool, expression: &'a Expr<'a>, role: Role<'a>) {
        let outer = std::mem::replace(&mut self.context.site.is_kept, is_kept);
        self.expression(expression, role);
        self.context.site.is_kept = outer;
    }

    pub(super) fn expression(&mut self, expression: &'a Expr<'a>, role: Role<'a>) {
        if self.context.semantics.module.is_recovered(expression.span) {
            return;
        }
        self.context.roles.push(role);
        self.children(expression);
        self.rules.expression(self.context, expression, role);
        self.context.roles.pop();
    }

    #[inline]
    fn children(&mut self, parent: &'a Expr<'a>) {
        match parent.kind {
            ExprKind::Name(_) | ExprKind::Int(_) | ExprKind::Boolean(_) => {}
            ExprKind::String { interpolations, .. } => {
                let outer = std::mem::replace(&mut self.context.site.in_interpolation, true);
                interpolations
                    .iter()
                    .for_each(|it| self.expression(it, Role::Interpolated));
                self.context.site.in_interpolation = outer;
            }
            ExprKind::Member { object, .. } => {
                self.expression(object, Role::Receiver { member: parent })
            }
            ExprKind::Call {
                callee, arguments, ..
            } => {
                self.expression(callee, Role::Callee { call: parent });
                for (index, argument) in arguments.iter().enumerate() {
                    self.kept(
                        true,
                        argument,
                        Role::Argument {
                            call: parent,
                            index,
                        },
                    );
                }
            }
            ExprKind::Serve(arguments) => {
                for (index, argument) in arguments.iter().enumerate() {
                    self.within(
                        |site| site.serve_argument = site.serve_argument.max(Some(index as u32)),
                        |this| {
                            this.expression(
                                argument,
                                Role::Argument {
                                    call: parent,
                                    index,
                                },
                            )
                        },
                    );
                }
            }
            ExprKind::Array(elements) => {
                elements
                    .iter()
                    .for_each(|it| self.expression(it, Role::Element { array: parent }));
            }
            ExprKind::Struct(literal) => self.field_values(parent, literal.fields),
            ExprKind::Object(fields) => self.field_values(parent, fields),
            ExprKind::Lambda(lambda) => self.lambda(lambda),
            ExprKind::Assign { target, value, .. } => {
                self.kept(false, target, Role::Target { assignment: parent });
                self.kept(true, value, Role::Assigned { assignment: parent });
            }
            ExprKind::Conditional {
                condition,
                then,
                otherwise,
                ..
            } => {
                self.expression(condition, Role::Condition(Condition::Conditional));
                for branch in [then, otherwise] {
                    self.expression(
                        branch,
                        Role::Branch {
                            conditional: parent,
                        },
                    );
                }
            }
            // Only their truth is kept.
            ExprKind::Binary {
                operator: BinaryOperator::And | BinaryOperator::Or,
                ..
            } => parent.for_each_child(|it| self.kept(false, it, Role::Operand { parent })),
            _ => parent.for_each_child(|it| self.expression(it, Role::Operand { parent })),
        }
    }

    fn field_values(&mut self, literal: &'a Expr<'a>, fields: &'a [FieldValue<'a>]) {
        let semantics = self.context.semantics;
        let owner = semantics.ty(literal).declared();
        let is_plain_struct = owner.is_some_and(|it| it.is_struct() && !it.is_generic());
        for field in fields {
            let is_stored = is_plain_struct && !semantics.expected(field.value).is_unknown();
            self.kept(is_stored, field.value, Role::Field { literal, field });
        }
    }

    fn lambda(&mut self, lambda: &'a Lambda<'a>) {
        self.within(
            |site| {
                site.open_body(Container::Lambda, &lambda.return_type);
                site.in_lambda = true;
            },
            |this| {
                this.defaults(lambda.parameters);
                this.block(&lambda.body);
                this.rules.lambda_end(this.context, &lambda.body);
            },
        );
        self.parameter_annotations(lambda.parameters);
        if let Some(annotation) = &lambda.return_type {
            let owner = match lambda.parameters.first() {
                Some(first) => up_to(first.span, first.name),
                None => keyword(lambda.body.span, "{"),
            };
            self.annotation(annotation, owner);
        }
    }
}
