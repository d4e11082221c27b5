//! The verdicts of one test file.

use std::io::{self, Write};
use std::time::Duration;

use rustc_hash::FxHashSet;
use sfnd_protocol::{Target, TestFile};
use sfnd_runner::Outcome;

use super::judge::Judge;
use super::{Token, is_used_by, marks};
use crate::Failure;

#[derive(Debug, Default)]
pub struct Results {
    /// One for each test that was selected.
    pub verdicts: Vec<Verdict>,
    pub hook_failures: Vec<HookFailure>,
}

#[derive(Debug, Clone)]
pub struct Verdict {
    /// An index into the file's cases.
    pub case: usize,
    pub status: Status,
    /// With its `before_each` and `after_each`.
    pub duration: Duration,
    pub assertion: Option<Assertion>,
    /// It failed only in that the process ended while it ran.
    pub was_cut_short: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Passed,
    Failed,
    Skipped(Skip),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Skip {
    Declared,
    AfterFailure,
    SetupFailed,
}

/// Why a test failed or was skipped.
#[derive(Debug, Clone, Default)]
pub struct Assertion {
    /// `None` if it did not come from an `assert`. The compiler may leave it empty.
    pub file: Option<String>,
    pub line: u32,
    pub column: u32,
    pub message: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct HookFailure {
    pub hook: &'static str,
    pub case: Option<usize>,
    pub message: String,
    /// As for a [`Verdict`].
    pub was_cut_short: bool,
}

impl Results {
    pub fn not_built(selected: &[usize], message: &str) -> Self {
        Self::skipping(
            selected,
            Skip::SetupFailed,
            Some(Assertion::saying(message)),
        )
    }

    /// Fails each test that holds some of the code that `sfn` dropped, or that may call it.
    pub fn blame(&mut self, target: &Target, failure: &Failure) {
        let is_own = failure.path == target.path;
        let names = FxHashSet::from_iter(target.tests.cases.iter().map(|it| &it.name));
        for verdict in &mut self.verdicts {
            let name = &target.tests.cases[verdict.case].name;
            let is_anothers = |test: &String| is_own && test != name && names.contains(test);
            if let Some(dropped) = failure
                .dropped
                .iter()
                .find(|it| !it.test.as_ref().is_some_and(is_anothers))
            {
                verdict.status = Status::Failed;
                verdict.assertion = Some(Assertion {
                    file: (!is_own).then(|| failure.path.clone()),
                    line: dropped.position.line,
                    column: dropped.position.column,
                    message: dropped.message.clone(),
                });
            }
        }
    }

    /// What the program printed for people goes on to `printed`.
    pub fn read(
        file: &TestFile,
        selected: &[usize],
        token: &Token,
        outcome: &Outcome,
        printed: &mut impl Write,
    ) -> io::Result<Self> {
        let mut judge = Judge::new(selected);
        marks::read(outcome.stderr.reader()?, token, printed, |it| {
            judge.hear(it)
        })?;
        Ok(match is_used_by(file) {
            true => judge.finish(&outcome.exit, outcome.duration),
            false => Self::default(),
        })
    }

    /// A retry gives another chance only to what the first attempt did not finish.
    pub fn keep_failures_of(&mut self, first: &Self) {
        for (second, first) in self.verdicts.iter_mut().zip(&first.verdicts) {
            let stands = first.status == Status::Failed && !first.was_cut_short;
            if stands || second.status == Status::Skipped(Skip::AfterFailure) {
                *second = first.clone();
            }
        }
        let mut hooks = first.hook_failures.clone();
        hooks.retain(|it| !it.was_cut_short && !self.hook_failures.contains(it));
        self.hook_failures.splice(..0, hooks);
    }

    pub(super) fn skipping(selected: &[usize], why: Skip, assertion: Option<Assertion>) -> Self {
        let verdict = |&case: &usize| Verdict {
            case,
            status: Status::Skipped(why),
            duration: Duration::ZERO,
            assertion: assertion.clone(),
            was_cut_short: false,
        };
        Self {
            verdicts: selected.iter().map(verdict).collect(),
            hook_failures: Vec::new(),
        }
    }
}

impl Assertion {
    pub(super) fn saying(message: &str) -> Self {
        Self {
            message: message.to_owned(),
            ..Self::default()
        }
    }
}
