//! A temporary directory in which small programs are checked and built.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::Context;
use tempfile::TempDir;

use crate::events::{self, Event};
use crate::process::{Finished, NO_OTHER_TOOLCHAIN, finish};

const DEADLINE: Duration = Duration::from_secs(1800);

pub struct Scratch<'a> {
    pub sfn: &'a Path,
    pub sfnd: &'a Path,
    directory: TempDir,
}

impl<'a> Scratch<'a> {
    pub fn new(sfnd: &'a Path, sfn: &'a Path) -> anyhow::Result<Self> {
        Ok(Scratch {
            sfn,
            sfnd,
            directory: TempDir::with_prefix("sfnd-conformance-")?,
        })
    }

    /// Makes `name` a directory that holds just these modules.
    pub fn write(&self, name: &str, modules: &BTreeMap<&str, String>) -> anyhow::Result<PathBuf> {
        let directory = self.directory.path().join(name);
        fs::create_dir_all(&directory)?;
        // `sfn` keeps the runtime that it has compiled in a directory here.
        for entry in fs::read_dir(&directory)? {
            let path = entry?.path();
            if path.is_file() {
                fs::remove_file(path)?;
            }
        }
        for (module, text) in modules {
            fs::write(directory.join(format!("{module}.sfn")), text)?;
        }
        Ok(directory)
    }

    /// The codes of the errors that `sfnd check` finds in each program. It is one process, in which
    /// every file has its own imports.
    pub fn errors(&self, programs: &[BTreeMap<&str, String>]) -> anyhow::Result<Vec<Vec<String>>> {
        for (index, modules) in programs.iter().enumerate() {
            self.write(&format!("checked/{index}"), modules)?;
        }
        let arguments = ["check", "--json", "--no-daemon", "checked"];
        let run = self.run(self.sfnd, &arguments, self.directory.path())?;
        let events = events::parse(&run.stdout)
            .with_context(|| format!("sfnd gave no report: {}", run.stderr))?;
        let mut codes = vec![Vec::new(); programs.len()];
        for event in events.into_iter().filter(Event::is_error) {
            let directory = Path::new(&event.file_path)
                .parent()
                .and_then(Path::file_name);
            let index = directory.and_then(|it| it.to_str()?.parse::<usize>().ok());
            let found = (index.and_then(|it| codes.get_mut(it)))
                .with_context(|| format!("{} in {}", event.code, event.file_path))?;
            if !found.contains(&event.code) {
                found.push(event.code);
            }
        }
        Ok(codes)
    }

    /// Caches stay where the caller's variables put them, so that they are warm the next time.
    pub fn run(
        &self,
        tool: &Path,
        arguments: &[&str],
        directory: &Path,
    ) -> anyhow::Result<Finished> {
        let mut command = Command::new(tool);
        (command.args(arguments).current_dir(directory))
            .env("SFND_TOOLCHAIN", self.sfn)
            .envs(NO_OTHER_TOOLCHAIN);
        finish(&mut command, DEADLINE)
    }
}

/// The line of a failed build that says most.
pub fn cause(build: &Finished) -> String {
    let mut lines = build.stderr.lines().chain(build.stdout.lines());
    let line = lines.find(|it| it.contains("fatal") || it.contains("error"));
    line.unwrap_or("no message").chars().take(160).collect()
}
