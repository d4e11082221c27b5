//! Asking a tool about itself, once for as long as its files stay the same.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sfnd_cache::{Cache, Digest, Hasher, Stamp};
use tempfile::TempDir;

use super::ToolchainError;
use super::command::inherited;
use crate::EDITION;

/// Scripts are short. Anything longer is taken for a binary.
const LONGEST_SCRIPT: u64 = 64 << 10;

/// The files that a finding rests on, those that were missing included.
pub struct Evidence<'c> {
    cache: &'c Cache,
    files: Vec<Seen>,
    /// What the tool is given beside the variables that all inherit.
    environment: &'c [(String, OsString)],
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Seen {
    path: PathBuf,
    stamp: Option<Stamp>,
    can_vouch: bool,
    digest: Option<Digest>,
}

/// Key of the note: `subject`, the tool's variables and our edition. It holds while its evidence does.
pub fn remembered<T: Serialize + DeserializeOwned>(
    cache: &Cache,
    subject: Digest,
    environment: &[(String, OsString)],
    examine: impl FnOnce(&mut Evidence) -> Result<T, ToolchainError>,
) -> Result<(T, Vec<Seen>), ToolchainError> {
    let mut key = Hasher::new(EDITION);
    key.add(subject);
    for (name, value) in inherited().chain(environment.iter().cloned()) {
        key.add(name).add(value.as_encoded_bytes());
    }
    let key = key.finish();
    if let Some((files, finding)) = cache.note::<(Vec<Seen>, T)>(key) {
        if (files.iter()).all(|it| it.can_vouch && Stamp::of_file(&it.path) == it.stamp) {
            return Ok((finding, files));
        }
        let now = Vec::from_iter(files.iter().map(|it| see(cache, &it.path)));
        if files
            .iter()
            .zip(&now)
            .all(|(then, now)| then.digest == now.digest)
        {
            if now != files {
                cache.set_note(key, &(&now, &finding));
            }
            return Ok((finding, now));
        }
    }
    let files = Vec::new();
    let mut evidence = Evidence {
        cache,
        files,
        environment,
    };
    let finding = examine(&mut evidence)?;
    cache.set_note(key, &(&evidence.files, &finding));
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

impl Evidence<'_> {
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
        let mut command = command(program);
        command.envs(self.environment.iter().cloned());
        command
    }
}

/// As much of a file as a script would fill.
pub fn start_of(path: &Path) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    let file = File::open(path).ok()?;
    file.take(LONGEST_SCRIPT).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

pub fn short_text(path: &Path) -> Option<String> {
    let bytes = start_of(path).filter(|it| (it.len() as u64) < LONGEST_SCRIPT)?;
    String::from_utf8(bytes).ok()
}

/// Of a linker script, or of what `ldd` prints.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || "(),\"".contains(c))
}

pub fn command(program: &Path) -> Command {
    let mut command = Command::new(program);
    command.env_clear().envs(inherited()).stdin(Stdio::null());
    // `sfn` answers for the project that it is started in.
    command.current_dir(
        program
            .ancestors()
            .last()
            .filter(|it| it.has_root())
            .unwrap_or(Path::new(".")),
    );
    command
}

/// All that it printed.
pub fn ask(command: &mut Command) -> Result<String, ToolchainError> {
    let output = command.output();
    let broken = |complaint: String| ToolchainError::Broken {
        program: command.get_program().into(),
        complaint,
    };
    let output = output.map_err(|error| broken(error.to_string()))?;
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if output.status.success() {
        return Ok(said);
    }
    let line = said
        .lines()
        .find(|line| line.contains("error"))
        .or(said.lines().last());
    Err(broken(
        line.map_or_else(|| output.status.to_string(), str::to_owned),
    ))
}

/// Of those that `clang -###` lists.
pub fn last_command(listing: &str) -> Vec<String> {
    let line = listing.lines().rfind(|line| line.starts_with(" \""));
    line.and_then(shlex::split).unwrap_or_default()
}
