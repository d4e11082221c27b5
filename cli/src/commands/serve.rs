//! `sfnd serve`: be the daemon.

use std::path::PathBuf;
use std::process::ExitCode;

use sfnd_server::LogLevel;
use sfnd_session::ServeOptions;

use crate::daemon_args::TuningArgs;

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
    tuning: TuningArgs,
    /// Log this much: error, warn, info, debug or trace [default: SFND_LOG, else info]
    #[arg(long, value_name = "LEVEL")]
    log_level: Option<LogLevel>,
    /// Set by the client that starts this daemon in the background
    #[arg(long, hide = true)]
    started_because: Option<String>,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    sfnd_session::serve(ServeOptions {
        socket: arguments.socket,
        roots: arguments.roots,
        guests: arguments.guests,
        tuning: arguments.tuning.tuning(),
        log_level: arguments.log_level,
        started_because: arguments.started_because,
    })?;
    Ok(ExitCode::SUCCESS)
}
