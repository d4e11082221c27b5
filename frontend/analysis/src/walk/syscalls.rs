//! `syscall1` to `syscall6`.

use sfnd_syntax::ast::{BinaryOperator, Expr, ExprKind, Ident, UnaryOperator};

use super::{Checker, Evidence};
use crate::builtins;
use crate::findings::{counted, type_error};
use crate::model::Ty;

impl<'a> Checker<'a> {
    pub(super) fn syscall(&mut self, name: Ident<'a>, arguments: &'a [&'a Expr<'a>]) {
        let Some(operands) = builtins::syscall_operands(name.name) else {
            return;
        };
        let message = if arguments.len() != operands + 1 {
            format!(
                "`{}` takes the number of a call and {}",
                name.name,
                counted(operands, "operand")
            )
        } else if arguments.iter().any(|it| self.is_plainly_not_int(it)) {
            format!("every argument of `{}` must be an `int`", name.name)
        } else {
            return;
        };
        self.reject(type_error("E1019", name.span, message));
    }

    fn is_plainly_not_int(&mut self, argument: &'a Expr<'a>) -> bool {
        use BinaryOperator::*;
        use ExprKind::*;
        match argument.kind {
            String { .. } | Boolean(_) | Null | Float(_) | Array(_) | Lambda(_) => true,
            Unary { operator, operand } => {
                operator == UnaryOperator::Not || self.is_plainly_not_int(operand)
            }
            Binary {
                operator,
                left,
                right,
                ..
            } => {
                let gives_int = operator.is_arithmetic()
                    || matches!(operator, BitAnd | BitOr | BitXor | ShiftLeft | ShiftRight);
                !gives_int || self.is_plainly_not_int(left) || self.is_plainly_not_int(right)
            }
            Conditional {
                then, otherwise, ..
            } => self.is_plainly_not_int(then) && self.is_plainly_not_int(otherwise),
            Name(name) => {
                let meaning = self.meaning(name);
                self.as_variable(meaning).is_some_and(|variable| {
                    let value = variable.value;
                    value.evidence == Evidence::Annotated
                        && value.ty.is_primitive()
                        && value.ty != Ty::INT
                })
            }
            _ => false,
        }
    }
}
