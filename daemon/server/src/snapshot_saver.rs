//! Keeps the snapshot in step with the engine, one job at a time and off the serving threads.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::task::{self, JoinHandle};

use crate::compute::catch_panic;
use crate::daemon::Daemon;
use crate::os;
use crate::snapshot::Snapshot;

/// A snapshot is written once the engine has learnt nothing for this long, and at most once in the
/// interval. Queries do not count, since a watcher never stops asking.
const QUIET_BEFORE_SAVING: Duration = Duration::from_secs(2);
const SAVE_INTERVAL: Duration = Duration::from_secs(30);

pub struct SnapshotSaver {
    daemon: Arc<Daemon>,
    /// Gives false if it failed to save.
    job: JoinHandle<bool>,
    /// How much the engine has done, and since when.
    work: u64,
    quiet_since: Instant,
    /// How much it had done when saving last began, and when that was.
    saved_work: u64,
    saved_at: Option<Instant>,
}

impl SnapshotSaver {
    pub fn restore(daemon: &Arc<Daemon>) -> Self {
        Self {
            daemon: Arc::clone(daemon),
            job: spawn_job(daemon, restore),
            work: 0,
            quiet_since: Instant::now(),
            saved_work: 0,
            saved_at: None,
        }
    }

    pub fn save_if_quiet(&mut self) {
        self.observe();
        let is_due = self.saved_at.is_none_or(|at| at.elapsed() >= SAVE_INTERVAL);
        let is_quiet = self.quiet_since.elapsed() >= QUIET_BEFORE_SAVING;
        if self.work != self.saved_work && is_due && is_quiet && self.job.is_finished() {
            (self.saved_work, self.saved_at) = (self.work, Some(Instant::now()));
            self.job = spawn_job(&self.daemon, save);
        }
    }

    pub async fn save_at_exit(mut self) {
        let has_failed = matches!((&mut self.job).await, Ok(false));
        self.observe();
        if has_failed || self.work != self.saved_work {
            let _ = spawn_job(&self.daemon, save).await;
        }
    }

    fn observe(&mut self) {
        let statistics = self.daemon.engine().statistics();
        let work = statistics.files_parsed + statistics.files_checked + statistics.files_read;
        if work != self.work {
            (self.work, self.quiet_since) = (work, Instant::now());
        }
    }
}

fn spawn_job(daemon: &Arc<Daemon>, job: fn(&Daemon, &Snapshot) -> bool) -> JoinHandle<bool> {
    let snapshot = Snapshot::of(&daemon.settings.home, daemon.settings.build);
    let daemon = Arc::clone(daemon);
    task::spawn_blocking(move || job(&daemon, &snapshot))
}

fn restore(daemon: &Daemon, snapshot: &Snapshot) -> bool {
    let outcome = match catch_panic(daemon, || snapshot.restore(&daemon.engine())) {
        Ok(Ok(true)) => "restored".to_owned(),
        Ok(Ok(false)) => "none".to_owned(),
        Ok(Err(error)) => format!("dropped: {error}"),
        Err(failure) => format!("dropped: {failure}"),
    };
    tracing::info!("snapshot: {outcome}");
    let _ = daemon.restored.set(outcome);
    true
}

fn save(daemon: &Daemon, snapshot: &Snapshot) -> bool {
    let saved = catch_panic(daemon, || snapshot.save(&daemon.engine()));
    if let Ok(Err(error)) = &saved {
        tracing::warn!("cannot save the snapshot: {error}");
    }
    os::release_free_memory();
    matches!(saved, Ok(Ok(())))
}
