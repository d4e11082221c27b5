//! Counts the calls of each function in test programs.
//!
//! A record is a function's id and its count, each in eight bytes. Every process leaves one file of
//! them, as `counters.ll` describes. An id needs no table, so a program from the cache needs none.

mod instrument;

use std::ffi::OsString;
use std::{fs, io};

use rustc_hash::FxHashMap;
use sfnd_cache::Hasher;
use sfnd_protocol::PlannedModule;
use tempfile::TempDir;

pub(crate) use instrument::instrumented;

/// Where the programs of one run leave their counts. Dropping it removes them.
pub struct CountsDirectory(TempDir);

/// Summed over all processes.
pub struct Counts(FxHashMap<u64, u64>);

impl CountsDirectory {
    pub fn create() -> io::Result<Self> {
        let temporary = std::path::absolute(std::env::temp_dir())?;
        TempDir::with_prefix_in("sfnd-counts-", temporary).map(Self)
    }

    /// What leads a program here.
    pub fn variable(&self) -> (&'static str, OsString) {
        ("SFND_COUNTS", self.0.path().join("XXXXXX").into())
    }

    pub fn read(&self) -> io::Result<Counts> {
        let mut counts = FxHashMap::<u64, u64>::default();
        for file in fs::read_dir(self.0.path())? {
            let bytes = fs::read(file?.path())?;
            for [id, count] in bytes.as_chunks::<8>().0.as_chunks::<2>().0 {
                let total = counts.entry(u64::from_ne_bytes(*id)).or_default();
                *total = total.saturating_add(u64::from_ne_bytes(*count));
            }
        }
        Ok(Counts(counts))
    }
}

impl Counts {
    /// `name` is `Struct.method` for a method.
    pub fn calls(&self, module: &PlannedModule, name: &str) -> u64 {
        self.0.get(&id(module, name)).copied().unwrap_or(0)
    }
}

/// The same in every checkout.
fn id(module: &PlannedModule, name: &str) -> u64 {
    let mut hasher = Hasher::default();
    let capsule = module.capsule.as_deref().unwrap_or_default();
    hasher.add(module.digest).add(capsule).add(&module.slug);
    u64::from_le_bytes(hasher.add(name).finish().0.as_chunks().0[0])
}
