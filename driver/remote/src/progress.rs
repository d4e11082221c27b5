//! Time-outs for work that shares a connection or a queue. One piece may wait long behind the others,
//! so it fails only once they have all stopped moving.

use std::sync::Mutex;
use std::time::Duration;

use tokio::time::{Instant, sleep_until};

use crate::lock;

pub struct Progress(Mutex<Instant>);

impl Progress {
    pub fn new() -> Self {
        Self(Mutex::new(Instant::now()))
    }

    pub fn mark(&self) {
        *lock(&self.0) = Instant::now();
    }

    /// `None` if nothing is marked for as long as `allowance` while `work` is under way.
    pub async fn unless_stalled<T>(
        &self,
        allowance: Duration,
        work: impl Future<Output = T>,
    ) -> Option<T> {
        let stall = async {
            let mut deadline = Instant::now() + allowance;
            while deadline > Instant::now() {
                sleep_until(deadline).await;
                deadline = *lock(&self.0) + allowance;
            }
        };
        tokio::select! {
            biased;
            done = work => Some(done),
            () = stall => None,
        }
    }
}
