//! One query's sight of the files. Each path is looked at once, and all that was seen is noted.

mod evidence;
mod load;

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use dashmap::DashMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use sfnd_protocol::UnsavedFile;
use sfnd_resolve::{
    AbsolutePath, Digest, DirectoryEntry, FileError, Files, Identity, Kind, Manifest, Source,
    decode, path,
};

use crate::host::{self, Fact, Stat, State};
use crate::store::{SHARDS, Store};
use crate::{Cancellation, parallel};

type Outcome<T> = Result<T, FileError>;

/// Which texts a query holds on to. One that it did not is read again when it is needed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Texts {
    None,
    /// Those that had to be read anyway.
    Read,
    /// Reads every file and holds it, so that no edit can tear the view.
    All,
}

pub struct View<'a> {
    pub store: &'a Store,
    cancellation: &'a Cancellation,
    unsaved: FxHashMap<String, &'a str>,
    texts: Texts,
    text_held: AtomicUsize,
    began: SystemTime,
    seen: DashMap<Arc<str>, Arc<Seen>, FxBuildHasher>,
    canonical: DashMap<Arc<str>, Outcome<Arc<str>>, FxBuildHasher>,
    /// Something was seen that no fact could vouch for later.
    is_fleeting: AtomicBool,
    /// A file changed between the reading of its interface and of its text.
    is_torn: AtomicBool,
}

struct Seen {
    path: Arc<str>,
    stat: Outcome<Stat>,
    /// Set once the contents matter. Shared with the store where it can be.
    fact: OnceLock<Arc<Fact>>,
    digest: OnceLock<Digest>,
    text: OnceLock<Arc<String>>,
    source: OnceLock<Outcome<Arc<Source>>>,
    manifest: OnceLock<Outcome<Arc<Manifest>>>,
    listing: OnceLock<Outcome<Arc<[DirectoryEntry]>>>,
}

impl<'a> View<'a> {
    pub fn new(
        store: &'a Store,
        unsaved: &'a [UnsavedFile],
        cancellation: &'a Cancellation,
        texts: Texts,
    ) -> Self {
        let spellings = unsaved.iter().flat_map(|file| {
            let given = host::portable(&file.path);
            let directory = host::canonical(path::directory(&given)).ok();
            let canonical = directory.map(|it| path::join(&it, path::file_name(&given)));
            (canonical.into_iter().chain([given])).map(|path| (path, file.text.as_str()))
        });
        Self {
            store,
            cancellation,
            unsaved: spellings.collect(),
            texts,
            text_held: AtomicUsize::new(0),
            began: SystemTime::now(),
            seen: DashMap::with_hasher_and_shard_amount(FxBuildHasher, SHARDS),
            canonical: DashMap::with_hasher_and_shard_amount(FxBuildHasher, 2),
            is_fleeting: AtomicBool::new(!unsaved.is_empty()),
            is_torn: AtomicBool::new(false),
        }
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancellation.is_cancelled()
    }

    pub fn is_torn(&self) -> bool {
        self.is_torn.load(Relaxed)
    }

    /// The very text that a source or manifest came from. If that is gone, the view is torn.
    pub fn text(&self, path: &str) -> Option<Arc<String>> {
        let seen = self.see(path);
        if let Some(text) = seen.text.get() {
            return Some(text.clone());
        }
        let digest = seen.digest.get()?;
        self.store.counters.files_read.add();
        let read = host::read(path).ok();
        let same = read.filter(|(bytes, _)| Digest::of_bytes(bytes) == *digest);
        self.is_torn.fetch_or(same.is_none(), Relaxed);
        Some(Arc::new(decode(same?.0).0))
    }

    /// All that the answer rests on. `None` if it could change while all of that still held.
    pub fn into_facts(self) -> Option<Vec<Arc<Fact>>> {
        if self.is_fleeting.into_inner() {
            return None;
        }
        let mut facts = Vec::with_capacity(self.seen.len() + self.canonical.len());
        for (path, seen) in self.seen {
            facts.push(match (seen.fact.get(), seen.stat.as_ref().ok()?) {
                (Some(shared), _) => shared.clone(),
                (None, Stat::Missing) => Fact::new(path, State::Missing),
                (None, Stat::File(stamp)) => Fact::new(path, State::File(*stamp)),
                (None, Stat::Directory(stamp)) => {
                    Fact::new(path, State::Directory(stamp.identity()))
                }
            });
        }
        for (path, canonical) in self.canonical {
            match canonical {
                Ok(canonical) => facts.push(Fact::new(path, State::Canonical(canonical))),
                Err(FileError::Missing) => facts.push(Fact::new(path, State::Missing)),
                Err(_) => return None,
            }
        }
        // Neighbours in the tree are quicker to confirm one after the other.
        facts.sort_unstable_by(|left, right| left.path.cmp(&right.path));
        Some(facts)
    }

    fn see(&self, path: &str) -> Arc<Seen> {
        if let Some(seen) = self.seen.get(path) {
            return seen.clone();
        }
        let path = Arc::<str>::from(path);
        let seen = Arc::new(Seen {
            path: path.clone(),
            stat: host::stat(&path),
            fact: OnceLock::new(),
            digest: OnceLock::new(),
            text: OnceLock::new(),
            source: OnceLock::new(),
            manifest: OnceLock::new(),
            listing: OnceLock::new(),
        });
        self.seen.entry(path).or_insert(seen).clone()
    }
}

impl Files for View<'_> {
    fn kind(&self, path: &str) -> Outcome<Kind> {
        Ok(match self.see(path).stat.clone()? {
            Stat::Missing if self.unsaved.contains_key(path) => Kind::File(Identity(0, 0)),
            Stat::Missing => Kind::Missing,
            Stat::File(stamp) => Kind::File(stamp.identity()),
            Stat::Directory(stamp) => Kind::Directory(stamp.identity()),
        })
    }

    fn list(&self, directory: &str) -> Outcome<Arc<[DirectoryEntry]>> {
        if self.is_cancelled() {
            return Err(FileError::Missing);
        }
        let seen = self.see(directory);
        seen.listing
            .get_or_init(|| self.load_listing(&seen))
            .clone()
    }

    fn canonical(&self, directory: &str) -> Outcome<AbsolutePath> {
        let entry = self.canonical.entry(directory.into());
        let canonical = entry
            .or_insert_with(|| host::canonical(directory))
            .clone()?;
        AbsolutePath::new(&canonical).ok_or(FileError::Missing)
    }

    fn source(&self, path: &str) -> Outcome<Arc<Source>> {
        // The answer of a cancelled query is dropped, so it may as well run out of files.
        if self.is_cancelled() {
            return Err(FileError::Missing);
        }
        let seen = self.see(path);
        seen.source.get_or_init(|| self.load_source(&seen)).clone()
    }

    fn sources(&self, paths: &[AbsolutePath]) -> Vec<Outcome<Arc<Source>>> {
        parallel::map(paths, |path| self.source(path))
    }

    fn manifest(&self, path: &str) -> Outcome<Arc<Manifest>> {
        let seen = self.see(path);
        seen.manifest
            .get_or_init(|| self.load_manifest(&seen))
            .clone()
    }
}
