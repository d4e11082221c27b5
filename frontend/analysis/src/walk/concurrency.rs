//! The types of tasks and channels. Who may hold one is a matter for the ownership pass.

use sfnd_syntax::ast::{Expr, ExprKind, Ident};
use sfnd_syntax::{Span, Type};

use super::names::Meaning;
use super::{Checker, Fate, Value};
use crate::findings::{keyword, type_error};
use crate::model::Ty;

impl<'a> Checker<'a> {
    pub(super) fn spawn(&mut self, operand: &'a Expr<'a>, span: Span) -> Value {
        self.model.has_owned_values = true;
        self.infer(operand);
        if matches!(operand.kind, ExprKind::Lambda(lambda) if lambda.return_type.is_none()) {
            let message = "a spawned lambda must say what it returns";
            let help = "add a return type, even if it is `-> void`";
            self.reject(type_error("E0813", keyword(span, "spawn"), message).with_help(help));
        }
        Value::UNKNOWN
    }

    pub(super) fn await_operator(&mut self, operand: &'a Expr<'a>, span: Span) -> Value {
        let value = self.infer(operand);
        let ty = value.ty;
        let is_struct = self
            .model
            .declaration_of(ty)
            .is_some_and(|it| it.is_struct() && it.name() != "Task");
        if ty.is_primitive() || is_struct {
            let message = format!(
                "`await` needs a task, but this gives `{}`",
                self.model.show(ty)
            );
            let diagnostic = type_error("E0814", keyword(span, "await"), message)
                .with_help("tasks come from `spawn` and from calls of async functions");
            self.report(diagnostic, false, value.fate(Fate::YieldsNothing));
        }
        Value::UNKNOWN
    }

    /// `channel.send(literal)` and `tasks.push(spawn ..)`.
    pub(super) fn channel_or_task_method(
        &mut self,
        object: &Expr<'a>,
        method: Ident<'a>,
        arguments: &[&Expr<'a>],
    ) {
        let (ExprKind::Name(name), [argument], "send" | "push") =
            (object.kind, arguments, method.name)
        else {
            return;
        };
        let sent = match (method.name, argument.kind) {
            ("send", ExprKind::String { .. }) => "string",
            ("send", ExprKind::Boolean(_)) => "boolean",
            ("push", ExprKind::Spawn(_)) => "task",
            _ => return,
        };
        let Meaning::Variable(variable) = self.meaning(name) else {
            return;
        };
        let diagnostic = match (argument.kind, variable.written) {
            (ExprKind::Spawn(_), _) if variable.is_untyped_array => type_error(
                "E0831",
                method.span,
                format!("`{name}` needs a type before it can hold tasks"),
            )
            .with_help(format!("declare it as in `let {name}: Task<int>[] = [];`")),
            (ExprKind::Spawn(operand), Some(Type::Array(element))) => {
                let (ExprKind::Lambda(lambda), Some(held)) =
                    (operand.kind, carried_by("Task", element))
                else {
                    return;
                };
                let Some(result) = lambda
                    .return_type
                    .filter(|it| payload(it.ty) != payload(held))
                else {
                    return;
                };
                let message = format!(
                    "`{name}` holds tasks that give `{held}`, but this one gives `{}`",
                    result.ty
                );
                type_error("E0836", method.span, message)
            }
            (ExprKind::String { .. } | ExprKind::Boolean(_), Some(written)) => {
                let carried = carried_by("Channel", written);
                let Some(carried) = carried.filter(|it| payload(it).is_some_and(|it| it != sent))
                else {
                    return;
                };
                type_error(
                    "E0815",
                    argument.span,
                    format!("`{name}` carries `{carried}`, but this is a `{sent}`"),
                )
            }
            _ => return,
        };
        self.report(diagnostic, !variable.is_parameter, Fate::Builds);
    }
}

fn carried_by<'t>(container: &str, ty: &'t Type) -> Option<&'t Type> {
    ty.arguments()
        .first()
        .filter(|_| ty.name() == Some(container))
}

/// How the runtime carries a value between tasks. None is as a pointer, which is how it carries all else.
fn payload(ty: &Type) -> Option<&'static str> {
    match ty.name()? {
        "Affine" | "Linear" => payload(ty.arguments().first()?),
        "void" => Some("void"),
        "number" => Some("number"),
        "int" | "i64" | "u64" | "isize" | "usize" => Some("int"),
        "string" => Some("string"),
        name => (Ty::of_primitive_name(name) == Some(Ty::BOOLEAN)).then_some("boolean"),
    }
}
