//! sfnd among other programs: behind `sfn`, under systemd, beside a job and before a remote cache.
//!
//! Tests that are ignored need root, systemd's tools, or `SFND_TEST_CASD` to name a `buildbox-casd`.

#![cfg(target_os = "linux")]

mod install;
#[allow(dead_code)]
#[path = "../toolchain/project.rs"]
mod project;
mod remote;
mod service;
mod shim;
mod sidecar;
mod unsaved;

use std::process::{Child, Command, Stdio};

/// Killed when it is dropped.
pub struct Server(Child);

impl Server {
    pub fn spawn(command: &mut Command) -> Self {
        let quiet = command.stdout(Stdio::null()).stderr(Stdio::null());
        Self(quiet.spawn().unwrap())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[track_caller]
pub fn assert_mentions(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "no {wanted:?} in:\n{text}");
}

/// The environment and directory of `model`, for another program.
pub fn like(model: &Command, program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(program);
    let variables = model
        .get_envs()
        .filter_map(|(name, value)| Some((name, value?)));
    command.env_clear().envs(variables);
    command.current_dir(model.get_current_dir().unwrap());
    command
}
