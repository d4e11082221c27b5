//! Stopping and suspending pools, from a signal or from another thread.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};
use std::time::{Duration, Instant};

use crate::os;

/// Signals belong to the process, so they reach every living pool.
static POOLS: Mutex<Vec<Weak<Control>>> = Mutex::new(Vec::new());
static LISTENING: Mutex<bool> = Mutex::new(false);
static SUSPENDED: Mutex<Duration> = Mutex::new(Duration::ZERO);

pub struct Control {
    pub warden: os::Warden,
    cancelled: AtomicBool,
    interrupt: OnceLock<i32>,
    forced: AtomicBool,
}

/// Stops a pool from any thread.
#[derive(Clone)]
pub struct Stopper(pub(super) Weak<Control>);

impl Stopper {
    /// Starts no more jobs, and asks those that run to end before killing them.
    pub fn stop(&self) {
        if let Some(control) = self.0.upgrade() {
            control.cancelled.store(true, SeqCst);
        }
    }
}

impl Control {
    pub fn register(warden: os::Warden) -> io::Result<Arc<Self>> {
        let control = Arc::new(Self {
            warden,
            cancelled: AtomicBool::new(false),
            interrupt: OnceLock::new(),
            forced: AtomicBool::new(false),
        });
        let mut listening = lock(&LISTENING);
        if !*listening {
            os::listen_for_signals()?;
            *listening = true;
        }
        let mut pools = lock(&POOLS);
        pools.retain(|pool| pool.strong_count() > 0);
        pools.push(Arc::downgrade(&control));
        Ok(control)
    }

    pub fn interrupt(&self) -> Option<i32> {
        self.interrupt.get().copied()
    }

    /// What to send the children, once they are to stop.
    pub fn stop_signal(&self) -> Option<i32> {
        let cancelled = self.cancelled.load(SeqCst) || self.is_forced();
        self.interrupt().or(cancelled.then_some(os::TERMINATE))
    }

    pub fn force(&self) {
        self.forced.store(true, SeqCst);
    }

    pub fn is_forced(&self) -> bool {
        self.forced.load(SeqCst)
    }
}

/// The first signal is passed on to the children and the second kills them. Returns false if no
/// pool had a use for it, and it should then do what it does to any process.
pub fn interrupt_pools(signal: i32) -> bool {
    let mut pools = living_pools();
    pools.retain(|pool| !pool.is_forced());
    for pool in &pools {
        if pool.interrupt.set(signal).is_err() {
            pool.force();
        }
    }
    !pools.is_empty()
}

/// Runs `suspend`, which returns when the process is resumed, with every [`Stopwatch`] halted.
#[cfg(unix)]
pub fn suspend_pools(suspend: impl FnOnce(&[Arc<Control>])) {
    let mut suspended = lock(&SUSPENDED);
    let start = Instant::now();
    suspend(&living_pools());
    *suspended += start.elapsed();
}

/// Measures time in which the process was not suspended.
pub struct Stopwatch {
    pub started: Instant,
    suspended_before: Duration,
}

impl Stopwatch {
    pub fn start() -> Self {
        let suspended = lock(&SUSPENDED);
        Self {
            started: Instant::now(),
            suspended_before: *suspended,
        }
    }

    pub fn elapsed(&self) -> Duration {
        let suspended = lock(&SUSPENDED);
        let since = *suspended - self.suspended_before;
        self.started.elapsed().saturating_sub(since)
    }
}

fn living_pools() -> Vec<Arc<Control>> {
    lock(&POOLS).iter().filter_map(Weak::upgrade).collect()
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
