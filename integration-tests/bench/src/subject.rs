//! The binary under measurement, with a daemon and caches of its own.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, ensure};
use sfnd_protocol::Status;
use tempfile::TempDir;
use walkdir::WalkDir;

#[derive(clap::Args)]
pub struct SubjectArguments {
    /// The `sfnd` binary [default: the one beside this program]
    #[arg(long)]
    sfnd: Option<PathBuf>,
}

pub struct Subject {
    binary: PathBuf,
    workspace: PathBuf,
    state: TempDir,
}

impl Subject {
    pub fn new(arguments: &SubjectArguments, workspace: &Path) -> anyhow::Result<Self> {
        match &arguments.sfnd {
            Some(binary) => Self::of(binary, workspace),
            None => Self::of(&std::env::current_exe()?.with_file_name("sfnd"), workspace),
        }
    }

    pub fn of(binary: &Path, workspace: &Path) -> anyhow::Result<Self> {
        Ok(Self {
            binary: binary
                .canonicalize()
                .with_context(|| format!("no sfnd at {}", binary.display()))?,
            workspace: workspace.to_owned(),
            state: TempDir::with_prefix("sfnd-bench-")?,
        })
    }

    pub fn command(&self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Command {
        let mut command = Command::new(&self.binary);
        command
            .args(arguments)
            .current_dir(&self.workspace)
            .env("SFND_HOME", self.state.path())
            .env_remove("SFND_SOCKET");
        command
    }

    /// The subject's `SFND_HOME`.
    pub fn state(&self) -> &Path {
        self.state.path()
    }

    /// The status of its daemon, which is started if need be.
    pub fn daemon(&self) -> anyhow::Result<Status> {
        let output = self.command(["start", "--json"]).output()?;
        serde_json::from_slice(&output.stdout)
            .with_context(|| String::from_utf8_lossy(&output.stderr).into_owned())
    }

    /// Runs a query and discards what it prints. A workspace may have findings and broken fixtures,
    /// so the exit code cannot show that the daemon answered: its count of queries does.
    pub fn ask(&self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> anyhow::Result<()> {
        let mut command = self.command(arguments);
        let status = command
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .status()?;
        ensure!(
            matches!(status.code(), Some(0..=2)),
            "{command:?} ended with {status}"
        );
        Ok(())
    }
}

impl Drop for Subject {
    fn drop(&mut self) {
        let _ = self.command(["stop"]).output();
    }
}

/// Copies a workspace without its history, for a benchmark that edits it. A link to a file becomes
/// a file, so that no edit reaches the original.
pub fn copy_tree(workspace: &Path, copy: &Path) -> anyhow::Result<()> {
    let walk = WalkDir::new(workspace).into_iter();
    for entry in walk.filter_entry(|entry| entry.file_name() != ".git") {
        let entry = entry?;
        let target = copy.join(entry.path().strip_prefix(workspace)?);
        if entry.file_type().is_dir() {
            fs::create_dir_all(target)?;
        } else if entry.path().is_file() {
            fs::copy(entry.path(), target)?;
        }
    }
    Ok(())
}

/// Every `.sfn` file below a directory, sorted.
pub fn sources(directory: &Path) -> anyhow::Result<Vec<PathBuf>> {
    let mut sources = Vec::new();
    let walk = WalkDir::new(directory).sort_by_file_name().into_iter();
    for entry in walk.filter_entry(|entry| entry.file_name() != ".git") {
        let entry = entry?;
        if entry.file_type().is_file() && entry.path().extension() == Some("sfn".as_ref()) {
            sources.push(entry.into_path());
        }
    }
    Ok(sources)
}
