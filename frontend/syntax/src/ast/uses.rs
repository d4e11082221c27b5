//! Which bare names a module's code needs something from, beyond naming a type.

use super::{Block, Expr, ExprKind, ItemKind, Module, StmtKind};

/// Each use once, in no particular order. Scopes are not looked at.
#[derive(Debug, Default)]
pub struct Uses<'a> {
    pub called: Vec<&'a str>,
    /// Read as a value, or built by a struct literal.
    pub evaluated: Vec<&'a str>,
}

impl<'a> Module<'a> {
    pub fn uses(&self) -> Uses<'a> {
        let mut uses = Uses::default();
        for item in self.items {
            match item.kind {
                ItemKind::Function(function) => uses.block(&function.body),
                ItemKind::Struct(it) => it.methods.iter().for_each(|it| uses.block(&it.body)),
                ItemKind::Global(global) => uses.expressions(global.value),
                ItemKind::Test(test) => uses.block(&test.body),
                _ => {}
            }
        }
        uses
    }
}

impl<'a> Uses<'a> {
    fn block(&mut self, block: &Block<'a>) {
        for statement in block.statements {
            match statement.kind {
                StmtKind::Let(binding) => self.expressions(binding.value),
                StmtKind::Function(function) => self.block(&function.body),
                StmtKind::Expr(it) | StmtKind::Throw(it) | StmtKind::Assert(it) => {
                    self.expression(it)
                }
                StmtKind::Return(value) => self.expressions(value),
                StmtKind::If {
                    branches,
                    otherwise,
                } => {
                    branches
                        .iter()
                        .for_each(|it| self.guarded([it.condition], &it.body));
                    otherwise.into_iter().for_each(|it| self.block(it));
                }
                StmtKind::While {
                    condition: head,
                    body,
                }
                | StmtKind::For {
                    iterable: head,
                    body,
                    ..
                } => {
                    self.guarded([head], body);
                }
                StmtKind::Match { scrutinee, arms } => {
                    self.expression(scrutinee);
                    arms.iter()
                        .for_each(|arm| self.guarded(arm.guard, &arm.body));
                }
                StmtKind::With { clauses, body } => self.guarded(clauses.iter().copied(), body),
                StmtKind::Try {
                    body,
                    catch,
                    finally,
                } => {
                    let blocks = [Some(body), catch.map(|it| &it.body), finally];
                    blocks.into_iter().flatten().for_each(|it| self.block(it));
                }
                StmtKind::Loop(it)
                | StmtKind::Routine(it)
                | StmtKind::Unsafe(it)
                | StmtKind::Block(it) => {
                    self.block(it);
                }
                StmtKind::Break | StmtKind::Continue | StmtKind::Error => {}
            }
        }
    }

    fn guarded(&mut self, head: impl IntoIterator<Item = &'a Expr<'a>>, body: &Block<'a>) {
        self.expressions(head);
        self.block(body);
    }

    fn expressions(&mut self, expressions: impl IntoIterator<Item = &'a Expr<'a>>) {
        expressions.into_iter().for_each(|it| self.expression(it));
    }

    fn expression(&mut self, expression: &Expr<'a>) {
        match expression.kind {
            ExprKind::Name(name) => self.evaluated.push(name),
            ExprKind::Struct(literal) => self
                .evaluated
                .extend(literal.path.first().map(|it| it.name)),
            ExprKind::Lambda(lambda) => self.block(&lambda.body),
            ExprKind::Call {
                callee, arguments, ..
            } => {
                if let Some(function) = callee.as_name() {
                    self.called.push(function.name);
                    return self.expressions(arguments.iter().copied());
                }
            }
            _ => {}
        }
        expression.for_each_child(|child| self.expression(child));
    }
}
