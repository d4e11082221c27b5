//! The walk through blocks, statements and patterns.

use sfnd_semantics::Ty;
use sfnd_syntax::ast::{Block, Expr, Pattern, PatternKind, Stmt, StmtKind};

use super::{Condition, Role, Rule, Walker};

impl<'a, R: Rule<'a>> Walker<'_, '_, 'a, R> {
    /// Says whether its end is dead code.
    pub(super) fn block(&mut self, block: &'a Block<'a>) -> bool {
        let (was_dead, is_last) = (self.context.site.is_dead, self.context.site.is_last);
        self.context.site.block_depth += 1;
        for (statement, count) in block.statements.iter().zip(1..) {
            self.context.site.is_last = is_last && count == block.statements.len();
            if self.enter(statement.span) {
                self.rules.statement(self.context, statement);
                self.statement(statement);
            }
        }
        self.context.site.is_last = is_last;
        self.rules.block_end(self.context, block);
        self.context.site.block_depth -= 1;
        std::mem::replace(&mut self.context.site.is_dead, was_dead)
    }

    fn statement(&mut self, statement: &'a Stmt<'a>) {
        let condition = Role::Condition;
        match statement.kind {
            StmtKind::Let(variable) => self.variable(variable),
            StmtKind::Function(function) => {
                self.signature(function);
                self.body(function);
            }
            StmtKind::Expr(value) => self.expression(value, Role::Statement),
            StmtKind::Return(value) => {
                let returns = self.context.site.returns;
                let is_kept =
                    returns.is_some_and(|it| self.context.semantics.annotation(it) != Ty::Void);
                value
                    .into_iter()
                    .for_each(|it| self.kept(is_kept, it, Role::Returned(statement)));
                self.context.site.is_dead = true;
            }
            StmtKind::Throw(value) => {
                self.expression(value, Role::Thrown);
                self.context.site.is_dead = true;
            }
            StmtKind::Break | StmtKind::Continue => self.context.site.is_dead = true,
            StmtKind::Assert(test) => self.expression(test, condition(Condition::Assert)),
            StmtKind::If {
                branches,
                otherwise,
            } => {
                let mut all_leave = true;
                for branch in branches {
                    self.expression(branch.condition, condition(Condition::If));
                    all_leave &= self.block(&branch.body);
                }
                all_leave &= otherwise.is_some_and(|body| self.block(body));
                self.context.site.is_dead |= all_leave;
            }
            StmtKind::While {
                condition: test,
                body,
            } => {
                self.expression(test, condition(Condition::While));
                self.loop_body(body);
            }
            StmtKind::For {
                target,
                iterable,
                body,
            } => {
                self.head(statement, iterable, Role::Iterated);
                self.pattern(target);
                let broken =
                    matches!(target.kind, PatternKind::Error { .. }).then_some(target.span);
                self.within(
                    |site| site.broken_pattern = broken.or(site.broken_pattern),
                    |this| this.loop_body(body),
                );
            }
            StmtKind::Match { scrutinee, arms } => {
                self.expression(scrutinee, Role::Matched);
                for arm in arms {
                    self.pattern(&arm.pattern);
                    (arm.guard.into_iter())
                        .for_each(|it| self.expression(it, condition(Condition::Guard)));
                    self.block(&arm.body);
                }
            }
            StmtKind::With { clauses, body } => {
                clauses
                    .iter()
                    .for_each(|it| self.head(statement, it, Role::Clause));
                self.block(body);
            }
            StmtKind::Try {
                body,
                catch,
                finally,
            } => {
                let blocks = [Some(body), catch.map(|it| &it.body), finally];
                blocks
                    .into_iter()
                    .flatten()
                    .for_each(|it| _ = self.block(it));
            }
            StmtKind::Loop(body) => self.loop_body(body),
            StmtKind::Unsafe(body) | StmtKind::Routine(body) | StmtKind::Block(body) => {
                _ = self.block(body)
            }
            StmtKind::Error => {}
        }
    }

    fn head(&mut self, statement: &Stmt<'_>, head: &'a Expr<'a>, role: Role<'a>) {
        self.within(
            |site| site.head_of = Some(statement.span),
            |this| this.expression(head, role),
        );
    }

    fn loop_body(&mut self, body: &'a Block<'a>) {
        self.within(
            |site| (site.in_loop, site.is_last) = (true, false),
            |this| _ = this.block(body),
        );
    }

    fn pattern(&mut self, pattern: &'a Pattern<'a>) {
        if self.context.semantics.module.contains_error(pattern.span) {
            return;
        }
        self.within(
            |site| site.in_pattern = true,
            |this| {
                if let PatternKind::Value(value) = pattern.kind {
                    this.expression(value, Role::Pattern);
                }
                this.rules.pattern(this.context, pattern);
            },
        );
    }
}
