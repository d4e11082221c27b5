//! Asking a tool about itself, once for as long as its files stay the same.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sfnd_cache::{Cache, Digest, Hasher, Stamp};

use super::{ToolchainError, inherited};

/// Scripts are short. Anything longer is taken for a binary.
const LONGEST_SCRIPT: u64 = 64 << 10;

/// The files that a finding rests on, those that were missing included.
pub struct Evidence<'c> {
    cache: &'c Cache,
    files: Vec<Seen>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Seen {
    path: PathBuf,
    stamp: Option<Stamp>,
    can_vouch: bool,
    digest: Option<Digest>,
}

/// Key of the note: `subject` and the variables that tools inherit. It holds while its evidence does.
pub fn remembered<T: Serialize + DeserializeOwned>(
    cache: &Cache,
    subject: Digest,
    examine: impl FnOnce(&mut Evidence) -> Result<T, ToolchainError>,
) -> Result<(T, Vec<Seen>), ToolchainError> {
    let mut key = Hasher::new("probe 2");
    key.add(subject);
    for (name, value) in inherited() {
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
    let mut evidence = Evidence { cache, files };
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
    /// Whether it has been the same all along. One that was replaced and put back has not.
    pub fn is_intact(&self, cache: &Cache) -> bool {
        match (self.stamp, Stamp::of_file(&self.path)) {
            (Some(then), Some(now)) if then != now || !self.can_vouch => {
                then.differs_only_in_status(&now) && see(cache, &self.path).digest == self.digest
            }
            (then, now) => then == now,
        }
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

    /// A binary and the libraries that hold most of LLVM, or a script and the programs that it names.
    pub fn add_program(&mut self, program: &Path, hasher: &mut Hasher) {
        if !self.add_file(program, hasher) {
            return;
        }
        let Some(script) = short_text(program).filter(|text| text.starts_with("#!")) else {
            let listing = ask(command(Path::new("ldd")).arg(program)).unwrap_or_default();
            let is_part = |path: &&str| {
                path.starts_with('/')
                    && ["LLVM", "libclang", "liblld"]
                        .iter()
                        .any(|it| path.contains(it))
            };
            for library in words(&listing).filter(is_part) {
                self.add_file(Path::new(library), hasher);
            }
            return;
        };
        let real = fs::canonicalize(program).unwrap_or_else(|_| program.to_owned());
        let body = script.split_once('\n').map_or("", |(_, body)| body);
        for word in body.split(|c: char| c.is_whitespace() || "\"'`;=(){}".contains(c)) {
            // In `"$(dirname "$0")/real"` and `$here/real`, what follows the first `/` lies beside it.
            let beside = word
                .split_once('/')
                .zip(real.parent())
                .map(|((_, rest), at)| at.join(rest));
            let named = word.starts_with('/').then(|| PathBuf::from(word));
            for path in named.into_iter().chain(beside) {
                if which::which(&path).is_ok() {
                    self.add_program(&path, hasher);
                }
            }
        }
    }
}

pub fn short_text(path: &Path) -> Option<String> {
    let file = File::open(path).ok()?;
    let mut text = String::new();
    let length = file.take(LONGEST_SCRIPT).read_to_string(&mut text).ok()?;
    ((length as u64) < LONGEST_SCRIPT).then_some(text)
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
