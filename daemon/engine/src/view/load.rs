//! The contents of what a view has seen: from the store if that still holds, else from the disk.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use sfnd_resolve::{Digest, DirectoryEntry, FileError, Manifest, Source, decode};

use super::{Outcome, Seen, Texts, View};
use crate::host::{self, Fact, Stat, State};
use crate::store::{ByPath, FileEntry, StoredSource, fact_weight, lock};

/// Past this, texts are read a second time rather than held until the query ends.
const MOST_TEXT_HELD: usize = 24 << 20;

/// A file's contents, as the store has them or as they were just read.
enum Contents<T> {
    Kept(FileEntry<T>),
    Read(FileEntry<Arc<String>>),
}

impl View<'_> {
    fn contents<T: Clone>(&self, seen: &Seen, map: &ByPath<FileEntry<T>>) -> Outcome<Contents<T>> {
        let stamp = match seen.stat.clone()? {
            Stat::File(stamp) => stamp,
            Stat::Directory(_) => return Err(FileError::NotAFile),
            Stat::Missing => return Err(FileError::Missing),
        };
        let kept = map.get(&seen.path, self.store.tick());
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
        seen.is_in_doubt.fetch_or(!is_as_seen, Relaxed);
        let (bytes, stamp) = read?;
        let digest = Digest::of_bytes(&bytes);
        let (text, fault) = decode(bytes);
        let entry = FileEntry {
            fact: Fact::new(seen.path.clone(), State::File(stamp)),
            is_settled: !self.store.is_for_one_query
                && host::can_vouch(&seen.path, &stamp, self.began),
            digest,
            content: Arc::new(text),
        };
        self.rely_on(seen, &entry);
        let length = entry.content.len();
        let is_held = match self.texts {
            Texts::None => false,
            Texts::Read => self.text_held.fetch_add(length, Relaxed) < MOST_TEXT_HELD,
            Texts::All => true,
        };
        if is_held {
            lock(&seen.text).get_or_insert_with(|| entry.content.clone());
        }
        fault.map_or(Ok(Contents::Read(entry)), Err)
    }

    fn rely_on<T>(&self, seen: &Seen, entry: &FileEntry<T>) {
        seen.fact.get_or_init(|| entry.fact.clone());
        seen.digest.get_or_init(|| entry.digest);
        if !entry.is_settled {
            seen.is_in_doubt.store(true, Relaxed);
        }
    }

    pub(super) fn load_source(&self, seen: &Seen) -> Outcome<Arc<Source>> {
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
            let text = Arc::new(decode(text.as_bytes().into()).0);
            *lock(&seen.text) = Some(text.clone());
            return parse(digest, &text).ok_or(FileError::Missing);
        }
        let (entry, source) = match self.contents(seen, &store.sources)? {
            Contents::Kept(kept) => match &kept.content {
                StoredSource::Parsed(source) => {
                    store.counters.files_reused.add();
                    return Ok(source.clone());
                }
                StoredSource::Packed(bytes) => (kept.with(()), unpack(kept.digest, bytes)),
            },
            Contents::Read(read) => {
                let kept = store.sources.get(&seen.path, store.tick());
                let unpacked = match kept.filter(|kept| kept.digest == read.digest) {
                    Some(FileEntry {
                        content: StoredSource::Packed(bytes),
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
        let weight = source.weight() + fact_weight(&entry.fact);
        let entry = entry.with(StoredSource::Parsed(source.clone()));
        store
            .sources
            .insert(seen.path.clone(), entry, weight, store.tick());
        Ok(source)
    }

    pub(super) fn load_manifest(&self, seen: &Seen) -> Outcome<Arc<Manifest>> {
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

    pub(super) fn load_listing(&self, seen: &Seen) -> Outcome<Arc<[DirectoryEntry]>> {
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
        let fact = seen.fact.get_or_init(|| Fact::new(path, state));
        match &entries {
            Ok(entries) if host::can_vouch(&seen.path, &stamp, self.began) && fact.holds() => {
                let weight = 2 * size_of_val(&**entries) + fact_weight(fact);
                let listing = (fact.clone(), entries.clone());
                store
                    .listings
                    .insert(seen.path.clone(), listing, weight, store.tick());
            }
            _ => seen.is_in_doubt.store(true, Relaxed),
        }
        entries
    }
}

impl<T> FileEntry<T> {
    fn with<U>(&self, content: U) -> FileEntry<U> {
        FileEntry {
            fact: self.fact.clone(),
            is_settled: self.is_settled,
            digest: self.digest,
            content,
        }
    }
}
