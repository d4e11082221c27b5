//! Blocks and statements. Each says whether control can pass its end, which narrowing needs.

use sfnd_syntax::Span;
use sfnd_syntax::ast::{self, Block, Branch, Expr, ExprKind, Stmt, StmtKind};

use super::Inference;
use super::narrowing::Path;
use crate::{Home, LocalId, LocalKind, Resolution, Ty};

impl<'a> Inference<'a> {
    pub(super) fn block(&mut self, block: &'a Block<'a>) -> bool {
        self.scoped(|this| {
            let mut next_function = this.hoist_functions(block);
            let mut completes = true;
            for statement in block.statements {
                completes &= this.statement(statement, block.span.end, &mut next_function);
            }
            completes
        })
    }

    /// A block that may or may not run: what it shows is taken back, and handed to the caller.
    pub(super) fn branch(&mut self, mark: usize, block: &'a Block<'a>) -> Option<Path<'a>> {
        let completes = self.block(block);
        let path = self.facts.take_since(mark);
        completes.then_some(path)
    }

    /// The same, where nothing that it shows holds afterwards.
    fn aside(&mut self, mark: usize, block: &'a Block<'a>) -> bool {
        let completes = self.block(block);
        self.facts.forget_since(mark);
        completes
    }

    /// A nested function can be called before its declaration. Gives the id of the first.
    fn hoist_functions(&mut self, block: &'a Block<'a>) -> LocalId {
        let (first, height) = (self.result.locals.len() as u32, self.values.height());
        for statement in block.statements {
            if let StmtKind::Function(function) = statement.kind {
                let declared = self.model().nested_function(function);
                let ty = declared.defined_function().map_or(Ty::Unknown, |it| {
                    self.model()
                        .nested_signature(it, &|name| self.type_parameter(name))
                });
                let kind = LocalKind::Function(function, declared);
                self.declare_unique(function.name, kind, ty, block.span, height);
            }
        }
        LocalId(first)
    }

    fn statement(
        &mut self,
        statement: &'a Stmt<'a>,
        block_end: u32,
        next_function: &mut LocalId,
    ) -> bool {
        self.decorators(statement.decorators);
        let mark = self.facts.mark();
        match statement.kind {
            StmtKind::Let(variable) => {
                let ty = self.variable(variable);
                let scope = Span::new(statement.span.end, block_end);
                let id = self.declare(variable.name, LocalKind::Let(variable), ty, scope);
                variable
                    .value
                    .into_iter()
                    .for_each(|it| self.initialised(id, it));
            }
            StmtKind::Function(function) => {
                if let LocalKind::Function(_, declared) = self.result[*next_function].kind
                    && let Some(signature) = declared.defined_function()
                {
                    self.function(function, signature, declared.home);
                }
                next_function.0 += 1;
            }
            StmtKind::Expr(expression) => {
                self.infer(expression);
                return !self.ends_the_process(expression);
            }
            StmtKind::Return(value) => {
                let ty = value.map_or(Ty::Void, |it| self.check(it, self.function.returns));
                let returned = self.function.returned.map_or(ty, |it| self.common(it, ty));
                self.function.returned = Some(returned);
                return false;
            }
            StmtKind::Throw(value) => {
                self.infer(value);
                return false;
            }
            StmtKind::Break | StmtKind::Continue => return false,
            StmtKind::Assert(condition) => {
                self.check(condition, Ty::Boolean);
                self.assume(condition, true);
                return !matches!(condition.kind, ExprKind::Boolean(false));
            }
            StmtKind::If {
                branches,
                otherwise,
            } => return self.branches(branches, otherwise),
            StmtKind::While { condition, body } => {
                self.check(condition, Ty::Boolean);
                self.assume(condition, true);
                self.aside(mark, body);
            }
            StmtKind::For {
                target,
                iterable,
                body,
            } => self.scoped(|this| {
                let element = this.infer(iterable).element();
                this.loop_target(target, iterable, element, body.span);
                this.aside(mark, body);
            }),
            StmtKind::Match { scrutinee, arms } => return self.arms(scrutinee, arms),
            StmtKind::With { clauses, body } => {
                clauses.iter().for_each(|it| _ = self.infer(it));
                return self.block(body);
            }
            StmtKind::Try {
                body,
                catch,
                finally,
            } => {
                let mut completes = self.aside(mark, body);
                if let Some(catch) = catch {
                    completes |= self.scoped(|this| {
                        if let Some(name) = catch.name {
                            this.declare(name, LocalKind::Thrown, Ty::String, catch.body.span);
                        }
                        this.aside(this.facts.mark(), &catch.body)
                    });
                }
                return finally.is_none_or(|it| self.block(it)) && completes;
            }
            StmtKind::Loop(body) => _ = self.aside(mark, body),
            StmtKind::Routine(body) | StmtKind::Unsafe(body) | StmtKind::Block(body) => {
                return self.block(body);
            }
            StmtKind::Error => {}
        }
        true
    }

    /// The type of a variable: its annotation's, or its initialiser's before any narrowing.
    pub(super) fn variable(&mut self, variable: &'a ast::Let<'a>) -> Ty<'a> {
        let written = self.optional_annotation(&variable.annotation);
        let value = variable.value.map(|value| {
            self.check(value, written.unwrap_or(Ty::Unknown));
            self.result.widened_ty(value)
        });
        match (written, value) {
            (Some(written), Some(value)) => completed(written, value),
            (Some(written), None) => written,
            (None, None | Some(Ty::Void | Ty::Null | Ty::Static(_))) => Ty::Unknown,
            (None, Some(value)) => value,
        }
    }

    fn branches(&mut self, branches: &'a [Branch<'a>], otherwise: Option<&'a Block<'a>>) -> bool {
        let (start, mut paths) = (self.facts.mark(), Vec::new());
        for branch in branches {
            self.check(branch.condition, Ty::Boolean);
            let mark = self.facts.mark();
            self.assume(branch.condition, true);
            if let Some(path) = self.branch(mark, &branch.body) {
                paths.push(self.facts.leading_to(start, path));
            }
            self.assume(branch.condition, false);
        }
        paths.extend(match otherwise {
            Some(block) => self.branch(start, block),
            None => Some(self.facts.take_since(start)),
        });
        self.facts.join(paths)
    }

    /// `process.exit(..)`
    fn ends_the_process(&self, expression: &Expr<'_>) -> bool {
        matches!(expression.kind, ExprKind::Call { callee, .. }
            if matches!(self.result.resolution(callee), Resolution::Member(it)
                if it.owner.home == Home::Builtin && it.name() == "exit"))
    }
}

/// `Channel` with no element type takes that of its initialiser.
fn completed<'a>(written: Ty<'a>, value: Ty<'a>) -> Ty<'a> {
    match (written, value) {
        (Ty::Channel(Ty::Unknown), Ty::Channel(_)) => value,
        _ => written,
    }
}
