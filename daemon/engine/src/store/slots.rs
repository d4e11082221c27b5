//! Where work is kept whole between queries.

use std::collections::VecDeque;
use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};

use rustc_hash::FxBuildHasher;
use sfnd_protocol::{Environment, Query, Question};

use super::lock;

const MOST_KEPT: usize = 64;

/// Key: the query without its unsaved files, which count as changes like any others. Each is
/// brought up to date before it is used. The most recently used is first.
pub struct Slots<T, E = ()>(Mutex<VecDeque<Arc<Slot<T, E>>>>);

pub struct Slot<T, E> {
    pub query: Query,
    hash: u64,
    /// Locked while it is brought up to date.
    kept: Mutex<Option<T>>,
    /// What its user needs even while it is empty or locked.
    pub extra: E,
    weight: AtomicU64,
    /// The store's count of superseded bytes when it was last up to date.
    superseded_then: AtomicU64,
}

impl<T, E> Default for Slots<T, E> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T, E: Default> Slots<T, E> {
    pub fn get(&self, query: &Query) -> Option<Arc<Slot<T, E>>> {
        take_to_front(&mut lock(&self.0), query)
    }

    /// Of all who ask at once, each gets the same.
    pub fn slot(&self, query: &Query) -> Arc<Slot<T, E>> {
        let mut slots = lock(&self.0);
        take_to_front(&mut slots, query).unwrap_or_else(|| {
            let slot = Arc::new(Slot {
                query: Query {
                    environment: query.environment.clone(),
                    unsaved: Vec::new(),
                    question: query.question.clone(),
                },
                hash: hash(query),
                kept: Mutex::new(None),
                extra: E::default(),
                weight: AtomicU64::new(0),
                superseded_then: AtomicU64::new(u64::MAX),
            });
            slots.push_front(slot.clone());
            slot
        })
    }

    pub fn weight(&self) -> u64 {
        lock(&self.0).iter().map(|it| it.weight.load(Relaxed)).sum()
    }

    pub fn all(&self) -> VecDeque<Arc<Slot<T, E>>> {
        lock(&self.0).clone()
    }

    /// Takes out those that do not fit in `budget`. What is kept holds on to its sources, so all that
    /// the store has let go of since it was up to date may be part of its weight.
    pub fn evict(&self, mut budget: u64, superseded: u64) -> Vec<Arc<Slot<T, E>>> {
        let (mut kept, mut evicted) = (0, Vec::new());
        lock(&self.0).retain(|slot| {
            let held = superseded.saturating_sub(slot.superseded_then.load(Relaxed));
            let left = budget.checked_sub(slot.weight.load(Relaxed) + held);
            let Some(left) = left.filter(|_| kept < MOST_KEPT) else {
                evicted.push(slot.clone());
                return false;
            };
            (budget, kept) = (left, kept + 1);
            true
        });
        evicted
    }
}

impl<T, E> Slot<T, E> {
    pub fn lock(&self) -> MutexGuard<'_, Option<T>> {
        lock(&self.kept)
    }

    /// `None` if it is empty or in use.
    pub fn inspect<R>(&self, look: impl FnOnce(&T) -> Option<R>) -> Option<R> {
        look(self.kept.try_lock().ok()?.as_ref()?)
    }

    pub fn note_update(&self, weight: usize, superseded: u64) {
        self.weight.store(weight as u64, Relaxed);
        self.superseded_then.store(superseded, Relaxed);
    }
}

fn take_to_front<T, E>(
    slots: &mut VecDeque<Arc<Slot<T, E>>>,
    query: &Query,
) -> Option<Arc<Slot<T, E>>> {
    let hash = hash(query);
    let is_for_it = |slot: &Arc<Slot<T, E>>| slot.hash == hash && key(&slot.query) == key(query);
    let slot = slots.remove(slots.iter().position(is_for_it)?)?;
    slots.push_front(slot.clone());
    Some(slot)
}

fn key(query: &Query) -> (&Environment, &Question) {
    (&query.environment, &query.question)
}

fn hash(query: &Query) -> u64 {
    FxBuildHasher.hash_one(key(query))
}
