//! An optional is tested before it is used.

use rustc_hash::FxHashSet;
use sfnd_semantics::{Fit, LocalKind, Resolution, Ty};
use sfnd_syntax::Diagnostic;
use sfnd_syntax::ast::{BinaryOperator, Expr, ExprKind};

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

/// What the declaration in hand has tested for null so far. Narrowing does not follow a test whose
/// outcome is kept in a boolean, so where there are such flags any earlier test is trusted.
#[derive(Default)]
pub(crate) struct Tests<'a> {
    /// The last name of each optional.
    names: FxHashSet<&'a str>,
    has_flags: bool,
}

impl Tests<'_> {
    pub fn clear(&mut self) {
        self.names.clear();
        self.has_flags = false;
    }
}

#[inline]
pub(crate) fn note_test<'a>(
    context: &mut Context<'_, 'a>,
    expression: &'a Expr<'a>,
    role: Role<'a>,
) {
    let is_stored = matches!(role, Role::Assigned { .. } | Role::Initialiser(_));
    match (expression.kind, role) {
        (ExprKind::Null, Role::Operand { parent }) => {
            if let ExprKind::Binary { left, .. } = parent.kind {
                context.null_tests.names.insert(called_name(left).name);
            }
        }
        (ExprKind::Boolean(_), Role::Assigned { .. }) => context.null_tests.has_flags = true,
        (ExprKind::Binary { .. }, _) if is_stored => {
            context.null_tests.has_flags |= context.semantics.ty(expression) == Ty::Boolean;
        }
        _ => {}
    }
}

fn is_flagged<'a>(context: &Context<'_, 'a>, value: &'a Expr<'a>) -> bool {
    let source = |it: &&'a Expr<'a>| match context.semantics.local(it)?.kind {
        LocalKind::Let(it) => it.value,
        _ => None,
    };
    let mut copies = std::iter::successors(Some(value), source).take(4);
    context.null_tests.has_flags
        && copies.any(|it| context.null_tests.names.contains(called_name(it).name))
}

/// Why a local has been reported.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Reason {
    Untested,
    Assigned,
    Unbound,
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
