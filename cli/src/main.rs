//! The `sfnd` binary: arguments in, rendered answers out.
//!
//! Nothing here decides an answer or does a command's work, and no module imports one that imports it.
//! Start-up is on every query's path, so no command may pay for
//! another's set-up. Exit codes are 0 for clean, 1 for findings and 2 for usage or set-up.

mod column;
mod commands;
mod daemon_args;
mod diagnostics;
mod driving;
mod impact;
mod output;
mod runner;
mod screen;
mod unsaved;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;
use sfnd_session::sfn;

const TAKEN_FROM_SFN: [&str; 4] = ["check", "test", "build", "run"];

fn main() -> ExitCode {
    sfnd_commands::credentials::withdraw();
    let outcome = match sfn::is_shim_active() {
        true => run_as_shim(),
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

/// Under the name `sfn`, this takes the commands that it knows, and passes on the rest.
fn run_as_shim() -> anyhow::Result<ExitCode> {
    let command = std::env::args_os().nth(1).unwrap_or_default();
    let is_taken = TAKEN_FROM_SFN.iter().any(|name| command == *name);
    match is_taken.then(commands::Cli::try_parse) {
        Some(Ok(cli)) => cli.run(),
        _ => Err(sfn::pass_on().into()),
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
        .downcast_ref()
        .is_some_and(sfnd_commands::Error::is_closed_pipe)
        || error
            .downcast_ref::<io::Error>()
            .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
