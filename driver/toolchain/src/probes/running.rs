//! The probes that link a program with the runtime, and run it.

use std::io;
use std::time::Duration;

use sfnd_runner::{Job, Outcome, Pool, PoolOptions};

use super::sample::{CASES, PROGRAM, TOTAL, VERDICTS};
use super::{Assumption, ProbeError, Probing, brief, reason};
use crate::build::{is_accident, printed};
use crate::harness::{self, Results, Token};
use crate::report::TOKEN_VARIABLE;
use crate::tools::ToolCommand;
use crate::{Build, BuildError, Lowering, Progress, Reuse};

/// Each takes milliseconds.
const TIMEOUT: Duration = Duration::from_secs(60);

/// What a program did, or why there is none.
type Ran = Result<(Outcome, Results), String>;

impl Probing<'_> {
    /// Each is first tried with every optimisation, which is quickest, and only then without.
    pub(super) fn run_programs(&mut self) -> Result<(), ProbeError> {
        let mut verdict = prints_total(self.run(PROGRAM)?);
        for assumption in [Assumption::Unreached, Assumption::Parts] {
            if self.toolchain.findings.refute(Assumption::Parts) {
                break;
            }
            if self.find(assumption, verdict.clone()) {
                break;
            }
            verdict = prints_total(self.run(PROGRAM)?);
        }
        if !self.find(Assumption::Programs, verdict) {
            // Neither was to blame.
            self.toolchain.findings.forget(Assumption::Unreached);
            self.toolchain.findings.forget(Assumption::Parts);
            return Ok(());
        }
        if self.toolchain.findings.refute(Assumption::Parts) {
            self.toolchain.findings.forget(Assumption::Unreached);
        }

        let mut ran = self.run(CASES)?;
        if !self.find(Assumption::Values, shows_total(&ran)) {
            ran = self.run(CASES)?;
        }
        if !self.find(Assumption::Harness, has_verdicts(&ran).map(drop)) {
            self.toolchain.findings.forget(Assumption::Values);
        }
        Ok(())
    }

    /// Builds it as the findings so far allow.
    fn run(&mut self, index: usize) -> Result<Ran, ProbeError> {
        let lowering = self.toolchain.findings.lowering(Lowering::Reached);
        let (setup, suite) = self.setup(lowering, Reuse::All);
        let (target, token) = (&setup.plan.targets[index], Token::random());
        let mut build_dir = setup.open_build_dir()?;
        let mut build = Build::new(setup, &[(index, Duration::ZERO)])?;
        let mut built = Err("it was not built".to_owned());
        while let Some(progress) = build.next(&mut build_dir, suite) {
            match progress {
                Progress::Built(_, _, path) => built = Ok(path),
                Progress::Failed(_, causes) => {
                    built = Err(causes.first().map(|it| reason(it)).unwrap_or_default());
                }
                Progress::Ran(..) => {}
            }
        }
        let mut was_disturbed = build.was_disturbed;

        let ran = match built {
            Ok(program) => {
                let cases = Vec::from_iter(0..target.tests.cases.len());
                let arguments = harness::arguments(&target.tests, &cases, &token);
                let outcome = execute(ToolCommand::of(&program).job(&arguments), &token)?;
                was_disturbed |= is_accident(&outcome);
                let results =
                    Results::read(&target.tests, &cases, &token, &outcome, &mut io::sink());
                let mut results =
                    results.map_err(|it| BuildError::Unwritable(program.clone(), it))?;
                results.explain(&setup, target, &program);
                Ok((outcome, results))
            }
            Err(reason) => Err(reason),
        };
        drop((build, build_dir));
        self.was_disturbed |= was_disturbed;
        self.go_on().map(|()| ran)
    }
}

fn execute(job: Job, token: &Token) -> Result<Outcome, ProbeError> {
    let job = Job {
        timeout: Some(TIMEOUT),
        // Only then does the runtime say where an assert is.
        scratch_variables: vec!["SAILFIN_TEST_SCRATCH"],
        ..job.env(TOKEN_VARIABLE, token.as_str())
    };
    let options = PoolOptions {
        width: 1,
        memory_budget: None,
    };
    let mut pool = Pool::new(options).map_err(BuildError::from)?;
    pool.submit((), job);
    match (pool.next_finished(), pool.interrupt()) {
        (Some((_, outcome)), None) => Ok(outcome),
        (_, signal) => Err(ProbeError::Interrupted(signal.unwrap_or_default())),
    }
}

fn prints_total(ran: Ran) -> Result<(), String> {
    let (outcome, _) = ran?;
    match brief(&printed(&outcome)) {
        _ if !outcome.exit.success() => Err(format!("the program ended: {}", outcome.exit)),
        said if said == TOTAL => Ok(()),
        said => Err(format!("the program printed {said}, not {TOTAL}")),
    }
}

fn has_verdicts(ran: &Ran) -> Result<&Results, String> {
    let (outcome, results) = ran.as_ref().map_err(String::clone)?;
    let verdicts = Vec::from_iter(results.verdicts.iter().map(|it| it.status));
    match verdicts == VERDICTS && results.hook_failures.is_empty() && outcome.exit.code() == 1 {
        true => Ok(results),
        false => Err(format!(
            "the tests gave {verdicts:?} and {}, not {VERDICTS:?}",
            outcome.exit
        )),
    }
}

fn shows_total(ran: &Ran) -> Result<(), String> {
    let assertions = has_verdicts(ran)?
        .verdicts
        .iter()
        .flat_map(|it| &it.assertion);
    let mut lines = assertions.flat_map(|it| it.details.text.lines());
    match lines.any(|it| it.ends_with(&format!(" = {TOTAL}"))) {
        true => Ok(()),
        false => Err(format!("the failed assert did not show {TOTAL}")),
    }
}
