//! `sfnd stop`: end the daemons of every build, and return when they are gone.

use std::io::Write;
use std::process::ExitCode;

use sfnd_session::{Daemons, Stopped};

use crate::output::{self, warn};

#[derive(clap::Args)]
pub struct Arguments {
    /// Print a line of JSON for each daemon that ended
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    // All are stopped before anything is printed: a closed pipe must not spare one.
    let Stopped {
        ended,
        failure,
        has_service,
    } = Daemons::new(warn)?.stop()?;
    let mut out = output::plain();
    for daemon in &ended {
        let pid = daemon
            .pid
            .map(|pid| format!(" (pid {pid})"))
            .unwrap_or_default();
        match (arguments.json, daemon.killed) {
            (true, _) => output::json_line(&mut out, daemon)?,
            (false, true) => writeln!(out, "Killed the daemon{pid}, which had hung.")?,
            (false, false) => writeln!(out, "Stopped the daemon{pid}.")?,
        }
    }
    if has_service && !arguments.json {
        writeln!(
            out,
            "To stop the daemon that systemd runs: systemctl --user stop sfnd"
        )?;
    } else if ended.is_empty() && failure.is_none() && !arguments.json {
        writeln!(out, "No daemon is running.")?;
    }
    out.flush()?;
    failure.map_or(Ok(ExitCode::SUCCESS), |error| Err(error.into()))
}
