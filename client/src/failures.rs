//! What clients remember of daemons that failed, in small files beside the endpoint.
//!
//! The files are advice. If one is lost or unreadable, the cost is another attempt.

use std::fs::{self, File};
use std::hash::Hasher;
use std::io;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use sfnd_protocol::Endpoint;

const FAILURES_SUFFIX: &str = ".failures";
const QUARANTINE_PREFIX: &str = ".quarantine-";

const FREE_FAILURES: u32 = 2;
const FIRST_PAUSE: Duration = Duration::from_secs(5);
const LONGEST_PAUSE: Duration = Duration::from_secs(5 * 60);
/// Failures further apart than this are not a loop.
const FAILURE_MEMORY: Duration = Duration::from_secs(10 * 60);
const MAX_STDERR_BYTES: usize = 1000;

/// Lifts the pause and every quarantine.
pub fn clear_failures(endpoint: &Endpoint) {
    for prefix in [FAILURES_SUFFIX, QUARANTINE_PREFIX] {
        for path in endpoint.companions(prefix) {
            let _ = fs::remove_file(path);
        }
    }
}

/// A daemon's standard error. It logs elsewhere, so only a failure puts anything here.
pub struct DaemonStderr(PathBuf);

impl DaemonStderr {
    pub fn of(endpoint: &Endpoint) -> Self {
        Self(endpoint.companion(".stderr"))
    }

    /// A new file, so that a daemon which is still draining does not write into it.
    pub fn create(&self) -> io::Result<File> {
        let _ = fs::remove_file(&self.0);
        File::create(&self.0)
    }

    /// What was said, as one line that is safe to print. It is reported only once.
    pub fn take(&self) -> Option<String> {
        let bytes = fs::read(&self.0).ok()?;
        let _ = fs::remove_file(&self.0);
        let words = bytes
            .rsplit(|&byte| byte == Endpoint::LISTENING_MARK)
            .next()?;
        let words = &words[..words.len().min(MAX_STDERR_BYTES)];
        let text = String::from_utf8_lossy(words).replace(char::is_control, " ");
        let line = Vec::from_iter(text.split_whitespace()).join(" ");
        let line = line.strip_prefix("error: ").unwrap_or(&line);
        (!line.is_empty()).then(|| line.to_owned())
    }
}

/// The recent run of crashes and failed starts.
#[derive(Default, Serialize, Deserialize)]
pub struct Failures {
    pub count: u32,
    pub cause: String,
    latest: Option<SystemTime>,
}

impl Failures {
    pub fn load(endpoint: &Endpoint) -> Self {
        let bytes = fs::read(endpoint.companion(FAILURES_SUFFIX)).unwrap_or_default();
        let failures: Self = serde_json::from_slice(&bytes).unwrap_or_default();
        match failures.age() {
            Some(age) if age < FAILURE_MEMORY => failures,
            _ => Self::default(),
        }
    }

    pub fn record(endpoint: &Endpoint, cause: &str) {
        let failures = Self {
            count: Self::load(endpoint).count.saturating_add(1),
            cause: cause.to_owned(),
            latest: Some(SystemTime::now()),
        };
        let bytes = serde_json::to_vec(&failures).unwrap_or_default();
        let _ = fs::write(endpoint.companion(FAILURES_SUFFIX), bytes);
    }

    pub fn cause_since(self, moment: SystemTime) -> Option<String> {
        (self.latest? >= moment).then_some(self.cause)
    }

    /// How much longer to go without a daemon.
    pub fn pause(&self) -> Option<Duration> {
        let doublings = self.count.checked_sub(FREE_FAILURES + 1)?;
        let pause = FIRST_PAUSE * 2_u32.pow(doublings.min(16));
        pause.min(LONGEST_PAUSE).checked_sub(self.age()?)
    }

    fn age(&self) -> Option<Duration> {
        self.latest?.elapsed().ok()
    }
}

/// The mark on a query that has ended daemons. Key: the bytes of the request.
pub struct Quarantine(PathBuf);

impl Quarantine {
    pub fn of(endpoint: &Endpoint, request: &[u8]) -> Self {
        let mut hasher = rustc_hash::FxHasher::default();
        hasher.write(request);
        Self(endpoint.companion(&format!("{QUARANTINE_PREFIX}{:016x}", hasher.finish())))
    }

    pub fn record(&self, cause: &QuarantineCause) {
        let _ = fs::write(&self.0, serde_json::to_vec(cause).unwrap_or_default());
    }

    /// `None` if the query is free.
    pub fn cause(&self) -> Option<QuarantineCause> {
        let recorded = fs::metadata(&self.0).ok()?.modified().ok()?;
        let cause: QuarantineCause = serde_json::from_slice(&fs::read(&self.0).ok()?).ok()?;
        if recorded.elapsed().is_ok_and(|age| age > cause.period()) {
            let _ = fs::remove_file(&self.0);
            return None;
        }
        Some(cause)
    }
}

/// What became of the daemons that a query was sent to.
#[derive(Clone, Default, Serialize, Deserialize, thiserror::Error, Debug)]
pub enum QuarantineCause {
    #[default]
    #[error("it was killed, perhaps for want of memory")]
    Killed,
    #[error("it hung")]
    Hung,
    #[error("{0}")]
    Crashed(String),
}

impl QuarantineCause {
    /// A kill or a hang may be the machine's doing, and pass.
    pub fn is_certain(&self) -> bool {
        matches!(self, Self::Crashed(_))
    }

    pub fn period(&self) -> Duration {
        Duration::from_secs(if self.is_certain() { 60 * 60 } else { 10 * 60 })
    }
}
