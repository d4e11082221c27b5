//! The two checkers, each run as its users run it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, bail};

use crate::case::{Build, Case, Finding, Outcome};
use crate::copy::{WorkspaceCopy, short};
use crate::events;
use crate::process::{Finished, NO_OTHER_TOOLCHAIN, TIMED_OUT, finish};

const CHECK_DEADLINE: Duration = Duration::from_secs(300);
const BUILD_DEADLINE: Duration = Duration::from_secs(1800);

pub struct Stock<'a> {
    pub digest: String,
    binary: PathBuf,
    copy: &'a WorkspaceCopy,
}

pub struct Ours<'a> {
    binary: PathBuf,
    toolchain: PathBuf,
    copy: &'a WorkspaceCopy,
}

impl<'a> Stock<'a> {
    pub fn new(sfn: &Path, copy: &'a WorkspaceCopy) -> anyhow::Result<Self> {
        let binary = locate(sfn)?;
        Ok(Self {
            digest: short(blake3::hash(&std::fs::read(&binary)?)),
            binary,
            copy,
        })
    }

    pub fn check(&self, file: &str) -> anyhow::Result<Outcome> {
        let run = self.run(&["check", "--json", file], CHECK_DEADLINE)?;
        // It prints no document when it fails before its analysis.
        Ok(from_document(&run, file).unwrap_or_else(|| {
            let codes = run
                .stderr
                .split("error[")
                .skip(1)
                .filter_map(|rest| rest.split_once(']'));
            let errors = codes
                .map(|(code, _)| Finding {
                    code: code.to_owned(),
                    ..Finding::default()
                })
                .collect();
            Outcome {
                exit_code: run.code,
                errors,
                warnings: Vec::new(),
            }
        }))
    }

    /// Builds the edited file and, if that fails, the unedited one to see whether the edit is why.
    pub fn build(&self, case: &Case) -> anyhow::Result<Build> {
        let edited = self.copy.apply(case)?;
        let built = self.build_as_it_is(&case.file)?;
        drop(edited);
        if built == Build::Fails
            && case.is_mutant()
            && self.build_as_it_is(&case.file)? == Build::Fails
        {
            return Ok(Build::Unknown);
        }
        Ok(built)
    }

    fn build_as_it_is(&self, file: &str) -> anyhow::Result<Build> {
        let output = self.copy.scratch("output").to_string_lossy().into_owned();
        let interface = sfnd_syntax::outline(&self.copy.read(file)?).interface;
        let (run, reached) = if interface.declarations.iter().any(|it| it.name == "main") {
            (
                self.run(&["build", file, "-o", &output], BUILD_DEADLINE)?,
                Build::Links,
            )
        } else {
            // Checking stages the interfaces that lowering reads.
            self.check(file)?;
            (
                self.run(&["emit", "-o", &output, "llvm", file], BUILD_DEADLINE)?,
                Build::Lowers,
            )
        };
        Ok(match run.code {
            0 => reached,
            TIMED_OUT => Build::Unknown,
            _ => Build::Fails,
        })
    }

    fn run(&self, arguments: &[&str], deadline: Duration) -> anyhow::Result<Finished> {
        let mut command = command(&self.binary, self.copy);
        command
            .args(arguments)
            .envs(NO_OTHER_TOOLCHAIN)
            .env("SAILFIN_BUILD_JOBS", "1");
        finish(&mut command, deadline)
    }
}

impl<'a> Ours<'a> {
    pub fn new(
        sfnd: Option<&Path>,
        stock: Option<&Stock<'_>>,
        copy: &'a WorkspaceCopy,
    ) -> anyhow::Result<Self> {
        let toolchain = stock.map_or_else(
            || copy.scratch("no-toolchain"),
            |stock| stock.binary.clone(),
        );
        Ok(Self {
            binary: locate_sfnd(sfnd)?,
            toolchain,
            copy,
        })
    }

    /// One daemon answers for every case, so that a stale answer shows as a disagreement.
    pub fn check(&self, file: &str) -> anyhow::Result<Outcome> {
        let run = finish(
            self.command()
                .args(["check", "--json", "--require-daemon", file]),
            CHECK_DEADLINE,
        )?;
        match from_document(&run, file) {
            Some(outcome) => Ok(outcome),
            None => bail!(
                "sfnd gave no report on {file} (exit code {}): {}",
                run.code,
                run.stderr
            ),
        }
    }

    fn command(&self) -> Command {
        let mut command = command(&self.binary, self.copy);
        command
            .env("SFND_HOME", self.copy.scratch("state"))
            .env("SFND_TOOLCHAIN", &self.toolchain)
            .env_remove("SFND_SOCKET");
        command
    }
}

impl Drop for Ours<'_> {
    fn drop(&mut self) {
        let _ = self.command().arg("stop").output();
    }
}

pub fn locate(binary: &Path) -> anyhow::Result<PathBuf> {
    binary
        .canonicalize()
        .with_context(|| format!("there is no {}", binary.display()))
}

/// A workspace that holds a runtime is checked against that one.
fn command(binary: &Path, copy: &WorkspaceCopy) -> Command {
    let mut command = Command::new(binary);
    command.current_dir(&copy.root);
    if copy.root.join("runtime/prelude.sfn").exists() {
        command.env("SAILFIN_RUNTIME_ROOT", copy.root.join("runtime"));
    }
    command
}

fn from_document(run: &Finished, file: &str) -> Option<Outcome> {
    let mut outcome = Outcome {
        exit_code: run.code,
        ..Outcome::default()
    };
    for event in events::parse(&run.stdout).ok()? {
        let is_error = event.is_error();
        let is_elsewhere = event.file_path != file;
        let place = event.primary.filter(|_| !is_elsewhere);
        let message = if is_elsewhere {
            format!("{}: {}", event.file_path, event.message)
        } else {
            event.message
        };
        let list = if is_error {
            &mut outcome.errors
        } else {
            &mut outcome.warnings
        };
        list.push(Finding {
            code: event.code,
            line: place.map(|it| it.line),
            column: place.map(|it| it.column),
            message,
        });
    }
    Some(outcome)
}

/// The one that was named, or else the one beside this program.
pub fn locate_sfnd(named: Option<&Path>) -> anyhow::Result<PathBuf> {
    let name = format!("sfnd{}", std::env::consts::EXE_SUFFIX);
    locate(named.unwrap_or(&std::env::current_exe()?.with_file_name(name)))
}
