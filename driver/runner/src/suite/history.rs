//! How long each file took and whether it failed.
//!
//! Key: the working directory and the command, then the file's name. History orders the work and
//! feeds `--failed`. It never changes a result, and one that cannot be read counts as empty.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use super::SuiteFile;

/// Files and commands that have not run for this long are forgotten.
const MEMORY: Duration = Duration::from_secs(90 * 24 * 3600);
const EXTENSION: &str = "json";

type Records = BTreeMap<String, Record>;

/// The default remembers nothing and writes nothing.
#[derive(Debug, Default)]
pub struct History {
    path: Option<PathBuf>,
    records: Records,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Record {
    microseconds: Option<u64>,
    failed: bool,
    /// Seconds since 1970.
    last_run: u64,
}

pub(super) struct Observation<'a> {
    pub name: &'a str,
    pub duration: Option<Duration>,
    pub failed: bool,
    pub is_partial: bool,
}

impl History {
    /// The history of `command` in `working_directory`, kept somewhere below `root`.
    pub fn open(
        root: &Path,
        working_directory: &Path,
        command: impl IntoIterator<Item: AsRef<OsStr>>,
    ) -> Self {
        let directory = root.join(digest([working_directory]));
        let path = directory.join(digest(command)).with_extension(EXTENSION);
        Self {
            records: read(&path),
            path: Some(path),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    /// The history of whichever command last ran in the same directory. It is never written to.
    pub fn of_last_command(&self) -> Self {
        let directory = self.path.as_deref().and_then(Path::parent);
        let entries = directory.into_iter().flat_map(dated_entries);
        let latest = entries.filter(|(_, path)| path.extension() == Some(EXTENSION.as_ref()));
        Self {
            path: None,
            records: latest
                .max()
                .map(|(_, path)| read(&path))
                .unwrap_or_default(),
        }
    }

    /// Whether the file has failed since all of it last passed.
    pub fn failed(&self, file: &SuiteFile) -> bool {
        self.records
            .get(&file.name)
            .is_some_and(|record| record.failed)
    }

    /// A duration for each file, and whether any of them was measured. A new file is taken to cost
    /// per byte what the known ones do.
    pub fn estimates(&self, files: &[SuiteFile]) -> (Vec<Duration>, bool) {
        let measured = |file: &SuiteFile| self.records.get(&file.name)?.microseconds;
        let known: Vec<_> = files.iter().map(measured).collect();
        let mut sizes = vec![0; files.len()];
        if known.contains(&None) {
            // The constant stands for start-up, which even an empty file pays.
            let size = |file: &SuiteFile| 1024 + fs::metadata(&file.path).map_or(0, |it| it.len());
            sizes = files.iter().map(size).collect();
        }
        let (mut time, mut bytes) = (0.0, 0.0);
        for (known, &size) in known.iter().zip(&sizes) {
            if let Some(microseconds) = *known {
                (time, bytes) = (time + microseconds as f64, bytes + size as f64);
            }
        }
        let per_byte = if bytes > 0.0 { time / bytes } else { 100.0 };
        let estimate = |(known, size): (&Option<u64>, u64)| {
            Duration::from_micros(known.unwrap_or((size as f64 * per_byte) as u64))
        };
        let estimates = known.iter().zip(sizes).map(estimate).collect();
        (estimates, known.iter().any(Option::is_some))
    }

    /// Merges into what is on disk now, since other shards may have finished meanwhile.
    pub(super) fn save<'a>(
        &self,
        observations: impl Iterator<Item = Observation<'a>>,
    ) -> io::Result<()> {
        let Some((path, directory)) = self.path.as_ref().and_then(|it| Some((it, it.parent()?)))
        else {
            return Ok(());
        };
        if self.is_empty() {
            forget_old(directory);
        }
        fs::create_dir_all(directory)?;
        let lock = File::create(directory.join("lock"))?;
        lock.lock()?;

        let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let mut records = read(path);
        records.retain(|_, record| now.saturating_sub(record.last_run) < MEMORY.as_secs());
        for observation in observations {
            let record = records.entry(observation.name.to_owned()).or_default();
            let measured = observation.duration.map(|time| time.as_micros() as u64);
            record.microseconds = match observation.failed || observation.is_partial {
                // A file that did not run whole will be as long as ever when it does.
                true => record.microseconds.max(measured),
                false => measured.or(record.microseconds),
            };
            record.failed = observation.failed || observation.is_partial && record.failed;
            record.last_run = now;
        }
        let mut file = NamedTempFile::new_in(directory)?;
        file.write_all(&serde_json::to_vec(&records)?)?;
        file.persist(path)?;
        Ok(())
    }
}

fn read(path: &Path) -> Records {
    serde_json::from_slice(&fs::read(path).unwrap_or_default()).unwrap_or_default()
}

fn digest(words: impl IntoIterator<Item: AsRef<OsStr>>) -> String {
    let mut hasher = blake3::Hasher::new();
    for word in words {
        hasher.update(word.as_ref().as_encoded_bytes()).update(&[0]);
    }
    hasher.finalize().to_hex()[..24].to_owned()
}

fn dated_entries(directory: &Path) -> impl Iterator<Item = (SystemTime, PathBuf)> + use<> {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    entries.filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path())))
}

/// Removes old commands of this working directory, and old working directories.
fn forget_old(directory: &Path) {
    let places = [directory].into_iter().chain(directory.parent());
    for (modified, path) in places.flat_map(dated_entries) {
        if modified.elapsed().is_ok_and(|age| age > MEMORY) {
            let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
        }
    }
}
