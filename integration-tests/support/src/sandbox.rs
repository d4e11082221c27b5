//! A temporary workspace in which the binary runs with a clean environment.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::Txtar;

pub struct Sandbox {
    binary: PathBuf,
    root: PathBuf,
    state: PathBuf,
    _directory: TempDir,
}

/// What a finished command printed and returned.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new(binary: impl Into<PathBuf>, archive: &Txtar) -> Self {
        let directory = TempDir::with_prefix("sfnd-").unwrap();
        let base = directory.path().canonicalize().unwrap();
        let sandbox = Self {
            binary: binary.into(),
            root: base.join("root"),
            state: base.join("state"),
            _directory: directory,
        };
        fs::create_dir(&sandbox.root).unwrap();
        for (path, contents) in &archive.files {
            sandbox.write(path, contents);
        }
        sandbox
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The sandbox's `SFND_HOME`.
    pub fn state(&self) -> &Path {
        &self.state
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root.join(relative)
    }

    pub fn write(&self, relative: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    /// Copies a directory's files into the root.
    pub fn copy_in(&self, directory: &Path) {
        let walk = WalkDir::new(directory).into_iter();
        for entry in walk.filter_entry(|entry| entry.file_name() != "build") {
            let entry = entry.unwrap();
            if entry.file_type().is_file() {
                let relative = entry.path().strip_prefix(directory).unwrap();
                self.write(relative, fs::read(entry.path()).unwrap());
            }
        }
    }

    /// The binary, set to run in the root with `HOME` at `home/` and no `sfn` within reach.
    pub fn command(&self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Command {
        let mut command = Command::new(&self.binary);
        command
            .args(arguments)
            .current_dir(&self.root)
            .env_clear()
            .env("PATH", "/usr/bin:/bin")
            .env("HOME", self.path("home"))
            .env("SFND_HOME", &self.state)
            // So long that a starved daemon is never taken for a hung one.
            .env("SFND_TIMEOUT", "60");
        command
    }

    pub fn run(&self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Run {
        Run::of(&mut self.command(arguments))
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        if self.state.exists() {
            let _ = self.command(["stop"]).output();
        }
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    #[track_caller]
    pub fn json_lines(&self) -> Vec<Value> {
        let parse = |line| serde_json::from_str(line).unwrap_or_else(|_| panic!("{self:?}"));
        self.stdout.lines().map(parse).collect()
    }
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        Self {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}
