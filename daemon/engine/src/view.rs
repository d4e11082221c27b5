//! One query's sight of the files. Each path is looked at once, and all that was seen is noted.

mod evidence;

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use dashmap::DashMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use sfnd_protocol::UnsavedFile;
use sfnd_resolve::{
    Digest, DirectoryEntry, FileError, Files, Identity, Kind, Manifest, Source, path,
};
use sfnd_syntax::Span;

use crate::host::{self, Fact, Stat, State};
use crate::store::{ByPath, Resident, SHARDS, Slot, Store, fact_weight};
use crate::{Cancellation, parallel};

/// Past this, texts are read a second time rather than held until the query ends.
const MOST_TEXT_HELD: usize = 24 << 20;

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

/// A file's contents, as the store has them or as they were just read.
enum Contents<T> {
    Kept(Slot<T>),
    Read(Slot<Arc<String>>),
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
        let fact = |path, state| Arc::new(Fact { path, state });
        let mut facts = Vec::with_capacity(self.seen.len() + self.canonical.len());
        for (path, seen) in self.seen {
            facts.push(match (seen.fact.get(), seen.stat.as_ref().ok()?) {
                (Some(shared), _) => shared.clone(),
                (None, Stat::Missing) => fact(path, State::Missing),
                (None, Stat::File(stamp)) => fact(path, State::File(*stamp)),
                (None, Stat::Directory(stamp)) => fact(path, State::Directory(stamp.identity)),
            });
        }
        for (path, canonical) in self.canonical {
            match canonical {
                Ok(canonical) => facts.push(fact(path, State::Canonical(canonical))),
                Err(FileError::Missing) => facts.push(fact(path, State::Missing)),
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

    fn contents<T: Clone>(&self, seen: &Seen, shelf: &ByPath<Slot<T>>) -> Outcome<Contents<T>> {
        let stamp = match seen.stat.clone()? {
            Stat::File(stamp) => stamp,
            Stat::Directory(_) => return Err(FileError::NotAFile),
            Stat::Missing => return Err(FileError::Missing),
        };
        let kept = shelf.get(&seen.path, self.store.tick());
        if let Some(kept) = &kept
            && kept.is_settled
            && kept.fact.state == State::File(stamp)
            && self.texts != Texts::All
        {
            self.rely_on(seen, kept);
            return Ok(Contents::Kept(kept.clone()));
        }
        self.store.counters.files_read.add();
        let read = host::read(&seen.path);
        let is_as_seen = read.as_ref().is_ok_and(|(_, read)| *read == stamp);
        self.is_fleeting.fetch_or(!is_as_seen, Relaxed);
        let (bytes, stamp) = read?;
        let digest = Digest::of_bytes(&bytes);
        let (text, fault) = decode(bytes);
        let slot = Slot {
            fact: Arc::new(Fact {
                path: seen.path.clone(),
                state: State::File(stamp),
            }),
            is_settled: stamp.is_settled(self.began),
            digest,
            content: Arc::new(text),
        };
        self.rely_on(seen, &slot);
        let length = slot.content.len();
        let is_held = match self.texts {
            Texts::None => false,
            Texts::Read => self.text_held.fetch_add(length, Relaxed) < MOST_TEXT_HELD,
            Texts::All => true,
        };
        if is_held {
            seen.text.get_or_init(|| slot.content.clone());
        }
        fault.map_or(Ok(Contents::Read(slot)), Err)
    }

    fn rely_on<T>(&self, seen: &Seen, slot: &Slot<T>) {
        seen.fact.get_or_init(|| slot.fact.clone());
        seen.digest.get_or_init(|| slot.digest);
        if !slot.is_settled {
            self.is_fleeting.store(true, Relaxed);
        }
    }

    fn load_source(&self, seen: &Seen) -> Outcome<Arc<Source>> {
        let store = self.store;
        let parse = |digest, text: &str| {
            store.share(digest, || {
                store.counters.files_parsed.add();
                Some(Source::parse(digest, text))
            })
        };
        let unpack =
            |digest, bytes: &[u8]| store.share(digest, || postcard::from_bytes(bytes).ok());
        if let Some(text) = self.unsaved.get(&*seen.path) {
            let digest = Digest::of_bytes(text.as_bytes());
            let text = seen
                .text
                .get_or_init(|| Arc::new(decode(text.as_bytes().into()).0));
            return parse(digest, text).ok_or(FileError::Missing);
        }
        let (slot, source) = match self.contents(seen, &store.sources)? {
            Contents::Kept(kept) => match &kept.content {
                Resident::Parsed(source) => {
                    store.counters.files_reused.add();
                    return Ok(source.clone());
                }
                Resident::Packed(bytes) => (kept.with(()), unpack(kept.digest, bytes)),
            },
            Contents::Read(read) => {
                let kept = store.sources.get(&seen.path, store.tick());
                let unpacked = match kept.filter(|kept| kept.digest == read.digest) {
                    Some(Slot {
                        content: Resident::Packed(bytes),
                        ..
                    }) => unpack(read.digest, &bytes),
                    _ => None,
                };
                (
                    read.with(()),
                    unpacked.or_else(|| parse(read.digest, &read.content)),
                )
            }
        };
        let Some(source) = source else {
            store.sources.remove(&seen.path);
            return self.load_source(seen);
        };
        let weight = source.weight() + fact_weight(&slot.fact);
        let slot = slot.with(Resident::Parsed(source.clone()));
        store
            .sources
            .insert(seen.path.clone(), slot, weight, store.tick());
        Ok(source)
    }

    fn load_manifest(&self, seen: &Seen) -> Outcome<Arc<Manifest>> {
        let store = self.store;
        let read = match self.contents(seen, &store.manifests)? {
            Contents::Kept(kept) => return Ok(kept.content),
            Contents::Read(read) => read,
        };
        let manifest = match store.manifests.get(&seen.path, store.tick()) {
            Some(kept) if kept.digest == read.digest => kept.content,
            _ => Arc::new(Manifest::parse(&read.content)?),
        };
        let weight = size_of::<Manifest>() + read.content.len() + fact_weight(&read.fact);
        (store.manifests).insert(
            seen.path.clone(),
            read.with(manifest.clone()),
            weight,
            store.tick(),
        );
        Ok(manifest)
    }

    fn load_listing(&self, seen: &Seen) -> Outcome<Arc<[DirectoryEntry]>> {
        let store = self.store;
        let Stat::Directory(stamp) = seen.stat.clone()? else {
            return Err(FileError::Missing);
        };
        let state = State::Listed(stamp);
        let kept = store.listings.get(&seen.path, store.tick());
        if let Some((fact, entries)) = kept.filter(|(fact, _)| fact.state == state) {
            seen.fact.get_or_init(|| fact);
            return Ok(entries);
        }
        let entries = host::list(&seen.path);
        let path = seen.path.clone();
        let fact = seen.fact.get_or_init(|| Arc::new(Fact { path, state }));
        match &entries {
            Ok(entries) if stamp.is_settled(self.began) && fact.holds() => {
                let weight = 2 * size_of_val(&**entries) + fact_weight(fact);
                let listing = (fact.clone(), entries.clone());
                store
                    .listings
                    .insert(seen.path.clone(), listing, weight, store.tick());
            }
            _ => self.is_fleeting.store(true, Relaxed),
        }
        entries
    }
}

impl Files for View<'_> {
    fn kind(&self, path: &str) -> Outcome<Kind> {
        Ok(match self.see(path).stat.clone()? {
            Stat::Missing if self.unsaved.contains_key(path) => Kind::File(Identity(0, 0)),
            Stat::Missing => Kind::Missing,
            Stat::File(stamp) => Kind::File(stamp.identity),
            Stat::Directory(stamp) => Kind::Directory(stamp.identity),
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

    fn canonical(&self, directory: &str) -> Outcome<Arc<str>> {
        let entry = self.canonical.entry(directory.into());
        entry.or_insert_with(|| host::canonical(directory)).clone()
    }

    fn source(&self, path: &str) -> Outcome<Arc<Source>> {
        // The answer of a cancelled query is dropped, so it may as well run out of files.
        if self.is_cancelled() {
            return Err(FileError::Missing);
        }
        let seen = self.see(path);
        seen.source.get_or_init(|| self.load_source(&seen)).clone()
    }

    fn sources(&self, paths: &[Arc<str>]) -> Vec<Outcome<Arc<Source>>> {
        parallel::map(paths, |path| self.source(path))
    }

    fn manifest(&self, path: &str) -> Outcome<Arc<Manifest>> {
        let seen = self.see(path);
        seen.manifest
            .get_or_init(|| self.load_manifest(&seen))
            .clone()
    }
}

impl<T> Slot<T> {
    fn with<U>(&self, content: U) -> Slot<U> {
        Slot {
            fact: self.fact.clone(),
            is_settled: self.is_settled,
            digest: self.digest,
            content,
        }
    }
}

/// The text without a byte-order mark. If it is not UTF-8, as much as can be shown, and where not.
fn decode(mut bytes: Vec<u8>) -> (String, Option<FileError>) {
    const MARK: &[u8] = "\u{feff}".as_bytes();
    if bytes.starts_with(MARK) {
        bytes.drain(..MARK.len());
    }
    match String::from_utf8(bytes) {
        Ok(text) => (text, None),
        Err(error) => {
            let start = error.utf8_error().valid_up_to() as u32;
            let at = Span::new(start, start + char::REPLACEMENT_CHARACTER.len_utf8() as u32);
            let text = String::from_utf8_lossy(error.as_bytes()).into_owned();
            (text, Some(FileError::NotUtf8 { at }))
        }
    }
}
