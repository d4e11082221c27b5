//! The `sfnd` binary: arguments in, rendered answers out.
//!
//! Nothing here decides an answer. Start-up is on every query's path, so no command may pay for
//! another's set-up. Exit codes are 0 for clean, 1 for findings and 2 for usage or set-up.

mod column;
mod commands;
mod credentials;
mod diagnostics;
mod driving;
mod output;
mod query;
mod runner;
mod session;
mod settings;
mod shim;
mod unsaved;
mod watch;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    credentials::withdraw();
    let outcome = match shim::is_active() {
        true => shim::run(),
        false => parse().run(),
    };
    match outcome {
        Ok(code) => code,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            let _ = writeln!(io::stderr(), "error: {error:#}");
            ExitCode::from(2)
        }
    }
}

fn parse() -> commands::Cli {
    commands::Cli::try_parse().unwrap_or_else(|error| {
        if error.use_stderr() {
            runner::invalidate_reports_named_by(std::env::args_os());
        }
        error.exit()
    })
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
