//! All that an answer rests on, and how a later query finds what has changed.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use sfnd_protocol::evidence::{Evidence, Sight, Sighting};
use sfnd_resolve::{Digest, FileError};

use super::observation::{Contents, Observation};
use super::{Aspect, Uses, View};
use crate::host::{Fact, Moment, State};
use crate::parallel;
use crate::store::fact_weight;

/// Every path that a view looked at.
pub struct Record {
    /// Sorted by path, as neighbours in the tree are quicker to confirm one after the other.
    paths: Vec<Observation>,
    /// How many of them their facts do not vouch for.
    in_doubt: usize,
    /// Those for which an unsaved text stood in.
    buffered: BTreeSet<Arc<str>>,
    /// The real path of each directory that was asked about, sorted.
    real_paths: Vec<Arc<Fact>>,
    /// Directories whose real paths could not be found out.
    unresolved: Vec<Arc<str>>,
    /// Every path was looked at after this, so it serves a query that was asked no later.
    confirmed: Moment,
    /// Of the facts that the store does not hold too.
    own_weight: usize,
}

/// The paths of a record that must be looked at again.
pub struct Suspects {
    paths: BTreeSet<Arc<str>>,
    confirmed: Moment,
}

/// A path, and the uses of it that would now go otherwise.
pub struct Change {
    pub path: Arc<str>,
    pub uses: Uses,
}

impl View<'_> {
    pub fn into_record(self) -> Record {
        let mut paths = Vec::with_capacity(self.seen.count());
        paths.extend(self.seen.iter().map(|(_, seen)| self.observation(seen)));
        drop(self.seen);
        paths.sort_unstable_by(|left, right| left.path().cmp(right.path()));
        let (mut real_paths, mut unresolved) = (Vec::new(), Vec::new());
        for (path, canonical) in self.canonical {
            match canonical {
                Ok(real) => real_paths.push(Fact::new(path, State::Canonical(real))),
                Err(FileError::Missing) => real_paths.push(Fact::new(path, State::Missing)),
                Err(_) => unresolved.push(path),
            }
        }
        real_paths.sort_unstable_by(|left, right| left.path.cmp(&right.path));
        let buffered = paths.iter().filter(|it| it.has_buffer);
        let facts = paths.iter().map(|it| &it.fact).chain(&real_paths);
        let own_facts = facts.filter(|fact| Arc::strong_count(fact) == 1);
        Record {
            in_doubt: paths.iter().filter(|it| !it.is_vouched_for).count(),
            buffered: buffered.map(|it| it.path().clone()).collect(),
            own_weight: own_facts.map(|fact| fact_weight(fact)).sum(),
            paths,
            real_paths,
            unresolved,
            confirmed: self.opened,
        }
    }

    /// Looks again at all that was used of each suspect. A file that was only touched, or saved as
    /// it was, is no change.
    pub fn changes(&self, record: &Record, suspects: &Suspects) -> Vec<Change> {
        let earlier = Vec::from_iter(suspects.paths.iter().filter_map(|path| record.get(path)));
        let changes = parallel::map(&earlier, |earlier| {
            let seen = self.see_shared(earlier.path());
            seen.uses.fetch_or(earlier.uses.0, Relaxed);
            if earlier.uses.includes(Aspect::Source) {
                seen.source.get_or_init(|| self.load_source(seen));
            }
            if earlier.uses.includes(Aspect::Manifest) {
                seen.manifest.get_or_init(|| self.load_manifest(seen));
            }
            if earlier.uses.includes(Aspect::Listing) {
                seen.listing.get_or_init(|| self.load_listing(seen));
            }
            let uses = earlier.uses_spoilt_by(&self.observation(seen));
            let path = seen.path.clone();
            (uses != Uses::default()).then_some(Change { path, uses })
        });
        changes.into_iter().flatten().collect()
    }
}

impl Record {
    pub fn len(&self) -> usize {
        self.paths.len() + self.real_paths.len()
    }

    pub fn weight(&self) -> usize {
        size_of_val(&*self.paths) + size_of_val(&*self.real_paths) + self.own_weight
    }

    /// Whether nothing can change while all of its facts hold.
    pub fn is_vouched_for(&self) -> bool {
        self.in_doubt == 0 && self.unresolved.is_empty()
    }

    pub fn facts(&self) -> impl Iterator<Item = &Arc<Fact>> {
        self.paths.iter().map(|it| &it.fact).chain(&self.real_paths)
    }

