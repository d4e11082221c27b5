//! How test programs are run: with the variables and limits that `sfn test` gives them.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use sfnd_runner::{Job, Keep, MAX_WIDTH, Retry, SuiteOptions};
use sfnd_toolchain::harness::{self, Token};
use sfnd_toolchain::report::TOKEN_VARIABLE;
use sfnd_toolchain::{Toolchain, is_switched_on, memory_budget};

use crate::TestError;

const SCRATCH: &str = "SAILFIN_TEST_SCRATCH";
const MEMORY_LIMIT: &str = "SAILFIN_MEM_LIMIT";
const DEFAULT_TIMEOUT: u64 = 900;
const DEFAULT_ADDRESS_SPACE: u64 = 8 << 30;
/// `sfn` takes a lower limit for a mistake, as in the unit. No program could start within it.
const LEAST_ADDRESS_SPACE: u64 = 1 << 20;
/// A test may start a compiler of its own.
const EXPECTED_MEMORY: u64 = 1 << 30;

/// What flags have settled, so that the variables have no say in it.
#[derive(Debug, Clone, Copy)]
pub struct SetByFlags {
    pub width: bool,
    pub timeout: bool,
}

pub struct Children {
    template: Job,
    /// Named by the user, and so never removed.
    scratch: Option<PathBuf>,
    has_siblings: bool,
}

pub fn suite_options(
    mut options: SuiteOptions,
    flags: SetByFlags,
) -> Result<SuiteOptions, TestError> {
    if !flags.width
        && let Some(jobs) = number("SAILFIN_TEST_JOBS")?
    {
        let least = if options.verify.is_some() { 2 } else { 1 };
        options.pool.width = (jobs as usize).clamp(least, MAX_WIDTH);
    }
    if !flags.timeout {
        let seconds = number("SAILFIN_TEST_TIMEOUT")?.unwrap_or(DEFAULT_TIMEOUT);
        options.timeout = (seconds > 0).then(|| Duration::from_secs(seconds));
    }
    if options.retry == Retry::Never {
        options.retry = match env::var("SAILFIN_TEST_RETRY").as_deref() {
            Ok("0") => Retry::Never,
            Ok("1") => Retry::AfterKillOrSegfault,
            _ => Retry::AfterKill,
        };
    }
    options.pool.memory_budget = memory_budget();
    if let Some(ignored) = &mut options.verify {
        ignored.splice(..0, harness::CLOCK_PATTERN.parse());
    }
    Ok(options)
}

impl Children {
    /// `variables` are set for each of them, or with `None` removed.
    pub fn new(
        toolchain: &Toolchain,
        files: usize,
        updates_snapshots: bool,
        mut variables: Vec<(&str, Option<OsString>)>,
    ) -> Result<Self, TestError> {
        let has_siblings = files > 1;
        variables.push((
            "SAILFIN_UPDATE_SNAPSHOTS",
            updates_snapshots.then(|| "1".into()),
        ));
        let defaults = [
            ("SAILFIN_BIN", Some(toolchain.sfn().into())),
            ("SAILFIN_BUILD_JOBS", has_siblings.then(|| "1".into())),
        ];
        variables.extend(
            defaults
                .into_iter()
                .filter(|(name, _)| env::var_os(name).is_none()),
        );
        let template = Job {
            environment: variables
                .into_iter()
                .map(|(name, value)| (name.into(), value))
                .collect(),
            memory: EXPECTED_MEMORY,
            address_space: address_space()?,
            keep_scratch: match is_switched_on("SAILFIN_TEST_KEEP_SCRATCH") {
                true => Keep::Always,
                false => Keep::OnFailure,
            },
            ..Job::default()
        };
        // Tests count on `sfn test` having made it. Where it cannot be made, those tests say so.
        let _ = fs::create_dir_all("build/sailfin");
        Ok(Self {
            template,
            scratch: env::var_os(SCRATCH)
                .filter(|it| !it.is_empty())
                .map(PathBuf::from),
            has_siblings,
        })
    }

    /// Even that of a file which passes.
    pub(crate) fn keeps_scratch(&self) -> bool {
        self.template.keep_scratch == Keep::Always
    }

    /// For a debugger, which hands it all on to the test. It has no limits.
    pub fn prepare(&self, command: &mut Command, scratch: &Path) -> Result<(), TestError> {
        for (name, value) in &self.template.environment {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        let scratch = self.scratch.as_deref().unwrap_or(scratch);
        command.env(SCRATCH, scratch);
        fs::create_dir_all(scratch).map_err(|error| TestError::Scratch(scratch.to_owned(), error))
    }

    pub(crate) fn job(
        &self,
        file: usize,
        program: &Path,
        arguments: Vec<String>,
        token: &Token,
    ) -> Result<Job, TestError> {
        let mut job = Job {
            program: program.into(),
            arguments: arguments.into_iter().map(OsString::from).collect(),
            ..self.template.clone().env(TOKEN_VARIABLE, token.as_str())
        };
        let Some(root) = &self.scratch else {
            job.scratch_variables.push(SCRATCH);
            return Ok(job);
        };
        let scratch = match self.has_siblings {
            true => root.join(format!("sub-{file}")),
            false => root.clone(),
        };
        match fs::create_dir_all(&scratch) {
            Ok(()) => Ok(job.env(SCRATCH, scratch)),
            Err(error) => Err(TestError::Scratch(scratch, error)),
        }
    }
}

fn address_space() -> Result<Option<u64>, TestError> {
    let text = env::var(MEMORY_LIMIT).unwrap_or_default();
    match (text.as_str(), text.parse()) {
        ("", _) => Ok(Some(DEFAULT_ADDRESS_SPACE)),
        ("unlimited" | "off" | "0", _) => Ok(None),
        (_, Ok(bytes @ LEAST_ADDRESS_SPACE..)) => Ok(Some(bytes)),
        _ => {
            let expected = "`unlimited`, or a number of bytes from 1048576";
            Err(TestError::Variable(MEMORY_LIMIT, text, expected))
        }
    }
}

fn number(variable: &'static str) -> Result<Option<u64>, TestError> {
    let text = env::var(variable).ok().filter(|text| !text.is_empty());
    let parse = |text: String| {
        (text.parse()).map_err(|_| TestError::Variable(variable, text, "a whole number"))
    };
    text.map(parse).transpose()
}
