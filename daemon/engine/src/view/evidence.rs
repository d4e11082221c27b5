//! All that a view has seen, in the form in which a client can check it.

use sfnd_protocol::evidence::{Evidence, Sight, Sighting, listing_digest};
use sfnd_resolve::{DirectoryEntry, EntryKind, FileError};

use super::{Outcome, Seen, View};
use crate::host::Stat;

impl View<'_> {
    pub fn evidence(&self) -> Evidence {
        let sighting = |path: &str, sight| Sighting {
            path: path.to_owned(),
            sight,
        };
        let seen = (self.seen.iter()).map(|seen| sighting(&seen.path, self.sight(&seen)));
        let canonical = self.canonical.iter().map(|entry| {
            let sight = match entry.value() {
                Ok(canonical) => Sight::Canonical(canonical.to_string()),
                Err(FileError::Missing) => Sight::Missing,
                Err(_) => Sight::Unusable,
            };
            sighting(entry.key(), sight)
        });
        let mut sightings: Vec<_> = seen.chain(canonical).collect();
        sightings.sort_by(|left, right| left.path.cmp(&right.path));
        Evidence { sightings }
    }

    fn sight(&self, seen: &Seen) -> Sight {
        let (source, manifest) = (seen.source.get(), seen.manifest.get());
        if is_unreadable(source) || is_unreadable(manifest) || is_unreadable(seen.listing.get()) {
            return Sight::Unusable;
        }
        let was_read = manifest.is_some() || source.is_some() && !self.is_unsaved(seen);
        match (&seen.stat, seen.listing.get()) {
            (Err(_), _) => Sight::Unusable,
            (Ok(Stat::Missing), _) => Sight::Missing,
            (Ok(Stat::File(stamp)), _) if was_read => Sight::Read {
                stamp: *stamp,
                digest: seen.digest.get().map_or_else(Vec::new, |it| it.0.into()),
            },
            (Ok(Stat::File(stamp)), _) => Sight::File(*stamp),
            (Ok(Stat::Directory(stamp)), Some(Ok(entries))) => Sight::Listed {
                stamp: *stamp,
                digest: listing_digest(entries.iter().map(spell)),
            },
            (Ok(Stat::Directory(stamp)), _) => Sight::Directory(*stamp),
        }
    }

    fn is_unsaved(&self, seen: &Seen) -> bool {
        self.unsaved.contains_key(&*seen.path)
    }
}

fn is_unreadable<T>(outcome: Option<&Outcome<T>>) -> bool {
    matches!(outcome, Some(Err(FileError::Io(_))))
}

fn spell(entry: &DirectoryEntry) -> (&str, u8) {
    let kind = match entry.kind {
        EntryKind::Directory => b'd',
        EntryKind::Link => b'l',
        EntryKind::File => b'f',
    };
    (&entry.name, kind)
}
