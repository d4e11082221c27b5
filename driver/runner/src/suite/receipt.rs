//! The verdict on one file, and on a whole run.

use std::any::Any;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::Finding;
use crate::{Captured, Exit, Outcome};

/// All that is reported of one file.
#[derive(Debug, Clone)]
pub struct Receipt {
    pub exit: Exit,
    pub stdout: Captured,
    pub stderr: Captured,
    /// Absent if the file never ran.
    pub duration: Option<Duration>,
    pub peak_rss: u64,
    pub leaked: bool,
    pub kept_scratch: Option<PathBuf>,
    /// If the file was retried. Its failed cases that stand are among `cases` too.
    pub first_attempt: Option<Box<Receipt>>,
    /// Only some of its tests ran, so a pass says nothing of the others.
    pub is_partial: bool,
    /// The tests within the file, if the caller can tell them apart.
    pub cases: Vec<Case>,
    /// Anything else that the caller's own reporter needs.
    pub detail: Option<Arc<dyn Any + Send + Sync>>,
}

#[derive(Debug, Clone)]
pub struct Case {
    pub name: String,
    pub status: CaseStatus,
    pub duration: Duration,
    /// Why it failed or was skipped. Any lines after the first give details.
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CaseStatus {
    Passed,
    Failed,
    Skipped,
    /// It ran and did not fail, but some of its checks were never made.
    Unverified,
}

/// Files are given by their place in the list, and in that order.
#[derive(Debug, Clone, Default)]
pub struct Summary {
    pub passed: usize,
    pub failed: Vec<(usize, Exit)>,
    /// Never started, or stopped on the way.
    pub unfinished: Vec<usize>,
    /// Those of the unfinished that were running when the run was stopped.
    pub cancelled: Vec<usize>,
    pub retried: Vec<usize>,
    pub leaked: Vec<usize>,
    /// Of every file that ran, longest first.
    pub durations: Vec<(usize, Duration)>,
    /// Without the extra runs of a verification, as is `work`.
    pub wall: Duration,
    /// The durations of all jobs, added up.
    pub work: Duration,
    /// The least that the run could have taken: the longest file, or the work spread evenly.
    pub floor: Duration,
    /// The files that differed, if a verification was asked for and reached its end.
    pub findings: Option<Vec<Finding>>,
    pub interrupt: Option<i32>,
    /// If any server answered.
    pub placement: Option<crate::Placement>,
    /// What went wrong without changing a result.
    pub warnings: Vec<String>,
}

impl Receipt {
    /// Of a file that has not run.
    pub fn new(exit: Exit) -> Self {
        Self {
            exit,
            stdout: Captured::default(),
            stderr: Captured::default(),
            duration: None,
            peak_rss: 0,
            leaked: false,
            kept_scratch: None,
            first_attempt: None,
            is_partial: false,
            cases: Vec::new(),
            detail: None,
        }
    }

    /// With the output that says why.
    pub fn not_built(code: i32, explanation: impl Into<Captured>) -> Self {
        let message = "could not be built".to_owned();
        Self {
            stderr: explanation.into(),
            ..Self::new(Exit::Error { code, message })
        }
    }

    pub fn passed(&self) -> bool {
        self.exit.success() && self.count(CaseStatus::Failed) == 0
    }

    pub fn failed_cases(&self) -> impl Iterator<Item = &Case> {
        (self.cases.iter()).filter(|case| case.status == CaseStatus::Failed)
    }

    pub fn count(&self, status: CaseStatus) -> usize {
        let cases = self.cases.iter();
        cases.filter(|case| case.status == status).count()
    }
}

impl From<Outcome> for Receipt {
    fn from(outcome: Outcome) -> Self {
        Self {
            stdout: outcome.stdout,
            stderr: outcome.stderr,
            duration: Some(outcome.duration),
            peak_rss: outcome.peak_rss,
            leaked: outcome.leaked,
            kept_scratch: outcome.scratch.filter(|_| outcome.scratch_kept),
            ..Self::new(outcome.exit)
        }
    }
}

impl Summary {
    pub fn broken_by_concurrency(&self) -> impl Iterator<Item = &Finding> {
        let findings = self.findings.iter().flatten();
        findings.filter(|finding| finding.cause == super::Cause::Concurrency)
    }

    /// 0 if all is well, 128 plus the signal after an interrupt, and otherwise 1.
    pub fn exit_code(&self) -> u8 {
        let complete = self.failed.is_empty() && self.unfinished.is_empty();
        match self.interrupt {
            Some(signal) => 128 + signal as u8,
            None => u8::from(!complete || self.broken_by_concurrency().next().is_some()),
        }
    }
}
