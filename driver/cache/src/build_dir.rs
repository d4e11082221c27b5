//! One command's private directory, where no other process evicts or damages anything.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::TempDir;

use crate::store::is_sealed;
use crate::{Blob, Cache, Digest, os};

const BUILD_DIRS: &str = "work";
const LOCK: &str = "lock";
/// Far longer than it takes a new build directory to take its lock.
const GRACE: Duration = Duration::from_secs(60);

/// Holds each blob in a file named after its digest. All of it goes when it is dropped.
pub struct BuildDir<'c> {
    cache: &'c Cache,
    copies: HashSet<Digest>,
    /// Held for as long as the command lives, which tells this from what a killed one left.
    lock: File,
    directory: TempDir,
}

impl<'c> BuildDir<'c> {
    /// Beside the store if it can be, since hard links and programs work there.
    pub fn open(cache: &'c Cache) -> io::Result<Self> {
        let parent = cache.root.join(BUILD_DIRS);
        let beside = os::create_private(&parent).and_then(|()| TempDir::with_prefix_in("", parent));
        let directory = beside.or_else(|_| os::private_temporary())?;
        let lock = File::create(directory.path().join(LOCK))?;
        // Where locks do not work, `sweep` cannot take one either, and so leaves this alone.
        let _ = lock.try_lock();
        Ok(Self {
            cache,
            copies: HashSet::new(),
            lock,
            directory,
        })
    }

    pub fn cache(&self) -> &'c Cache {
        self.cache
    }

    pub fn path(&self) -> &Path {
        self.directory.path()
    }

    /// Moves in a file that was made below [`Self::path`].
    pub fn adopt(&mut self, file: &Path) -> io::Result<(Blob, PathBuf)> {
        let blob = Blob::of_file(file)?;
        let path = self.path_of(blob);
        if !self.copies.contains(&blob.digest) {
            fs::rename(file, &path)?;
            self.copies.insert(blob.digest);
        }
        Ok((blob, path))
    }

    /// A verified copy. `None` if the store has lost the blob.
    pub fn copy(&mut self, blob: Blob) -> Option<PathBuf> {
        let path = self.path_of(blob);
        if !self.copies.contains(&blob.digest) {
            let _ = fs::remove_file(&path);
            fs::copy(self.cache.path_of(blob), &path).ok()?;
            if !blob.is_in(&path) {
                self.cache.discard(blob);
                return None;
            }
            self.copies.insert(blob.digest);
        }
        Some(path)
    }

    /// The verified bytes. `None` if the store has lost the blob.
    pub fn read(&self, blob: Blob) -> Option<Vec<u8>> {
        if self.copies.contains(&blob.digest) {
            return fs::read(self.path_of(blob)).ok();
        }
        let bytes = fs::read(self.cache.path_of(blob)).ok()?;
        if Blob::of(&bytes) != blob {
            self.cache.discard(blob);
            return None;
        }
        Some(bytes)
    }

    /// A name for a program that eviction cannot take away. Reading a large one would take longer
    /// than most tests do, so only its size and seal are checked: ask [`Self::confirm`] before
    /// believing what it did.
    pub fn pin(&mut self, blob: Blob) -> Option<PathBuf> {
        let path = self.path_of(blob);
        let is_pinned = || fs::metadata(&path).is_ok_and(|it| is_sealed(blob, &it));
        let _ = fs::hard_link(self.cache.path_of(blob), &path);
        match is_pinned() {
            true => Some(path),
            false => self.copy(blob),
        }
    }

    /// Whether a pinned program that has run held what it should. If not, the store forgets it.
    pub fn confirm(&mut self, blob: Blob, has_succeeded: bool) -> bool {
        let path = self.path_of(blob);
        // An emptied file succeeds too, since the system takes it for a script.
        let is_whole = self.copies.contains(&blob.digest)
            || has_succeeded && fs::metadata(&path).is_ok_and(|it| is_sealed(blob, &it))
            || blob.is_in(&path);
        if !is_whole {
            self.cache.discard(blob);
            self.release(blob);
        }
        is_whole
    }

    /// Puts a blob at a path of the user's, all at once.
    pub fn install(&mut self, blob: Blob, path: &Path, is_program: bool) -> io::Result<()> {
        let lost = || io::Error::other("it left the cache just now; run the command again");
        let mut source = File::open(self.copy(blob).ok_or_else(lost)?)?;
        // Such as /dev/null, which must not be replaced.
        if fs::metadata(path).is_ok_and(|it| !it.is_file()) {
            return io::copy(&mut source, &mut File::create(path)?).map(drop);
        }
        let path = std::path::absolute(path)?;
        let directory = path.parent().unwrap_or(&path);
        fs::create_dir_all(directory)?;
        let mut file = os::ordinary_file(is_program).tempfile_in(directory)?;
        io::copy(&mut source, file.as_file_mut())?;
        file.into_temp_path().persist(&path).map_err(|it| it.error)
    }

    /// For a command that is about to become this program, and so will never drop the build directory. What
    /// is left is swept away by a later command, once the program has let go of the lock.
    pub fn leave_only(&mut self, blob: Blob) -> Option<PathBuf> {
        let program = self.copy(blob)?;
        for digest in self.copies.extract_if(|digest| *digest != blob.digest) {
            let _ = fs::remove_file(self.directory.path().join(digest.to_string()));
        }
        sweep(&self.cache.root);
        os::keep_across_exec(&self.lock);
        Some(program)
    }

    /// Frees the space of a blob that is not expected to be needed again.
    pub fn release(&mut self, blob: Blob) {
        self.copies.remove(&blob.digest);
        let _ = fs::remove_file(self.path_of(blob));
    }

    fn path_of(&self, blob: Blob) -> PathBuf {
        self.path().join(blob.digest.to_string())
    }
}

/// Removes the build directories of commands that were killed.
pub(crate) fn sweep(root: &Path) {
    for build_dir in fs::read_dir(root.join(BUILD_DIRS))
        .into_iter()
        .flatten()
        .flatten()
    {
        let modified = build_dir.metadata().and_then(|it| it.modified());
        let is_old = modified.is_ok_and(|it| it.elapsed().is_ok_and(|age| age > GRACE));
        let is_held =
            || File::open(build_dir.path().join(LOCK)).is_ok_and(|it| it.try_lock().is_err());
        if is_old && !is_held() {
            let _ = fs::remove_dir_all(build_dir.path());
        }
    }
}
