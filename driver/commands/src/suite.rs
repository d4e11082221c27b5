//! What every command that runs a suite may be asked for.

use std::ffi::OsStr;
use std::io;
use std::path::PathBuf;
use std::time::Duration;

use sfnd_protocol::Home;
use sfnd_runner::{History, Ignore, JUnit, PoolOptions, ReportKind, Reporter, Retry, Shard, Trace};
use sfnd_runner::{Suite, SuiteFile, SuiteOptions, Summary, Weights, default_width};

use crate::{CLOSED_PIPE, Error};

/// Each is the flag of the same name, as `docs/runner.md` describes it.
pub struct RunnerOptions {
    pub jobs: Option<u16>,
    pub timeout: Option<Duration>,
    pub retry: bool,
    pub fail_fast: bool,
    pub failed: bool,
    pub shard: Option<Shard>,
    pub shard_weights: Option<PathBuf>,
    pub verify: bool,
    pub ignore: Vec<Ignore>,
    pub junit: Option<PathBuf>,
    pub trace: Option<PathBuf>,
}

impl RunnerOptions {
    /// With no memory budget.
    pub(crate) fn options(&self) -> Result<SuiteOptions, Error> {
        let least = if self.verify { 2 } else { 1 };
        let width = self
            .jobs
            .map_or_else(|| default_width().max(least), usize::from);
        if width < least {
            return Err(Error::VerifyAlone);
        }
        Ok(SuiteOptions {
            pool: PoolOptions {
                width,
                memory_budget: None,
            },
            timeout: self.timeout.filter(|timeout| !timeout.is_zero()),
            retry: match self.retry {
                true => Retry::AfterKillOrSegfault,
                false => Retry::Never,
            },
            fail_fast: self.fail_fast,
            verify: self.verify.then(|| self.ignore.clone()),
        })
    }

    /// Narrows `files` by `--shard` and then by `--failed`. Returns the history of `command`.
    pub(crate) fn select(
        &self,
        files: &mut Vec<SuiteFile>,
        command: impl IntoIterator<Item: AsRef<OsStr>>,
        note: impl Fn(&str) -> io::Result<()>,
    ) -> Result<History, Error> {
        if let Some(shard) = self.shard {
            let weights = self.shard_weights.as_deref().map(Weights::read);
            shard.select(files, &weights.transpose()?.unwrap_or_default());
        }
        let directory = std::env::current_dir().map_err(Error::WorkingDirectory)?;
        let mut history = match Home::from_env() {
            Ok(home) => History::open(&home.state_dir().join("history"), &directory, command),
            Err(error) if self.failed => return Err(Error::Session(error.into())),
            Err(_) => History::default(),
        };
        if self.failed {
            if history.is_empty() {
                history = history.of_last_command();
                if history.is_empty() {
                    return Err(Error::NoHistory);
                }
                note("this command is new here, so --failed follows the last one that ran")?;
            }
            files.retain(|file| history.failed(file));
            if files.is_empty() {
                note("none of these files failed last time")?;
            }
        }
        Ok(history)
    }

    /// Call this before anything that can fail.
    pub fn invalidate_reports(&self) -> io::Result<()> {
        let junit = self
            .junit
            .as_deref()
            .map(|it| ReportKind::JUnit.invalidate(it));
        let trace = self
            .trace
            .as_deref()
            .map(|it| ReportKind::Trace.invalidate(it));
        junit.into_iter().chain(trace).collect()
    }

    /// The reporters of `--junit` and `--trace`.
    pub(crate) fn report_files(&self) -> io::Result<Vec<Box<dyn Reporter>>> {
        let mut reporters: Vec<Box<dyn Reporter>> = Vec::new();
        if let Some(path) = &self.junit {
            reporters.push(Box::new(JUnit::create(path)?));
        }
        if let Some(path) = &self.trace {
            reporters.push(Box::new(Trace::create(path)?));
        }
        Ok(reporters)
    }
}

/// Ends a suite. A run that its reader cut short must not look like one that passed.
pub fn finish<A: Clone>(
    suite: Suite<A>,
    exit_code: impl FnOnce(&Summary) -> u8,
) -> Result<u8, Error> {
    match suite.finish() {
        Ok(summary) => Ok(exit_code(&summary)),
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(CLOSED_PIPE),
        Err(error) => Err(error.into()),
    }
}
