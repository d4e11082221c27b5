//! A server's content-addressed storage. A blob is sent once, however many tasks need it there.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use futures_util::future::{BoxFuture, try_join_all};
use futures_util::{FutureExt, TryFutureExt};
use tokio::sync::{OnceCell, Semaphore, SemaphorePermit};

use crate::api::Digest;
use crate::batch::Batcher;
use crate::content::{Content, digest_of, is_well_formed, size_of};
use crate::fault::{Fault, retrying};
use crate::server::{Limits, Server};
use crate::{blocking, lock, transfer};

/// What a digest and its framing add to a message.
const ENTRY_BYTES: u64 = 128;
/// Bounds the memory that transfers take, and how many share a slow line.
const BYTES_IN_FLIGHT: usize = 32 << 20;
/// A stream counts as no more than this, so that small blobs can pass a few large ones.
const HEAVIEST: u64 = 4 << 20;

pub struct Cas {
    server: Arc<Server>,
    pub limits: Limits,
    missing: Batcher<Digest, bool>,
    reads: Batcher<Digest, Vec<u8>>,
    writes: Batcher<(Digest, Vec<u8>), ()>,
    room: Semaphore,
    /// Set once the server is known to have the blob.
    present: Mutex<HashMap<Digest, Arc<OnceCell<()>>>>,
}

impl Cas {
    pub async fn open(server: &Arc<Server>) -> Result<Self, Fault> {
        let limits = server.limits().await?;
        let [finder, reader, writer] = [(); 3].map(|()| Arc::clone(server));
        let bytes = limits.batch_bytes;
        Ok(Self {
            server: Arc::clone(server),
            limits,
            missing: Batcher::new(bytes, move |it| transfer::find_missing(finder.clone(), it)),
            reads: Batcher::new(bytes, move |it| transfer::read_batch(reader.clone(), it)),
            writes: Batcher::new(bytes, move |it| transfer::write_batch(writer.clone(), it)),
            room: Semaphore::new(BYTES_IN_FLIGHT),
            present: Mutex::default(),
        })
    }

    pub async fn is_missing(&self, digest: &Digest) -> Result<bool, Fault> {
        match digest.size_bytes {
            0 => Ok(false),
            _ => retrying(|| self.missing.ask(digest.clone(), ENTRY_BYTES)).await,
        }
    }

    /// Sends those that the server lacks.
    pub fn provide<'a>(&'a self, contents: &[&'a Content]) -> BoxFuture<'a, Result<(), Fault>> {
        let (mut present, mut unsure) = (lock(&self.present), Vec::new());
        for &content in contents {
            let cell = present.entry(content.digest.clone()).or_default();
            if !cell.initialized() {
                unsure.push(self.provide_once(content, Arc::clone(cell)));
            }
        }
        try_join_all(unsure).map_ok(drop).boxed()
    }

    /// The server may have evicted them. Uploads that are under way go on.
    pub fn doubt(&self, contents: &[&Content]) {
        let mut present = lock(&self.present);
        for Content { digest, .. } in contents {
            if present.get(digest).is_some_and(|it| it.initialized()) {
                present.remove(digest);
            }
        }
    }

    /// Whether or not the server thinks that it has it.
    pub async fn upload(&self, content: &Content) -> Result<(), Fault> {
        let size = size_of(&content.digest);
        if size > self.limits.blob_bytes {
            let problem = format!("it takes no blob of {size} bytes");
            return Err(Fault::Other(problem));
        }
        let _room = self.room_for(size).await;
        retrying(|| async {
            if !self.fits_a_batch(size) {
                return transfer::write_stream(&self.server, content).await;
            }
            let bytes = content.open()?.next_part(size)?;
            let blob = (content.digest.clone(), bytes);
            self.writes.ask(blob, size + ENTRY_BYTES).await
        })
        .await
    }

    /// The verified bytes. `inlined` is what came with the digest, if anything did.
    pub async fn download(&self, digest: &Digest, inlined: Vec<u8>) -> Result<Vec<u8>, Fault> {
        let size = size_of(digest);
        if !is_well_formed(digest) || size > self.limits.blob_bytes {
            return Err(Fault::Damaged);
        }
        let bytes = if size == 0 || !inlined.is_empty() {
            inlined
        } else {
            let _room = self.room_for(size).await;
            retrying(|| async {
                match self.fits_a_batch(size) {
                    true => self.reads.ask(digest.clone(), size + ENTRY_BYTES).await,
                    false => transfer::read_stream(&self.server, digest).await,
                }
            })
            .await?
        };
        let digest = digest.clone();
        blocking(move || {
            (digest_of(&bytes) == digest)
                .then_some(bytes)
                .ok_or(Fault::Damaged)
        })
        .await
    }

    async fn provide_once(&self, content: &Content, cell: Arc<OnceCell<()>>) -> Result<(), Fault> {
        let send = || async {
            match self.is_missing(&content.digest).await? {
                true => self.upload(content).await,
                false => Ok(()),
            }
        };
        cell.get_or_try_init(send).await.copied()
    }

    fn fits_a_batch(&self, size: u64) -> bool {
        size + ENTRY_BYTES <= self.limits.batch_bytes
    }

    async fn room_for(&self, size: u64) -> Option<SemaphorePermit<'_>> {
        self.room.acquire_many(size.min(HEAVIEST) as u32).await.ok()
    }
}
