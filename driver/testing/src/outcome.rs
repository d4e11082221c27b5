//! What came of one test file, and of them all.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use sfnd_protocol::{Diagnostic, Plan, Target, TestCase};
use sfnd_runner::{Case, CaseStatus, Exit, Receipt, Summary};
use sfnd_toolchain::harness::{Assertion, Details, Results, Skip, Status};

/// What a file's receipt holds beyond what any suite's does.
pub enum Detail {
    /// It was not to be run. The cache has its program here.
    Built(Option<PathBuf>),
    Tested(Tested),
}

/// Of a file that ran, or could not be built.
pub struct Tested {
    /// Verdicts give their tests by a place in this.
    pub declared: Vec<TestCase>,
    pub results: Results,
    /// Why it could not be built.
    pub complaints: Vec<Complaint>,
}

/// Of one module, or of the link.
pub struct Complaint {
    /// Empty if no tool ran, as the file was refused.
    pub description: String,
    /// Why it was refused, or what may explain the failure.
    pub diagnostics: Vec<Diagnostic>,
}

pub struct Tally {
    pub started: Instant,
    /// Programs that were recalled, and that had to be built.
    pub hits: usize,
    pub misses: usize,
    /// Of tests. A hook that fails counts as one.
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
    /// One for each of the plan's.
    pub groups: Vec<GroupTally>,
    pub passed_paths: HashSet<String>,
    /// Those that were kept only because their files failed.
    pub failures_scratches: Vec<PathBuf>,
    /// The files that had failed already when they crashed.
    pub(crate) failed_before_crash: HashSet<usize>,
}

/// Of files.
#[derive(Clone, Default)]
pub struct GroupTally {
    pub passed: usize,
    /// They did not fail, but have a test that lacks an assert.
    pub unverified: usize,
    /// Their names, by their place in the suite.
    pub failed: BTreeMap<usize, String>,
}

impl Detail {
    pub fn of(receipt: &Receipt) -> Option<&Self> {
        receipt.detail.as_ref()?.downcast_ref()
    }
}

impl Tested {
    /// The tests in order, and then each hook that failed.
    pub(crate) fn cases(&self, file: &str) -> Vec<Case> {
        let tests = self.results.verdicts.iter().map(|verdict| {
            let declared = &self.declared[verdict.case];
            let (status, message) = match (verdict.status, &verdict.assertion) {
                (Status::Passed, _) => (CaseStatus::Passed, String::new()),
                (Status::Failed, Some(it)) => (CaseStatus::Failed, located(file, it)),
                (Status::Skipped(Skip::Unverified), Some(it)) => {
                    (CaseStatus::Unverified, located(file, it))
                }
                (Status::Failed, None) => (CaseStatus::Failed, String::new()),
                (Status::Skipped(_), Some(it)) => (CaseStatus::Skipped, it.message.clone()),
                (Status::Skipped(_), None) => {
                    (CaseStatus::Skipped, "it was not reached".to_owned())
                }
            };
            Case {
                name: declared.name.clone(),
                status,
                duration: verdict.duration,
                message,
            }
        });
        let hooks = self.results.hook_failures.iter().map(|failure| Case {
            // GitLab shows only one case of each name.
            name: match failure.case {
                Some(case) => format!("{} of {}", failure.hook, self.declared[case].name),
                None => failure.hook.to_owned(),
            },
            status: CaseStatus::Failed,
            duration: Duration::ZERO,
            message: with_details(failure.message.clone(), &failure.details),
        });
        let whole_file = match &self.results.crash {
            Some(crash) => Some((CaseStatus::Failed, located(file, crash))),
            None => (self.results.verdicts.is_empty() && self.results.is_unverified()).then(|| {
                let message = "`sfn` left out an `assert`, so it never ran";
                (CaseStatus::Unverified, message.to_owned())
            }),
        };
        let whole_file = whole_file.map(|(status, message)| Case {
            name: file.to_owned(),
            status,
            duration: Duration::ZERO,
            message,
        });
        tests.chain(hooks).chain(whole_file).collect()
    }
}

impl Tally {
    pub fn new(plan: &Plan) -> Self {
        Self {
            started: Instant::now(),
            hits: 0,
            misses: 0,
            passed: 0,
            failed: 0,
            skipped: 0,
            groups: vec![GroupTally::default(); plan.groups.len()],
            passed_paths: HashSet::new(),
            failures_scratches: Vec::new(),
            failed_before_crash: HashSet::new(),
        }
    }

    /// That of the first failure in the first file that failed.
    pub fn exit_code(&self, summary: &Summary) -> u8 {
        match (summary.failed.first()).filter(|_| summary.interrupt.is_none()) {
            Some((file, _)) if self.failed_before_crash.contains(file) => 1,
            Some((_, exit)) => u8::try_from(exit.code()).unwrap_or(1).max(1),
            None => summary.exit_code(),
        }
    }

    pub(crate) fn add(&mut self, file: usize, name: &str, target: &Target, receipt: &Receipt) {
        let group = &mut self.groups[target.group as usize];
        if receipt.passed() {
            match receipt.count(CaseStatus::Unverified) {
                0 => group.passed += 1,
                _ => group.unverified += 1,
            }
            self.passed_paths.insert(target.path.clone());
        } else {
            group.failed.insert(file, name.to_owned());
        }
        // The crash is one of the failures.
        if matches!(receipt.exit, Exit::Signal(_)) && receipt.count(CaseStatus::Failed) > 1 {
            self.failed_before_crash.insert(file);
        }
        self.passed += receipt.count(CaseStatus::Passed);
        self.failed += receipt.count(CaseStatus::Failed);
        self.skipped += receipt.count(CaseStatus::Skipped) + receipt.count(CaseStatus::Unverified);
    }
}

fn located(test_file: &str, assertion: &Assertion) -> String {
    let Assertion {
        file,
        line,
        column,
        message,
        details,
    } = assertion;
    let file = file.as_deref().filter(|it| !it.is_empty());
    let file = file.unwrap_or(test_file);
    with_details(format!("{file}:{line}:{column}: {message}"), details)
}

fn with_details(message: String, details: &Details) -> String {
    match details.text.trim_end() {
        "" => message,
        details => format!("{message}\n{details}"),
    }
}
