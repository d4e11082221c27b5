//! What the pool is asked to run, and what came of it.

use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};

use super::Captured;
use crate::os;

/// One process to run. No shell is involved, and its standard input is empty.
#[derive(Debug, Clone, Default)]
pub struct Job {
    pub program: OsString,
    pub arguments: Vec<OsString>,
    /// The caller's own if absent.
    pub directory: Option<PathBuf>,
    /// Start from an empty environment rather than the caller's.
    pub clear_environment: bool,
    /// Variables to set, or with `None` to remove.
    pub environment: Vec<(OsString, Option<OsString>)>,
    /// If there are any, the job gets a new, empty directory, and these variables name it.
    pub scratch_variables: Vec<&'static str>,
    pub keep_scratch: Keep,
    /// Higher starts first; equals start in the order submitted.
    pub priority: u64,
    /// Bytes counted against the pool's memory budget while the job runs.
    pub memory: u64,
    pub timeout: Option<Duration>,
    /// A cap in bytes on each process's address space. A lower inherited cap stays.
    pub address_space: Option<u64>,
    pub cancel: Option<Cancel>,
}

/// Ends one job, whether it waits, runs or has just finished. Its exit is then [`Exit::Cancelled`].
#[derive(Debug, Clone, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    pub fn set(&self) {
        self.0.store(true, SeqCst);
    }

    pub(super) fn is_set(&self) -> bool {
        self.0.load(SeqCst)
    }
}

/// When a scratch directory outlives its job.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Keep {
    #[default]
    Never,
    /// Unless the job left nothing in it.
    OnFailure,
    Always,
}

#[derive(Debug, Clone)]
pub struct Outcome {
    pub exit: Exit,
    pub stdout: Captured,
    pub stderr: Captured,
    /// Which of the pool's `width` lanes it ran in.
    pub slot: usize,
    pub started: Instant,
    /// Until the process exited, less any time suspended by Ctrl-Z.
    pub duration: Duration,
    /// In bytes, of the largest process that was waited for. On Unix a child starts as a copy of
    /// the runner, so this is never below the runner's own heap.
    pub peak_rss: u64,
    /// The process exited but left another holding its output open.
    pub leaked: bool,
    pub scratch: Option<PathBuf>,
    pub scratch_kept: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Exit {
    Code(i32),
    Signal(i32),
    TimedOut,
    /// The pool was stopped while the job ran, or its [`Cancel`] was set.
    Cancelled,
    /// The job could not be started, or its output could not be kept.
    Error {
        code: i32,
        message: String,
    },
}

impl Job {
    pub fn new(
        program: impl Into<OsString>,
        arguments: impl IntoIterator<Item: Into<OsString>>,
    ) -> Self {
        Self {
            program: program.into(),
            arguments: arguments.into_iter().map(Into::into).collect(),
            ..Self::default()
        }
    }

    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.environment.push((name.into(), Some(value.into())));
        self
    }

    pub(super) fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments);
        if let Some(directory) = &self.directory {
            command.current_dir(directory);
        }
        if self.clear_environment {
            command.env_clear();
        }
        for (name, value) in &self.environment {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command
    }
}

impl Exit {
    pub fn success(&self) -> bool {
        *self == Self::Code(0)
    }

    /// The code as a shell would give it, with 124 for a timeout.
    pub fn code(&self) -> i32 {
        match self {
            Self::Code(code) | Self::Error { code, .. } => *code,
            Self::Signal(signal) => 128 + signal,
            Self::TimedOut => 124,
            Self::Cancelled => 130,
        }
    }

    pub fn signal_name(&self) -> Option<&'static str> {
        match self {
            Self::Signal(signal) => os::signal_name(*signal),
            _ => None,
        }
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let code = self.code();
        match (self, self.signal_name()) {
            (Self::Code(_), _) => write!(formatter, "exit {code}"),
            (Self::Signal(_), Some(name)) => write!(formatter, "killed by {name}, exit {code}"),
            (Self::Signal(signal), None) => {
                write!(formatter, "killed by signal {signal}, exit {code}")
            }
            (Self::TimedOut, _) => write!(formatter, "timed out, exit {code}"),
            (Self::Cancelled, _) => formatter.write_str("cancelled"),
            (Self::Error { message, .. }, _) => write!(formatter, "{message}, exit {code}"),
        }
    }
}
