//! The binary under measurement, with a daemon and caches of its own.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Context;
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
        let binary = match &arguments.sfnd {
            Some(binary) => binary.clone(),
            None => std::env::current_exe()?.with_file_name("sfnd"),
        };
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
}

impl Drop for Subject {
    fn drop(&mut self) {
        let _ = self.command(["stop"]).output();
    }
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
