//! Blocks and statements.

use sfnd_syntax::Span;
use sfnd_syntax::ast::{self, Block, Expr, ExprKind, Pattern, Stmt, StmtKind};

use super::declarations::duplicate;
use super::values::storing;
use super::{Body, Checker, Evidence, Local, Slot, Value, Variable};
use crate::findings::{type_error, up_to};
use crate::model::Ty;

impl<'a> Checker<'a> {
    pub(super) fn block(&mut self, block: &'a Block<'a>) {
        self.branch(block);
    }

    /// Walks a block, and says whether `sfn build` is sure to generate code for its end.
    fn branch(&mut self, block: &'a Block<'a>) -> bool {
        let height = self.locals.height();
        let is_lowered = self.context.is_lowered;
        self.context.block_depth += 1;
        let mut hazards = self.open_hazards();
        self.hoist_functions(block);
        for statement in block.statements {
            self.reach(statement.span);
            let before = self.tries.mark(self.locals.height());
            self.statement(statement);
            hazards.note(statement, before, &self.tries);
        }
        self.close_hazards(hazards);
        self.context.block_depth -= 1;
        self.locals.unwind_to(height);
        std::mem::replace(&mut self.context.is_lowered, is_lowered)
    }

    fn loop_body(&mut self, body: &'a Block<'a>) {
        self.within(
            |context| context.in_loop = true,
            |checker| checker.block(body),
        );
    }

    fn hoist_functions(&mut self, block: &'a Block<'a>) {
        let height = self.locals.height();
        for statement in block.statements {
            if let StmtKind::Function(function) = statement.kind {
                let name = function.name;
                if self.locals.is_bound_above(height, name.name) {
                    self.reject(duplicate(name, name.span));
                } else {
                    let declared = self.model.nested_function(function);
                    self.locals.bind(name.name, Local::Function(declared));
                }
            }
        }
    }

    fn statement(&mut self, statement: &'a Stmt<'a>) {
        match statement.kind {
            StmtKind::Let(variable) => {
                let bound = self.variable(variable);
                self.locals.bind(variable.name.name, Local::Variable(bound));
            }
            StmtKind::Function(function) => self.nested_function(function),
            StmtKind::Expr(expression) => _ = self.infer(expression),
            StmtKind::Return(value) => {
                match value {
                    Some(value) => self.returned(value, statement.span),
                    None => self.bare_return(statement.span),
                }
                self.context.is_lowered = false;
            }
            StmtKind::Throw(value) => {
                self.infer(value);
                self.context.is_lowered = false;
            }
            StmtKind::Break => self.loop_exit("break", statement.span),
            StmtKind::Continue => self.loop_exit("continue", statement.span),
            StmtKind::Assert(condition) => {
                self.bare_assert(condition, statement.span);
                self.infer(condition);
            }
            StmtKind::If {
                branches,
                otherwise,
            } => {
                let mut goes_on = false;
                for branch in branches {
                    self.infer(branch.condition);
                    goes_on |= self.branch(&branch.body);
                }
                goes_on |= otherwise.is_none_or(|body| self.branch(body));
                self.context.is_lowered &= goes_on;
            }
            StmtKind::While { condition, body } => {
                let value = self.infer(condition);
                self.used(condition, value, true);
                self.loop_body(body);
            }
            StmtKind::For {
                target,
                iterable,
                body,
            } => self.for_loop(target, iterable, body),
            StmtKind::Match { scrutinee, arms } => {
                let subject = self.infer(scrutinee);
                for arm in arms {
                    let height = self.locals.height();
                    self.arm_pattern(&arm.pattern, subject);
                    arm.guard
                        .into_iter()
                        .for_each(|guard| _ = self.infer(guard));
                    self.block(&arm.body);
                    self.locals.unwind_to(height);
                }
            }
            StmtKind::With { clauses, body } => self.head_and_body(
                |checker| clauses.iter().for_each(|clause| _ = checker.infer(clause)),
                |checker, ()| checker.block(body),
            ),
            StmtKind::Try {
                body,
                catch,
                finally,
            } => {
                self.block(body);
                if let Some(catch) = catch {
                    let height = self.locals.height();
                    catch
                        .name
                        .into_iter()
                        .for_each(|name| self.bind(name, Value::UNKNOWN));
                    self.block(&catch.body);
                    self.locals.unwind_to(height);
                }
                finally.into_iter().for_each(|body| self.block(body));
            }
            StmtKind::Loop(body) => self.loop_body(body),
            StmtKind::Routine(body) | StmtKind::Unsafe(body) | StmtKind::Block(body) => {
                self.block(body)
            }
            StmtKind::Error => {}
        }
    }

