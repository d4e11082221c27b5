//! Knowing that a file outside the store is unchanged, without reading it again.

use std::fs;
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::{Blob, Cache, Hasher, os};

/// A file may be written twice within one tick of its file system's clock, and some tick slowly.
const COARSEST_TICK: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    identity: (u64, u64),
    size: u64,
    modified: Duration,
    changed: Duration,
}

impl Stamp {
    /// `None` if there is no such file. Links are followed.
    pub fn of(path: &Path) -> Option<Self> {
        let metadata = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
        let modified = since_epoch(metadata.modified().ok()?);
        Some(Self {
            identity: os::identity(&metadata),
            size: metadata.len(),
            modified,
            changed: os::changed(&metadata).unwrap_or(modified),
        })
    }

    /// Whether both are of one file with one size and time, as they are after a `chmod` or a new link.
    pub fn differs_only_in_status(&self, other: &Self) -> bool {
        Self {
            changed: other.changed,
            ..*self
        } == *other
    }

    /// Whether any write from now on will give the file another stamp.
    pub fn is_settled(&self) -> bool {
        self.changed + COARSEST_TICK < since_epoch(SystemTime::now())
    }
}

impl Cache {
    /// What a file holds. Key of the note: its absolute path, trusted while it has the same stamp.
    pub fn identify(&self, path: &Path) -> io::Result<Blob> {
        let path = std::path::absolute(path)?;
        let key = Hasher::new("file").add_path(&path).finish();
        let stamp = Stamp::of(&path).ok_or(io::ErrorKind::NotFound)?;
        if let Some((noted, blob)) = self.note::<(Stamp, Blob)>(key)
            && noted == stamp
        {
            return Ok(blob);
        }
        let was_settled = stamp.is_settled();
        let blob = Blob::of_file(&path)?;
        if was_settled && Stamp::of(&path) == Some(stamp) {
            self.set_note(key, &(stamp, blob));
        }
        Ok(blob)
    }
}

fn since_epoch(time: SystemTime) -> Duration {
    (time.duration_since(SystemTime::UNIX_EPOCH)).unwrap_or_default()
}
