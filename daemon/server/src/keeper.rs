//! Keeps the snapshot in step with the engine, one job at a time and off the serving threads.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::task::{self, JoinHandle};

use crate::compute::isolate;
use crate::daemon::Daemon;
use crate::os;
use crate::snapshot::Snapshot;

/// A snapshot is written after this much quiet, and at most once in the interval.
const QUIET_BEFORE_SAVING: Duration = Duration::from_secs(2);
const SAVE_INTERVAL: Duration = Duration::from_secs(30);

pub struct Keeper {
    daemon: Arc<Daemon>,
    job: JoinHandle<()>,
    /// How much the engine had done when it was last saved, and when that was.
    saved_work: u64,
    saved_at: Option<Instant>,
}

impl Keeper {
    pub fn restore(daemon: &Arc<Daemon>) -> Self {
        let job = spawn_job(daemon, |daemon, snapshot| {
            let outcome = match isolate(daemon, || snapshot.restore(&daemon.engine())) {
                Ok(Ok(true)) => "restored".to_owned(),
                Ok(Ok(false)) => "none".to_owned(),
                Ok(Err(error)) => format!("dropped: {error}"),
                Err(failure) => format!("dropped: {failure}"),
            };
            tracing::info!("snapshot: {outcome}");
            let _ = daemon.restored.set(outcome);
        });
        Self {
            daemon: Arc::clone(daemon),
            job,
            saved_work: 0,
            saved_at: None,
        }
    }

    pub fn save_if_quiet(&mut self) {
        let is_due = self.saved_at.is_none_or(|at| at.elapsed() >= SAVE_INTERVAL);
        let is_quiet = self.daemon.metrics.idle_time() >= QUIET_BEFORE_SAVING;
        if is_due && is_quiet && self.job.is_finished() {
            self.begin_saving();
        }
    }

    pub async fn save_at_exit(&mut self) {
        let _ = (&mut self.job).await;
        if self.begin_saving() {
            let _ = (&mut self.job).await;
        }
    }

    /// False if the engine has learnt nothing since the last time.
    fn begin_saving(&mut self) -> bool {
        let statistics = self.daemon.engine().statistics();
        let work = statistics.files_parsed + statistics.files_checked + statistics.files_read;
        if work == self.saved_work {
            return false;
        }
        (self.saved_work, self.saved_at) = (work, Some(Instant::now()));
        self.job = spawn_job(&self.daemon, |daemon, snapshot| {
            if let Ok(Err(error)) = isolate(daemon, || snapshot.save(&daemon.engine())) {
                tracing::warn!("cannot save the snapshot: {error}");
            }
            os::release_free_memory();
        });
        true
    }
}

fn spawn_job(daemon: &Arc<Daemon>, job: fn(&Daemon, &Snapshot)) -> JoinHandle<()> {
    let daemon = Arc::clone(daemon);
    task::spawn_blocking(move || {
        job(
            &daemon,
            &Snapshot::of(&daemon.settings.home, daemon.settings.build),
        );
    })
}
