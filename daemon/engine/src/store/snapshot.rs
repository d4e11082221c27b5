//! The store as bytes, for a warm restart. Only the build that wrote them may read them.

use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use sfnd_protocol::Query;
use sfnd_resolve::Digest;

use super::{FileEntry, Memo, Store, StoredSource, fact_weight, lock};
use crate::host::Fact;
use crate::questions::Checked;

/// The latest answers are kept too: the first query after a restart is usually one of them.
const ANSWERS_KEPT: usize = 8;

#[derive(Debug, thiserror::Error)]
#[error("the snapshot is unreadable")]
pub struct BadSnapshot;

#[derive(Serialize, Deserialize)]
struct Snapshot<'a> {
    #[serde(borrow)]
    sources: Vec<PackedSource<'a>>,
    checks: Vec<(Arc<str>, Vec<Arc<Checked>>)>,
    answers: Vec<(Query, Arc<Memo>)>,
    is_witness: bool,
}

#[derive(Serialize, Deserialize)]
struct PackedSource<'a> {
    fact: Arc<Fact>,
    is_settled: bool,
    digest: Digest,
    bytes: &'a [u8],
}

impl Store {
    pub fn snapshot(&self) -> Vec<u8> {
        let pack = |(_, entry): (_, FileEntry<StoredSource>)| {
            let bytes = match &entry.content {
                StoredSource::Parsed(source) => postcard::to_stdvec(source).ok()?.into(),
                StoredSource::Packed(bytes) => bytes.clone(),
            };
            Some((entry, bytes))
        };
        let packed: Vec<_> = self
            .sources
            .contents()
            .into_iter()
            .filter_map(pack)
            .collect();
        let sources = packed.iter().map(|(entry, bytes)| PackedSource {
            fact: entry.fact.clone(),
            is_settled: entry.is_settled,
            digest: entry.digest,
            bytes,
        });
        let checks = self.checks.contents().into_iter();
        let kept_checks = self.kept_checks.all().into_iter();
        let of_checks = kept_checks.filter_map(|it| it.memo()).take(ANSWERS_KEPT);
        let snapshot = Snapshot {
            sources: sources.collect(),
            checks: checks
                .map(|(path, results)| (path, lock(&results).clone()))
                .collect(),
            answers: (of_checks.map(|(query, memo)| (query, Arc::new(memo))))
                .chain(self.answers.contents().into_iter().take(ANSWERS_KEPT))
                .collect(),
            is_witness: self.is_witness,
        };
        postcard::to_stdvec(&snapshot).unwrap_or_default()
    }

    pub fn restore(&self, bytes: &[u8]) -> Result<(), BadSnapshot> {
        let Ok((snapshot, [])) = postcard::take_from_bytes::<Snapshot>(bytes) else {
            return Err(BadSnapshot);
        };
        // Oldest first, so that they are evicted in the order in which they would have been.
        for source in snapshot.sources.into_iter().rev() {
            let weight = source.bytes.len() + fact_weight(&source.fact);
            let path = source.fact.path.clone();
            let entry = FileEntry {
                fact: source.fact,
                is_settled: source.is_settled,
                digest: source.digest,
                content: StoredSource::Packed(source.bytes.into()),
            };
            self.sources.insert(path, entry, weight, self.tick());
        }
        for (path, results) in snapshot.checks.into_iter().rev() {
            let weight = results.iter().map(|result| result.weight()).sum();
            (self.checks).insert(path, Arc::new(Mutex::new(results)), weight, self.tick());
        }
        for (query, memo) in snapshot.answers.into_iter().rev() {
            if let Some(memo) = Arc::into_inner(memo)
                && snapshot.is_witness == self.is_witness
            {
                self.remember(query, memo);
            }
        }
        self.enforce_budget();
        Ok(())
    }
}
