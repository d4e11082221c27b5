//! How test programs are run: with the variables and limits that `sfn test` gives them.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, anyhow};
use sfnd_runner::{Job, Keep, MAX_WIDTH, SuiteOptions};
use sfnd_toolchain::{Toolchain, harness};

use super::Arguments;
use crate::driving::{Driver, KEPT_FROM_TESTS, is_set, memory_budget};

const SCRATCH: &str = "SAILFIN_TEST_SCRATCH";
const UPDATE_SNAPSHOTS: &str = "SAILFIN_UPDATE_SNAPSHOTS";
const DEFAULT_TIMEOUT: u64 = 900;
const DEFAULT_ADDRESS_SPACE: u64 = 8 << 30;
/// A test may start a compiler of its own.
const EXPECTED_MEMORY: u64 = 1 << 30;

pub struct Children {
    template: Job,
    /// Named by the user, and so never removed.
    scratch: Option<PathBuf>,
    has_siblings: bool,
}

pub fn suite_options(arguments: &Arguments) -> anyhow::Result<SuiteOptions> {
    let mut options = arguments.runner.options()?;
    if arguments.runner.jobs.is_none()
        && let Some(jobs) = number("SAILFIN_TEST_JOBS")?
    {
        let least = if options.verify.is_some() { 2 } else { 1 };
        options.pool.width = (jobs as usize).clamp(least, MAX_WIDTH);
    }
    if arguments.runner.timeout.is_none() {
        let seconds = number("SAILFIN_TEST_TIMEOUT")?.unwrap_or(DEFAULT_TIMEOUT);
        options.timeout = (seconds > 0).then(|| Duration::from_secs(seconds));
    }
    options.retry = env::var_os("SAILFIN_TEST_RETRY").is_none_or(|it| it != "0");
    options.pool.memory_budget = memory_budget();
    if let Some(ignored) = &mut options.verify {
        ignored.insert(0, harness::CLOCK_PATTERN.parse()?);
    }
    Ok(options)
}

impl Children {
    pub fn new(
        arguments: &Arguments,
        driver: &Driver,
        toolchain: &Toolchain,
        files: usize,
    ) -> anyhow::Result<Self> {
        let mut template = Job {
            memory: EXPECTED_MEMORY,
            address_space: match env::var("SAILFIN_MEM_LIMIT").as_deref() {
                Ok("unlimited" | "off" | "0") => None,
                _ => Some(number("SAILFIN_MEM_LIMIT")?.unwrap_or(DEFAULT_ADDRESS_SPACE)),
            },
            keep_scratch: if is_set("SAILFIN_TEST_KEEP_SCRATCH") {
                Keep::Always
            } else {
                Keep::OnFailure
            },
            ..Job::default()
        };
        let update = arguments.update_snapshots.then(|| "1".into());
        template.environment.push((UPDATE_SNAPSHOTS.into(), update));
        (template.environment).extend(KEPT_FROM_TESTS.map(|name| (name.into(), None)));
        let mut defaults: Vec<(_, OsString)> = vec![("SAILFIN_BIN", toolchain.sfn().into())];
        defaults.extend((files > 1).then(|| ("SAILFIN_BUILD_JOBS", "1".into())));
        for (name, value) in defaults
            .into_iter()
            .filter(|(name, _)| env::var_os(name).is_none())
        {
            template = template.env(name, value);
        }
        if let Some((name, value)) = driver.variables_for_children() {
            template = template.env(name, value);
        }
        // Tests count on `sfn test` having made it. Where it cannot be made, those tests say so.
        let _ = fs::create_dir_all("build/sailfin");
        Ok(Self {
            template,
            scratch: env::var_os(SCRATCH)
                .filter(|it| !it.is_empty())
                .map(PathBuf::from),
            has_siblings: files > 1,
        })
    }

    pub fn job(
        &self,
        file: usize,
        program: &Path,
        selection: Option<String>,
    ) -> anyhow::Result<Job> {
        let mut job = Job {
            program: program.into(),
            arguments: selection.into_iter().map(OsString::from).collect(),
            ..self.template.clone()
        };
        let Some(root) = &self.scratch else {
            job.scratch_variables.push(SCRATCH);
            return Ok(job);
        };
        let scratch = match self.has_siblings {
            true => root.join(format!("sub-{file}")),
            false => root.clone(),
        };
        fs::create_dir_all(&scratch)
            .with_context(|| format!("cannot create {SCRATCH} at {scratch:?}"))?;
        Ok(job.env(SCRATCH, scratch))
    }
}

fn number(variable: &str) -> anyhow::Result<Option<u64>> {
    let text = env::var(variable).ok().filter(|text| !text.is_empty());
    let parse = |text: String| {
        text.parse()
            .map_err(|_| anyhow!("{variable}={text:?} is not a whole number"))
    };
    text.map(parse).transpose()
}
