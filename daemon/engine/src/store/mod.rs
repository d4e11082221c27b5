//! All that outlives a query. Losing any of it costs time and nothing else.

mod lru_map;
pub mod packed;
mod slots;
mod snapshot;

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use dashmap::DashMap;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
use sfnd_protocol::Query;
use sfnd_resolve::{Digest, DirectoryEntry, Manifest, Source};
use sfnd_syntax::Name;

use crate::host::{self, Fact, Moment, Stat};
use crate::kept_check::KeptCheck;
use crate::questions::{Checked, KeptBaseline, Linked, editor};
use crate::view::Record;
use crate::{encode, parallel};
use lru_map::{Evictable, LruMap};
pub use slots::{Slot, Slots};
pub use snapshot::BadSnapshot;

/// Fixed, because asking how many cores there are costs more than a small query.
pub const SHARDS: usize = 32;

/// Kept answers are quick to make again and many overlap, so they get a small share.
const ANSWER_SHARE: u64 = 16;
const USUAL_ANSWER_BYTES: u64 = 16 << 20;
/// Kept checks may always have this much, and else a third of what their files take.
const USUAL_KEPT_CHECK_BYTES: u64 = 8 << 20;
/// Enough for the dozen large files that were typed in last.
const MOST_BASELINE_BYTES: u64 = 4 << 20;
const MOST_WORKSPACES_LISTED: usize = 100;

pub type ByPath<V> = LruMap<Arc<str>, V>;

#[derive(Default)]
pub struct Store {
    /// Key: the path. Trusted while the file has the same settled stamp, or else the same digest.
    pub sources: ByPath<FileEntry<StoredSource>>,
    /// Key: as for `sources`.
    pub manifests: ByPath<FileEntry<Arc<Manifest>>>,
    /// Key: the path. Trusted while the directory has the same settled stamp.
    pub listings: ByPath<(Arc<Fact>, Arc<[DirectoryEntry]>)>,
    /// Key: the path. Each result is trusted while its fingerprint is the same. The lock is held
    /// while the file is checked, so that it is checked once however many ask.
    pub checks: ByPath<Arc<Mutex<Vec<Arc<Checked>>>>>,
    /// Key: the path, of a file that had an unsaved text. Trusted while its fingerprint is the same.
    pub baselines: ByPath<Arc<KeptBaseline>>,
    /// Key: the path. What its code refers to, for a build. Trusted while its fingerprint is the same.
    pub references: ByPath<Arc<Linked>>,
    /// Key: the path. The effects that a file uses, trusted while it has the same digest.
    pub effects: ByPath<(Digest, Arc<[Name]>)>,
    /// Key: the path. The words that a file may hold, trusted while it has the same digest.
    pub words: ByPath<(Digest, Arc<sfnd_ide::Words>)>,
    /// What editors' questions keep between keystrokes.
    pub editor: editor::Resident,
    /// Key: the whole query. Trusted while every fact holds.
    answers: LruMap<Query, Arc<Memo>>,
    pub kept_checks: Slots<KeptCheck>,
    /// Key: the digest of the bytes. Weak, so that a version goes with the last path that had it.
    parsed: DashMap<Digest, Arc<Mutex<Weak<Source>>>, FxBuildHasher>,
    /// Whether the kept answers end with their evidence.
    pub is_witness: bool,
    /// No later query will come, so nothing needs a key.
    pub is_for_one_query: bool,
    pub counters: Counters,
    workspaces: Mutex<BTreeSet<Arc<str>>>,
    budget: u64,
    clock: AtomicU64,
    /// How many entries `parsed` had when dead ones were last swept out.
    swept_at: AtomicUsize,
    enforcing_budget: Mutex<()>,
}

/// What was made of a file's bytes.
#[derive(Clone)]
pub struct FileEntry<T> {
    pub fact: Arc<Fact>,
    pub is_settled: bool,
    pub digest: Digest,
    pub content: T,
}

#[derive(Clone)]
pub enum StoredSource {
    Parsed(Arc<Source>),
    /// From a snapshot, and decoded only when it is wanted.
    Packed(Arc<[u8]>),
}

#[derive(Serialize, Deserialize)]
pub struct Memo {
    pub facts: Vec<Arc<Fact>>,
    #[serde(with = "packed")]
    pub answer: Arc<[u8]>,
}

#[derive(Default)]
pub struct Counter(AtomicU64);

