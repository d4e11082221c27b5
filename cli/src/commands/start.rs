//! `sfnd start`: have a daemon running before the first query needs it.

use std::io::Write;
use std::process::ExitCode;

use anyhow::ensure;
use sfnd_client::{Connection, Error, Launcher, Reason};
use sfnd_protocol::{Endpoint, Status};

use crate::settings::{self, Tuning};
use crate::{output, session};

/// A daemon may be on its way out as we reach it, and then its successor too.
const ATTEMPTS: usize = 10;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    tuning: Tuning,
    /// Print the daemon's status as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let launcher = arguments.launcher()?;
    let status = match Endpoint::from_env().or_else(|| session::service(&launcher)) {
        Some(endpoint) => Connection::open(&endpoint, settings::timeout()?)?.status()?,
        None => ensure_running(&launcher, Reason::Start)?,
    };
    ensure!(
        !arguments.tuning.differs_from(&status),
        "a daemon with other settings is running (pid {}); give these to `sfnd restart`",
        status.pid
    );
    arguments.report(&status)
}

impl Arguments {
    pub fn launcher(&self) -> anyhow::Result<Launcher> {
        Ok(session::launcher()?.with_arguments(self.tuning.to_arguments()?))
    }

    pub fn report(&self, status: &Status) -> anyhow::Result<ExitCode> {
        let mut out = output::plain();
        if self.json {
            output::json_line(&mut out, status)?;
        } else {
            writeln!(out, "The daemon is running (pid {}).", status.pid)?;
        }
        out.flush()?;
        Ok(ExitCode::SUCCESS)
    }
}

pub fn ensure_running(launcher: &Launcher, reason: Reason) -> anyhow::Result<Status> {
    let timeout = settings::timeout()?;
    let attempt = || {
        let mut connection = launcher.connect(reason, timeout)?;
        match connection.status() {
            Err(Error::Silent(..)) => {
                connection.kill()?;
                Err(Error::Lost(connection.endpoint().clone()))
            }
            status => status,
        }
    };
    for _ in 1..ATTEMPTS {
        match attempt() {
            Err(Error::Lost(_)) => {}
            status => return Ok(status?),
        }
    }
    Ok(attempt()?)
}
