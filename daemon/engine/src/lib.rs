//! The resident store that answers sfnd queries.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use sfnd_protocol::{Answer, Query, Resolution};

pub struct Engine;

#[derive(Debug, Clone, Default)]
pub struct Statistics {
    pub files_read: u64,
    pub files_parsed: u64,
    pub files_reused: u64,
    pub files_checked: u64,
    pub checks_reused: u64,
    pub answers_computed: u64,
    pub answers_recalled: u64,
    pub resident_files: u64,
    pub resident_bytes: u64,
    pub evictions: u64,
    pub workspaces: Vec<String>,
}

#[derive(Debug, Clone, Default)]
pub struct Cancellation(Arc<AtomicBool>);

impl Cancellation {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the query was cancelled")]
pub struct Cancelled;

#[derive(Debug, thiserror::Error)]
#[error("the snapshot is unreadable")]
pub struct BadSnapshot;

impl Engine {
    pub fn new(_memory_budget: u64) -> Self {
        Self
    }

    pub fn answer(&self, _: &Query, _: &Cancellation) -> Result<Answer, Cancelled> {
        Ok(Answer::Resolve(Resolution::default()))
    }

    pub fn answer_encoded(&self, q: &Query, c: &Cancellation) -> Result<Arc<[u8]>, Cancelled> {
        Ok(postcard::to_stdvec(&self.answer(q, c)?)
            .unwrap_or_default()
            .into())
    }

    pub fn recall(&self, _: &Query) -> Option<Arc<[u8]>> {
        None
    }

    pub fn statistics(&self) -> Statistics {
        Statistics::default()
    }

    pub fn snapshot(&self) -> Vec<u8> {
        Vec::new()
    }

    pub fn restore(&self, _: &[u8]) -> Result<(), BadSnapshot> {
        Ok(())
    }
}
