//! What a daemon says about itself.

use serde::{Deserialize, Serialize};

/// Travels as JSON with every field optional, so that any version can read any other's.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Status {
    pub pid: u32,
    pub version: String,
    pub build: String,
    pub endpoint: String,
    pub log: String,
    /// Someone else starts and stops it.
    pub managed: bool,
    pub started_because: String,
    pub uptime_seconds: u64,
    pub idle_timeout_seconds: Option<u64>,
    /// What became of the snapshot at start-up.
    pub snapshot: String,

    pub rss_bytes: u64,
    pub memory_budget_bytes: u64,
    pub resident_bytes: u64,
    pub resident_files: u64,
    pub evictions: u64,
    pub workspaces: Vec<String>,

    pub connections: u64,
    /// Queries that are being computed now.
    pub running: u64,
    pub queries: u64,
    /// Queries whose client left before the answer.
    pub cancelled: u64,
    pub panics: u64,
    pub latency: Latency,

    pub answers_computed: u64,
    /// Checks that did again only what a change touched.
    pub answers_updated: u64,
    pub answers_recalled: u64,
    pub files_read: u64,
    pub files_parsed: u64,
    pub files_reused: u64,
    pub files_checked: u64,
    pub checks_reused: u64,
}

/// From a query's arrival to its answer, rounded up by at most a quarter.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Latency {
    pub p50_microseconds: u64,
    pub p99_microseconds: u64,
    pub max_microseconds: u64,
}
