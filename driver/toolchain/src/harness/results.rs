//! The verdicts of one test file.

use std::io::{self, Write};
use std::time::Duration;

use rustc_hash::FxHashSet;
use sfnd_protocol::{Target, TestFile};
use sfnd_runner::Outcome;

use super::judge::Judge;
use super::{Token, is_used_by, marks};
use crate::Failure;
use crate::report::{Evidence, Unverified};

#[derive(Debug, Default)]
pub struct Results {
    /// One for each test that was selected.
    pub verdicts: Vec<Verdict>,
    pub hook_failures: Vec<HookFailure>,
    /// Of a file that is a program, and has no tests to blame.
    pub crash: Option<Box<Assertion>>,
    pub(super) left_out: Vec<Unverified>,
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
    /// It ran and did not fail, but `sfn` left out an assert that it may need.
    Unverified,
}

/// Why a test failed or was skipped.
#[derive(Debug, Clone, Default)]
pub struct Assertion {
    /// `None` or empty for the test's own file.
    pub file: Option<String>,
    pub line: u32,
    pub column: u32,
    pub message: String,
    pub details: Details,
}

/// What there is to say of a failure beyond one line.
#[derive(Debug, Clone, Default)]
pub struct Details {
    /// Whole lines. Empty until the results are [explained](Results::explain).
    pub text: String,
    pub(super) evidence: Option<Box<Evidence>>,
    /// The slug of the module that the failure's position is in, if that is known already.
    pub(super) module: Option<String>,
}

#[derive(Debug, Clone)]
pub struct HookFailure {
    pub hook: &'static str,
    pub case: Option<usize>,
    pub message: String,
    pub details: Details,
    /// As for a [`Verdict`].
    pub was_cut_short: bool,
}

impl Results {
    pub fn not_built(selected: &[usize], message: &str, details: &str) -> Self {
        let mut reason = Assertion::saying(message);
        reason.details.text = details.to_owned();
        Self::skipping(selected, Skip::SetupFailed, Some(reason))
    }

    /// Whether it may pass only because `sfn` left out an assert.
    pub fn is_unverified(&self) -> bool {
        let is_unverified = |it: &Verdict| it.status == Status::Skipped(Skip::Unverified);
        self.verdicts.iter().any(is_unverified)
            || (self.verdicts.is_empty() && !self.left_out.is_empty())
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
                    details: verdict.assertion.take().unwrap_or_default().details,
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
            false => judge.finish_program(&outcome.exit),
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
        let essence = |it: &HookFailure| (it.hook, it.case, it.message.clone());
        let again = Vec::from_iter(self.hook_failures.iter().map(essence));
        hooks.retain(|it| !it.was_cut_short && !again.contains(&essence(it)));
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
            ..Self::default()
        }
    }
}

impl Details {
    pub(super) fn of(evidence: Evidence) -> Self {
        Self {
            evidence: (evidence != Evidence::default()).then(|| evidence.into()),
            ..Self::default()
        }
    }
}

impl Assertion {
    pub(super) fn unverified(assert: &Unverified) -> Self {
        let mut reason = Self::saying("`sfn` left this `assert` out, so it never ran");
        (reason.line, reason.column) = (assert.position.line, assert.position.column);
        reason.details.module = assert.case.is_none().then(|| assert.module.clone());
        reason
    }

    pub(super) fn saying(message: &str) -> Self {
        Self {
            message: message.to_owned(),
            ..Self::default()
        }
    }
}
