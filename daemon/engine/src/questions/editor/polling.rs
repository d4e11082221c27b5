//! When the disk was last looked at for a kept thing, and the thread that looks between keystrokes.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use crate::host::Moment;
use crate::kept::Kept;
use crate::store::{Slot, lock};

const BETWEEN_LOOKS: Duration = Duration::from_millis(400);
/// After this long without a keystroke, nobody is typing.
const PAUSE: Duration = Duration::from_secs(5);

pub struct Polling {
    pub looked: Mutex<Look>,
    pub used: Mutex<Instant>,
    has_thread: AtomicBool,
}

/// When a look at every path began.
#[derive(Clone, Copy)]
pub struct Look(pub Instant, pub Moment);

impl Default for Polling {
    fn default() -> Self {
        Self {
            looked: Mutex::new(Look::now()),
            used: Mutex::new(Instant::now()),
            has_thread: AtomicBool::new(false),
        }
    }
}

/// Has a thread confirm the facts for as long as the typing goes on. A fact remembers that it was
/// confirmed, so the next keystroke looks again only at those that failed.
pub fn start<K: Send + 'static>(slot: &Arc<Slot<Kept<K>, Polling>>) {
    if slot.extra.has_thread.swap(true, Relaxed) {
        return;
    }
    let weak = Arc::downgrade(slot);
    let poll = move || {
        thread::sleep(BETWEEN_LOOKS);
        while weak.upgrade().is_some_and(|slot| look_again(&slot)) {
            thread::sleep(BETWEEN_LOOKS);
        }
    };
    // Without the thread, a keystroke does the looking.
    _ = thread::Builder::new().name("poller".into()).spawn(poll);
}

/// Returns whether anyone is still typing.
fn look_again<K>(slot: &Slot<Kept<K>, Polling>) -> bool {
    if lock(&slot.extra.used).elapsed() > PAUSE {
        slot.extra.has_thread.store(false, Relaxed);
        return false;
    }
    let facts = Vec::from_iter(slot.lock().iter().flat_map(|it| it.record.facts()).cloned());
    let (look, now) = (Look::now(), Moment::now());
    for fact in facts {
        fact.held_since(look.1, now);
    }
    let _in_no_query = slot.lock();
    let mut looked = lock(&slot.extra.looked);
    if looked.0 < look.0 {
        *looked = look;
    }
    true
}

impl Look {
    pub fn now() -> Self {
        Self(Instant::now(), Moment::now())
    }
}
