//! Assignments, and other ways of leaving a handle in a variable.

use sfnd_semantics::Ty;
use sfnd_syntax::Span;
use sfnd_syntax::ast::{Expr, ExprKind};

use super::expressions::Use;
use super::flow::merged;
use super::{Held, State, Tracker};

impl<'a> Tracker<'_, 'a> {
    pub(super) fn assign(
        &mut self,
        target: &'a Expr<'a>,
        source: &'a Expr<'a>,
        value: Held<'a>,
        operator: Span,
    ) {
        let place = self.place(target);
        let Some((root, _)) = place.root else { return };
        let nursery = value.nursery.map(|_| operator);
        let is_emptied = place.held.has_handle() && matches!(source.kind, ExprKind::Array(_));
        if place.is_whole && (value.has_handle() || is_emptied) {
            let aliases = self.aliases_of(source, place.held.ty);
            let holder = self.change(root);
            let (old, held) = (holder.held, holder.held.with(value));
            holder.held = Held {
                is_unique: old.is_unique || held.has_task,
                is_linear: old.is_linear,
                calls_give: old.calls_give,
                nursery,
                ..held
            };
            (holder.state, holder.aliases) = (State::Live, aliases);
            return;
        }
        self.use_place(place, Use::Read);
        if nursery.is_none() || place.is_whole {
            return;
        }
        match target.kind {
            ExprKind::Index { object, .. }
                if value.has_task && matches!(object.kind, ExprKind::Name(_)) =>
            {
                self.store_task(root, operator);
            }
            _ if value.has_channel => self.store_channel(root, operator),
            _ if self.outlives_nursery(root) => self.report_escape(value, operator, Some(root)),
            _ => {}
        }
    }

    fn outlives_nursery(&self, holder: usize) -> bool {
        self.nursery_base.is_some_and(|base| holder < base)
    }

    /// An outer array may hold a nursery's tasks, if it is consumed before the nursery ends.
    pub(super) fn store_task(&mut self, array: usize, span: Span) {
        if self.holders[array].held.has_task {
            let holder = self.change(array);
            (holder.state, holder.held.nursery) = (State::Live, Some(span));
        }
    }

    pub(super) fn store_channel(&mut self, destination: usize, span: Span) {
        for index in self.with_aliases(destination).collect::<Vec<_>>() {
            if self.outlives_nursery(index) {
                self.report_escape(
                    Held {
                        has_channel: true,
                        ..Held::NOTHING
                    },
                    span,
                    Some(index),
                );
            } else {
                let held = &mut self.change(index).held;
                (held.has_channel, held.nursery) = (true, Some(span));
            }
        }
    }

    pub(super) fn with_aliases(&self, holder: usize) -> impl Iterator<Item = usize> {
        let aliases = &self.holders[holder].aliases;
        aliases
            .iter()
            .copied()
            .chain(aliases.is_empty().then_some(holder))
    }

    /// The variables that `destination` becomes another name for, if it is a struct or an array with channels in it.
    pub(super) fn aliases_of(&mut self, source: &Expr<'a>, destination: Ty<'a>) -> Vec<usize> {
        let is_container = destination.is_array() || self.own_struct(destination).is_some();
        match is_container && self.of_type(destination).has_channel {
            true => self.roots(source),
            false => Vec::new(),
        }
    }

    fn roots(&self, source: &Expr<'a>) -> Vec<usize> {
        match source.kind {
            ExprKind::Name(_) => self
                .holder(source)
                .map(|it| self.with_aliases(it).collect())
                .unwrap_or_default(),
            ExprKind::Member { object, .. } | ExprKind::Index { object, .. } => self.roots(object),
            ExprKind::Conditional {
                then, otherwise, ..
            } => merged(self.roots(then), &self.roots(otherwise)),
            _ => Vec::new(),
        }
    }
}
