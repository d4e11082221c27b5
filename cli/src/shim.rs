//! This program under the name `sfn`: it takes the commands that it knows, and passes on the rest.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use anyhow::{Context, ensure};
use clap::Parser;

use crate::commands::Cli;
use crate::driving::become_program;
use crate::settings;

pub const NAME: &str = "sfn";
const TAKEN: [&str; 4] = ["check", "test", "build", "run"];

/// Counts how often a command has been passed on, in case the next `sfn` is a script that calls us.
const DEPTH: &str = "SFND_SHIM_DEPTH";
const MOST_DEPTH: u32 = 16;

pub fn is_active() -> bool {
    let called = env::args_os().next().unwrap_or_default();
    Path::new(&called).file_stem() == Some(NAME.as_ref())
}

pub fn run() -> anyhow::Result<ExitCode> {
    let command = env::args_os().nth(1).unwrap_or_default();
    let is_taken = TAKEN.iter().any(|name| command == *name);
    match is_taken.then(Cli::try_parse) {
        Some(Ok(cli)) => cli.run(),
        _ => pass_on(),
    }
}

/// Becomes the real `sfn`, with the same arguments.
pub fn pass_on() -> anyhow::Result<ExitCode> {
    let real = real_sfn().context(
        "this `sfn` is sfnd's shim, and there is no other; \
         put the real one on the PATH, or set SFND_TOOLCHAIN to it",
    )?;
    become_program(command(&real)?.args(env::args_os().skip(1)))
}

/// For handing a whole command to the real `sfn`.
pub fn command(real: &Path) -> anyhow::Result<Command> {
    let depth = env::var(DEPTH).map_or(0, |it| it.parse().unwrap_or(0));
    ensure!(
        depth < MOST_DEPTH,
        "{real:?} keeps calling sfnd's shim back; set SFND_TOOLCHAIN to the real `sfn`"
    );
    let mut command = Command::new(real);
    command.env(DEPTH, (depth + 1).to_string());
    Ok(command)
}

/// Whether the real `sfn` knows a later language than we do.
pub fn is_real_sfn_newer(real: Option<&str>) -> anyhow::Result<bool> {
    let cache = settings::build_cache()?;
    Ok(real.is_some_and(|real| sfnd_toolchain::is_newer(&cache, Path::new(real))))
}

/// As it is spelt: `SFND_TOOLCHAIN`, else the first on the `PATH`, but never a shim.
pub fn real_sfn() -> Option<PathBuf> {
    let named = env::var_os("SFND_TOOLCHAIN").filter(|it| !it.is_empty());
    let first = |name: &OsStr| which::which_all(name).ok()?.find(|it| !is_shim(it));
    match named {
        Some(name) if !which::which(&name).is_ok_and(|it| is_shim(&it)) => first(&name),
        _ => first(NAME.as_ref()),
    }
}

/// A link to any sfnd, even to one that is gone.
pub fn is_shim(path: &Path) -> bool {
    let Ok(target) = fs::read_link(path) else {
        return false;
    };
    let target = path.canonicalize().unwrap_or(target);
    target.file_stem() == Some("sfnd".as_ref()) || env::current_exe().is_ok_and(|it| it == target)
}
