//! Spreads one query's work over the cores.
//!
//! The threads belong to the query, not to a shared pool, so a small query never waits in a queue
//! behind a large one, and work that is over in a moment starts none.

use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use std::{panic, thread};

use crate::STACK_BYTES;

/// Several times what it costs to start a thread.
const WORK_ALONE: Duration = Duration::from_micros(300);
/// About a millisecond of system calls. For less, waking another core costs more than it saves.
const ITEMS_FOR_A_THREAD: usize = 1024;
const BATCH: usize = 64;

static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));

pub fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let start = Instant::now();
    let mut results = Vec::with_capacity(items.len());
    while let Some(item) = items.get(results.len()) {
        let rest = &items[results.len()..];
        if start.elapsed() > WORK_ALONE && rest.len() > 1 {
            results.extend(shared(rest, rest.len(), &work));
            break;
        }
        results.push(work(item));
    }
    results
}

/// Whether a test that costs about a system call holds for all items.
pub fn all<T: Sync>(items: &[T], holds: impl Fn(&T) -> bool + Sync) -> bool {
    let has_failed = AtomicBool::new(false);
    positions(items, |item| {
        if !has_failed.load(Ordering::Relaxed) && !holds(item) {
            has_failed.store(true, Ordering::Relaxed);
        }
        false
    });
    !has_failed.into_inner()
}

/// The items that pass a test that costs about a system call. A thread is started at once if there
/// are enough of them to pay for it.
pub fn positions<T: Sync>(items: &[T], passes: impl Fn(&T) -> bool + Sync) -> Vec<usize> {
    let within =
        |range: &Range<usize>| Vec::from_iter(range.clone().filter(|it| passes(&items[*it])));
    if items.len() < ITEMS_FOR_A_THREAD * 2 {
        return within(&(0..items.len()));
    }
    let starts = (0..items.len()).step_by(BATCH);
    let batches = Vec::from_iter(starts.map(|start| start..items.len().min(start + BATCH)));
    let found = shared(&batches, items.len() / ITEMS_FOR_A_THREAD, &within);
    found.flatten().collect()
}

fn shared<T: Sync, R: Send>(
    items: &[T],
    most_threads: usize,
    work: &(impl Fn(&T) -> R + Sync),
) -> impl Iterator<Item = R> {
    let next = AtomicUsize::new(0);
    let drain = || {
        let claim = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|it| *it < items.len());
        Vec::from_iter(std::iter::from_fn(claim).map(|index| (index, work(&items[index]))))
    };
    let mut results = thread::scope(|scope| {
        // If the system refuses a thread, the others do its share.
        let spawn = |_| {
            thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, drain)
        };
        let threads: Vec<_> = (1..most_threads.min(*CORES)).flat_map(spawn).collect();
        let mut results = drain();
        for thread in threads {
            results.extend(
                thread
                    .join()
                    .unwrap_or_else(|cause| panic::resume_unwind(cause)),
            );
        }
        results
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result)
}
