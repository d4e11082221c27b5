//! Reading and writing entries.

use std::fs::{self, File, FileTimes};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::NamedTempFile;

use crate::evict::footprint;
use crate::{Blob, Digest, Need, Origin, entry, os};

/// Every blob has this modification time, so that a later write to one shows in a `stat`.
const SEAL: Duration = Duration::from_secs(1_000_000_000);

pub(crate) const BLOBS: &str = "blobs";
pub(crate) const RECORDS: &str = "records";
pub(crate) const NOTES: &str = "notes";

type Listener = Box<dyn Fn(Digest, Origin) + Send + Sync>;

pub struct Cache {
    pub(crate) root: PathBuf,
    pub(crate) budget: u64,
    listener: Listener,
    /// Bytes added since they were last counted against the budget.
    pub(crate) written: AtomicU64,
    write_fault: OnceLock<io::Error>,
}

impl Cache {
    /// Touches no file.
    pub fn new(root: PathBuf, budget: u64) -> Self {
        Self {
            root,
            budget,
            listener: Box::new(|_, _| {}),
            written: AtomicU64::new(0),
            write_fault: OnceLock::new(),
        }
    }

    /// Tells of each record that is made or found. Keys and blobs hold no path of any machine.
    pub fn with_listener(
        mut self,
        listener: impl Fn(Digest, Origin) + Send + Sync + 'static,
    ) -> Self {
        self.listener = Box::new(listener);
        self
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn budget(&self) -> u64 {
        self.budget
    }

    /// Why the first entry that could not be written was not.
    pub fn write_fault(&self) -> Option<&io::Error> {
        self.write_fault.get()
    }

    /// What an action gave, if all of it is still here.
    pub fn lookup(&self, key: Digest) -> Option<Vec<Blob>> {
        self.lookup_for(key, Need::All)
    }

    pub fn lookup_for(&self, key: Digest, need: Need) -> Option<Vec<Blob>> {
        let blobs = self.read_value::<Vec<Blob>>(RECORDS, key)?;
        let is_enough = |(index, blob)| self.holds(blob) || index == 0 && need == Need::AllButFirst;
        let is_usable = blobs.iter().copied().enumerate().all(is_enough);
        is_usable.then(|| (self.listener)(key, Origin::Found))?;
        Some(blobs)
    }

    /// Whether all that an action gave is on this machine.
    pub fn has(&self, key: Digest) -> bool {
        let blobs = self.read_value::<Vec<Blob>>(RECORDS, key);
        blobs.is_some_and(|blobs| blobs.iter().all(|blob| self.holds(*blob)))
    }

    /// Keeps what an action gave: each blob, and a file that holds it.
    pub fn store(&self, key: Digest, outputs: &[(Blob, PathBuf)]) {
        let stored = outputs.iter().all(|(blob, file)| {
            self.add_blob(*blob, |out| io::copy(&mut File::open(file)?, out).map(drop))
        });
        let blobs = Vec::from_iter(outputs.iter().map(|(blob, _)| *blob));
        if stored && self.set_record(key, &blobs) {
            (self.listener)(key, Origin::Made);
        }
    }

    /// Keeps a record that says only that it is there.
    pub fn mark(&self, key: Digest) {
        if let Some(nothing) = self.add(&[]) {
            self.store_again(key, &[nothing]);
        }
    }

    /// Keeps a record of blobs that have been stored already.
    pub fn store_again(&self, key: Digest, blobs: &[Blob]) {
        if self.set_record(key, blobs) {
            (self.listener)(key, Origin::Made);
        }
    }

    /// Keeps a blob that came from elsewhere. `None` if it cannot be written.
    pub fn add(&self, bytes: &[u8]) -> Option<Blob> {
        Some(Blob::of(bytes)).filter(|blob| self.add_blob(*blob, |out| out.write_all(bytes)))
    }

    /// The same for a record, whose blobs need not all be here.
    pub fn set_record(&self, key: Digest, blobs: &[Blob]) -> bool {
        self.write_value(RECORDS, key, &blobs)
    }

    /// The entry itself, just verified, for a person to use. Eviction may remove it at any time.
    pub fn verified_path(&self, blob: Blob) -> Option<PathBuf> {
        Some(self.path_of(blob)).filter(|path| blob.is_in(path))
    }

    /// The verified bytes. `None` if the blob is lost.
    pub fn read(&self, blob: Blob) -> Option<Vec<u8>> {
        let bytes = fs::read(self.path_of(blob)).ok()?;
        if Blob::of(&bytes) != blob {
            self.discard(blob);
            return None;
        }
        Some(bytes)
    }

    pub fn note<T: DeserializeOwned>(&self, key: Digest) -> Option<T> {
        self.read_value(NOTES, key)
    }

    pub fn set_note(&self, key: Digest, value: &impl Serialize) {
        self.write_value(NOTES, key, value);
    }

    /// Removes a blob that turned out not to be what its name says.
    pub(crate) fn discard(&self, blob: Blob) {
        let _ = fs::remove_file(self.path_of(blob));
    }

    pub(crate) fn path_of(&self, blob: Blob) -> PathBuf {
        self.entry(BLOBS, blob.digest)
    }

    fn entry(&self, shelf: &str, key: Digest) -> PathBuf {
        let name = key.to_string();
        self.root.join(format!("{shelf}/{}/{name}", &name[..2]))
    }

    /// Whether the blob is here and unaltered. If so, it counts as used.
    pub fn holds(&self, blob: Blob) -> bool {
        let Ok(file) = File::open(self.path_of(blob)) else {
            return false;
        };
        mark_used(&file);
        if file.metadata().is_ok_and(|it| is_sealed(blob, &it)) {
            return true;
        }
        // A cache that was archived and unpacked may have lost its times and modes, but not its contents.
        let is_whole = blob.is_in(&self.path_of(blob));
        if is_whole {
            let _ = seal(&file);
        }
        is_whole
    }

    fn add_blob(&self, blob: Blob, fill: impl FnOnce(&mut File) -> io::Result<()>) -> bool {
        self.holds(blob)
            || self.write(&self.path_of(blob), blob.size, |file| {
                fill(file)?;
                // Without a seal, as on FAT, it is only read more often.
                let _ = seal(file);
                Ok(())
            })
    }

    fn read_value<T: DeserializeOwned>(&self, shelf: &str, key: Digest) -> Option<T> {
        let mut file = File::open(self.entry(shelf, key)).ok()?;
        let mut bytes = Vec::new();
        io::Read::read_to_end(&mut file, &mut bytes).ok()?;
        mark_used(&file);
        entry::decode(key, &bytes)
    }

    fn write_value(&self, shelf: &str, key: Digest, value: &impl Serialize) -> bool {
        entry::encode(key, value).is_some_and(|bytes| {
            self.write(&self.entry(shelf, key), bytes.len() as u64, |file| {
                file.write_all(&bytes)
            })
        })
    }

    fn write(
        &self,
        path: &Path,
        size: u64,
        fill: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> bool {
        let write = || {
            let directory = path.parent().unwrap_or(&self.root);
            os::create_private(directory)?;
            let mut file = NamedTempFile::new_in(directory)?;
            fill(file.as_file_mut())?;
            mark_used(file.as_file());
            // Closed first, since a program that is open for writing cannot be started.
            file.into_temp_path().persist(path).map_err(|it| it.error)
        };
        match write() {
            Ok(()) => {
                self.written.fetch_add(footprint(size), Relaxed);
                true
            }
            Err(error) => {
                // Another process may have cleared the cache under the write.
                if error.kind() != io::ErrorKind::NotFound {
                    let _ = self.write_fault.set(error);
                }
                false
            }
        }
    }
}

pub(crate) fn is_sealed(blob: Blob, metadata: &fs::Metadata) -> bool {
    metadata.len() == blob.size
        && os::is_runnable(metadata)
        && metadata.modified().ok() == Some(SystemTime::UNIX_EPOCH + SEAL)
}

fn seal(file: &File) -> io::Result<()> {
    file.set_modified(SystemTime::UNIX_EPOCH + SEAL)?;
    os::make_runnable(file)
}

/// The access time orders eviction. It is set explicitly, as most file systems are lazy about it.
fn mark_used(file: &File) {
    let _ = file.set_times(FileTimes::new().set_accessed(SystemTime::now()));
}
