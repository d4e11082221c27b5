//! Which files run a second time, and what is kept of their first attempt.

use std::collections::BTreeMap;

use crate::{Job, Outcome};

/// As a shell reports them.
const KILLED: i32 = 137;
const SEGFAULT: i32 = 139;

/// After which exits a file runs once more.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Retry {
    Never,
    /// SIGKILL comes from outside, as when memory runs out, and says nothing of the file.
    AfterKill,
    AfterKillOrSegfault,
}

/// By file.
pub(super) struct Attempts {
    retry: Retry,
    /// Of first attempts that may yet be repeated.
    jobs: BTreeMap<usize, Job>,
    /// First attempts whose second has not ended, and those whose second has.
    awaiting_second: BTreeMap<usize, Outcome>,
    repeated: BTreeMap<usize, Outcome>,
}

impl Attempts {
    pub fn new(retry: Retry) -> Self {
        Self {
            retry,
            jobs: BTreeMap::new(),
            awaiting_second: BTreeMap::new(),
            repeated: BTreeMap::new(),
        }
    }

    pub fn begin(&mut self, file: usize, job: &Job) {
        if self.retry != Retry::Never {
            self.jobs.insert(file, job.clone());
        }
    }

    /// The job, if it should run once more.
    pub fn finish(&mut self, file: usize, outcome: &Outcome) -> Option<Job> {
        (self.repeated).extend(self.awaiting_second.remove_entry(&file));
        let job = self.jobs.remove(&file)?;
        let code = outcome.exit.code();
        let repeats =
            code == KILLED || code == SEGFAULT && self.retry == Retry::AfterKillOrSegfault;
        repeats.then(|| {
            self.awaiting_second.insert(file, outcome.clone());
            job
        })
    }

    pub fn take_first(&mut self, file: usize) -> Option<Outcome> {
        self.repeated.remove(&file)
    }

    /// If the run was stopped before a second attempt ended, the first is the file's result.
    pub fn take_unrepeated(&mut self) -> Option<(usize, Outcome)> {
        self.awaiting_second.pop_first()
    }
}
