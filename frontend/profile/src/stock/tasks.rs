//! What `sfn check` asks of tasks and channels, by how their types are written.

use sfnd_rules::Context;
use sfnd_rules::wording::keyword;
use sfnd_semantics::{LocalKind, Ty};
use sfnd_syntax::Type;
use sfnd_syntax::ast::{self, Expr, ExprKind};

use super::Stock;
use crate::verdict::Verdict;

impl<'a> Stock<'_, 'a> {
    pub(super) fn spawn(
        &self,
        context: &mut Context<'_, 'a>,
        spawn: &Expr<'a>,
        operand: &Expr<'a>,
    ) {
        if matches!(operand.kind, ExprKind::Lambda(lambda) if lambda.return_type.is_none()) {
            self.reports
                .report(context, Verdict::rejected("E0813"), |writer| {
                    (writer.at(
                        keyword(spawn.span, "spawn"),
                        "a spawned lambda must say what it returns",
                    ))
                    .with_help("add a return type, even if it is `-> void`")
                });
        }
    }

    /// `channel.send(literal)` and `tasks.push(spawn ..)`.
    #[inline]
    pub(super) fn channel_or_task_method(&self, context: &mut Context<'_, 'a>, call: &Expr<'a>) {
        let ExprKind::Call {
            callee,
            arguments: &[argument],
            ..
        } = call.kind
        else {
            return;
        };
        let ExprKind::Member { object, member } = callee.kind else {
            return;
        };
        let sent = match (member.name, argument.kind) {
            ("send", ExprKind::String { .. }) => "string",
            ("send", ExprKind::Boolean(_)) => "boolean",
            ("push", ExprKind::Spawn(_)) => "task",
            _ => return,
        };
        let Some(local) = context.semantics.local(object) else {
            return;
        };
        let (name, written) = (
            local.name.name,
            self.sfn.annotation_of(context.semantics.resolution(object)),
        );
        let is_untyped_array = matches!(local.kind, LocalKind::Let(ast::Let { annotation: None, value: Some(it), .. })
            if matches!(it.kind, ExprKind::Array([])));
        let (code, span, message, help) = match (argument.kind, written) {
            (ExprKind::Spawn(_), _) if is_untyped_array => (
                "E0831",
                member.span,
                format!("`{name}` needs a type before it can hold tasks"),
                Some(format!("declare it as in `let {name}: Task<int>[] = [];`")),
            ),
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
                ("E0836", member.span, message, None)
            }
            (ExprKind::String { .. } | ExprKind::Boolean(_), Some(written)) => {
                let carried = carried_by("Channel", written);
                let Some(carried) = carried.filter(|it| payload(it).is_some_and(|it| it != sent))
                else {
                    return;
                };
                (
                    "E0815",
                    argument.span,
                    format!("`{name}` carries `{carried}`, but this is a `{sent}`"),
                    None,
                )
            }
            _ => return,
        };
        let verdict =
            Verdict::tolerated(code).seen_if(!matches!(local.kind, LocalKind::Parameter(_)));
        self.reports.report(context, verdict, |writer| {
            let mut diagnostic = writer.at(span, message);
            diagnostic.help = help;
            diagnostic
        });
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
        name => (Ty::primitive(name) == Some(Ty::Boolean)).then_some("boolean"),
    }
}
