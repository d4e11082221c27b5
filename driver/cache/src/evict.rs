//! Keeping the store within its budget: what was used longest ago goes first.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::time::SystemTime;

use walkdir::WalkDir;

use crate::store::{BLOBS, NOTES, RECORDS};
use crate::{Cache, build_dir};

/// Numbers that add up to about the size of the store, so that most commands need not measure it.
const TALLY: &str = "tally";
const MOST_TALLY_LINES: usize = 4096;
const BLOCK: u64 = 4096;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Usage {
    pub bytes: u64,
    /// How many actions have a record.
    pub results: u64,
    pub blobs: u64,
}

struct Entry {
    used: SystemTime,
    bytes: u64,
    shelf: &'static str,
    path: PathBuf,
}

impl Cache {
    pub fn usage(&self) -> Usage {
        self.entries().iter().collect()
    }

    /// Evicts until at most `size` bytes are left. Returns what went.
    pub fn prune(&self, size: u64) -> io::Result<Usage> {
        build_dir::sweep(&self.root);
        let mut entries = self.entries();
        entries.sort_by_key(|entry| entry.used);
        let mut left: u64 = entries.iter().map(|entry| entry.bytes).sum();
        let mut evicted = 0;
        while let Some(entry) = entries.get(evicted).filter(|_| left > size) {
            match fs::remove_file(&entry.path) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                _ => (left, evicted) = (left - entry.bytes, evicted + 1),
            }
        }
        let _ = fs::write(self.root.join(TALLY), format!("{left}\n"));
        Ok(entries[..evicted].iter().collect())
    }

    /// Ends a command's use of the store. It costs nothing unless the command wrote to it.
    pub fn close(&self) {
        let written = self.written.swap(0, Relaxed);
        if written == 0 {
            return;
        }
        build_dir::sweep(&self.root);
        let tally = self.root.join(TALLY);
        let appending = OpenOptions::new().append(true).open(&tally);
        let _ = appending.and_then(|mut it| it.write_all(format!("{written}\n").as_bytes()));
        let estimate = fs::read_to_string(&tally).ok().and_then(|text| {
            let is_short = text.lines().count() < MOST_TALLY_LINES;
            let add = |sum: u64, line: &str| sum.checked_add(line.parse().ok()?);
            text.lines().try_fold(0, add).filter(|_| is_short)
        });
        let _ = match estimate {
            Some(estimate) if estimate <= self.budget => return,
            // Room is made for a while, rather than for one more entry.
            Some(_) => self.prune(self.budget / 5 * 4),
            None => self.prune(self.budget),
        };
    }

    fn entries(&self) -> Vec<Entry> {
        let of_shelf = |shelf| {
            let found = WalkDir::new(self.root.join(shelf)).into_iter().flatten();
            found.filter_map(move |file| {
                let metadata = file.metadata().ok().filter(|it| it.is_file())?;
                Some(Entry {
                    used: metadata.accessed().ok()?,
                    bytes: footprint(metadata.len()),
                    shelf,
                    path: file.into_path(),
                })
            })
        };
        [BLOBS, RECORDS, NOTES]
            .into_iter()
            .flat_map(of_shelf)
            .collect()
    }
}

impl<'a> FromIterator<&'a Entry> for Usage {
    fn from_iter<T: IntoIterator<Item = &'a Entry>>(entries: T) -> Self {
        entries
            .into_iter()
            .fold(Self::default(), |sum, entry| Self {
                bytes: sum.bytes + entry.bytes,
                results: sum.results + u64::from(entry.shelf == RECORDS),
                blobs: sum.blobs + u64::from(entry.shelf == BLOBS),
            })
    }
}

/// What a file of this size takes on disk.
pub(crate) fn footprint(size: u64) -> u64 {
    size.max(1).next_multiple_of(BLOCK)
}
