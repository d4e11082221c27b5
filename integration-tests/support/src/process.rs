//! Programs that run beside a test, and waiting for what they do.

use std::ffi::OsStr;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use crate::Run;

/// Only a test that is failing waits this long, so it can be ample for the slowest machine.
pub(crate) const PATIENCE: Duration = Duration::from_secs(120);

/// A child that does not outlive a failed test.
pub struct Process(Option<Child>);

impl Process {
    /// Keeps its output, of which it must not print more than a pipe holds before `finish`.
    pub fn spawn(command: &mut Command) -> Self {
        Self::start(command.stdout(Stdio::piped()).stderr(Stdio::piped()))
    }

    /// Leaves its output wherever `command` sends it.
    pub fn start(command: &mut Command) -> Self {
        Self(Some(command.stdin(Stdio::null()).spawn().unwrap()))
    }

    pub fn pid(&self) -> u32 {
        self.0.as_ref().unwrap().id()
    }

    pub fn finish(mut self) -> Run {
        self.0.take().unwrap().wait_with_output().unwrap().into()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}

/// The environment and directory of `model`, for another program.
pub fn like(model: &Command, program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    let variables = model
        .get_envs()
        .filter_map(|(name, value)| Some((name, value?)));
    command.env_clear().envs(variables);
    command.current_dir(model.get_current_dir().unwrap());
    command
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < PATIENCE, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(20));
    }
}
