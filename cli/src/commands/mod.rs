//! The command line: one module for each command.

mod logs;
mod restart;
mod serve;
mod start;
mod status;
mod stop;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// A resident frontend for the Sailfin language.
#[derive(Parser)]
#[command(name = "sfnd", version)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the daemon in the foreground
    Serve(serve::Arguments),
    /// Start the daemon in the background, unless it is running
    Start(start::Arguments),
    /// Stop every daemon, and wait until each has ended
    Stop(stop::Arguments),
    /// Stop the daemon and start it again
    Restart(restart::Arguments),
    /// Show what each running daemon holds and has done
    Status(status::Arguments),
    /// Show the end of the daemon's log
    Logs(logs::Arguments),
}

impl Cli {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        match self.command {
            Command::Serve(arguments) => serve::run(arguments),
            Command::Start(arguments) => start::run(arguments),
            Command::Stop(arguments) => stop::run(arguments),
            Command::Restart(arguments) => restart::run(arguments),
            Command::Status(arguments) => status::run(arguments),
            Command::Logs(arguments) => logs::run(arguments),
        }
    }
}
