//! `sfn` rewrites `f()?` to a `match` that binds the name `value` around the rest of the block, so a
//! later read of an earlier `value` would see the wrong one. It refuses such a block.

use sfnd_rules::{Context, Order};
use sfnd_semantics::Resolution;
use sfnd_syntax::ast::{Block, Expr, ExprKind, Stmt, StmtKind};

use super::Stock;
use crate::verdict::{Verdict, is_checked};

/// For each read of `value`, where it is and from where the variable is in scope.
#[derive(Default)]
pub(super) struct Reads(Vec<(u32, u32)>);

impl Reads {
    pub fn note(&mut self, context: &Context<'_, '_>, name: &Expr<'_>) {
        let since = match context.semantics.resolution(name) {
            _ if !is_checked(&context.site) => return,
            Resolution::Uncapturable(_) => return,
            Resolution::Local(id) => context.semantics[id].scope.start,
            _ => 0,
        };
        self.0.push((name.span.start, since));
    }
}

impl<'a> Stock<'_, 'a> {
    #[inline]
    pub(super) fn try_hides_value(&mut self, context: &mut Context<'_, 'a>, block: &'a Block<'a>) {
        let reads = &mut self.reads_of_value.0;
        let (mut earliest, mut first) = (u32::MAX, None);
        if reads.last().is_none_or(|it| it.0 < block.span.start) {
            return;
        }
        for statement in block.statements.iter().rev() {
            while let Some((_, since)) = reads.pop_if(|it| it.0 >= statement.span.start) {
                earliest = earliest.min(since);
            }
            if earliest <= statement.span.start && is_rewritten(statement) {
                first = Some(statement.span);
            }
        }
        // To the enclosing block, only the read of the outermost variable matters.
        reads.push((block.span.start, earliest));
        if let Some(span) = first.filter(|_| is_checked(&context.site)) {
            let order = Order {
                offset: block.span.start,
                sequence: 0,
            };
            self.reports
                .add(&context.site, order, Verdict::rejected("E0841"), |writer| {
                    (writer.at(
                        span,
                        "`?` would hide the variable `value` from the rest of this block",
                    ))
                    .with_help("give the variable another name")
                });
        }
    }
}

fn is_rewritten(statement: &Stmt<'_>) -> bool {
    match statement.kind {
        StmtKind::Let(variable) => variable.value.is_some_and(lifts_try),
        StmtKind::Expr(head)
        | StmtKind::Return(Some(head))
        | StmtKind::Throw(head)
        | StmtKind::Assert(head)
        | StmtKind::For { iterable: head, .. } => lifts_try(head),
        StmtKind::If { branches, .. } => branches.first().is_some_and(|it| lifts_try(it.condition)),
        StmtKind::With { clauses, .. } => clauses.iter().any(|it| lifts_try(it)),
        _ => false,
    }
}

/// Whether there is a `?` at a place from which `sfn` lifts it out of the statement.
fn lifts_try(expression: &Expr<'_>) -> bool {
    use ExprKind::*;
    match expression.kind {
        Try { .. } => true,
        Unary { .. }
        | Binary { .. }
        | Member { .. }
        | Call { .. }
        | Index { .. }
        | Array(_)
        | Object(_)
        | Struct(_)
        | Range { .. }
        | Cast { .. } => {
            let mut found = false;
            expression.for_each_child(|child| found = found || lifts_try(child));
            found
        }
        _ => false,
    }
}