#[derive(Default)]
pub struct Counters {
    pub files_read: Counter,
    pub files_parsed: Counter,
    pub files_reused: Counter,
    pub files_checked: Counter,
    pub files_checked_in_part: Counter,
    pub checks_reused: Counter,
    pub files_linked: Counter,
    pub answers_computed: Counter,
    pub answers_updated: Counter,
    pub answers_recalled: Counter,
    evictions: Counter,
}

#[derive(Debug, Clone, Default)]
pub struct Statistics {
    pub files_read: u64,
    /// Sources parsed for their interface.
    pub files_parsed: u64,
    /// Sources whose interface was already there.
    pub files_reused: u64,
    /// Sources whose bodies were parsed and analysed.
    pub files_checked: u64,
    /// Those of them of which only some bodies were.
    pub files_checked_in_part: u64,
    pub checks_reused: u64,
    /// Sources whose references were worked out for a build.
    pub files_linked: u64,
    pub answers_computed: u64,
    /// Checks that were brought up to date, and not made anew.
    pub answers_updated: u64,
    pub answers_recalled: u64,
    pub resident_files: u64,
    pub resident_bytes: u64,
    pub evictions: u64,
    pub workspaces: Vec<String>,
}

impl Store {
    pub fn new(budget: u64) -> Self {
        Self {
            budget,
            ..Self::default()
        }
    }

    /// A time that only orders uses.
    pub fn tick(&self) -> u64 {
        self.clock.fetch_add(1, Relaxed)
    }

    /// The source with this digest. Of all who ask at once, one calls `make`.
    pub fn share(
        &self,
        digest: Digest,
        make: impl FnOnce() -> Option<Source>,
    ) -> Option<Arc<Source>> {
        let cell = self.parsed.entry(digest).or_default().clone();
        let mut cell = lock(&cell);
        if let Some(source) = cell.upgrade() {
            self.counters.files_reused.add();
            return Some(source);
        }
        let source = Arc::new(make()?);
        *cell = Arc::downgrade(&source);
        Some(source)
    }

    pub fn recall(&self, query: &Query, asked: Moment, most_facts: usize) -> Option<Arc<[u8]>> {
        // No answer about an unsaved text is kept, and hashing that text is not free.
        query.unsaved.is_empty().then_some(())?;
        let memo = self.answers.get(query, self.tick())?;
        if memo.facts.len() > most_facts {
            return None;
        }
        let now = Moment::now();
        if !parallel::all(&memo.facts, |fact| fact.held_since(asked, now)) {
            self.answers.remove(query);
            return None;
        }
        self.counters.answers_recalled.add();
        Some(memo.answer.clone())
    }

    /// As [`recall`](Self::recall), from a check that is kept whole.
    pub fn recall_check(
        &self,
        query: &Query,
        asked: Moment,
        most_facts: usize,
    ) -> Option<Arc<[u8]>> {
        query.unsaved.is_empty().then_some(())?;
        let entry = self.kept_checks.get(query)?;
        let answer = entry.inspect(|kept| kept.recall(asked, most_facts))?;
        self.counters.answers_recalled.add();
        Some(answer)
    }

    /// An encoded answer as it is sent.
    pub fn with_evidence(&self, answer: &Arc<[u8]>, record: &Record) -> Arc<[u8]> {
        match self.is_witness {
            true => [&**answer, &encode(&record.evidence())].concat().into(),
            false => answer.clone(),
        }
    }

    /// The weight of all the sources that have been replaced or let go of so far.
    pub fn superseded_bytes(&self) -> u64 {
        self.sources.departed_weight()
    }

    pub fn remember(&self, query: Query, memo: Memo) {
        let own_facts = memo
            .facts
            .iter()
            .filter(|fact| Arc::strong_count(fact) == 1);
        let weight = own_facts.map(|fact| fact_weight(fact)).sum::<usize>()
            + size_of_val(&*memo.facts)
            + memo.answer.len()
            + postcard::to_stdvec(&query).map_or(0, |bytes| bytes.len());
        self.answers
            .insert(query, Arc::new(memo), weight, self.tick());
    }

    pub fn note_workspace(&self, root: &Arc<str>) {
        let mut workspaces = lock(&self.workspaces);
        if workspaces.len() < MOST_WORKSPACES_LISTED {
            workspaces.insert(root.clone());
        }
    }

