//! sfnd among other programs: behind `sfn`, under systemd, beside a job and before a remote cache.
//!
//! Tests that are ignored need root, systemd's tools, or `SFND_TEST_CASD` to name a `buildbox-casd`.

#![cfg(target_os = "linux")]

mod file_systems;
mod install;
#[allow(dead_code)]
#[path = "../toolchain/project.rs"]
mod project;
mod remote;
mod service;
mod shim;
mod sidecar;
mod unsaved;

use std::process::{Command, Stdio};

use sfnd_test_support::{Process, like};

/// A process whose output is dropped.
pub struct Server {
    _process: Process,
}

impl Server {
    pub fn spawn(command: &mut Command) -> Self {
        let quiet = command.stdout(Stdio::null()).stderr(Stdio::null());
        Self {
            _process: Process::start(quiet),
        }
    }
}

#[track_caller]
pub fn assert_mentions(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "no {wanted:?} in:\n{text}");
}
