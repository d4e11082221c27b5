//! The latest checks, whole.

use std::collections::VecDeque;
use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};

use rustc_hash::FxBuildHasher;
use sfnd_protocol::{Environment, Query, Question};

use super::{Memo, lock};
use crate::kept::KeptCheck;

const MOST_KEPT: usize = 64;

/// Key: the query without its unsaved files, which count as changes like any others. Each is
/// brought up to date before it is used. The most recently used is first.
#[derive(Default)]
pub struct KeptChecks(Mutex<VecDeque<Arc<Slot>>>);

pub struct Slot {
    query: Query,
    hash: u64,
    /// Locked while it is brought up to date.
    check: Mutex<Option<KeptCheck>>,
    weight: AtomicU64,
    /// The store's count of superseded bytes when it was last up to date.
    superseded_then: AtomicU64,
}

impl KeptChecks {
    pub fn get(&self, query: &Query) -> Option<Arc<Slot>> {
        take_to_front(&mut lock(&self.0), query)
    }

    /// Of all who ask at once, each gets the same.
    pub fn slot(&self, query: &Query) -> Arc<Slot> {
        let mut slots = lock(&self.0);
        take_to_front(&mut slots, query).unwrap_or_else(|| {
            let slot = Arc::new(Slot {
                query: Query {
                    environment: query.environment.clone(),
                    unsaved: Vec::new(),
                    question: query.question.clone(),
                },
                hash: hash(query),
                check: Mutex::new(None),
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

    pub fn memos(&self) -> impl Iterator<Item = (Query, Memo)> {
        let slots = lock(&self.0).clone();
        slots.into_iter().filter_map(|slot| slot.memo())
    }

    /// Takes out those that do not fit in `budget`. A check holds on to its sources, so all that
    /// the store has let go of since it was up to date may be part of its weight.
    pub fn evict(&self, mut budget: u64, superseded: u64) -> Vec<Arc<Slot>> {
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

impl Slot {
    pub fn lock(&self) -> MutexGuard<'_, Option<KeptCheck>> {
        lock(&self.check)
    }

    /// `None` if it is empty or in use.
    pub fn inspect<T>(&self, look: impl FnOnce(&KeptCheck) -> Option<T>) -> Option<T> {
        look(self.check.try_lock().ok()?.as_ref()?)
    }

    pub fn memo(&self) -> Option<(Query, Memo)> {
        let memo = self.inspect(KeptCheck::memo)?;
        Some((self.query.clone(), memo))
    }

    pub fn note_update(&self, weight: usize, superseded: u64) {
        self.weight.store(weight as u64, Relaxed);
        self.superseded_then.store(superseded, Relaxed);
    }
}

fn take_to_front(slots: &mut VecDeque<Arc<Slot>>, query: &Query) -> Option<Arc<Slot>> {
    let hash = hash(query);
    let is_for_it = |slot: &Arc<Slot>| slot.hash == hash && key(&slot.query) == key(query);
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
