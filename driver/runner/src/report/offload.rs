//! Work that was done beside the pool, on other machines, and the graph that all the work formed.

use std::fmt;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::Action;

/// One question to a remote cache, or one action on an executor.
#[derive(Debug)]
pub struct Offload {
    pub action: Action,
    pub started: Instant,
    /// Named, and one after another.
    pub phases: Vec<(&'static str, Duration)>,
    pub result: OffloadResult,
    /// Empty if it is not known.
    pub worker: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum OffloadResult {
    Hit,
    Miss,
    Executed,
    Failed,
    /// The other side of a race finished first.
    Overtaken,
}

/// How many results came from where.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Placement {
    pub fetched: usize,
    pub executed: usize,
    pub local: usize,
}

/// An action that ran, with enough about it to replay the build without its tools.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct GraphNode {
    pub id: usize,
    pub category: String,
    pub name: String,
    /// Those that came from the cache are not in the graph.
    pub needs: Vec<usize>,
    pub priority: u64,
    pub microseconds: u64,
    /// Whether an executor could run it.
    pub is_portable: bool,
    /// For each file, a number that stands for its contents, and its size.
    pub inputs: Vec<(u32, u64)>,
    pub output_bytes: u64,
}

impl fmt::Display for Placement {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            fetched,
            executed,
            local,
        } = self;
        write!(
            formatter,
            "actions: {fetched} from a remote cache, {executed} on the executor, {local} here"
        )
    }
}
