//! Results on disk, so that a long experiment can be run in pieces.
//!
//! Key: the experiment's identity, and the name of the step.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::copy::short;

pub struct Journal {
    directory: PathBuf,
    deadline: Option<Instant>,
}

#[derive(Debug, thiserror::Error)]
#[error("out of time")]
pub struct OutOfTime;

impl Journal {
    pub fn open(root: &Path, identity: &str, time: Option<Duration>) -> anyhow::Result<Self> {
        let directory = root.join(short(blake3::hash(identity.as_bytes())));
        fs::create_dir_all(&directory)?;
        Ok(Self {
            directory,
            deadline: time.map(|it| Instant::now() + it),
        })
    }

    pub fn entry<T: Serialize + DeserializeOwned>(
        &self,
        step: &str,
        work: impl FnOnce() -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        let path = self.directory.join(short(blake3::hash(step.as_bytes())));
        if let Ok(Ok(result)) = fs::read(&path).map(|it| serde_json::from_slice(&it)) {
            return Ok(result);
        }
        if self.deadline.is_some_and(|it| it < Instant::now()) {
            return Err(OutOfTime.into());
        }
        let result = work()?;
        fs::write(path, serde_json::to_vec(&result)?)?;
        Ok(result)
    }
}
