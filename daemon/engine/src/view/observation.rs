//! What a view saw of one path, in a form that outlives the view.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use sfnd_protocol::evidence::{Sight, Stamp, listing_bytes};
use sfnd_resolve::{Digest, DirectoryEntry, EntryKind, FileError, Identity, Kind};

use super::uses::{Aspect, Uses};
use super::{Outcome, Seen, View};
use crate::host::{Fact, Stat, State};

pub struct Observation {
    pub(super) fact: Arc<Fact>,
    pub(super) contents: Contents,
    pub(super) uses: Uses,
    /// If not, the path may change while its fact holds, and only reading it again tells.
    pub(super) is_vouched_for: bool,
    /// An unsaved text stood in for it.
    pub(super) has_buffer: bool,
}

#[derive(PartialEq)]
pub(super) enum Contents {
    Unread,
    /// A directory. Its fact holds whatever its times are, so they are here for the evidence.
    Unlisted(Box<Stamp>),
    Digest(Digest),
    Unreadable(Box<FileError>),
    /// Even `stat` failed.
    Unreachable(Box<FileError>),
}

impl View<'_> {
    pub(super) fn observation(&self, seen: &Seen) -> Observation {
        let state = || match &seen.stat {
            Ok(Stat::Missing) | Err(_) => State::Missing,
            Ok(Stat::File(stamp)) => State::File(*stamp),
            Ok(Stat::Directory(stamp)) => State::Directory(stamp.identity()),
        };
        let fact =
            (seen.fact.get().cloned()).unwrap_or_else(|| Fact::new(seen.path.clone(), state()));
        let has_buffer = self.unsaved.contains_key(&*seen.path);
        Observation {
            fact,
            contents: contents(seen),
            uses: Uses(seen.uses.load(Relaxed)),
            is_vouched_for: seen.stat.is_ok() && !has_buffer && !seen.is_in_doubt.load(Relaxed),
            has_buffer,
        }
    }
}

fn contents(seen: &Seen) -> Contents {
    fn error<T>(outcome: Option<&Outcome<T>>) -> Option<&FileError> {
        outcome?.as_ref().err()
    }
    let digest = seen.digest.get().or(match seen.source.get() {
        Some(Ok(of_buffer)) => Some(&of_buffer.digest),
        _ => None,
    });
    match (digest, &seen.stat) {
        (Some(digest), _) => Contents::Digest(*digest),
        (_, Err(error)) => Contents::Unreachable(error.clone().into()),
        (_, Ok(Stat::Missing)) => Contents::Unread,
        (_, Ok(Stat::File(_))) => (error(seen.source.get()).or(error(seen.manifest.get())))
            .map_or(Contents::Unread, |it| {
                Contents::Unreadable(it.clone().into())
            }),
        (_, Ok(Stat::Directory(stamp))) => match seen.listing.get() {
            None => Contents::Unlisted(Box::new(*stamp)),
            Some(Ok(entries)) => {
                Contents::Digest(Digest::of_bytes(&listing_bytes(entries.iter().map(spell))))
            }
            Some(Err(error)) => Contents::Unreadable(error.clone().into()),
        },
    }
}

impl Observation {
    pub fn path(&self) -> &Arc<str> {
        &self.fact.path
    }

    pub(super) fn was_read(&self) -> bool {
        matches!(self.contents, Contents::Digest(_) | Contents::Unreadable(_))
    }

    /// The uses that would go otherwise with `later`, which looked at all that this did.
    pub(super) fn uses_spoilt_by(&self, later: &Self) -> Uses {
        let (was, is) = (self.kind(), later.kind());
        if was.map(|it| std::mem::discriminant(&it)) != is.map(|it| std::mem::discriminant(&it)) {
            return self.uses;
        }
        self.uses.filter(|aspect| match aspect {
            Aspect::Existence => false,
            Aspect::Identity => was != is,
            Aspect::Source | Aspect::Manifest | Aspect::Listing => {
                (self.was_read() || later.was_read()) && self.contents != later.contents
            }
        })
    }

    /// Whether the two could have been made at one moment.
    pub(super) fn agrees_with(&self, other: &Self) -> bool {
        self.kind() == other.kind()
            && (!self.was_read() || !other.was_read() || self.contents == other.contents)
    }

    fn kind(&self) -> Result<Kind, &FileError> {
        Ok(match (&self.contents, &self.fact.state) {
            (Contents::Unreachable(error), _) => return Err(error),
            (_, State::Missing) if self.has_buffer => Kind::File(Identity(0, 0)),
            (_, State::Missing | State::Canonical(_)) => Kind::Missing,
            (_, State::File(stamp)) => Kind::File(stamp.identity()),
            (_, State::Listed(stamp)) => Kind::Directory(stamp.identity()),
            (_, State::Directory(identity)) => Kind::Directory(*identity),
        })
    }

    /// The form in which a client can check it.
    pub(super) fn sight(&self) -> Sight {
        let read = |stamp: &Stamp, digest: &[u8]| Sight::Read {
            stamp: *stamp,
            digest: digest.to_vec(),
        };
        let is_from_disk = !self.has_buffer || self.uses.includes(Aspect::Manifest);
        match (&self.fact.state, &self.contents) {
            (_, Contents::Unreachable(_)) => Sight::Unusable,
            (_, Contents::Unreadable(error)) if matches!(**error, FileError::Io(_)) => {
                Sight::Unusable
            }
            (_, Contents::Unlisted(stamp)) => Sight::Directory(**stamp),
            (State::File(stamp), Contents::Digest(it)) if is_from_disk => read(stamp, &it.0),
            (State::File(stamp), Contents::Unreadable(_)) => read(stamp, &[]),
            (State::File(stamp), _) => Sight::File(*stamp),
            (State::Listed(stamp), Contents::Digest(digest)) => Sight::Listed {
                stamp: *stamp,
                digest: digest.0.into(),
            },
            (State::Listed(stamp), _) => Sight::Directory(*stamp),
            (State::Missing | State::Directory(_) | State::Canonical(_), _) => Sight::Missing,
        }
    }
}

fn spell(entry: &DirectoryEntry) -> (&str, u8) {
    let kind = match entry.kind {
        EntryKind::Directory => b'd',
        EntryKind::Link => b'l',
        EntryKind::File => b'f',
    };
    (&entry.name, kind)
}
