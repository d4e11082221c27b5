//! How a tool's process is started. This code is part of every key.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use sfnd_runner::Job;

/// They decide whether a tool starts and finishes, not what it gives. So they are not part of any key.
pub const INHERITED: [&str; 7] = [
    "PATH",
    "HOME",
    "LD_LIBRARY_PATH",
    "SAILFIN_MEM_LIMIT",
    "SAILFIN_MAX_STRING_CONCAT",
    "SAILFIN_USE_ARENA",
    "SAILFIN_ARENA_PHASE_REWIND",
];

/// An action's arguments go between `before` and `after`.
#[derive(Default, Clone, Serialize, Deserialize)]
pub struct ToolCommand {
    pub program: PathBuf,
    pub before: Vec<String>,
    pub after: Vec<String>,
    /// Of two with one name, the later counts.
    #[serde(skip)]
    pub environment: Vec<(String, OsString)>,
}

impl ToolCommand {
    pub fn of(program: impl Into<PathBuf>) -> Self {
        Self {
            program: program.into(),
            ..Self::default()
        }
    }

    pub fn job(&self, arguments: &[String]) -> Job {
        let arguments = self.before.iter().chain(arguments).chain(&self.after);
        let job = Job {
            clear_environment: true,
            ..Job::new(&self.program, arguments)
        };
        let variables = inherited().chain(self.environment.iter().cloned());
        variables.fold(job, |job, (name, value)| job.env(name, value))
    }
}

pub fn inherited() -> impl Iterator<Item = (String, OsString)> {
    INHERITED
        .into_iter()
        .filter_map(|name| Some((name.to_owned(), env::var_os(name)?)))
}
