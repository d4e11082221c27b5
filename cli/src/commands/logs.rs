//! `sfnd logs`: the end of the daemons' log, whether or not one is running.

use std::io::{self, Write};
use std::process::ExitCode;
use std::thread;
use std::time::Duration;

use sfnd_protocol::Home;
use sfnd_session::Log;

use crate::output::{self, Inert};

const FOLLOW_INTERVAL: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub struct Arguments {
    /// Show this many lines
    #[arg(short = 'n', long, value_name = "N", default_value_t = 100)]
    lines: usize,
    /// Keep showing entries as they are written
    #[arg(short, long)]
    follow: bool,
    /// Print where the log is instead
    #[arg(long, conflicts_with = "follow")]
    path: bool,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let home = Home::from_env()?;
    if arguments.path {
        show([home.log_file().display().to_string().as_str()])?;
        return Ok(ExitCode::SUCCESS);
    }
    let (mut log, text) = Log::open(home)?;
    show(
        text.lines()
            .skip(text.lines().count().saturating_sub(arguments.lines)),
    )?;
    if text.is_empty() && !arguments.follow {
        writeln!(io::stderr(), "No daemon has logged anything yet.")?;
    }
    if !arguments.follow {
        return Ok(ExitCode::SUCCESS);
    }
    loop {
        thread::sleep(FOLLOW_INTERVAL);
        show(log.read_new()?.lines())?;
    }
}

fn show<'a>(lines: impl IntoIterator<Item = &'a str>) -> anyhow::Result<()> {
    let mut out = output::plain();
    for line in lines {
        writeln!(out, "{}", Inert(line))?;
    }
    Ok(out.flush()?)
}
