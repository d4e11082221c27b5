//! The command line: one module for each command.

mod affected;
mod asking;
mod build;
mod cache;
mod check;
mod conflicts;
mod definition;
mod doctor;
mod each;
mod effects;
mod explain;
mod generate;
mod graph;
mod interface;
mod logs;
mod lsp;
mod mcp;
mod references;
mod rename;
mod report_crash;
mod resolve;
mod run;
mod serve;
mod service;
mod shim;
mod start;
mod status;
mod stop;
mod symbol;
mod test;
mod why;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// A type checker, language server and build driver for Sailfin.
#[derive(Parser)]
#[command(name = "sfnd", version)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
// Only the command that was asked for has its arguments built.
#[command(defer = true)]
enum Command {
    /// Check types and all that `sfn check` does, with no toolchain
    Check(check::Arguments),
    /// Build and run tests, as `sfn test` does
    Test(test::Arguments),
    /// Build a program or a library, as `sfn build` does
    Build(build::Arguments),
    /// Build a program and run it, as `sfn run` does
    Run(run::Arguments),
    /// Started by a program that `run` built, as it crashes
    #[command(hide = true)]
    ReportCrash(report_crash::Arguments),
    /// Say what a diagnostic code means
    Explain(explain::Arguments),
    /// Show each entry's own source set, and what its imports are bound to
    Resolve(resolve::Arguments),
    /// Show a module's declarations, without bodies
    Interface(interface::Arguments),
    /// Show how a module comes to be in an entry's source set
    Why(why::Arguments),
    /// Draw the import graph
    Graph(graph::Arguments),
    /// List names that have more than one meaning
    Conflicts(conflicts::Arguments),
    /// List the tests that a change can reach
    Affected(affected::Arguments),
    /// Show where a symbol is declared
    Definition(symbol::SymbolArgs),
    /// List every name that means a symbol
    References(symbol::SymbolArgs),
    /// Give a symbol another name in every file
    Rename(rename::Arguments),
    /// Show the calls by which a function needs each effect
    Effects(symbol::SymbolArgs),
    /// Serve an editor, over the Language Server Protocol
    Lsp(lsp::Arguments),
    /// Serve a coding agent, over the Model Context Protocol
    Mcp(mcp::Arguments),
    /// Run the daemon in the foreground
    Serve(serve::Arguments),
    /// Start the daemon in the background, unless it is running
    Start(start::Arguments),
    /// Stop every daemon, and wait until each has ended
    Stop(stop::Arguments),
    /// Stop the daemon and start it again
    Restart(start::Arguments),
    /// Show what each running daemon holds and has done
    Status(status::Arguments),
    /// Show the end of the daemon's log
    Logs(logs::Arguments),
    /// Show or prune the build cache
    Cache(cache::Arguments),
    /// Run a command once per file, concurrently, with the output of a serial run
    Each(each::Arguments),
    /// Check the daemon, the toolchain and the caches, and say how to mend each
    Doctor(doctor::Arguments),
    /// Stand in for `sfn` on the PATH
    Shim(shim::Arguments),
    /// Have systemd run the daemon
    Service(service::Arguments),
    /// Make shell completions or manual pages
    Generate(generate::Arguments),
}

impl Cli {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        match self.command {
            Command::Check(arguments) => check::run(&arguments),
            Command::Test(arguments) => test::run(&arguments),
            Command::Build(arguments) => build::run(&arguments),
            Command::Run(arguments) => run::run(&arguments),
            Command::ReportCrash(arguments) => report_crash::run(arguments),
            Command::Cache(arguments) => cache::run(&arguments),
            Command::Explain(arguments) => explain::run(&arguments),
            Command::Resolve(arguments) => resolve::run(&arguments),
            Command::Interface(arguments) => interface::run(&arguments),
            Command::Why(arguments) => why::run(&arguments),
            Command::Graph(arguments) => graph::run(&arguments),
            Command::Conflicts(arguments) => conflicts::run(&arguments),
            Command::Affected(arguments) => affected::run(&arguments),
            Command::Definition(arguments) => definition::run(&arguments),
            Command::References(arguments) => references::run(&arguments),
            Command::Rename(arguments) => rename::run(&arguments),
            Command::Effects(arguments) => effects::run(&arguments),
            Command::Lsp(arguments) => lsp::run(&arguments),
            Command::Mcp(arguments) => mcp::run(&arguments),
            Command::Serve(arguments) => serve::run(arguments),
            Command::Start(arguments) => start::run(arguments),
            Command::Stop(arguments) => stop::run(arguments),
            Command::Restart(arguments) => start::restart(arguments),
            Command::Status(arguments) => status::run(arguments),
            Command::Logs(arguments) => logs::run(arguments),
            Command::Each(arguments) => each::run(&arguments),
            Command::Doctor(arguments) => doctor::run(arguments),
            Command::Shim(arguments) => shim::run(arguments),
            Command::Service(arguments) => service::run(arguments),
            Command::Generate(arguments) => generate::run(arguments),
        }
    }
}
