//! `sfnd serve`: be the daemon.

use std::path::{self, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::ensure;
use sfnd_protocol::{Endpoint, Home};
use sfnd_server::{Listen, LogLevel, ServeError, Settings};

use crate::session;
use crate::settings::{self, Tuning};

const DEFAULT_IDLE_TIMEOUT: Duration = Duration::from_secs(30 * 60);
/// A query that uses no processor for this many times `SFND_TIMEOUT` is stuck.
const STALL_TIMEOUTS: u32 = 6;

#[derive(clap::Args)]
pub struct Arguments {
    /// Listen here, for clients that cannot stop or replace this daemon [default: SFND_SOCKET]
    #[arg(long, value_name = "PATH")]
    socket: Option<PathBuf>,
    /// Look at no file outside this directory; may be repeated
    #[arg(long = "root", value_name = "DIR")]
    roots: Vec<PathBuf>,
    /// Serve this user too, who can then read the sources in the roots; may be repeated
    #[arg(long = "allow-uid", value_name = "UID", requires = "roots")]
    guests: Vec<u32>,
    #[command(flatten)]
    tuning: Tuning,
    /// Log this much: error, warn, info, debug or trace [default: SFND_LOG, else info]
    #[arg(long, value_name = "LEVEL")]
    log_level: Option<LogLevel>,
    /// Set by the client that starts this daemon in the background
    #[arg(long, hide = true)]
    started_because: Option<String>,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let foreground = arguments.started_because.is_none();
    let default_idle_timeout = (!foreground).then_some(DEFAULT_IDLE_TIMEOUT);
    let idle_timeout = arguments.tuning.idle_timeout()?.or(default_idle_timeout);
    let log_level = match arguments.log_level {
        None => settings::variable("SFND_LOG", str::parse)?,
        given => given,
    };
    let listen = match arguments
        .socket
        .map(Endpoint::at)
        .or_else(Endpoint::from_env)
    {
        _ if sfnd_server::is_activated() => Listen::Activated,
        Some(endpoint) => Listen::Managed(Endpoint::at(path::absolute(endpoint.path())?)),
        None => Listen::Own,
    };
    ensure!(
        arguments.roots.is_empty() || listen != Listen::Own,
        "--root is for a daemon that others share; name its socket with --socket"
    );
    let because = match listen {
        Listen::Activated => "systemd started it",
        _ => "`sfnd serve` was run",
    };
    let served = sfnd_server::serve(Settings {
        home: Home::from_env()?,
        build: session::build()?,
        listen,
        guests: arguments.guests,
        roots: arguments.roots,
        started_because: (arguments.started_because).unwrap_or_else(|| because.into()),
        memory_budget: arguments.tuning.memory_budget()?,
        idle_timeout: idle_timeout.filter(|timeout| !timeout.is_zero()),
        stall_timeout: settings::timeout()? * STALL_TIMEOUTS,
        log_level: log_level.unwrap_or(LogLevel::INFO),
        foreground,
    });
    match served {
        Ok(()) => Ok(ExitCode::SUCCESS),
        // The client that wanted a daemon has one, and would take any words here for a crash.
        Err(ServeError::AlreadyRunning(_)) if !foreground => Ok(ExitCode::SUCCESS),
        Err(error) => Err(error.into()),
    }
}
