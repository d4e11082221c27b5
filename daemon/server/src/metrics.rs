//! Counters that cost a query a few atomic additions.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use sfnd_protocol::Latency;

/// Four for each power of two.
const BUCKETS: usize = 4 * u64::BITS as usize;

pub struct Metrics {
    pub queries: AtomicU64,
    pub running: AtomicU64,
    pub cancelled: AtomicU64,
    pub panics: AtomicU64,
    latencies: [AtomicU64; BUCKETS],
    epoch: Instant,
    /// Microseconds after `epoch`.
    last_used: AtomicU64,
}

impl Metrics {
    pub fn new() -> Self {
        Self {
            queries: AtomicU64::new(0),
            running: AtomicU64::new(0),
            cancelled: AtomicU64::new(0),
            panics: AtomicU64::new(0),
            latencies: [const { AtomicU64::new(0) }; BUCKETS],
            epoch: Instant::now(),
            last_used: AtomicU64::new(0),
        }
    }

    pub fn record_query(&self, latency: Duration) {
        self.queries.fetch_add(1, Relaxed);
        self.latencies[bucket(latency.as_micros() as u64)].fetch_add(1, Relaxed);
        self.mark_used();
    }

    pub fn mark_used(&self) {
        let now = self.epoch.elapsed().as_micros() as u64;
        self.last_used.fetch_max(now, Relaxed);
    }

    /// The time since a query last ran. Asking for the status is not a use.
    pub fn idle_time(&self) -> Duration {
        if self.running.load(Relaxed) > 0 {
            return Duration::ZERO;
        }
        let last_used = Duration::from_micros(self.last_used.load(Relaxed));
        self.epoch.elapsed().saturating_sub(last_used)
    }

    pub fn latency(&self) -> Latency {
        let counts = self.latencies.each_ref().map(|count| count.load(Relaxed));
        let total: u64 = counts.iter().sum();
        let percentile = |percent: u64| {
            let (rank, mut seen) = ((total * percent).div_ceil(100), 0);
            let reached = counts.iter().position(|count| {
                seen += count;
                seen >= rank
            });
            reached.map_or(0, ceiling)
        };
        Latency {
            p50_microseconds: percentile(50),
            p99_microseconds: percentile(99),
            max_microseconds: percentile(100),
        }
    }
}

/// The value's magnitude, and the two bits after its leading one.
fn bucket(value: u64) -> usize {
    let shift = value.max(4).ilog2() - 2;
    4 * shift as usize + (value >> shift) as usize
}

/// The largest value in a bucket.
fn ceiling(bucket: usize) -> u64 {
    let shift = (bucket / 4).saturating_sub(1);
    ((bucket - 4 * shift) as u64) << shift | ((1 << shift) - 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_latency_is_rounded_up_by_at_most_a_quarter() {
        for value in (0..5000).chain([u64::from(u32::MAX), u64::MAX]) {
            let rounded = ceiling(bucket(value));
            assert!(rounded >= value && rounded - value <= value / 4, "{value}");
        }
    }

    #[test]
    fn one_slow_query_in_a_hundred_shows_only_in_the_maximum() {
        let metrics = Metrics::new();
        for microseconds in [7; 99].into_iter().chain([1023]) {
            metrics.record_query(Duration::from_micros(microseconds));
        }
        let latency = metrics.latency();
        assert_eq!(
            (latency.p99_microseconds, latency.max_microseconds),
            (7, 1023)
        );
    }
}
