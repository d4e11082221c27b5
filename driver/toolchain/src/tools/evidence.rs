//! What was learnt of a tool, kept for as long as the files that it rests on stay the same.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sfnd_cache::{Cache, Digest, Hasher, Stamp};
use tempfile::TempDir;

use super::command::inherited;
use super::{ToolchainError, inspect};
use crate::EDITION;

/// The files that a finding rests on, those that were missing included.
pub struct Evidence<'c> {
    cache: &'c Cache,
    /// Of the note: its subject and our edition.
    key: Digest,
    files: Vec<Seen>,
    /// What the tool is given beside the variables that all inherit.
    environment: &'c [(String, OsString)],
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Seen {
    pub path: PathBuf,
    stamp: Option<Stamp>,
    can_vouch: bool,
    digest: Option<Digest>,
}

/// The tool's variables are part of the subject.
pub fn remembered<T: Serialize + DeserializeOwned>(
    cache: &Cache,
    subject: Digest,
    environment: &[(String, OsString)],
    examine: impl FnOnce(&mut Evidence) -> Result<T, ToolchainError>,
) -> Result<(T, Vec<Seen>), ToolchainError> {
    let mut asked = Hasher::default();
    asked.add(subject);
    for (name, value) in inherited().chain(environment.iter().cloned()) {
        asked.add(name).add(value.as_encoded_bytes());
    }
    let mut evidence = Evidence::about(cache, asked.finish(), environment);
    if let Some(recalled) = evidence.recall() {
        return Ok(recalled);
    }
    let finding = examine(&mut evidence)?;
    evidence.keep(&finding);
    Ok((finding, evidence.files))
}

fn see(cache: &Cache, path: &Path) -> Seen {
    let stamp = Stamp::of_file(path);
    Seen {
        path: path.to_owned(),
        stamp,
        can_vouch: stamp.is_none_or(|it| it.can_vouch(path, SystemTime::now())),
        digest: cache.identify(path).ok().map(|blob| blob.digest),
    }
}

impl Seen {
    /// Whether it seems to have been the same all along. One that was replaced and put back has not.
    pub fn has_same_stamp(&self, cache: &Cache) -> bool {
        match (self.stamp, Stamp::of_file(&self.path)) {
            (Some(then), Some(now)) if then != now => {
                then.differs_only_in_status(&now) && see(cache, &self.path).digest == self.digest
            }
            (then, now) => then == now,
        }
    }

    /// What [`Self::has_same_stamp`] leaves open.
    pub fn has_same_contents(&self, cache: &Cache) -> bool {
        self.can_vouch || see(cache, &self.path).digest == self.digest
    }
}

impl<'c> Evidence<'c> {
    pub fn about(cache: &'c Cache, subject: Digest, environment: &'c [(String, OsString)]) -> Self {
        Self {
            cache,
            key: Hasher::new(EDITION).add(subject).finish(),
            files: Vec::new(),
            environment,
        }
    }

    /// The finding that was kept, if its files are as they were.
    pub fn recall<T: Serialize + DeserializeOwned>(&self) -> Option<(T, Vec<Seen>)> {
        let (files, finding) = self.cache.note::<(Vec<Seen>, T)>(self.key)?;
        if (files.iter()).all(|it| it.can_vouch && Stamp::of_file(&it.path) == it.stamp) {
            return Some((finding, files));
        }
        let now = Vec::from_iter(files.iter().map(|it| see(self.cache, &it.path)));
        if (files.iter().zip(&now)).any(|(then, now)| then.digest != now.digest) {
            return None;
        }
        if now != files {
            self.cache.set_note(self.key, &(&now, &finding));
        }
        Some((finding, now))
    }

    pub fn keep(&self, finding: &impl Serialize) {
        self.cache.set_note(self.key, &(&self.files, finding));
    }

    /// Adds a file's contents, but not its path, to a digest. Returns whether it is there and new.
    pub fn add_file(&mut self, path: &Path, hasher: &mut Hasher) -> bool {
        if self.files.iter().any(|seen| seen.path == path) {
            return false;
        }
        let seen = see(self.cache, path);
        let is_new = |digest: &Digest| self.files.iter().all(|it| it.digest != Some(*digest));
        let digest = seen.digest.filter(is_new);
        self.files.push(seen);
        digest.map(|digest| hasher.add(digest)).is_some()
    }

    /// For a file that can change the finding, but not what the tool gives.
    pub fn watch(&mut self, path: &Path) {
        self.add_file(path, &mut Hasher::default());
    }

    /// For when the system's own cannot be used.
    pub fn temporary_directory(&self) -> io::Result<TempDir> {
        tempfile::tempdir_in(self.cache.root())
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|it| it.path.as_path())
    }

    /// A question for the tool, with the variables that it will work with.
    pub fn command(&self, program: &Path) -> Command {
        let mut command = inspect::command(program);
        command.envs(self.environment.iter().cloned());
        command
    }
}
