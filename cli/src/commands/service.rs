//! `sfnd service`: have the systemd user manager run the daemon.

use std::io::Write;
use std::process::ExitCode;

use sfnd_session::install::units::{self, SERVICE, SOCKET};

use crate::output;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Write the user units, and start the socket now and at each login
    Install,
    /// Stop the units and remove them
    Uninstall,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let message = match arguments.action {
        Action::Install => format!(
            "Installed {SOCKET} and {SERVICE} in {}. The next query starts the daemon.",
            units::install()?.display()
        ),
        Action::Uninstall => match units::uninstall()? {
            true => format!("Removed {SOCKET} and {SERVICE}."),
            false => "The units are not installed.".to_owned(),
        },
    };
    let mut out = output::plain();
    writeln!(out, "{message}")?;
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}
