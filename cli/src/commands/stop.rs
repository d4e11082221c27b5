//! `sfnd stop`: end the daemons of every build, and return when they are gone.

use std::io::Write;
use std::process::ExitCode;

use sfnd_client::{Connection, Error};
use sfnd_protocol::Endpoint;

use crate::{output, session, settings};

#[derive(clap::Args)]
pub struct Arguments {
    /// Print a line of JSON for each daemon that ended
    #[arg(long)]
    json: bool,
}

#[derive(serde::Serialize)]
pub struct Ended {
    pid: Option<u32>,
    /// It had hung.
    killed: bool,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    refuse_if_managed()?;
    let timeout = settings::timeout()?;
    // All are stopped before anything is printed: a closed pipe must not spare one.
    let (mut ended, mut failure) = (Vec::new(), None);
    let launcher = session::launcher()?;
    for endpoint in launcher.endpoints() {
        match Connection::open(&endpoint, timeout).and_then(end) {
            Ok(daemon) => ended.push(daemon),
            Err(Error::Absent(_)) => {}
            Err(error) => failure = Some(error),
        }
    }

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
    if Endpoint::of_service(launcher.home()).is_some() && !arguments.json {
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

pub fn refuse_if_managed() -> Result<(), Error> {
    Endpoint::from_env().map_or(Ok(()), |endpoint| Err(Error::Managed(endpoint)))
}

pub fn end(mut connection: Connection) -> Result<Ended, Error> {
    let pid = connection.daemon_pid();
    match connection.stop() {
        // One that hangs up was already on its way out.
        Ok(_) | Err(Error::Lost(_)) => Ok(Ended { pid, killed: false }),
        Err(Error::Silent(..)) => connection.kill().map(|()| Ended { pid, killed: true }),
        Err(error) => Err(error),
    }
}
