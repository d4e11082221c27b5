//! The engine's resident state on disk, for a warm restart. Key: the build.
//!
//! A file is a magic number, the build, a BLAKE3 digest of the payload, and the payload. It is
//! replaced by renaming and never synced: one that a power cut tears fails its digest. What it holds
//! is no more trusted than anything else in the engine, which checks all of it against the files.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use sfnd_engine::Engine;
use sfnd_protocol::{BuildId, Home};

use crate::os;

const MAGIC: &[u8; 8] = b"SFNDSNAP";
const HEADER_BYTES: usize = MAGIC.len() + size_of::<u64>() + blake3::OUT_LEN;
const MAX_BYTES: u64 = 1 << 30;
const EXTENSION: &str = "snapshot";
/// Enough for the builds that one person switches between.
const KEPT_SNAPSHOTS: usize = 3;
/// A temporary file of this age was left by a daemon that died.
const LEFTOVER_AGE: Duration = Duration::from_secs(10 * 60);

#[derive(Debug, thiserror::Error)]
pub enum SnapshotError {
    #[error("it is not a snapshot")]
    NotSnapshot,
    #[error("it is from another build")]
    Foreign,
    #[error("it belongs to another user")]
    NotOurs,
    #[error("it is damaged")]
    Damaged,
    #[error("it is over the limit of {} MiB", MAX_BYTES >> 20)]
    TooLarge,
    #[error(transparent)]
    Io(#[from] io::Error),
}

pub struct Snapshot {
    directory: PathBuf,
    path: PathBuf,
    build: BuildId,
}

impl Snapshot {
    pub fn of(home: &Home, build: BuildId) -> Self {
        let directory = home.state_dir().join("snapshots");
        Self {
            path: directory.join(format!("{build}.{EXTENSION}")),
            directory,
            build,
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The size of the snapshot, if there is one and it is sound.
    pub fn verify(&self) -> Result<Option<usize>, SnapshotError> {
        match read(&self.path) {
            Err(SnapshotError::Io(error)) if error.kind() == ErrorKind::NotFound => Ok(None),
            bytes => Ok(Some(verified_payload(&bytes?, self.build)?.len())),
        }
    }

    /// Whether there was one. It is moved aside meanwhile, so one that ends the daemon does so once.
    pub fn restore(&self, engine: &Engine) -> Result<bool, SnapshotError> {
        let aside = self
            .path
            .with_extension(format!("loading-{}", std::process::id()));
        match fs::rename(&self.path, &aside) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
            moved => moved?,
        }
        let restored = read(&aside).and_then(|bytes| {
            let payload = verified_payload(&bytes, self.build)?;
            engine.restore(payload).map_err(|_| SnapshotError::Damaged)
        });
        let _ = match restored {
            Ok(()) => fs::rename(&aside, &self.path),
            Err(_) => fs::remove_file(&aside),
        };
        restored.map(|()| true)
    }

    pub fn save(&self, engine: &Engine) -> Result<(), SnapshotError> {
        let payload = engine.snapshot();
        if (HEADER_BYTES + payload.len()) as u64 > MAX_BYTES {
            return Err(SnapshotError::TooLarge);
        }
        // Not its parents: a state directory that the user has deleted stays deleted.
        match fs::create_dir(&self.directory) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            created => created?,
        }
        let mut file = tempfile::NamedTempFile::new_in(&self.directory)?;
        file.write_all(&header(&payload, self.build))?;
        file.write_all(&payload)?;
        file.persist(&self.path).map_err(io::Error::from)?;
        self.prune();
        Ok(())
    }

    fn prune(&self) {
        let entries = fs::read_dir(&self.directory)
            .into_iter()
            .flatten()
            .flatten();
        let mut files: Vec<_> = entries
            .filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path())))
            .collect();
        files.sort_by_key(|(written, _)| Reverse(*written));
        let (snapshots, mut doomed): (Vec<_>, Vec<_>) =
            (files.into_iter()).partition(|(_, path)| path.extension() == Some(EXTENSION.as_ref()));
        doomed.retain(|(written, _)| written.elapsed().is_ok_and(|age| age > LEFTOVER_AGE));
        doomed.extend(snapshots.into_iter().skip(KEPT_SNAPSHOTS));
        for (_, path) in doomed {
            let _ = fs::remove_file(path);
        }
    }
}

/// Refuses by owner, size and magic number before it reads the rest.
fn read(path: &Path) -> Result<Vec<u8>, SnapshotError> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    if !os::is_ours(&metadata) {
        return Err(SnapshotError::NotOurs);
    }
    if metadata.len() > MAX_BYTES {
        return Err(SnapshotError::TooLarge);
    }
    let mut bytes = Vec::new();
    (&file).take(MAGIC.len() as u64).read_to_end(&mut bytes)?;
    if bytes == MAGIC {
        (&file).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

/// The bytes that come before a payload.
pub fn header(payload: &[u8], build: BuildId) -> Vec<u8> {
    let digest = blake3::hash(payload);
    [MAGIC.as_slice(), &build.0.to_le_bytes(), digest.as_bytes()].concat()
}

/// The payload of a snapshot file that this build wrote and that is whole.
pub fn verified_payload(file: &[u8], build: BuildId) -> Result<&[u8], SnapshotError> {
    let rest = file.strip_prefix(MAGIC).ok_or(SnapshotError::NotSnapshot)?;
    let (writer, rest) = rest.split_first_chunk().ok_or(SnapshotError::Damaged)?;
    let (digest, payload) = rest.split_first_chunk().ok_or(SnapshotError::Damaged)?;
    if BuildId(u64::from_le_bytes(*writer)) != build {
        Err(SnapshotError::Foreign)
    } else if blake3::hash(payload).as_bytes() != digest {
        Err(SnapshotError::Damaged)
    } else {
        Ok(payload)
    }
}
