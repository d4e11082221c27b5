//! Locks that the system releases when their holder dies, so that no pid is ever trusted.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;
use std::time::SystemTime;

use super::os;

/// Held until it is dropped. Only a holder may remove the file.
#[derive(Debug)]
pub struct FileLock {
    file: File,
}

impl FileLock {
    /// `None` if another process holds it.
    pub fn try_acquire(path: &Path) -> io::Result<Option<Self>> {
        let file = File::options()
            .write(true)
            .create(true)
            .truncate(false)
            .open(path)?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(error)) => return Err(error),
        }
        let lock = Self { file };
        // The last holder may have removed the file between our opening and our locking it.
        Ok(lock.is_at(path).then_some(lock))
    }

    /// Whether the locked file is still the one that others find at `path`.
    pub fn is_at(&self, path: &Path) -> bool {
        os::is_same_file(&self.file, path)
    }

    /// Records that the lock was in use just now.
    pub fn touch(&self) {
        let _ = self.file.set_modified(SystemTime::now());
    }
}

impl Drop for FileLock {
    fn drop(&mut self) {
        // Closing would not do: a child that another thread is starting shares the descriptor.
        let _ = self.file.unlock();
    }
}
