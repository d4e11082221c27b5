//! `syscall1` to `syscall6`.

use sfnd_rules::Context;
use sfnd_rules::wording::counted;
use sfnd_syntax::ast::{BinaryOperator, Expr, ExprKind, Ident, UnaryOperator};

use super::Stock;
use crate::knowledge::Basis;
use crate::verdict::Verdict;

impl<'a> Stock<'_, 'a> {
    pub(super) fn syscall(
        &self,
        context: &mut Context<'_, 'a>,
        call: &'a Expr<'a>,
        name: Ident<'a>,
    ) {
        let Ident { name, span } = name;
        let operands = name
            .strip_prefix("syscall")
            .and_then(|it| it.parse::<usize>().ok());
        let (Some(operands), ExprKind::Call { arguments, .. }) = (operands, call.kind) else {
            return;
        };
        let message = if arguments.len() != operands + 1 {
            format!(
                "`{name}` takes the number of a call and {}",
                counted(operands, "operand")
            )
        } else if arguments.iter().any(|it| self.is_plainly_not_int(it)) {
            format!("every argument of `{name}` must be an `int`")
        } else {
            return;
        };
        (self.reports).report(context, Verdict::rejected("E1019"), |writer| {
            writer.at(span, message)
        });
    }

    fn is_plainly_not_int(&self, argument: &'a Expr<'a>) -> bool {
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
            Name(_) => {
                let ty = self.sfn.semantics.ty(argument);
                ty.is_scalar() && !ty.is_int() && self.sfn.known(argument).by == Basis::Annotation
            }
            _ => false,
        }
    }
}
