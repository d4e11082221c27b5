//! `sfnd mcp`: becomes `sfnd-mcp`, so that no other command pays for loading it.

use std::env::{self, consts::EXE_SUFFIX};
use std::process::{Command, ExitCode};

use sfnd_session::sfn::become_program;

use crate::daemon_args::DaemonArgs;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    daemon: DaemonArgs,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let sfnd = dunce::canonicalize(env::current_exe()?)?;
    let mut server = Command::new(sfnd.with_file_name(format!("sfnd-mcp{EXE_SUFFIX}")));
    server.arg(sfnd);
    server.args(arguments.daemon.no_daemon.then_some("--no-daemon"));
    server.args(
        arguments
            .daemon
            .require_daemon
            .then_some("--require-daemon"),
    );
    Err(anyhow::Error::new(become_program(&mut server)).context("sfnd-mcp belongs beside sfnd"))
}
