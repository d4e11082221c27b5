//! The command line: one module for each command.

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
enum Command {}

impl Cli {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        match self.command {}
    }
}
