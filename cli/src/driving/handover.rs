//! Leaving a whole command to `sfn`, for what only it can do.

use std::env;
use std::ffi::OsString;
use std::io::Write;
use std::process::{Command, ExitCode};

use anyhow::Context;
use sfnd_toolchain::ToolchainError;

use super::Driver;
use crate::shim;

const TARGET_VARIABLES: [&str; 4] = [
    "SAILFIN_HOST_OS",
    "SAILFIN_TARGET_TRIPLE",
    "SAILFIN_TARGET_OS",
    "SAILFIN_TARGET_ARCH",
];
/// Flags that only say how sfnd gets its answers, and so mean nothing once it gets none.
const OUR_OWN: [&str; 3] = ["--no-daemon", "--require-daemon", "--remote-cache-write"];
const OUR_OWN_WITH_VALUES: [&str; 2] = ["--remote-cache", "--remote-cache-timeout"];

pub fn needed_by_environment() -> Option<&'static str> {
    if !cfg!(target_os = "linux") {
        return Some("building on this system");
    }
    let is_set = |name: &&str| env::var_os(name).is_some_and(|value| !value.is_empty());
    TARGET_VARIABLES.into_iter().find(is_set)
}

impl Driver {
    /// `sfn` gets the same arguments, and refuses by name any that it does not know.
    pub fn hand_over(&self, reason: &str) -> anyhow::Result<ExitCode> {
        let sfn = crate::query::toolchain().ok_or(ToolchainError::NoSfn)?;
        writeln!(
            std::io::stderr(),
            "note: {reason} is left to sfn, which runs this command"
        )?;
        become_program(shim::command(&sfn)?.args(without_our_own(env::args_os().skip(1))))
    }
}

fn without_our_own(mut arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut kept = Vec::new();
    while let Some(argument) = arguments.next() {
        let text = argument.to_string_lossy();
        match text.split_once('=') {
            None if text == "--" => kept.extend([argument].into_iter().chain(&mut arguments)),
            None if OUR_OWN.contains(&&*text) => {}
            None if OUR_OWN_WITH_VALUES.contains(&&*text) => drop(arguments.next()),
            Some((flag, _)) if OUR_OWN_WITH_VALUES.contains(&flag) => {}
            _ => kept.push(argument),
        }
    }
    kept
}

/// Signals and the exit status then pass through nobody.
#[cfg(unix)]
pub fn become_program(command: &mut Command) -> anyhow::Result<ExitCode> {
    let error = std::os::unix::process::CommandExt::exec(command);
    Err(error).with_context(|| format!("cannot run {}", command.get_program().display()))
}

#[cfg(not(unix))]
pub fn become_program(command: &mut Command) -> anyhow::Result<ExitCode> {
    let status = command.status();
    let status =
        status.with_context(|| format!("cannot run {}", command.get_program().display()))?;
    std::process::exit(status.code().unwrap_or(1))
}
