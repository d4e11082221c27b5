//! Statements, as they move values and open scopes.

use sfnd_semantics::Ty;
use sfnd_syntax::ast::{self, Block, Branch, Pattern, PatternKind, Stmt, StmtKind};

use super::expressions::{Use, anchor};
use super::flow::Changes;
use super::{Held, State, Tracker};

impl<'a> Tracker<'_, 'a> {
    pub(super) fn statements(&mut self, block: &'a Block<'a>) {
        for statement in block.statements {
            if let StmtKind::Function(function) = statement.kind {
                self.handles.declare_nested(function);
            }
        }
        block.statements.iter().for_each(|it| self.statement(it));
    }

    fn block(&mut self, block: &'a Block<'a>) -> Changes<'a> {
        self.nested(|tracker| tracker.statements(block))
    }

    fn inline_block(&mut self, block: &'a Block<'a>) {
        let changes = self.block(block);
        self.keep(changes);
    }

    fn statement(&mut self, statement: &'a Stmt<'a>) {
        match statement.kind {
            StmtKind::Let(variable) => self.variable(variable),
            StmtKind::Function(function) if !function.is_unsafe => self.function(function),
            StmtKind::Expr(value) | StmtKind::Throw(value) | StmtKind::Assert(value) => {
                _ = self.read(value)
            }
            StmtKind::Return(Some(value)) => {
                let held = self.visit(value, Use::Move);
                if held.nursery.is_some() {
                    self.report_escape(held, anchor(value), None);
                }
            }
            StmtKind::If {
                branches,
                otherwise,
            } => self.branches(branches, otherwise),
            StmtKind::Loop(body) => {
                self.repeat(may_turn_again(body), |tracker| tracker.statements(body))
            }
            StmtKind::While { condition, body } => self.repeat(may_turn_again(body), |tracker| {
                tracker.read(condition);
                tracker.statements(body);
            }),
            StmtKind::For {
                target,
                iterable,
                body,
            } => {
                let sequence = self.visit(iterable, Use::Move).with(Held::NOTHING);
                let element = Held {
                    ty: sequence.ty.element(),
                    ..sequence
                };
                self.repeat(may_turn_again(body), |tracker| {
                    tracker.pattern(target, element);
                    tracker.statements(body);
                });
            }
            StmtKind::Match { scrutinee, arms } => {
                let subject = self.read(scrutinee).with(Held::NOTHING);
                let paths = arms.iter().map(|arm| {
                    self.nested(|tracker| {
                        tracker.pattern(&arm.pattern, subject);
                        arm.guard
                            .into_iter()
                            .for_each(|guard| _ = tracker.read(guard));
                        tracker.statements(&arm.body);
                    })
                });
                let paths = paths.collect();
                self.join(paths);
            }
            StmtKind::With { clauses, body } => {
                clauses.iter().for_each(|clause| _ = self.read(clause));
                self.inline_block(body);
            }
            StmtKind::Try {
                body,
                catch,
                finally,
            } => {
                self.inline_block(body);
                if let Some(catch) = catch {
                    let caught = self.nested(|tracker| {
                        catch
                            .name
                            .into_iter()
                            .for_each(|name| tracker.bind(name, name.span, Held::NOTHING));
                        tracker.statements(&catch.body);
                    });
                    self.join(vec![Changes::new(), caught]);
                }
                finally.into_iter().for_each(|body| self.inline_block(body));
            }
            StmtKind::Routine(body) => self.nursery(body),
            StmtKind::Block(body) => self.inline_block(body),
            // Nothing in it is checked or counted, but a lambda around it still captures what it names.
            StmtKind::Unsafe(body) => self.muted(|tracker| _ = tracker.block(body)),
            StmtKind::Function(_)
            | StmtKind::Return(None)
            | StmtKind::Break
            | StmtKind::Continue
            | StmtKind::Error => {}
        }
    }

    pub(super) fn muted<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.is_muted, true);
        let result = walk(self);
        self.is_muted = outer;
        result
    }

    fn variable(&mut self, variable: &'a ast::Let<'a>) {
        let held = self.initial_value(variable);
        let aliases = variable
            .value
            .map(|it| self.aliases_of(it, held.ty))
            .unwrap_or_default();
        self.bind(variable.name, variable.span, held);
        let index = self.holders.height() - 1;
        self.holders[index].aliases = aliases;
    }

    pub(super) fn initial_value(&mut self, variable: &'a ast::Let<'a>) -> Held<'a> {
        let value = variable
            .value
            .map_or(Held::NOTHING, |it| self.visit(it, Use::Bind));
        let Some(annotation) = variable.annotation else {
            return value;
        };
        let declared = self.annotated(&annotation);
        Held {
            is_unique: declared.is_unique || value.is_unique,
            is_linear: declared.is_linear || value.is_linear,
            has_task: declared.has_task || value.has_task,
            has_channel: declared.has_channel || value.has_channel,
            nursery: value.nursery,
            ..declared
        }
    }

    /// The conditions of a chain run one after another, and then one of its bodies.
    fn branches(&mut self, branches: &'a [Branch<'a>], otherwise: Option<&'a Block<'a>>) {
        let mut paths = Vec::new();
        for branch in branches {
            self.read(branch.condition);
            paths.push(self.block(&branch.body));
        }
        paths.push(otherwise.map(|it| self.block(it)).unwrap_or_default());
        self.join(paths);
    }

    fn nursery(&mut self, body: &'a Block<'a>) {
        let height = self.holders.height();
        let outer = self.nursery_base.replace(height);
        let mut changes = self.path(|tracker| {
            tracker.statements(body);
            tracker.report_unused_linear(height);
        });
        self.nursery_base = outer;
        for (&index, holder) in &mut changes {
            if holder.held.has_handle()
                && matches!(holder.state, State::Live | State::MaybeMoved(_))
                && self.holders[index].held.nursery.is_none()
                && let Some(span) = holder.held.nursery.take()
            {
                self.report_escape(holder.held, span, Some(index));
            }
        }
        self.keep(changes);
    }

    fn pattern(&mut self, pattern: &'a Pattern<'a>, subject: Held<'a>) {
        match pattern.kind {
            PatternKind::Binding(name) => self.bind(name, name.span, subject),
            PatternKind::Destructure { fields, .. } => fields
                .iter()
                .for_each(|it| self.bind_part(it.name, subject)),
            PatternKind::Error { bindings } => {
                bindings.iter().for_each(|&it| self.bind_part(it, subject))
            }
            PatternKind::Wildcard | PatternKind::Value(_) => {}
        }
    }

    /// A part whose type is not declared here is taken to hold whatever the whole does.
    fn bind_part(&mut self, name: ast::Ident<'a>, whole: Held<'a>) {
        let ty = self.field_of_own_struct(whole.ty, name.name);
        let part = ty.map_or(
            Held {
                ty: Ty::Unknown,
                ..whole
            },
            |ty| self.of_type(ty),
        );
        let nursery = whole.nursery.filter(|_| part.has_handle());
        self.bind(name, name.span, Held { nursery, ..part });
    }
}

fn may_turn_again(body: &Block<'_>) -> bool {
    let leaves = |it: &Stmt<'_>| {
        matches!(
            it.kind,
            StmtKind::Break | StmtKind::Return(_) | StmtKind::Throw(_)
        )
    };
    !body.statements.iter().any(leaves)
}
