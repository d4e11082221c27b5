//! When the server is asked, and when it is given up on.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{fs, io, mem};

use bytes::Bytes;
use sfnd_cache::{Digest as Key, Origin, Remote};
use tokio::runtime::{self, Runtime};
use tokio::sync::Semaphore;
use tokio::task::{self, JoinSet};
use tokio::time::timeout;

use crate::Address;
use crate::grpc::{Channel, Fault, transfer_time};
use crate::reapi::LARGEST_RESULT;

/// What each look-up adds to the time that look-ups may take: a long round trip for a miss, and
/// about the work that it saved for a hit. So a server that is just within its deadlines is dropped.
const EARNED_BY_MISS: Duration = Duration::from_millis(100);
const EARNED_BY_HIT: Duration = Duration::from_secs(1);
const UPLOADS_AT_ONCE: usize = 4;
/// A command's end waits for uploads for this many times the patience.
const PATIENCES_AT_END: u32 = 6;

pub struct Tier {
    runtime: Runtime,
    shared: Arc<Shared>,
    patience: Duration,
    ledger: Mutex<Ledger>,
}

struct Shared {
    channel: Channel,
    upload_slots: Semaphore,
    reads: AtomicBool,
    writes: AtomicBool,
    warn: fn(&str),
}

#[derive(Default)]
struct Ledger {
    allowance: Duration,
    damaged: HashSet<Key>,
    /// Keys that the server has, or is being sent.
    settled: HashSet<Key>,
    uploads: JoinSet<()>,
}

impl Tier {
    /// Connects to nothing until it is asked.
    pub fn new(address: Address, patience: Duration, warn: fn(&str)) -> io::Result<Self> {
        let mut runtime = runtime::Builder::new_multi_thread();
        Ok(Self {
            runtime: runtime.worker_threads(2).enable_all().build()?,
            shared: Arc::new(Shared {
                channel: Channel::new(address, patience),
                upload_slots: Semaphore::new(UPLOADS_AT_ONCE),
                reads: true.into(),
                writes: true.into(),
                warn,
            }),
            patience,
            ledger: Mutex::new(Ledger {
                allowance: patience,
                ..Ledger::default()
            }),
        })
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Remote for Tier {
    fn fetch(&self, key: Key) -> Option<Vec<Vec<u8>>> {
        let (shared, mut ledger) = (&self.shared, self.ledger());
        if !shared.reads.load(Relaxed) {
            return None;
        }
        let began = Instant::now();
        let fetched = self.runtime.block_on(async {
            let mut outputs = Vec::new();
            for digest in timeout(ledger.allowance, shared.channel.record(key)).await?? {
                outputs.push(shared.channel.download(&digest).await?);
            }
            Ok(outputs)
        });
        let earned = fetched.as_ref().map_or(EARNED_BY_MISS, |outputs| {
            EARNED_BY_HIT + transfer_time(outputs.iter().map(|it| it.len() as u64).sum())
        });
        ledger.allowance = (ledger.allowance + earned).saturating_sub(began.elapsed());
        match fetched {
            Ok(outputs) => {
                ledger.settled.insert(key);
                return Some(outputs);
            }
            Err(Fault::NotFound) => {}
            Err(Fault::Damaged) => {
                if ledger.damaged.is_empty() {
                    shared.tell("has damaged entries, which are built here instead");
                }
                ledger.damaged.insert(key);
            }
            Err(fault) => {
                shared.give_up(&fault);
                ledger.uploads.abort_all();
            }
        }
        None
    }

    fn store(&self, key: Key, outputs: &[PathBuf], origin: Origin) {
        let mut ledger = self.ledger();
        let is_news = ledger.settled.insert(key) || origin == Origin::Made;
        if !self.shared.writes.load(Relaxed) || !is_news {
            return;
        }
        let (shared, outputs) = (Arc::clone(&self.shared), outputs.to_vec());
        let repairs = ledger.damaged.contains(&key);
        let upload = async move {
            let _slot = shared.upload_slots.acquire().await;
            if shared.writes.load(Relaxed)
                && let Err(fault) = shared.offer(key, outputs, origin, repairs).await
            {
                match fault {
                    Fault::Connect(_) | Fault::Broken => shared.give_up(&fault),
                    _ => shared.stop_writing(&fault),
                }
            }
        };
        ledger.uploads.spawn_on(upload, self.runtime.handle());
    }

    fn flush(&self) {
        let mut uploads = mem::take(&mut self.ledger().uploads);
        self.runtime.block_on(async {
            let all = async {
                while self.shared.writes.load(Relaxed) {
                    if uploads.join_next().await.is_none() {
                        break;
                    }
                }
            };
            if timeout(self.patience * PATIENCES_AT_END, all)
                .await
                .is_err()
            {
                self.shared.stop_writing(&Fault::Slow);
            }
        });
    }
}

impl Shared {
    async fn offer(
        &self,
        key: Key,
        files: Vec<PathBuf>,
        origin: Origin,
        repairs: bool,
    ) -> Result<(), Fault> {
        if origin == Origin::Found && !repairs && self.is_there(key).await? {
            return Ok(());
        }
        let read = task::spawn_blocking(move || files.iter().map(|it| read_entry(it)).collect());
        match read.await {
            Ok(Some(outputs)) => self.channel.publish(key, outputs, repairs).await,
            _ => Ok(()),
        }
    }

    async fn is_there(&self, key: Key) -> Result<bool, Fault> {
        match self.channel.record(key).await {
            Ok(outputs) => Ok(self.channel.missing(outputs).await?.is_empty()),
            Err(Fault::NotFound | Fault::Damaged) => Ok(false),
            Err(fault) => Err(fault),
        }
    }

    fn give_up(&self, fault: &Fault) {
        self.writes.store(false, Relaxed);
        if self.reads.swap(false, Relaxed) {
            self.tell(&format!(
                "is not used for the rest of this command: {fault}"
            ));
        }
    }

    fn stop_writing(&self, fault: &Fault) {
        if self.writes.swap(false, Relaxed) {
            self.tell(&format!(
                "is sent no more of this command's results: {fault}"
            ));
        }
    }

    fn tell(&self, news: &str) {
        let server = &self.channel.address.authority;
        (self.warn)(&format!("the remote cache at {server} {news}"));
    }
}

/// `None` if it has been evicted, or no longer holds what its name says.
fn read_entry(path: &Path) -> Option<Bytes> {
    fs::metadata(path)
        .ok()
        .filter(|it| it.len() <= LARGEST_RESULT)?;
    let bytes = fs::read(path).ok()?;
    (*path.file_name()? == *Key::of_bytes(&bytes).to_string()).then(|| bytes.into())
}