    /// Brings the store back within its budget.
    pub fn enforce_budget(&self) {
        // Were another thread's pass taken for ours, what we added since would go uncounted.
        let _alone = lock(&self.enforcing_budget);
        // One answer about a very large workspace has a fact for each file.
        let wanted = USUAL_ANSWER_BYTES.max(self.file_bytes() / 3);
        let for_answers = wanted.min(self.budget / ANSWER_SHARE);
        lru_map::evict(&[&self.baselines], MOST_BASELINE_BYTES);
        let mut evicted = lru_map::evict(&self.file_maps(), self.budget - for_answers);
        // A kept check is of no use without its files, so it gets what they leave.
        let left = (self.budget - for_answers).saturating_sub(self.file_bytes());
        self.editor.evict(left, self.superseded_bytes());
        let left = left - self.editor.weight().min(left);
        let for_checks = left.min(USUAL_KEPT_CHECK_BYTES.max(self.file_bytes() / 3));
        for slot in self.kept_checks.evict(for_checks, self.superseded_bytes()) {
            let memo = slot.memo();
            drop(slot);
            memo.into_iter()
                .for_each(|(query, memo)| self.remember(query, memo));
        }
        evicted += lru_map::evict(&[&self.answers], for_answers);
        self.counters.evictions.0.fetch_add(evicted as u64, Relaxed);
        let swept_at = self.swept_at.load(Relaxed);
        if self.parsed.len() > 2 * swept_at + 256 {
            // The first query's files have only just been seen.
            if swept_at > 0 {
                self.forget_deleted_files();
            }
            self.parsed
                .retain(|_, cell| Arc::strong_count(cell) > 1 || lock(cell).strong_count() > 0);
            self.swept_at.store(self.parsed.len().max(1), Relaxed);
        }
    }

    pub fn statistics(&self) -> Statistics {
        let counters = &self.counters;
        Statistics {
            files_read: counters.files_read.get(),
            files_parsed: counters.files_parsed.get(),
            files_reused: counters.files_reused.get(),
            files_checked: counters.files_checked.get(),
            files_checked_in_part: counters.files_checked_in_part.get(),
            checks_reused: counters.checks_reused.get(),
            files_linked: counters.files_linked.get(),
            answers_computed: counters.answers_computed.get(),
            answers_updated: counters.answers_updated.get(),
            answers_recalled: counters.answers_recalled.get(),
            resident_files: self.sources.len() as u64,
            resident_bytes: self.file_bytes()
                + self.answers.weight()
                + self.kept_checks.weight()
                + self.editor.weight(),
            evictions: counters.evictions.get(),
            workspaces: lock(&self.workspaces)
                .iter()
                .map(|root| root.to_string())
                .collect(),
        }
    }

    fn file_bytes(&self) -> u64 {
        self.file_maps().iter().map(|map| map.weight()).sum()
    }

    fn file_maps(&self) -> [&dyn Evictable; 8] {
        [
            &self.sources,
            &self.manifests,
            &self.listings,
            &self.checks,
            &self.baselines,
            &self.references,
            &self.effects,
            &self.words,
        ]
    }

    /// Nobody asks about a file that is gone, so it would stay until the budget was reached.
    fn forget_deleted_files(&self) {
        let is_gone = |path: &str| host::stat(path) == Ok(Stat::Missing);
        for (path, _) in self
            .sources
            .contents()
            .into_iter()
            .filter(|it| is_gone(&it.0))
        {
            self.sources.remove(&path);
            self.checks.remove(&path);
            self.baselines.remove(&path);
            self.references.remove(&path);
            self.effects.remove(&path);
            self.words.remove(&path);
        }
        lock(&self.workspaces).retain(|root| !is_gone(root));
    }
}

impl Slot<KeptCheck, ()> {
    fn memo(&self) -> Option<(Query, Memo)> {
        Some((self.query.clone(), self.inspect(KeptCheck::memo)?))
    }
}

impl Memo {
    /// `None` if the answer could change while all of the facts held.
    pub fn new(record: &Record, answer: &Arc<[u8]>) -> Option<Self> {
        record.is_vouched_for().then(|| Self {
            facts: record.facts().cloned().collect(),
            answer: answer.clone(),
        })
    }
}

impl Counter {
    pub fn add(&self) {
        self.0.fetch_add(1, Relaxed);
    }

    fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }
}

pub fn fact_weight(fact: &Fact) -> usize {
    size_of::<Fact>() + fact.path.len() + 4 * size_of::<usize>()
}

/// What these locks guard is replaced whole or not at all, so a panic leaves it sound.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