    pub(super) fn variable(&mut self, variable: &'a ast::Let<'a>) -> Variable<'a> {
        let anchor = up_to(variable.span, variable.name);
        let annotated = variable.annotation.map(|it| self.annotated(it.ty));
        let slot = annotated.map_or(Slot::ANY, Variable::slot);
        let value = variable
            .value
            .map_or(Value::UNKNOWN, |it| self.needed(it, slot));
        if let Some(annotation) = &variable.annotation {
            self.annotation(annotation, anchor);
        }
        if let Some(initialiser) = variable.value {
            self.object_target(initialiser, slot, anchor);
            self.generic_constructor(initialiser, slot);
            self.fits(value, slot, variable.value_span, storing(value));
            self.needing(true, |checker| {
                checker.used(initialiser, value, !checker.context.in_lambda)
            });
        }
        annotated.unwrap_or_else(|| match variable.value.map(|it| it.kind) {
            Some(ExprKind::Array(elements)) => Variable {
                value: Value::new(value.ty, Evidence::Annotated),
                is_untyped_array: elements.is_empty(),
                ..Variable::inferred(value.ty)
            },
            _ if value.ty == Ty::VOID => Variable::inferred(Ty::UNKNOWN),
            _ => Variable::holding(value),
        })
    }

    fn returned(&mut self, expression: &'a Expr<'a>, statement: Span) {
        let slot = self.context.returns;
        let yields = slot.ty != Ty::VOID && slot.written.is_some();
        let value = self.needing(yields, |checker| checker.expression(expression, slot));
        if self.context.body == Body::Test {
            return;
        }
        self.object_target(expression, slot, statement);
        self.fits(value, slot, statement, storing(value));
        // `return nothing();` is a common way to leave early, and only `sfn check` minds it.
        let sfn_checks = !self.context.in_lambda;
        if yields || (sfn_checks && self.sfn_knows_void(expression, value)) {
            self.needing(yields, |checker| {
                checker.used(expression, value, sfn_checks)
            });
        }
    }

    fn for_loop(&mut self, target: &'a Pattern<'a>, iterable: &'a Expr<'a>, body: &'a Block<'a>) {
        self.head_and_body(
            |checker| checker.infer(iterable),
            |checker, sequence| {
                let element = match iterable.kind {
                    ExprKind::Range { .. } => Value::new(Ty::FLOAT, Evidence::Counter),
                    _ => checker.element(sequence),
                };
                let height = checker.locals.height();
                checker.bind_pattern(target, element);
                checker.loop_body(body);
                checker.locals.unwind_to(height);
            },
        );
    }

    fn nested_function(&mut self, function: &'a ast::Function<'a>) {
        if self.context.body == Body::Test {
            let message = format!("`{}` cannot be declared inside a test", function.name.name);
            self.reject(
                type_error("E0001", function.name.span, message)
                    .with_help("`sfn` takes it for a second declaration; move it to the top level"),
            );
        }
        let reads = self.tries.mark(0);
        self.scoped(|checker| {
            let is_hidden = checker.context.is_hidden;
            checker.context.is_hidden |= checker.context.in_lambda;
            checker.signature(function);
            checker.context.is_hidden = is_hidden;
            checker.function_body(function, Ty::UNKNOWN);
        });
        self.tries.forget_since(reads);
    }
}
