//! Knowing that a file outside the store is unchanged, without reading it again.

use std::io;
use std::path::Path;
use std::time::SystemTime;

use crate::{Blob, Cache, Hasher, Stamp};

impl Cache {
    /// What a file holds. Key of the note: its absolute path, trusted while it has the same stamp.
    pub fn identify(&self, path: &Path) -> io::Result<Blob> {
        let path = std::path::absolute(path)?;
        let key = Hasher::new("file").add_path(&path).finish();
        let stamp = Stamp::of_file(&path).ok_or(io::ErrorKind::NotFound)?;
        if let Some((noted, blob)) = self.note::<(Stamp, Blob)>(key)
            && noted == stamp
        {
            return Ok(blob);
        }
        let can_vouch = stamp.can_vouch(&path, SystemTime::now());
        let blob = Blob::of_file(&path)?;
        if can_vouch && Stamp::of_file(&path) == Some(stamp) {
            self.set_note(key, &(stamp, blob));
        }
        Ok(blob)
    }
}
