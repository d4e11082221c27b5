//! The flags and the messages that `test`, `build` and `run` share.

mod activity;
mod console;

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::FalseyValueParser;
use sfnd_commands::{CACHE_VARIABLE, EXECUTOR_VARIABLE, RemoteOptions, remote_width};
use sfnd_commands::{Driver, DriverOptions, ProgramOptions};
use sfnd_protocol::Goal;
use sfnd_runner::{MAX_WIDTH, ReportKind};
use sfnd_session::settings::duration;

use crate::daemon_args::DaemonArgs;
use crate::output::{WorkingDirectory, warn};
use console::Stderr;

#[derive(Default, clap::Args)]
pub struct DriverArgs {
    /// Say why each action runs
    #[arg(long, alias = "cache-trace")]
    explain: bool,
    /// Go on even if the manifests ask for a later `sfn`
    #[arg(long)]
    skip_toolchain_check: bool,
    /// Show `sfn` every module whole, and leave out no code
    #[arg(long, env = "SFND_WHOLE_MODULES", value_parser = FalseyValueParser::new(), hide_env_values = true)]
    whole_modules: bool,
    /// Go on in spite of findings with this code
    #[arg(long, value_name = "CODE", value_delimiter = ',', value_parser = crate::diagnostics::known_code)]
    allow: Vec<&'static str>,
    #[command(flatten)]
    remote: RemoteArgs,
    #[command(flatten)]
    daemon: DaemonArgs,
}

#[derive(Default, clap::Args)]
struct RemoteArgs {
    /// Take results from a Bazel remote cache: grpcs://HOST[:PORT][/INSTANCE], or grpc://
    #[arg(long, env = CACHE_VARIABLE, value_name = "URL", hide_env_values = true)]
    remote_cache: Option<String>,
    /// Send results to the remote cache too
    #[arg(long, env = "SFND_REMOTE_CACHE_WRITE", value_parser = FalseyValueParser::new(), hide_env_values = true)]
    remote_cache_write: bool,
    /// Go on without a server that has been silent for this long [default: SFND_REMOTE_CACHE_TIMEOUT, else 10s]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    remote_cache_timeout: Option<Duration>,
    /// Compile on a Remote Execution API cluster: grpcs://HOST[:PORT][/INSTANCE], or grpc://
    #[arg(long, env = EXECUTOR_VARIABLE, value_name = "URL", hide_env_values = true)]
    remote_exec: Option<String>,
    /// Ask for workers with this platform property; may be repeated
    #[arg(
        long,
        env = "SFND_REMOTE_EXEC_PROPERTY",
        value_name = "NAME=VALUE",
        hide_env_values = true
    )]
    remote_exec_property: Vec<String>,
    /// How many actions are with the executor at once [default: SFND_REMOTE_EXEC_JOBS, else 64]
    #[arg(long, value_name = "N", value_parser = remote_width)]
    remote_exec_jobs: Option<u16>,
    /// Go on without an executor that has finished nothing for this long [default: SFND_REMOTE_EXEC_TIMEOUT, else 2m]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    remote_exec_timeout: Option<Duration>,
}

#[derive(clap::Args)]
pub struct CacheArgs {
    /// Neither read nor write the cache
    #[arg(long)]
    no_cache: bool,
    /// Run every action again, and keep the results
    #[arg(long)]
    clean: bool,
    /// How many processes run at once [default: SAILFIN_BUILD_JOBS, else the CPUs available]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=MAX_WIDTH as i64))]
    jobs: Option<u16>,
    /// Write a timeline in Chrome's trace format
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
}

impl DriverArgs {
    pub fn open(&self, goal: Goal) -> anyhow::Result<Driver> {
        let options = DriverOptions {
            explains: self.explain,
            skips_toolchain_check: self.skip_toolchain_check,
            lowers_whole_modules: self.whole_modules,
            allowed: self.allow.clone(),
            remote: RemoteOptions {
                cache: self.remote.remote_cache.clone(),
                writes: self.remote.remote_cache_write,
                patience: self.remote.remote_cache_timeout,
                executor: self.remote.remote_exec.clone(),
                properties: self.remote.remote_exec_property.clone(),
                width: self.remote.remote_exec_jobs,
                executor_timeout: self.remote.remote_exec_timeout,
            },
            console: Box::new(Stderr {
                cwd: WorkingDirectory::current(),
            }),
            warn,
        };
        Ok(Driver::open(self.daemon.open()?, options, goal)?)
    }
}

/// For a command that has no flags. It starts no daemon, and asks no remote cache.
pub fn open_alone() -> anyhow::Result<Driver> {
    let arguments = DriverArgs {
        daemon: DaemonArgs {
            no_daemon: true,
            require_daemon: false,
        },
        ..DriverArgs::default()
    };
    arguments.open(Goal::Run)
}

impl CacheArgs {
    /// Call this before anything that can fail: it also invalidates an earlier trace.
    pub fn begin(&self) -> io::Result<ProgramOptions> {
        if let Some(trace) = &self.trace {
            ReportKind::Trace.invalidate(trace)?;
        }
        Ok(ProgramOptions {
            no_cache: self.no_cache,
            clean: self.clean,
            jobs: self.jobs,
            trace: self.trace.clone(),
        })
    }
}
