//! The `?` operator.
//!
//! `sfn` rewrites `f()?` to a `match` that binds the name `value` around the rest of the block, so a
//! later read of an earlier `value` would see the wrong one. It refuses such a block (E0841).

use sfnd_syntax::Span;
use sfnd_syntax::ast::{Expr, ExprKind, Stmt, StmtKind};

use super::{Checker, Fate, Value};
use crate::findings::{Pass, Turn, type_error};
use crate::model::{Declared, Ty};

#[derive(Default)]
pub(super) struct Tries {
    count: usize,
    /// For each read of `value`, the least height of the scope that holds its binding.
    reads: Vec<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Mark {
    tries: usize,
    reads: usize,
    scope_height: usize,
}

/// The statements of one block that hold a `?`.
pub(super) struct Hazards {
    turn: Turn,
    first_read: usize,
    statements: Vec<(Span, Mark)>,
}

impl Tries {
    pub fn mark(&self, scope_height: usize) -> Mark {
        Mark {
            tries: self.count,
            reads: self.reads.len(),
            scope_height,
        }
    }

    pub fn note_read(&mut self, binding: Option<usize>) {
        self.reads.push(binding.map_or(0, |index| index + 1));
    }

    pub fn forget_since(&mut self, mark: Mark) {
        self.reads.truncate(mark.reads);
    }
}

impl Hazards {
    #[inline]
    pub fn note(&mut self, statement: &Stmt<'_>, before: Mark, tries: &Tries) {
        if tries.count != before.tries && is_rewritten(statement) {
            self.statements.push((statement.span, before));
        }
    }
}

impl<'a> Checker<'a> {
    pub(super) fn try_operator(&mut self, operand: &'a Expr<'a>, question: Span) -> Value {
        self.tries.count += 1;
        let ty = self.infer(operand).ty;
        let returns = self.context.returns.ty;
        let parts = self.model.result_parts(ty);
        if self.is_no_result(ty) {
            let message = format!(
                "`?` needs a `Result`, but this gives `{}`",
                self.model.show(ty)
            );
            // What follows is lost, so the function then seems to end without returning.
            let is_fatal =
                self.context.block_depth == 1 && self.model.result_parts(returns).is_some();
            let fate = if is_fatal { Fate::Stops } else { Fate::Builds };
            self.report(type_error("E0810", question, message), false, fate);
        }
        if self.is_no_result(returns) {
            let message = "`?` returns an error, but this function does not return a `Result`";
            let help = "return a `Result`, or handle the error here with `match`";
            self.warn(type_error("E0811", question, message).with_help(help));
        } else if let (Some((_, found)), Some((_, expected))) =
            (parts, self.model.result_parts(returns))
            && self.model.differ(found, expected)
        {
            let (found, expected) = (self.model.show(found), self.model.show(expected));
            let message = format!(
                "`?` returns an error of type `{found}`, but this function's is `{expected}`"
            );
            self.warn(
                type_error("E0812", question, message).with_help("`?` does not convert errors"),
            );
        }
        parts.map_or(Value::UNKNOWN, |(value, _)| Value::part(value, true))
    }

    fn is_no_result(&self, ty: Ty) -> bool {
        let is_other =
            |declared: Declared<'_>| !declared.is_interface() && declared.name() != "Result";
        ty == Ty::VOID
            || ty.is_primitive()
            || self.model.is_array(ty)
            || self.model.declaration_of(ty).is_some_and(is_other)
    }

    pub(super) fn open_hazards(&mut self) -> Hazards {
        Hazards {
            turn: self.findings.take_turn(),
            first_read: self.tries.reads.len(),
            statements: Vec::new(),
        }
    }

    pub(super) fn close_hazards(&mut self, hazards: Hazards) {
        let reads = &mut self.tries.reads;
        if reads.len() == hazards.first_read {
            return;
        }
        let mut outermost = usize::MAX;
        let mut first = None;
        for &(span, mark) in hazards.statements.iter().rev() {
            outermost = reads.drain(mark.reads..).fold(outermost, usize::min);
            if outermost <= mark.scope_height {
                first = Some(span);
            }
        }
        // To the enclosing block, only the read of the outermost binding matters.
        outermost = reads
            .drain(hazards.first_read..)
            .fold(outermost, usize::min);
        reads.push(outermost);
        if let Some(span) = first.filter(|_| !self.context.is_hidden) {
            let message = "`?` would hide the variable `value` from the rest of this block";
            let diagnostic =
                type_error("E0841", span, message).with_help("give the variable another name");
            self.findings.insert(Pass::Types, hazards.turn, diagnostic);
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
