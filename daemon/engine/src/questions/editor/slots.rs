//! Where each thing is kept between keystrokes, and when the disk was last looked at for it.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use sfnd_protocol::Environment;

use crate::host::Moment;
use crate::store::lock;
use crate::view::Record;

const BETWEEN_LOOKS: Duration = Duration::from_millis(400);
/// After this long without a keystroke, nobody is typing.
const PAUSE: Duration = Duration::from_secs(5);
const MOST_KEPT: usize = 64;

/// The most recently used is first.
pub struct Slots<K>(Mutex<VecDeque<Arc<Slot<K>>>>);

pub struct Slot<K> {
    environment: Environment,
    paths: Vec<String>,
    /// Locked while a question is answered from it.
    pub kept: Mutex<Option<Kept<K>>>,
    pub looked: Mutex<Look>,
    pub used: Mutex<Instant>,
    has_lookout: AtomicBool,
    pub weight: AtomicU64,
}

pub struct Kept<K> {
    pub value: K,
    pub record: Record,
    pub first_length: usize,
}

/// When a look at every path began.
#[derive(Clone, Copy)]
pub struct Look(pub Instant, pub Moment);

impl<K> Default for Slots<K> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K> Slots<K> {
    pub fn get(&self, environment: &Environment, paths: &[String]) -> Arc<Slot<K>> {
        let mut slots = lock(&self.0);
        let known = slots
            .iter()
            .position(|it| it.paths == paths && it.environment == *environment);
        let slot = known.and_then(|it| slots.remove(it)).unwrap_or_else(|| {
            Arc::new(Slot {
                environment: environment.clone(),
                paths: paths.to_vec(),
                kept: Mutex::new(None),
                looked: Mutex::new(Look::now()),
                used: Mutex::new(Instant::now()),
                has_lookout: AtomicBool::new(false),
                weight: AtomicU64::new(0),
            })
        });
        slots.push_front(slot.clone());
        slot
    }

    pub fn weight(&self) -> u64 {
        lock(&self.0).iter().map(|it| it.weight.load(Relaxed)).sum()
    }

    pub fn evict(&self, mut budget: u64) {
        let mut slots = lock(&self.0);
        slots.truncate(MOST_KEPT);
        slots.retain(|slot| {
            let left = budget.checked_sub(slot.weight.load(Relaxed));
            budget = left.unwrap_or(budget);
            left.is_some()
        });
    }
}

impl<K: Send + 'static> Slot<K> {
    /// Has a thread confirm the facts for as long as the typing goes on. A fact remembers that it
    /// was confirmed, so the next keystroke looks again only at those that failed.
    pub fn post_lookout(self: &Arc<Self>) {
        if self.has_lookout.swap(true, Relaxed) {
            return;
        }
        let weak = Arc::downgrade(self);
        let look_out = move || {
            thread::sleep(BETWEEN_LOOKS);
            while weak.upgrade().is_some_and(|slot| slot.look_again()) {
                thread::sleep(BETWEEN_LOOKS);
            }
        };
        // Without the thread, a keystroke does the looking.
        _ = thread::Builder::new()
            .name("lookout".into())
            .spawn(look_out);
    }

    /// Returns whether anyone is still typing.
    fn look_again(&self) -> bool {
        if lock(&self.used).elapsed() > PAUSE {
            self.has_lookout.store(false, Relaxed);
            return false;
        }
        let facts = Vec::from_iter(
            lock(&self.kept)
                .iter()
                .flat_map(|it| it.record.facts())
                .cloned(),
        );
        let (look, now) = (Look::now(), Moment::now());
        facts
            .iter()
            .for_each(|fact| _ = fact.held_since(look.1, now));
        let _in_no_query = lock(&self.kept);
        let mut looked = lock(&self.looked);
        if looked.0 < look.0 {
            *looked = look;
        }
        true
    }
}

impl Look {
    pub fn now() -> Self {
        Self(Instant::now(), Moment::now())
    }
}
