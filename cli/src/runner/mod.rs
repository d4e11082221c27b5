//! The flags and the terminal output of every command that runs a suite.

mod bar;
mod progress;
mod summary;
mod terminal;

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::time::Duration;

use os_str_bytes::OsStrBytesExt;
use sfnd_commands::RunnerOptions;
use sfnd_runner::{Ignore, MAX_WIDTH, ReportKind, Shard};
use sfnd_session::settings;

pub use bar::{above_bar, show as show_bar};
pub use summary::{Counts, Slowest};
pub use terminal::{Terminal, copy};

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
    /// Call this before anything that can fail: it also invalidates earlier reports.
    pub fn begin(&self) -> io::Result<RunnerOptions> {
        let options = RunnerOptions {
            jobs: self.jobs,
            timeout: self.timeout,
            retry: self.retry,
            fail_fast: self.fail_fast,
            failed: self.failed,
            shard: self.shard,
            shard_weights: self.shard_weights.clone(),
            verify: self.verify,
            ignore: self.ignore.clone(),
            junit: self.junit.clone(),
            trace: self.trace.clone(),
        };
        options.invalidate_reports()?;
        Ok(options)
    }
}

/// For a command line that was refused, and so never reached [`RunnerArgs::begin`].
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
