//! Branches and loops. A path is walked, recorded and taken back, so it costs what it changes and not
//! what is in scope.
//!
//! Only what happens to tasks and channels outlasts a nested block.

use std::collections::BTreeMap;

use super::{Held, Holder, State, Tracker};

/// What one path leaves in the holders that it changed, by height.
pub(super) type Changes<'a> = BTreeMap<usize, Holder<'a>>;

impl<'a> Tracker<'_, 'a> {
    pub(super) fn change(&mut self, holder: usize) -> &mut Holder<'a> {
        self.trail.push((holder, self.holders[holder].clone()));
        &mut self.holders[holder]
    }

    /// Walks a path, takes it back and says what it did to the holders that were in scope before it.
    pub(super) fn path(&mut self, walk: impl FnOnce(&mut Self)) -> Changes<'a> {
        let (height, mark) = (self.holders.height(), self.trail.len());
        walk(self);
        let mut changes = Changes::new();
        for (index, before) in self.trail.drain(mark..).rev().filter(|it| it.0 < height) {
            let mut after = std::mem::replace(&mut self.holders[index], before);
            after.aliases.retain(|&alias| alias < height);
            changes.entry(index).or_insert(after);
        }
        self.holders.unwind_to(height);
        changes
    }

    /// A nested block as a path.
    pub(super) fn nested(&mut self, walk: impl FnOnce(&mut Self)) -> Changes<'a> {
        let mut changes = self.path(|tracker| {
            let height = tracker.holders.height();
            walk(tracker);
            tracker.report_unused_linear(height);
        });
        changes.retain(|_, holder| holder.held.has_handle());
        changes
    }

    pub(super) fn keep(&mut self, changes: Changes<'a>) {
        for (index, holder) in changes {
            *self.change(index) = holder;
        }
    }

    /// Continues after exactly one of `paths`.
    pub(super) fn join(&mut self, paths: Vec<Changes<'a>>) {
        let total = paths.len();
        let mut joined: BTreeMap<usize, (Holder, usize)> = BTreeMap::new();
        for (index, holder) in paths.into_iter().flatten() {
            let merged = match joined.remove(&index) {
                Some((other, count)) => (either(index, other, &holder), count + 1),
                None => (holder, 1),
            };
            joined.insert(index, merged);
        }
        for (index, (holder, count)) in joined {
            *self.change(index) = match count < total {
                true => either(index, holder, &self.holders[index]),
                false => holder,
            };
        }
    }

    /// A body that runs any number of times. A second turn shows what the first leaves for it, and
    /// loops inside that turn get no second one, which keeps nested loops from costing a power.
    pub(super) fn repeat(&mut self, may_turn_again: bool, turn: impl Fn(&mut Self)) {
        let changes = self.path(|tracker| {
            let first = tracker.nested(&turn);
            let replays = may_turn_again && !first.is_empty() && !tracker.is_replaying;
            tracker.keep(first);
            if replays {
                tracker.is_replaying = true;
                let second = tracker.nested(&turn);
                tracker.is_replaying = false;
                tracker.keep(second);
            }
        });
        self.join(vec![changes, Changes::new()]);
    }
}

/// A holder that is as `one` on some paths and as `other` on the rest.
fn either<'a>(index: usize, mut one: Holder<'a>, other: &Holder<'a>) -> Holder<'a> {
    let live_nursery = |holder: &Holder<'a>| match holder.state {
        State::Live | State::MaybeMoved(_) => holder.held.nursery,
        State::Moved(_) | State::Freed(_) => None,
    };
    one.held = Held {
        is_unique: one.held.is_unique || other.held.is_unique,
        has_task: one.held.has_task || other.held.has_task,
        has_channel: one.held.has_channel || other.held.has_channel,
        is_bare_task: one.held.is_bare_task || other.held.is_bare_task,
        nursery: live_nursery(&one).or(live_nursery(other)),
        ..one.held
    };
    one.state = match (one.state, other.state) {
        (State::Live, State::Live)
        | (State::Moved(_), State::Moved(_))
        | (State::Freed(_), State::Freed(_)) => one.state,
        (State::Moved(at) | State::MaybeMoved(at) | State::Freed(at), _)
        | (_, State::Moved(at) | State::MaybeMoved(at) | State::Freed(at)) => State::MaybeMoved(at),
    };
    if one.aliases != other.aliases {
        if one.aliases.is_empty() || other.aliases.is_empty() {
            one.aliases.push(index);
        }
        one.aliases = merged(one.aliases, &other.aliases);
    }
    one
}

/// A variable is followed as an alias of only so many others, which bounds the cost of copying it.
pub(super) fn merged(mut aliases: Vec<usize>, more: &[usize]) -> Vec<usize> {
    const MAX_ALIASES: usize = 16;
    aliases.extend(more);
    aliases.sort_unstable();
    aliases.dedup();
    aliases.truncate(MAX_ALIASES);
    aliases
}
