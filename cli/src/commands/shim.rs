//! `sfnd shim`: put this program on the `PATH` as `sfn`, or take it off again.

use std::io::Write;
use std::path::{self, PathBuf};
use std::process::ExitCode;

use sfnd_session::install::shim;
use sfnd_session::sfn::real_sfn;

use crate::output;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    action: Action,
    /// The directory of the shim [default: ~/.local/bin or ~/bin, if that comes before the real
    /// `sfn` on the PATH, else a directory of its own]
    #[arg(long, global = true, value_name = "DIR")]
    dir: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Make `sfn check`, `test`, `build` and `run` go through sfnd
    Install,
    /// Remove the shim, and nothing else
    Uninstall,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let named = arguments.dir.map(path::absolute).transpose()?;
    let mut out = output::plain();
    match arguments.action {
        Action::Install => install(named, &mut out)?,
        Action::Uninstall => uninstall(named, &mut out)?,
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

fn install(named: Option<PathBuf>, out: &mut impl Write) -> anyhow::Result<()> {
    let shim = shim::install(named)?;
    writeln!(out, "Installed {}.", shim.display())?;
    match real_sfn() {
        Some(real) => writeln!(out, "Other commands go to {}.", real.display())?,
        None => writeln!(
            out,
            "There is no real sfn on the PATH, so only `sfn check` will work."
        )?,
    }
    if let Some(directory) = shim.parent().filter(|_| !shim::is_first_on_path()) {
        let directory = directory.to_string_lossy();
        let directory = shlex::try_quote(&directory)?;
        writeln!(out, "To use it, add this to your shell's profile:")?;
        writeln!(out, "  export PATH={directory}:\"$PATH\"")?;
    }
    Ok(())
}

fn uninstall(named: Option<PathBuf>, out: &mut impl Write) -> anyhow::Result<()> {
    let removed = shim::uninstall(named)?;
    for shim in &removed {
        writeln!(out, "Removed {}.", shim.display())?;
    }
    if removed.is_empty() {
        writeln!(out, "No shim is installed.")?;
    }
    Ok(())
}
