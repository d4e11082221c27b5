//! The state that all connections share.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, PoisonError, RwLock};
use std::time::Instant;

use dashmap::DashMap;
use rustc_hash::FxBuildHasher;
use sfnd_engine::Engine;
use sfnd_protocol::{Endpoint, Status};
use tokio::sync::{Semaphore, SetOnce, watch};

use crate::limits::{MAX_CONNECTIONS, MAX_LARGE_REQUEST_BYTES, SPARE_CONNECTIONS};
use crate::metrics::Metrics;
use crate::{Listen, Settings};

pub struct Daemon {
    pub settings: Settings,
    pub metrics: Metrics,
    pub connection_slots: Semaphore,
    pub spare_slots: Semaphore,
    pub large_request_bytes: Semaphore,
    /// The queries being computed, by hash. A channel closes when its query is done.
    pub computing: DashMap<u64, watch::Receiver<()>, FxBuildHasher>,
    /// What became of the snapshot. Nothing is computed until this is known.
    pub restored: SetOnce<String>,
    /// Why the daemon is stopping, once it is.
    pub stopping: SetOnce<&'static str>,
    /// Set once no new client can reach this daemon, and a successor may start.
    pub withdrawn: SetOnce<()>,
    engine: RwLock<Arc<Engine>>,
    endpoint: Endpoint,
    started: Instant,
}

/// A daemon that its clients did not start may see other files than they do.
fn new_engine(settings: &Settings) -> Arc<Engine> {
    Arc::new(Engine::new(settings.memory_budget).witnessing(settings.listen != Listen::Own))
}

impl Daemon {
    pub fn new(settings: Settings, endpoint: Endpoint) -> Self {
        Self {
            metrics: Metrics::new(),
            connection_slots: Semaphore::new(MAX_CONNECTIONS),
            spare_slots: Semaphore::new(SPARE_CONNECTIONS),
            large_request_bytes: Semaphore::new(MAX_LARGE_REQUEST_BYTES),
            computing: DashMap::default(),
            restored: SetOnce::new(),
            stopping: SetOnce::new(),
            withdrawn: SetOnce::new(),
            engine: RwLock::new(new_engine(&settings)),
            endpoint,
            started: Instant::now(),
            settings,
        }
    }

    pub fn engine(&self) -> Arc<Engine> {
        Arc::clone(&self.engine.read().unwrap_or_else(PoisonError::into_inner))
    }

    /// After a panic nothing that the engine holds is trusted.
    pub fn replace_engine(&self) {
        let fresh = new_engine(&self.settings);
        *self.engine.write().unwrap_or_else(PoisonError::into_inner) = fresh;
    }

    pub fn stop(&self, because: &'static str) {
        let _ = self.stopping.set(because);
    }

    pub fn is_managed(&self) -> bool {
        self.settings.listen != Listen::Own
    }

    pub fn log_path(&self) -> String {
        self.settings.home.log_file().display().to_string()
    }

    pub fn connections(&self) -> usize {
        MAX_CONNECTIONS - self.connection_slots.available_permits()
    }

    pub fn status(&self) -> Status {
        let (settings, metrics) = (&self.settings, &self.metrics);
        let engine = self.engine().statistics();
        Status {
            pid: std::process::id(),
            version: env!("CARGO_PKG_VERSION").into(),
            build: settings.build.to_string(),
            endpoint: self.endpoint.to_string(),
            log: self.log_path(),
            managed: self.is_managed(),
            started_because: settings.started_because.clone(),
            uptime_seconds: self.started.elapsed().as_secs(),
            idle_timeout_seconds: settings.idle_timeout.map(|timeout| timeout.as_secs()),
            snapshot: self
                .restored
                .get()
                .map_or("loading", |outcome| outcome)
                .into(),
            rss_bytes: memory_stats::memory_stats().map_or(0, |usage| usage.physical_mem as u64),
            memory_budget_bytes: settings.memory_budget,
            resident_bytes: engine.resident_bytes,
            resident_files: engine.resident_files,
            evictions: engine.evictions,
            workspaces: engine.workspaces,
            connections: self.connections() as u64,
            running: metrics.running.load(Relaxed),
            queries: metrics.queries.load(Relaxed),
            cancelled: metrics.cancelled.load(Relaxed),
            panics: metrics.panics.load(Relaxed),
            latency: metrics.latency(),
            answers_computed: engine.answers_computed,
            answers_updated: engine.answers_updated,
            answers_recalled: engine.answers_recalled,
            files_read: engine.files_read,
            files_parsed: engine.files_parsed,
            files_reused: engine.files_reused,
            files_checked: engine.files_checked,
            checks_reused: engine.checks_reused,
        }
    }
}
