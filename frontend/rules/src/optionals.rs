//! An optional is tested before it is used.

use sfnd_semantics::{Fit, LocalKind, Resolution, Ty};
use sfnd_syntax::Diagnostic;
use sfnd_syntax::ast::{BinaryOperator, Block, Expr, ExprKind, Let, Stmt, StmtKind};

use crate::calls::called_name;
use crate::wording::Writer;
use crate::{Context, Role, slots};

pub enum Problem<'a> {
    Untested(&'a Expr<'a>),
}

#[inline]
pub(crate) fn value<'a>(context: &mut Context<'_, 'a>, value: &'a Expr<'a>, role: Role<'a>) {
    let semantics = context.semantics;
    let ty @ Ty::Optional(_) = semantics.ty(value) else {
        return;
    };
    let is_used = match role {
        Role::Receiver { member } => matches!(semantics.resolution(member), Resolution::Member(_)),
        Role::Callee { .. } | Role::Iterated => true,
        Role::Operand { parent } => match parent.kind {
            ExprKind::Binary { operator, .. } => !matches!(
                operator,
                BinaryOperator::Equal
                    | BinaryOperator::NotEqual
                    | BinaryOperator::And
                    | BinaryOperator::Or
            ),
            ExprKind::Index { .. } => true,
            _ => false,
        },
        _ => {
            slots::is_slot(role)
                && semantics.model.fit(ty, semantics.expected(value)) == Fit::IfPresent
        }
    };
    // One test would settle all the uses of a variable, so only the first is reported.
    let is_first = |context: &mut Context<'_, 'a>| match semantics.local(value) {
        Some(local) => context
            .reported_locals
            .insert((local.name.span, Reason::Untested)),
        None => true,
    };
    if is_used && !is_flagged(context, value) && is_first(context) {
        context.report(Problem::Untested(value));
    }
}

/// Notes a test for null whose outcome is kept in a boolean, which narrowing does not follow.
pub(crate) fn note_flag<'a>(context: &mut Context<'_, 'a>, statement: &'a Stmt<'a>) {
    let sets_flag = |block: &Block<'_>| {
        block.statements.iter().any(|it| {
            matches!(it.kind, StmtKind::Expr(&Expr { kind: ExprKind::Assign { value, .. }, .. })
                if matches!(value.kind, ExprKind::Boolean(_)))
        })
    };
    match statement.kind {
        StmtKind::If {
            branches,
            otherwise,
        } if otherwise.is_some_and(sets_flag) || branches.iter().any(|it| sets_flag(&it.body)) => {
            branches
                .iter()
                .for_each(|it| note_tests(context, it.condition));
        }
        StmtKind::Let(&Let {
            value: Some(value), ..
        })
        | StmtKind::Expr(&Expr {
            kind: ExprKind::Assign { value, .. },
            ..
        }) => note_tests(context, value),
        _ => {}
    }
}

fn note_tests<'a>(context: &mut Context<'_, 'a>, condition: &'a Expr<'a>) {
    if let ExprKind::Binary {
        operator,
        left,
        right,
        ..
    } = condition.kind
    {
        match (operator, right.kind) {
            (BinaryOperator::And | BinaryOperator::Or, _) => [left, right]
                .into_iter()
                .for_each(|it| note_tests(context, it)),
            (_, ExprKind::Null) => _ = context.flagged.insert(called_name(left).name),
            _ => {}
        }
    }
}

fn is_flagged(context: &Context<'_, '_>, value: &Expr<'_>) -> bool {
    let source = match context.semantics.local(value).map(|it| it.kind) {
        Some(LocalKind::Let(it)) => it.value,
        _ => None,
    };
    [Some(value), source]
        .into_iter()
        .flatten()
        .any(|it| context.flagged.contains(called_name(it).name))
}

/// Why a local has been reported.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Reason {
    Untested,
    Assigned,
}

impl<'a> Problem<'a> {
    pub(crate) fn describe(&self, writer: &Writer<'_, 'a>) -> Diagnostic {
        let Problem::Untested(value) = *self;
        let ty = writer.semantics.ty(value);
        let message = format!(
            "this `{ty}` is used as `{}`, but it may be null",
            ty.present()
        );
        let diagnostic = writer
            .at(value.span, message)
            .with_help("test it first, with `!= null`");
        writer.with_declaration(diagnostic, value)
    }
}
