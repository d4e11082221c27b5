//! `sfnd start` and `sfnd restart`: have a daemon running before the first query needs it.

use std::io::Write;
use std::process::ExitCode;

use sfnd_protocol::Status;
use sfnd_session::Daemons;

use crate::daemon_args::TuningArgs;
use crate::output::{self, warn};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    tuning: TuningArgs,
    /// Print the daemon's status as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    arguments.report(&Daemons::new(warn)?.start(arguments.tuning.tuning())?)
}

pub fn restart(arguments: Arguments) -> anyhow::Result<ExitCode> {
    arguments.report(&Daemons::new(warn)?.restart(arguments.tuning.tuning())?)
}

impl Arguments {
    fn report(&self, status: &Status) -> anyhow::Result<ExitCode> {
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
