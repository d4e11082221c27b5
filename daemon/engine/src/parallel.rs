//! Spreads one query's work over the cores.
//!
//! The threads belong to the query, not to a shared pool, so a small query never waits in a queue
//! behind a large one, and work that is over in a moment starts none.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use std::{panic, thread};

use crate::STACK_BYTES;

/// Several times what it costs to start a thread.
const WORK_ALONE: Duration = Duration::from_micros(300);

static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));

pub fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let start = Instant::now();
    let mut results = Vec::with_capacity(items.len());
    while let Some(item) = items.get(results.len()) {
        if start.elapsed() > WORK_ALONE && items.len() - results.len() > 1 {
            results.extend(shared(&items[results.len()..], &work));
            break;
        }
        results.push(work(item));
    }
    results
}

fn shared<T: Sync, R: Send>(
    items: &[T],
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
        let threads: Vec<_> = (1..items.len().min(*CORES)).flat_map(spawn).collect();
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
