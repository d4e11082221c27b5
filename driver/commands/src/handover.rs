//! Leaving a whole command to `sfn`, for what only it can do.

use std::env;
use std::ffi::OsString;

use sfnd_session::sfn;
use sfnd_toolchain::ToolchainError;

use crate::{Driver, Error};

/// Flags that only say how sfnd gets its answers, and so mean nothing once it gets none.
const OUR_OWN: [&str; 3] = ["--no-daemon", "--require-daemon", "--remote-cache-write"];
const OUR_OWN_WITH_VALUES: [&str; 6] = [
    "--remote-cache",
    "--remote-cache-timeout",
    "--remote-exec",
    "--remote-exec-property",
    "--remote-exec-jobs",
    "--remote-exec-timeout",
];

impl Driver {
    pub fn hand_over(&self, task: &str) -> Result<u8, Error> {
        self.hand_over_saying(&left_to_sfn(task))
    }

    /// `sfn` gets the same arguments, and refuses by name any that it does not know.
    pub(crate) fn hand_over_saying(&self, note: &str) -> Result<u8, Error> {
        let real = sfn::toolchain().ok_or(ToolchainError::NoSfn)?;
        self.console.note(note)?;
        Err(sfn::hand_over(&real, without_our_own(env::args_os().skip(1))).into())
    }
}

pub(crate) fn left_to_sfn(task: &str) -> String {
    format!("{task} is left to sfn, which runs this command")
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
