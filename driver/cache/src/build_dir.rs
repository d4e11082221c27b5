//! One command's private directory, where no other process evicts or damages anything.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, mem};

use sfnd_fingerprint::has_reliable_stamps;
use tempfile::TempDir;

use crate::store::is_sealed;
use crate::{Blob, Cache, Digest, os};

const BUILD_DIRS: &str = "work";
const LOCK: &str = "lock";
/// Far longer than it takes a new build directory to take its lock.
const GRACE: Duration = Duration::from_secs(60);

/// With less than this left on the cache's disk, a build looks for room in the temporary directory.
const LEAST_ROOM: u64 = 512 << 20;

/// Holds each blob in a file named after its digest. All of it goes when it is dropped.
pub struct BuildDir<'c> {
    cache: &'c Cache,
    copies: HashSet<Digest>,
    current: Locked,
    /// Left for want of room. Programs may still be running from it.
    former: Option<Locked>,
    /// Whether a `stat` shows a write to a blob.
    trusts_seals: bool,
}

struct Locked {
    /// Held for as long as the command lives, which tells this from what a killed one left.
    lock: File,
    directory: TempDir,
}

impl Locked {
    fn new(directory: io::Result<TempDir>) -> io::Result<Self> {
        let directory = directory?;
        let mut lock = File::create(directory.path().join(LOCK))?;
        // Only a write shows that a quota is used up.
        writeln!(lock, "{}", std::process::id())?;
        // Where locks do not work, `sweep` cannot take one either, and so leaves this alone.
        let _ = lock.try_lock();
        Ok(Self { lock, directory })
    }

    fn path_of(&self, digest: Digest) -> PathBuf {
        self.directory.path().join(digest.to_string())
    }
}

impl<'c> BuildDir<'c> {
    /// Beside the store if it can be, since hard links and programs work there.
    pub fn open(cache: &'c Cache) -> io::Result<Self> {
        let parent = cache.root.join(BUILD_DIRS);
        let beside = os::create_private(&parent).and_then(|()| TempDir::with_prefix_in("", parent));
        Ok(Self {
            cache,
            copies: HashSet::new(),
            current: Locked::new(beside).or_else(|_| Locked::new(os::private_temporary()))?,
            former: None,
            trusts_seals: has_reliable_stamps(&cache.root),
        })
    }

    /// Moves to the temporary directory if this disk is nearly full and that one has more room. What
    /// was written below the old [path](Self::path) since the last call may have been cut short.
    pub fn make_room(&mut self) {
        let is_better_elsewhere = |room| {
            // The margin keeps one disk from seeming to be two.
            os::free_space(&env::temp_dir()).is_some_and(|it| it > 2 * room + (1 << 20))
        };
        let room = os::free_space(self.path()).filter(|it| *it < LEAST_ROOM);
        if self.former.is_none()
            && room.is_some_and(is_better_elsewhere)
            && let Ok(next) = Locked::new(os::private_temporary())
        {
            let former = mem::replace(&mut self.current, next);
            let moves = |it: &Digest| fs::copy(former.path_of(*it), self.current.path_of(*it));
            self.copies.retain(|it| moves(it).is_ok());
            self.former = Some(former);
        }
    }

    pub fn cache(&self) -> &'c Cache {
        self.cache
    }

    pub fn path(&self) -> &Path {
        self.current.directory.path()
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

    /// Holds some bytes as it does the files that it adopts.
    pub fn add(&mut self, bytes: &[u8]) -> io::Result<(Blob, PathBuf)> {
        let file = self.path().join("new");
        fs::write(&file, bytes)?;
        self.adopt(&file)
    }

    /// A verified copy. `None` if the store has lost the blob.
    pub fn copy(&mut self, blob: Blob) -> Option<PathBuf> {
        let path = self.path_of(blob);
        if !self.copies.contains(&blob.digest) {
            let _ = fs::remove_file(&path);
            fs::copy(self.cache.path_of(blob), &path).ok()?;
            // The store's may have lost its mode, and be read-only.
            let _ = File::open(&path).and_then(|it| os::make_runnable(&it));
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
        self.cache.read(blob)
    }

    /// A name for a program that eviction cannot take away. Reading a large one would take longer
    /// than most tests do, so only its size and seal are checked: ask [`Self::confirm`] before
    /// believing what it did.
    pub fn pin(&mut self, blob: Blob) -> Option<PathBuf> {
        let path = self.path_of(blob);
        if self.trusts_seals {
            let _ = fs::hard_link(self.cache.path_of(blob), &path);
            if fs::metadata(&path).is_ok_and(|it| is_sealed(blob, &it)) {
                return Some(path);
            }
        }
        self.copy_with_room(blob)
    }

    /// As [`Self::copy`], for a program. It may change the [path](Self::path).
    pub fn copy_with_room(&mut self, blob: Blob) -> Option<PathBuf> {
        self.make_room();
        self.copy(blob)
    }

    /// Whether a pinned program that has run held what it should. If not, the store forgets it.
    pub fn confirm(&mut self, blob: Blob, has_succeeded: bool) -> bool {
        let pinned_before = self.former.as_ref().map(|it| it.path_of(blob.digest));
        let path = (pinned_before.filter(|it| it.exists())).unwrap_or_else(|| self.path_of(blob));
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
        let mut source = File::open(self.copy_with_room(blob).ok_or_else(lost)?)?;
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
        let program = self.copy_with_room(blob)?;
        self.former = None;
        for digest in self.copies.extract_if(|digest| *digest != blob.digest) {
            let _ = fs::remove_file(self.current.path_of(digest));
        }
        sweep(&self.cache.root);
        os::keep_across_exec(&self.current.lock);
        Some(program)
    }

    /// Frees the space of a blob that is not expected to be needed again.
    pub fn release(&mut self, blob: Blob) {
        self.copies.remove(&blob.digest);
        for directory in self.former.iter().chain([&self.current]) {
            let _ = fs::remove_file(directory.path_of(blob.digest));
        }
    }

    fn path_of(&self, blob: Blob) -> PathBuf {
        self.current.path_of(blob.digest)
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
