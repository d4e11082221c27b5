//! One query's sight of the files. Each path is looked at once, and all that was seen is noted.

mod derived;
mod load;
mod observation;
mod record;
mod uses;

use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::SystemTime;

use dashmap::DashMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use sfnd_protocol::UnsavedFile;
use sfnd_resolve::{
    AbsolutePath, Digest, DirectoryEntry, FileError, Files, Identity, Kind, Manifest, Source,
    decode, path,
};

use crate::host::{self, Fact, Moment, Stat};
use crate::store::{SHARDS, Store, lock};
use crate::{Cancellation, Cancelled, parallel};
pub use record::{Change, Record, Suspects};
pub use uses::{Aspect, Stage, Uses};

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
    opened: Moment,
    /// The index of the [`Stage`] that is looking.
    stage: AtomicU8,
    /// What was seen by the query whose results this one brings up to date.
    earlier: Option<&'a Record>,
    /// In a few large blocks. One by one they would lie among what the store keeps, and leave holes
    /// too small to hand back to the system.
    seen: boxcar::Vec<Seen>,
    /// Of each path in `seen`.
    positions: DashMap<Arc<str>, usize, FxBuildHasher>,
    canonical: DashMap<Arc<str>, Outcome<Arc<str>>, FxBuildHasher>,
    /// A file changed between the reading of its interface and of its text.
    is_torn: AtomicBool,
}

struct Seen {
    path: Arc<str>,
    stat: Outcome<Stat>,
    /// Its [`Uses`].
    uses: AtomicU32,
    /// Its contents could change under the same stamp, or could not be read.
    is_in_doubt: AtomicBool,
    /// Set once the contents matter. Shared with the store where it can be.
    fact: OnceLock<Arc<Fact>>,
    digest: OnceLock<Digest>,
    text: Mutex<Option<Arc<String>>>,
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
            let canonical = path::ancestors(&given).skip(1).find_map(|directory| {
                let real = host::canonical(directory).ok()?;
                Some(path::join(&real, path::below(directory, &given)?))
            });
            (canonical.into_iter().chain([given])).map(|path| (path, file.text.as_str()))
        });
        Self {
            store,
            cancellation,
            unsaved: spellings.collect(),
            texts,
            text_held: AtomicUsize::new(0),
            began: SystemTime::now(),
            opened: Moment::now(),
            stage: AtomicU8::new(Stage::Setup as u8),
            earlier: None,
            seen: boxcar::Vec::new(),
            positions: DashMap::with_hasher_and_shard_amount(FxBuildHasher, SHARDS),
            canonical: DashMap::with_hasher_and_shard_amount(FxBuildHasher, 2),
            is_torn: AtomicBool::new(false),
        }
    }

    /// Lets it give the texts of files that only the earlier query has read.
    pub fn after(self, earlier: &'a Record) -> Self {
        let earlier = Some(earlier);
        Self { earlier, ..self }
    }

    /// Notes all that `work` looks at as used by `stage`. Stages take turns, on however many threads.
    pub fn in_stage<T>(&self, stage: Stage, work: impl FnOnce() -> T) -> T {
        let outer = self.stage.swap(stage as u8, Relaxed);
        let result = work();
        self.stage.store(outer, Relaxed);
        result
    }

    /// Does the work, and once more if a file changed under it. Returns the view that it was done in.
    pub fn untorn<T>(self, work: impl Fn(&View) -> T) -> (T, Self) {
        let result = work(&self);
        if !self.is_torn() {
            return (result, self);
        }
        let view = self.anew(Texts::All);
        (work(&view), view)
    }

    pub fn unless_cancelled(self) -> Result<Self, Cancelled> {
        (!self.is_cancelled()).then_some(self).ok_or(Cancelled)
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancellation.is_cancelled()
    }

    pub fn is_torn(&self) -> bool {
        self.is_torn.load(Relaxed)
    }

    /// The very text that a source or manifest came from. If that is gone, the view is torn.
    pub fn text(&self, path: &str) -> Option<Arc<String>> {
        let seen = self.seen(path);
        if let Some(text) = seen.and_then(|seen| lock(&seen.text).clone()) {
            return Some(text);
        }
        let digest = seen.and_then(|seen| seen.digest.get().copied());
        let digest = &digest.or_else(|| self.earlier?.digest(path))?;
        self.store.counters.files_read.add();
        let read = host::read(path).ok();
        let same = read.filter(|(bytes, _)| Digest::of_bytes(bytes) == *digest);
        self.is_torn.fetch_or(same.is_none(), Relaxed);
        Some(Arc::new(decode(same?.0).0))
    }

    /// As [`text`](Self::text), for a caller that is likely the last to need it. What was only held
    /// to spare a second read is let go of, which leaves room for the results.
    pub fn take_text(&self, path: &str) -> Option<Arc<String>> {
        let can_read_again = self.texts == Texts::Read && !self.unsaved.contains_key(path);
        let held = || lock(&self.seen(path)?.text).take();
        (can_read_again.then(held).flatten()).or_else(|| self.text(path))
    }

    fn note_use<'s>(&self, seen: &'s Seen, aspect: Aspect) -> &'s Seen {
        let stage = Stage::ALL[usize::from(self.stage.load(Relaxed))];
        seen.uses.fetch_or(Uses::of(stage, aspect).0, Relaxed);
        seen
    }

    fn kind_of(&self, seen: &Seen) -> Outcome<Kind> {
        Ok(match seen.stat.clone()? {
            Stat::Missing if self.unsaved.contains_key(&*seen.path) => Kind::File(Identity(0, 0)),
            Stat::Missing => Kind::Missing,
            Stat::File(stamp) => Kind::File(stamp.identity()),
            Stat::Directory(stamp) => Kind::Directory(stamp.identity()),
        })
    }

    fn source_of<'s>(&self, see: impl FnOnce() -> &'s Seen) -> Outcome<Arc<Source>> {
        // The answer of a cancelled query is dropped, so it may as well run out of files.
        if self.is_cancelled() {
            return Err(FileError::Missing);
        }
        let seen = self.note_use(see(), Aspect::Source);
        seen.source.get_or_init(|| self.load_source(seen)).clone()
    }

    fn seen(&self, path: &str) -> Option<&Seen> {
        self.seen.get(*self.positions.get(path)?)
    }

    fn see(&self, path: &str) -> &Seen {
        self.seen(path)
            .unwrap_or_else(|| self.see_first(path.into()))
    }

    /// As [`see`](Self::see), but the path is not copied.
    fn see_shared(&self, path: &Arc<str>) -> &Seen {
        self.seen(path)
            .unwrap_or_else(|| self.see_first(path.clone()))
    }

    fn see_first(&self, path: Arc<str>) -> &Seen {
        let seen = Seen {
            path: path.clone(),
            stat: host::stat(&path),
            uses: AtomicU32::new(0),
            is_in_doubt: AtomicBool::new(false),
            fact: OnceLock::new(),
            digest: OnceLock::new(),
            text: Mutex::new(None),
            source: OnceLock::new(),
            manifest: OnceLock::new(),
            listing: OnceLock::new(),
        };
        let position = *self
            .positions
            .entry(path)
            .or_insert_with(|| self.seen.push(seen));
        &self.seen[position]
    }
}

