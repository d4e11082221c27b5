//! `sfnd lsp`: a language server on standard input and output.

use std::process::ExitCode;
use std::{env, io};

use sfnd_lsp::{Ending, Options};
use sfnd_session::{query, sfn};

use crate::daemon_args::DaemonArgs;

#[derive(clap::Args)]
pub struct Arguments {
    /// Some editors add this to every server's command
    #[arg(long, hide = true)]
    stdio: bool,
    #[command(flatten)]
    daemon: DaemonArgs,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let options = Options {
        session: arguments.daemon.open()?.into(),
        environment: query(())?.environment,
        sfnd: env::current_exe()?,
        find_sfn: sfn::toolchain,
    };
    let ending = sfnd_lsp::serve(options, io::stdin().lock(), io::stdout())?;
    Ok(ExitCode::from(u8::from(ending != Ending::AfterShutdown)))
}
