//! `sfnd doctor`: check the endpoint, the toolchain and the caches, and say how to mend each.

mod toolchain;

use std::io::{self, Write};
use std::process::ExitCode;

use sfnd_session::doctor::{self, Check, Health};

use crate::column::Column;
use crate::output::{self, BAD, CAUTION, DIM, GOOD, warn};

#[derive(clap::Args)]
pub struct Arguments {
    /// Print a line of JSON for each check
    #[arg(long)]
    json: bool,
    /// Probe your `sfn` instead, and see which known faults of its code generator it has
    #[arg(long)]
    toolchain: bool,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    if arguments.toolchain {
        return toolchain::run(arguments.json);
    }
    let checks = doctor::examine(warn)?;
    let mut out = output::styled();
    for check in &checks {
        match arguments.json {
            true => output::json_line(&mut out, check)?,
            false => show(check, &mut out)?,
        }
    }
    out.flush()?;
    let has_error = checks.iter().any(|it| it.finding.health == Health::Error);
    Ok(ExitCode::from(u8::from(has_error)))
}

fn show(check: &Check, out: &mut impl Write) -> io::Result<()> {
    let (style, word) = match check.finding.health {
        Health::Ok => (GOOD, "ok"),
        Health::Warning => (CAUTION, "warning"),
        Health::Error => (BAD, "error"),
    };
    let column = |text| Column { indent: 17, text };
    let (subject, detail) = (check.subject, column(&check.finding.detail));
    writeln!(out, "{style}{word:<7}{style:#} {subject:<8} {detail}")?;
    match check.finding.remedy {
        Some(remedy) => writeln!(out, "{:17}{DIM}{}{DIM:#}", "", column(remedy)),
        None => Ok(()),
    }
}