impl Files for View<'_> {
    fn kind(&self, path: &str) -> Outcome<Kind> {
        self.kind_of(self.note_use(self.see(path), Aspect::Identity))
    }

    fn has_file(&self, path: &str) -> bool {
        let kind = self.kind_of(self.note_use(self.see(path), Aspect::Existence));
        !matches!(kind, Ok(Kind::Missing | Kind::Directory(_)))
    }

    fn has_directory(&self, path: &str) -> bool {
        let kind = self.kind_of(self.note_use(self.see(path), Aspect::Existence));
        matches!(kind, Ok(Kind::Directory(_)))
    }

    fn list(&self, directory: &str) -> Outcome<Arc<[DirectoryEntry]>> {
        if self.is_cancelled() {
            return Err(FileError::Missing);
        }
        let seen = self.note_use(self.see(directory), Aspect::Listing);
        seen.listing.get_or_init(|| self.load_listing(seen)).clone()
    }

    fn canonical(&self, directory: &str) -> Outcome<AbsolutePath> {
        let entry = self.canonical.entry(directory.into());
        let canonical = entry
            .or_insert_with(|| host::canonical(directory))
            .clone()?;
        AbsolutePath::new(&canonical).ok_or(FileError::Missing)
    }

    fn source(&self, path: &str) -> Outcome<Arc<Source>> {
        self.source_of(|| self.see(path))
    }

    fn sources(&self, paths: &[AbsolutePath]) -> Vec<Outcome<Arc<Source>>> {
        parallel::map(paths, |path| {
            self.source_of(|| self.see_shared(path.as_shared()))
        })
    }

    fn manifest(&self, path: &str) -> Outcome<Arc<Manifest>> {
        let seen = self.note_use(self.see(path), Aspect::Manifest);
        seen.manifest
            .get_or_init(|| self.load_manifest(seen))
            .clone()
    }
}
