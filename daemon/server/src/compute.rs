//! Gets one query answered by the engine while its client is kept informed.

use std::any::Any;
use std::hash::BuildHasher;
use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use cpu_time::ProcessTime;
use dashmap::Entry;
use sfnd_engine::{Cancellation, Moment};
use sfnd_protocol::{Failure, Query};
use tokio::sync::watch;
use tokio::{task, time};

use crate::daemon::Daemon;
use crate::limits::{HEARTBEAT_INTERVAL, QUERY_DEADLINE};
use crate::wire::Wire;
use crate::{fault, os};

/// Long enough to leave much free memory behind, and for handing it back to cost little in comparison.
const HEAVY_QUERY: Duration = Duration::from_millis(100);

/// An encoded answer, or why there is none.
type Outcome = Result<Arc<[u8]>, Failure>;

/// Fails if the client goes away, which cancels the work.
pub async fn answer(daemon: &Arc<Daemon>, query: Query, wire: &mut Wire) -> io::Result<Outcome> {
    let asked = Moment::now();
    if daemon.connections() > 1 {
        // Lets in the other queries that have arrived, so that one look at a file serves them all.
        task::yield_now().await;
    }
    if let Some(outcome) = catch_panic(daemon, || daemon.engine().recall(&query, asked)).transpose()
    {
        return Ok(outcome);
    }
    let cancellation = CancelOnDrop(Cancellation::default());
    let mut computation = pin!(compute(
        Arc::clone(daemon),
        query,
        asked,
        cancellation.0.clone()
    ));
    let began = Instant::now();
    let mut progress = Progress::default();
    loop {
        if let Ok(outcome) = time::timeout(HEARTBEAT_INTERVAL, &mut computation).await {
            tracing::debug!("computed an answer in {:?}", began.elapsed());
            if began.elapsed() > HEAVY_QUERY && daemon.metrics.running.load(Relaxed) == 0 {
                task::spawn_blocking(os::release_free_memory);
            }
            return Ok(outcome);
        }
        if let Err(error) = wire.heartbeat().await {
            daemon.metrics.cancelled.fetch_add(1, Relaxed);
            tracing::info!("cancelled a query whose client left");
            return Err(error);
        }
        if began.elapsed() > QUERY_DEADLINE {
            let limit = format!("{} minutes for a query", QUERY_DEADLINE.as_secs() / 60);
            return Ok(Err(Failure::Limit(limit)));
        }
        if progress.has_stalled(daemon.settings.stall_timeout) {
            daemon.stop("a query made no progress");
            daemon.withdrawn.wait().await;
            return Ok(Err(Failure::Stuck {
                seconds: daemon.settings.stall_timeout.as_secs(),
                log: daemon.log_path(),
            }));
        }
    }
}

async fn compute(
    daemon: Arc<Daemon>,
    query: Query,
    asked: Moment,
    cancellation: Cancellation,
) -> Outcome {
    let running = Running::begin(daemon, &query).await;
    running.daemon.restored.wait().await;
    let work = task::spawn_blocking(move || {
        let daemon = &running.daemon;
        let outcome = catch_panic(daemon, || {
            fault::before_answering(&query, &cancellation);
            daemon.engine().answer_encoded(&query, asked, &cancellation)
        });
        drop(running);
        outcome
    });
    match work.await {
        Ok(Ok(Ok(answer))) => Ok(answer),
        Ok(Err(failure)) => Err(failure),
        // Only dropping this future cancels the work, so no one is left to read this.
        Ok(Ok(Err(_))) | Err(_) => Err(Failure::Limit("time".into())),
    }
}

/// Turns a panic in the engine into the failure of one request.
pub fn catch_panic<T>(daemon: &Daemon, work: impl FnOnce() -> T) -> Result<T, Failure> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        daemon.metrics.panics.fetch_add(1, Relaxed);
        daemon.replace_engine();
        Failure::Panicked {
            cause: format!("panicked: {}", message(&*payload)),
            log: daemon.log_path(),
        }
    })
}

fn message(payload: &(dyn Any + Send)) -> &str {
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    (formatted.or_else(|| payload.downcast_ref::<&str>().copied())).unwrap_or("no message")
}

/// A query that counts as running until its thread is done with it.
struct Running {
    daemon: Arc<Daemon>,
    lead: Option<(u64, watch::Sender<()>)>,
}

impl Running {
    /// Lets an equal query that is under way finish first, so that a crowd pays for one cold start.
    /// Its answer is not shared, since files may have changed after it began.
    async fn begin(daemon: Arc<Daemon>, query: &Query) -> Self {
        daemon.metrics.running.fetch_add(1, Relaxed);
        let key = daemon.computing.hasher().hash_one(query);
        let mut running = Self { daemon, lead: None };
        let leader = match running.daemon.computing.entry(key) {
            Entry::Occupied(entry) => Some(entry.get().clone()),
            Entry::Vacant(entry) => {
                let (sender, receiver) = watch::channel(());
                entry.insert(receiver);
                running.lead = Some((key, sender));
                None
            }
        };
        if let Some(mut leader) = leader {
            let _ = leader.changed().await;
        }
        running
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some((key, _)) = &self.lead {
            self.daemon.computing.remove(key);
        }
        self.daemon.metrics.mark_used();
        self.daemon.metrics.running.fetch_sub(1, Relaxed);
    }
}

struct CancelOnDrop(Cancellation);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

/// Tells a long query from a deadlock or a dead disk: only the first uses the processor.
#[derive(Default)]
struct Progress {
    used: Duration,
    /// Counted in heartbeats, so that time for which the whole process was frozen is left out.
    idle: Duration,
}

impl Progress {
    /// Heartbeats alone stay below this share of one core.
    const WORKING_SHARE: u32 = 200;

    /// Called at each heartbeat.
    fn has_stalled(&mut self, timeout: Duration) -> bool {
        let Ok(used) = ProcessTime::try_now().map(|used| used.as_duration()) else {
            return false;
        };
        if self.used.is_zero() || used > self.used + timeout / Self::WORKING_SHARE {
            *self = Self {
                used,
                idle: Duration::ZERO,
            };
        }
        self.idle += HEARTBEAT_INTERVAL;
        self.idle > timeout
    }
}
