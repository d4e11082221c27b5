//! Expressions, as they read, move and store values.

use sfnd_syntax::Span;
use sfnd_syntax::ast::{Expr, ExprKind, Lambda};

use sfnd_semantics::Ty;

use super::{Gives, Held, Kind, State, Tracker};
use crate::wording::keyword;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    Read,
    Move,
    /// A move into a new variable.
    Bind,
}

/// A variable or a part of one, or the same of a temporary, that has not yet been read or moved.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub held: Held<'a>,
    /// The variable, and where it is named.
    pub root: Option<(usize, Span)>,
    pub is_whole: bool,
    /// The last name in it.
    span: Span,
}

impl<'a> Tracker<'_, 'a> {
    pub(super) fn read(&mut self, expression: &'a Expr<'a>) -> Held<'a> {
        self.visit(expression, Use::Read)
    }

    pub(super) fn visit(&mut self, expression: &'a Expr<'a>, how: Use) -> Held<'a> {
        let span = expression.span;
        let made_here = |word| self.nursery_base.map(|_| keyword(span, word));
        match expression.kind {
            ExprKind::Name(_) | ExprKind::Member { .. } | ExprKind::Index { .. } => {
                let place = self.place(expression);
                self.use_place(place, how);
                place.held
            }
            ExprKind::Call {
                callee, arguments, ..
            } => self.call(callee, arguments, span),
            ExprKind::Array(_) | ExprKind::Object(_) | ExprKind::Struct(_) => {
                self.aggregate(expression)
            }
            ExprKind::Lambda(lambda) => self.lambda(lambda, None),
            ExprKind::Conditional {
                condition,
                then,
                otherwise,
                ..
            } => self.conditional(condition, [then, otherwise], how),
            ExprKind::Assign {
                operator,
                operator_span,
                target,
                value,
            } => {
                let held = self.visit(value, Use::Move);
                match operator {
                    None => self.assign(target, value, held, operator_span),
                    Some(_) => _ = self.read(target),
                }
                Held::NOTHING
            }
            ExprKind::Spawn(operand) => {
                let nursery = made_here("spawn");
                self.concurrently(&[operand], keyword(span, "spawn"));
                Held {
                    has_task: true,
                    is_bare_task: true,
                    nursery,
                    ..Held::NOTHING
                }
            }
            ExprKind::Parallel(tasks) => self.concurrently(tasks, keyword(span, "parallel")),
            ExprKind::Serve(arguments) => self.concurrently(arguments, keyword(span, "serve")),
            ExprKind::Channel { arguments, .. } => {
                let nursery = made_here("channel");
                arguments.iter().for_each(|it| _ = self.read(it));
                Held {
                    has_channel: true,
                    nursery,
                    ..Held::NOTHING
                }
            }
            ExprKind::Await(operand) => {
                self.visit(operand, Use::Move);
                Held::NOTHING
            }
            // Neither takes what it looks at.
            ExprKind::String { .. } | ExprKind::Is { .. } => Held::NOTHING,
            _ => {
                expression.for_each_child(|child| _ = self.read(child));
                Held::NOTHING
            }
        }
    }

    pub(super) fn place(&mut self, expression: &'a Expr<'a>) -> Place<'a> {
        let (object, field) = match expression.kind {
            ExprKind::Name(_) => return self.named_place(expression),
            ExprKind::Member { object, member } => (self.place(object), Some(member)),
            ExprKind::Index { object, index } => {
                let object = self.place(object);
                self.read(index);
                (object, None)
            }
            _ => {
                let held = self.read(expression);
                return Place {
                    held,
                    root: None,
                    is_whole: false,
                    span: expression.span,
                };
            }
        };
        let ty = match field {
            Some(field) => self.field_of_own_struct(object.held.ty, field.name),
            None => Some(object.held.ty.element()),
        };
        let mut held = self.of_type(ty.unwrap_or(Ty::Unknown));
        if field.is_none() && object.held.is_bare_task {
            (held.has_task, held.is_bare_task) = (true, true);
        }
        if let Some((root, _)) = object.root {
            let holders = || self.with_aliases(root).map(|it| self.holders[it].held);
            held.has_channel |= held.ty == Ty::Unknown && holders().any(|it| it.has_channel);
            let is_bound = held.has_handle() && self.nursery_base.is_some();
            held.nursery = holders().find_map(|it| it.nursery).filter(|_| is_bound);
        }
        Place {
            held,
            is_whole: false,
            span: field.map_or(expression.span, |it| it.span),
            ..object
        }
    }

    fn named_place(&mut self, name: &'a Expr<'a>) -> Place<'a> {
        let span = name.span;
        let root = self.holder(name).map(|index| (index, span));
        self.mentions.extend(root);
        let held = match root {
            Some((index, _)) => {
                let held = self.holders[index].held;
                Held {
                    nursery: self.nursery_base.and(held.nursery),
                    ..held
                }
            }
            None => Held {
                calls_give: self.function_gives(name).unwrap_or_default(),
                ..Held::NOTHING
            },
        };
        Place {
            held,
            root,
            is_whole: true,
            span,
        }
    }

    /// Taking a task out of a variable consumes the whole variable.
    pub(super) fn use_place(&mut self, place: Place<'a>, how: Use) {
        let Some((root, root_span)) = place.root else {
            return;
        };
        let moves = place.is_whole || (place.held.has_task && self.holders[root].held.has_task);
        match how {
            Use::Move | Use::Bind if moves => self.consume(root, place.span, how),
            _ => _ = self.is_live(root, root_span, Kind::UsedAfterMove),
        }
    }

    fn consume(&mut self, holder: usize, span: Span, how: Use) {
        let kind = if how == Use::Bind {
            Kind::SecondOwner
        } else {
            Kind::UsedAfterMove
        };
        if self.holders[holder].held.is_unique && self.is_live(holder, span, kind) {
            self.change(holder).state = State::Moved(span);
        }
    }

    fn aggregate(&mut self, literal: &'a Expr<'a>) -> Held<'a> {
        let mut held = Held::NOTHING;
        literal.for_each_child(|part| held = held.with(self.visit(part, Use::Move)));
        let ty = match literal.kind {
            ExprKind::Struct(_) => self.semantics.ty(literal),
            _ => Ty::Unknown,
        };
        let declared = self.of_type(ty);
        Held {
            ty,
            has_task: held.has_task || declared.has_task,
            has_channel: held.has_channel || declared.has_channel,
            is_bare_task: held.is_bare_task && matches!(literal.kind, ExprKind::Array(_)),
            ..held
        }
    }

    fn conditional(
        &mut self,
        condition: &'a Expr<'a>,
        branches: [&'a Expr<'a>; 2],
        how: Use,
    ) -> Held<'a> {
        self.read(condition);
        let mut held = Held::NOTHING;
        let mut paths = branches.map(|branch| {
            self.path(|tracker| {
                let place = tracker.place_or_value(branch, how);
                // Only a task is moved by being chosen.
                tracker.use_place(place, if place.held.has_task { how } else { Use::Read });
                held = held.with(place.held);
            })
        });
        let (handles, others) = std::mem::take(&mut paths[0])
            .into_iter()
            .partition(|it| it.1.held.has_handle());
        paths[0] = handles;
        paths[1].retain(|_, holder| holder.held.has_handle());
        self.keep(others);
        self.join(paths.into());
        held
    }

    fn place_or_value(&mut self, expression: &'a Expr<'a>, how: Use) -> Place<'a> {
        match expression.kind {
            ExprKind::Conditional { .. } => {
                let held = self.visit(expression, how);
                Place {
                    held,
                    root: None,
                    is_whole: false,
                    span: expression.span,
                }
            }
            _ => self.place(expression),
        }
    }

    fn concurrently(&mut self, operands: &[&'a Expr<'a>], keyword: Span) -> Held<'a> {
        for operand in operands {
            match operand.kind {
                ExprKind::Lambda(lambda) => _ = self.lambda(lambda, Some(keyword)),
                _ => _ = self.read(operand),
            }
        }
        Held::NOTHING
    }

    /// A lambda takes the tasks that it captures. One that is sent to another thread at `sent_at`
    /// takes every owned value, and its body is not followed.
    fn lambda(&mut self, lambda: &'a Lambda<'a>, sent_at: Option<Span>) -> Held<'a> {
        let (height, mark) = (self.holders.height(), self.mentions.len());
        let (nursery_base, is_muted) = (self.nursery_base.take(), self.is_muted);
        self.is_muted |= sent_at.is_some();
        self.path(|tracker| {
            tracker.parameters(lambda.parameters);
            tracker.statements(&lambda.body);
        });
        (self.nursery_base, self.is_muted) = (nursery_base, is_muted);

        let mut captures = self.mentions.split_off(mark);
        captures.retain(|it| it.0 < height);
        captures.sort_by_key(|it| it.0);
        captures.dedup_by_key(|it| it.0);
        captures.sort_by_key(|it| it.1);
        let mut held = Held::NOTHING;
        for &(index, span) in &captures {
            let captured = self.holders[index].held;
            if captured.has_handle() {
                held = held.with(captured);
            }
            if captured.has_task || sent_at.is_some() {
                self.consume(index, sent_at.unwrap_or(span), Use::Move);
            }
        }
        self.mentions.extend(captures);

        let result = lambda
            .return_type
            .map_or(Held::NOTHING, |it| self.annotated(&it));
        let is_fresh = (result.has_handle() || lambda.return_type.is_none())
            && self.handles.returns_fresh(&lambda.body);
        Held {
            ty: Ty::Unknown,
            is_bare_task: false,
            nursery: nursery_base.and(held.nursery),
            calls_give: Gives {
                task: result.is_bare_task,
                channel: result.has_channel || (is_fresh && !result.is_bare_task),
                is_fresh,
            },
            ..held
        }
    }
}

/// The part of an expression that stands for it when it escapes.
pub(super) fn anchor(expression: &Expr<'_>) -> Span {
    match expression.kind {
        ExprKind::Conditional { question, .. } => question,
        ExprKind::Member { member, .. } => member.span,
        ExprKind::Spawn(_) => keyword(expression.span, "spawn"),
        _ => expression.span,
    }
}
