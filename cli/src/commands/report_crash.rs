//! `sfnd report-crash`: started by a program that `sfnd run` built, as it dies.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use sfnd_commands::crash;

use crate::driving;
use crate::output::{BAD, Inert};

#[derive(clap::Args)]
pub struct Arguments {
    token: String,
    /// The source or the capsule that was run
    entry: PathBuf,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let (driver, token) = (driving::open_alone()?, arguments.token.into());
    let crash = crash::explain(&driver, arguments.entry, token, io::stdin())?;
    let mut out = anstream::stderr().lock();
    writeln!(out, "{BAD}error{BAD:#}: {}", Inert(&crash.cause))?;
    for line in crash.details.lines() {
        writeln!(out, "    {line}")?;
    }
    Ok(ExitCode::SUCCESS)
}
