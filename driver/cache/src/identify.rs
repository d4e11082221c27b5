//! Knowing that a file outside the store is unchanged, without reading it again.

use std::path::Path;
use std::time::SystemTime;
use std::{fs, io};

use crate::{Blob, Cache, Hasher, Stamp, os};

impl Cache {
    /// Whether a file of the user's is this blob already, and runs if it is a program.
    pub fn is_installed(&self, blob: Blob, path: &Path, is_program: bool) -> bool {
        (!is_program || fs::metadata(path).is_ok_and(|it| os::is_runnable(&it)))
            && self.identify(path).is_ok_and(|it| it == blob)
    }

    /// What a file holds. Key of the note: its absolute path, trusted while it has the same stamp.
    pub fn identify(&self, path: &Path) -> io::Result<Blob> {
        let path = std::path::absolute(path)?;
        let key = Hasher::new(env!("CACHE_EDITION")).add_path(&path).finish();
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
