//! The user's real `sfn`, and this program under that name: the shim.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::Error;

pub const NAME: &str = "sfn";

/// Counts how often a command has been passed on, in case the next `sfn` is a script that calls us.
const DEPTH: &str = "SFND_SHIM_DEPTH";
const MOST_DEPTH: u32 = 16;

/// Whether this process was started as the shim.
pub fn is_shim_active() -> bool {
    let called = env::args_os().next().unwrap_or_default();
    Path::new(&called).file_stem() == Some(NAME.as_ref())
}

/// Becomes the real `sfn`, with the same arguments. Returns only if it cannot.
pub fn pass_on() -> Error {
    match real_sfn() {
        Some(real) => hand_over(&real, env::args_os().skip(1)),
        None => Error::OnlyTheShim,
    }
}

/// Leaves a whole command to the real `sfn`. Returns only if it cannot.
pub fn hand_over(real: &Path, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Error {
    let depth = env::var(DEPTH).map_or(0, |it| it.parse().unwrap_or(0));
    if depth >= MOST_DEPTH {
        return Error::ShimLoop(real.to_owned());
    }
    become_program(
        Command::new(real)
            .args(arguments)
            .env(DEPTH, (depth + 1).to_string()),
    )
}

/// Signals and the exit status then pass through nobody. Returns only if it cannot.
pub fn become_program(command: &mut Command) -> Error {
    #[cfg(unix)]
    let error = std::os::unix::process::CommandExt::exec(command);
    #[cfg(not(unix))]
    let error = match command.status() {
        Ok(status) => std::process::exit(status.code().unwrap_or(1)),
        Err(error) => error,
    };
    Error::NotRun(command.get_program().to_owned(), error)
}

/// The user's `sfn`, links resolved: `SFND_TOOLCHAIN`, else the first on the `PATH` that is no shim.
pub fn toolchain() -> Option<PathBuf> {
    let sfn = dunce::canonicalize(real_sfn()?).ok()?;
    Some(original(&sfn).unwrap_or(sfn))
}

/// Where it cannot link `sfn`, as on Windows, the installer copies it and notes where it came from.
fn original(copy: &Path) -> Option<PathBuf> {
    let note = copy.with_file_name("sailfin-install-root");
    let directory = std::fs::read_to_string(note).ok()?;
    let directory = dunce::canonicalize(directory.trim_start_matches('\u{feff}').trim()).ok()?;
    Some(directory.join(copy.file_name()?)).filter(|original| original.is_file())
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