    /// The paths that may have changed before `asked`, and those that have or had a buffer. If the
    /// disk has been looked at since `asked`, this costs nothing for the rest.
    /// `None` if a directory is not where it was.
    pub fn suspects(&self, view: &View, asked: Moment) -> Option<Suspects> {
        let mut paths = self.buffered.clone();
        let buffered = view.unsaved.keys().filter_map(|path| self.get(path));
        paths.extend(buffered.map(|it| it.path().clone()));
        let mut confirmed = self.confirmed;
        if confirmed < asked {
            let holds = |fact: &Arc<Fact>| fact.held_since(asked, view.opened);
            if !self.unresolved.is_empty() || !parallel::all(&self.real_paths, holds) {
                return None;
            }
            let failed =
                parallel::positions(&self.paths, |it| !it.is_vouched_for || !holds(&it.fact));
            paths.extend(failed.into_iter().map(|it| self.paths[it].path().clone()));
            // Some of the looks may have been another query's, which are only later than `asked`.
            confirmed = asked;
        }
        Some(Suspects { paths, confirmed })
    }

    /// Takes in what a later view saw, which has looked at the `suspects` again. `None` if another
    /// path changed between the two, since what was made of it before has then not been redone.
    pub fn merge(mut self, later: Record, suspects: Suspects) -> Option<Self> {
        self.confirmed = suspects.confirmed;
        // Every path with a buffer was a suspect, or is new.
        self.buffered = later.buffered;
        let mut added = Vec::new();
        for new in later.paths {
            let Ok(index) = self.position(new.path()) else {
                self.own_weight += fact_weight(&new.fact);
                self.in_doubt += usize::from(!new.is_vouched_for);
                added.push(new);
                continue;
            };
            let old = &mut self.paths[index];
            let is_suspect = suspects.paths.contains(new.path());
            if !is_suspect && !old.agrees_with(&new) {
                return None;
            }
            let uses = Uses(old.uses.0 | new.uses.0);
            if is_suspect || new.was_read() && !old.was_read() {
                self.in_doubt += usize::from(!new.is_vouched_for);
                self.in_doubt -= usize::from(!old.is_vouched_for);
                *old = new;
            }
            old.uses = uses;
        }
        self.insert(added);
        for new in later.real_paths {
            match self
                .real_paths
                .binary_search_by(|it| it.path.cmp(&new.path))
            {
                Ok(index) if self.real_paths[index].state == new.state => {}
                Ok(_) => return None,
                Err(index) => self.real_paths.insert(index, new),
            }
        }
        self.unresolved.extend(later.unresolved);
        Some(self)
    }

    pub fn evidence(&self) -> Evidence {
        let real_paths = self.real_paths.iter().map(|fact| match &fact.state {
            State::Canonical(real) => (&fact.path, Sight::Canonical(real.to_string())),
            _ => (&fact.path, Sight::Missing),
        });
        let sights = (self.paths.iter().map(|it| (it.path(), it.sight())))
            .chain(real_paths)
            .chain(self.unresolved.iter().map(|path| (path, Sight::Unusable)));
        let mut sightings = Vec::from_iter(sights.map(|(path, sight)| Sighting {
            path: path.to_string(),
            sight,
        }));
        sightings.sort_by(|left, right| left.path.cmp(&right.path));
        Evidence { sightings }
    }

    pub(super) fn digest(&self, path: &str) -> Option<Digest> {
        match self.get(path)?.contents {
            Contents::Digest(digest) => Some(digest),
            _ => None,
        }
    }

    fn get(&self, path: &str) -> Option<&Observation> {
        self.paths.get(self.position(path).ok()?)
    }

    fn position(&self, path: &str) -> Result<usize, usize> {
        self.paths.binary_search_by(|it| (**it.path()).cmp(path))
    }

    /// `added` is sorted, and holds no path that is here.
    fn insert(&mut self, added: Vec<Observation>) {
        const FEW: usize = 16;
        if added.len() > FEW {
            self.paths.extend(added);
            return self
                .paths
                .sort_by(|left, right| left.path().cmp(right.path()));
        }
        for new in added {
            let (Ok(index) | Err(index)) = self.position(new.path());
            self.paths.insert(index, new);
        }
    }
}

impl Suspects {
    pub fn is_empty(&self) -> bool {
        self.paths.is_empty()
    }
}
