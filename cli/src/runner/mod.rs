//! The flags and the terminal output of every command that runs a suite.

mod progress;
mod summary;
mod terminal;

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use os_str_bytes::OsStrBytesExt;
use sfnd_client::Reason;
use sfnd_protocol::{Endpoint, Home};
use sfnd_runner::{History, Ignore, JUnit, MAX_WIDTH, PoolOptions, Reporter, Shard, Trace};
use sfnd_runner::{
    ReportKind, Retry, Suite, SuiteFile, SuiteOptions, Summary, Weights, default_width,
};

use crate::{session, settings};
pub use summary::Slowest;
pub use terminal::{Terminal, copy};

/// As a process that SIGPIPE killed.
pub const CLOSED_PIPE: u8 = 141;
/// How long a daemon that the run may not need can hold it up.
const DAEMON_PATIENCE: Duration = Duration::from_secs(1);

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Running")]
pub struct RunnerArgs {
    /// How many processes run at once [default: the CPUs available]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=MAX_WIDTH as i64))]
    pub jobs: Option<u16>,
    /// Kill a file that runs for longer: seconds, or a time such as 500ms or 2m (0 for none)
    #[arg(long, value_name = "TIME", value_parser = settings::duration)]
    pub timeout: Option<Duration>,
    /// Run a file once more if it exits with 137 or 139 (SIGKILL or SIGSEGV)
    #[arg(long)]
    pub retry: bool,
    /// Stop at the first file that fails
    #[arg(long, conflicts_with = "verify")]
    pub fail_fast: bool,
    /// Run only the files that have failed since they last passed whole
    #[arg(long)]
    pub failed: bool,
    /// Run only the I-th of N disjoint parts of the files
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    /// Balance the shards by a table of PATH<TAB>WEIGHT
    #[arg(long, value_name = "TSV")]
    pub shard_weights: Option<PathBuf>,
    /// Run the files serially and concurrently, and compare exit codes and output
    #[arg(long)]
    pub verify: bool,
    /// Text within a line that --verify should not compare; may be repeated
    #[arg(
        long,
        value_name = "REGEX",
        requires = "verify",
        allow_hyphen_values = true
    )]
    pub ignore: Vec<Ignore>,
    /// List the N slowest files, and how close the run came to the least it could take
    #[arg(long, value_name = "N")]
    pub slowest: Option<usize>,
    /// Write a JUnit XML report
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Write a timeline in Chrome's trace format
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,
}

impl RunnerArgs {
    /// What the flags ask for, with no memory budget.
    pub fn options(&self) -> anyhow::Result<SuiteOptions> {
        let least = if self.verify { 2 } else { 1 };
        let width = self
            .jobs
            .map_or_else(|| default_width().max(least), usize::from);
        ensure!(
            width >= least,
            "--verify compares a serial run with a concurrent one; give --jobs 2 or more"
        );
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
    pub fn select(
        &self,
        files: &mut Vec<SuiteFile>,
        command: impl IntoIterator<Item: AsRef<OsStr>>,
    ) -> anyhow::Result<History> {
        if let Some(shard) = self.shard {
            let weights = self.shard_weights.as_deref().map(Weights::read);
            shard.select(files, &weights.transpose()?.unwrap_or_default());
        }
        let directory = std::env::current_dir().context("the working directory is unusable")?;
        let mut history = match Home::from_env() {
            Ok(home) => History::open(&home.state_dir().join("history"), &directory, command),
            Err(error) if self.failed => bail!(error),
            Err(_) => History::default(),
        };
        if self.failed {
            if history.is_empty() {
                history = history.of_last_command();
                ensure!(
                    !history.is_empty(),
                    "no earlier run is recorded for this directory; run once without --failed"
                );
                let note = "this command is new here, so --failed follows the last one that ran";
                writeln!(io::stderr(), "note: {note}")?;
            }
            files.retain(|file| history.failed(file));
            if files.is_empty() {
                writeln!(io::stderr(), "note: none of these files failed last time")?;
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
    pub fn report_files(&self) -> io::Result<Vec<Box<dyn Reporter>>> {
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

/// For a command line that was refused, and so never reached [`RunnerArgs::invalidate_reports`].
pub fn invalidate_reports_named_by(arguments: impl Iterator<Item = OsString>) {
    let arguments = Vec::from_iter(arguments.take_while(|it| it != "--"));
    for (flag, kind) in [
        ("--junit", ReportKind::JUnit),
        ("--trace", ReportKind::Trace),
    ] {
        let paths = arguments.iter().enumerate().filter_map(|(place, word)| {
            match word.strip_prefix(flag)? {
                rest if rest.is_empty() => Some(arguments.get(place + 1)?.as_os_str()),
                rest => rest.strip_prefix('='),
            }
        });
        paths.for_each(|path| _ = kind.invalidate(path.as_ref()));
    }
}

/// What children should be given as [`Endpoint::VARIABLE`]. Without it they find or start a daemon
/// for themselves, so no failure here is an error.
pub fn endpoint_for_children(start_daemon: bool) -> Option<PathBuf> {
    if let Some(endpoint) = Endpoint::from_env() {
        return std::path::absolute(endpoint.path()).ok();
    }
    let launcher = session::launcher().ok()?;
    if let Some(service) = session::service(&launcher) {
        return Some(service.path().to_owned());
    }
    let connection = match start_daemon {
        true => launcher
            .connect(Reason::Query, settings::timeout().ok()?)
            .ok()?,
        false => launcher.find(DAEMON_PATIENCE).ok()??,
    };
    Some(connection.endpoint().path().to_owned())
}

/// Ends a suite. A run that its reader cut short must not look like one that passed.
pub fn finish<A: Clone>(
    suite: Suite<A>,
    exit_code: impl FnOnce(&Summary) -> u8,
) -> anyhow::Result<ExitCode> {
    match suite.finish() {
        Ok(summary) => Ok(exit_code(&summary).into()),
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(CLOSED_PIPE.into()),
        Err(error) => Err(error.into()),
    }
}
