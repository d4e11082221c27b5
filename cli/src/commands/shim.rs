//! `sfnd shim`: put this program on the `PATH` as `sfn`, or take it off again.

use std::io::{self, Write};
use std::path::{self, Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use anyhow::{Context, ensure};

use crate::output;
use crate::shim::{NAME, is_shim, real_sfn};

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
        Action::Install => install(&named.map_or_else(choose_directory, Ok)?, &mut out)?,
        Action::Uninstall => uninstall(named, &mut out)?,
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

fn install(directory: &Path, out: &mut impl Write) -> anyhow::Result<()> {
    let shim = directory.join(NAME);
    if is_shim(&shim) {
        fs::remove_file(&shim).with_context(|| format!("cannot replace {shim:?}"))?;
    }
    ensure!(
        shim.symlink_metadata().is_err(),
        "{shim:?} is not sfnd's, and stays; pass --dir with a directory that comes earlier on the PATH"
    );
    (fs::create_dir_all(directory).and_then(|()| link(&own_path()?, &shim)))
        .with_context(|| format!("cannot create {shim:?}"))?;
    writeln!(out, "Installed {}.", shim.display())?;
    match real_sfn() {
        Some(real) => writeln!(out, "Other commands go to {}.", real.display())?,
        None => writeln!(
            out,
            "There is no real sfn on the PATH, so only `sfn check` will work."
        )?,
    }
    if !which::which(NAME).is_ok_and(|first| is_shim(&first)) {
        let directory = directory.to_string_lossy();
        let directory = shlex::try_quote(&directory)?;
        writeln!(out, "To use it, add this to your shell's profile:")?;
        writeln!(out, "  export PATH={directory}:\"$PATH\"")?;
    }
    Ok(())
}

fn uninstall(named: Option<PathBuf>, out: &mut impl Write) -> anyhow::Result<()> {
    let directories = match named {
        Some(directory) => vec![directory],
        None => [search_path(), usual_directories(), vec![own_directory()?]].concat(),
    };
    let mut removed = false;
    for shim in directories.iter().map(|directory| directory.join(NAME)) {
        if is_shim(&shim) {
            fs::remove_file(&shim).with_context(|| format!("cannot remove {shim:?}"))?;
            writeln!(out, "Removed {}.", shim.display())?;
            removed = true;
        }
    }
    if !removed {
        writeln!(out, "No shim is installed.")?;
    }
    Ok(())
}

/// With no real `sfn` yet, a usual directory may be where its installer is about to write.
fn choose_directory() -> anyhow::Result<PathBuf> {
    let holds_real = |directory: &PathBuf| {
        let sfn = directory.join(NAME);
        sfn.exists() && !is_shim(&sfn)
    };
    let (path, usual) = (search_path(), usual_directories());
    let earlier = &path[..path.iter().position(holds_real).unwrap_or(0)];
    let chosen = earlier.iter().find(|directory| usual.contains(directory));
    chosen.cloned().map_or_else(own_directory, Ok)
}

fn search_path() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect()
}

fn usual_directories() -> Vec<PathBuf> {
    let below = |home: PathBuf| [".local/bin", "bin"].map(|it| home.join(it));
    env::home_dir().into_iter().flat_map(below).collect()
}

fn own_directory() -> anyhow::Result<PathBuf> {
    let data = dirs::data_local_dir().context("there is no home directory; pass --dir")?;
    Ok(data.join("sfnd/shim"))
}

/// As the `PATH` spells it, if it does: package managers keep that name through upgrades.
pub fn own_path() -> io::Result<PathBuf> {
    let real = env::current_exe()?;
    let is_us = |path: &PathBuf| path.canonicalize().is_ok_and(|it| it == real);
    let spelt = which::which("sfnd").ok().filter(is_us);
    path::absolute(spelt.unwrap_or(real))
}

#[cfg(unix)]
fn link(program: &Path, shim: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(program, shim)
}

#[cfg(not(unix))]
fn link(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::Error::other(
        "the shim needs Linux or macOS; call `sfnd check` by name",
    ))
}
