//! What the user's `sfn` is like: the probes once more, and the example of each fault of its generator.

use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use sfnd_cache::BuildDir;
use sfnd_profile::catalogue::{self, Entry};
use sfnd_runner::{Job, Outcome, Pool, PoolOptions};
use sfnd_session::sfn;
use sfnd_toolchain::probes::{ProbeError, brief};
use sfnd_toolchain::{Toolchain, is_accident, memory_budget};

use crate::probing::OwnPlanner;
use crate::programs::build_width;
use crate::{Error, build_cache, toolchain};

/// If even this goes wrong, an example that does so shows nothing.
const CONTROL: &str = "fn main() ![io] { print(\"works\"); }\n// Prints: works\n";
const MAIN: &str = "main.sfn";
/// The first also builds the runtime.
const TIMEOUT: Duration = Duration::from_secs(600);
const EXPECTED_MEMORY: u64 = 1 << 30;
const LONGEST_OUTPUT: u64 = 16 << 10;
const LONGEST_QUOTE: usize = 80;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FaultStatus {
    Holds,
    Gone,
    /// Its example could not be judged.
    Unknown,
}

pub enum DoctorEvent<'a> {
    /// It comes first, and has its findings.
    Probed(&'a Toolchain),
    /// In the order of their codes.
    Fault {
        entry: &'static Entry,
        status: FaultStatus,
        /// What its example did.
        detail: &'a str,
    },
}

/// Gives the exit code: 1 if a probe fails, or a fault cannot be judged.
pub fn examine_toolchain(mut tell: impl FnMut(DoctorEvent) -> io::Result<()>) -> Result<u8, Error> {
    if !cfg!(target_os = "linux") {
        return Err(Error::NothingToProbe);
    }
    let (cache, width) = (build_cache()?, build_width(None));
    let (mut toolchain, _) = toolchain::find(&cache, sfn::toolchain().as_deref())?;
    match toolchain.probe(&cache, &OwnPlanner, width) {
        Err(ProbeError::Interrupted(signal)) => return Ok(128 + signal as u8),
        probed => probed.map_err(Error::Probe)?,
    }
    cache.close();
    tell(DoctorEvent::Probed(&toolchain))?;

    let directory = BuildDir::open(&cache)?;
    let job = |lane, name: &str, files: &[(&str, &str)]| {
        job(toolchain.sfn(), directory.path(), lane, name, files)
    };
    let memory_budget = memory_budget();
    let mut pool = Pool::new(PoolOptions {
        width,
        memory_budget,
    })?;
    pool.submit((0, 0), job(0, "control", &[(MAIN, CONTROL)])?);
    let control = pool.next_finished().map(|(_, it)| judge(&it, "works"));
    let obstacle = control.filter(|it| it.0 != FaultStatus::Gone);

    let faults = Vec::from_iter(
        catalogue::entries()
            .iter()
            .filter_map(|it| Some((it, it.prints()?))),
    );
    let unjudged = obstacle.map(|(_, detail)| {
        (
            FaultStatus::Unknown,
            format!("even a sound program {detail}"),
        )
    });
    let mut results = vec![unjudged.clone(); faults.len()];
    let mut waiting = faults.iter().enumerate().filter(|_| unjudged.is_none());
    let mut free_lanes = Vec::from_iter(0..width);
    for (place, &(entry, _)) in faults.iter().enumerate() {
        while results[place].is_none() {
            for (lane, (next, (entry, _))) in free_lanes.drain(..).zip(&mut waiting) {
                pool.submit((next, lane), job(lane, entry.code, &entry.example)?);
            }
            let Some(((done, lane), outcome)) = pool.next_finished() else {
                break;
            };
            results[done] = Some(judge(&outcome, faults[done].1));
            free_lanes.push(lane);
        }
        if let Some(signal) = pool.interrupt() {
            return Ok(128 + signal as u8);
        }
        if let Some((status, detail)) = &results[place] {
            let status = *status;
            tell(DoctorEvent::Fault {
                entry,
                status,
                detail,
            })?;
        }
    }
    let is_judged =
        (results.iter()).all(|it| it.as_ref().is_some_and(|it| it.0 != FaultStatus::Unknown));
    Ok(u8::from(
        !is_judged || toolchain.findings().refuted().next().is_some(),
    ))
}

/// Has `sfn` itself build and run some files, as sfnd would refuse them. Jobs that run one after
/// another share a `lane`, their working directory, where `sfn` 0.9 keeps the runtime that it has built.
fn job(
    sfn: &Path,
    parent: &Path,
    lane: usize,
    name: &str,
    files: &[(&str, &str)],
) -> io::Result<Job> {
    let directory = parent.join(lane.to_string());
    for (path, text) in files {
        let path = directory.join(name).join(path);
        fs::create_dir_all(path.parent().unwrap_or(&directory))?;
        fs::write(path, format!("{text}\n"))?;
    }
    let job = Job {
        directory: Some(directory),
        memory: EXPECTED_MEMORY,
        timeout: Some(TIMEOUT),
        ..Job::new(sfn, ["run", &format!("{name}/{MAIN}")])
    };
    // Its own cache's keys do not tell two builds of one version apart.
    let job = job.env("SAILFIN_BUILD_CACHE_DIR", parent.join("cache"));
    Ok(job
        .env("SAILFIN_TOOLCHAIN", "off")
        .env("SAILFIN_BOOTSTRAP", "off"))
}

fn judge(outcome: &Outcome, expected: &str) -> (FaultStatus, String) {
    let [stdout, stderr] =
        [&outcome.stdout, &outcome.stderr].map(|it| it.excerpt(LONGEST_OUTPUT).unwrap_or_default());
    let failure = || {
        format!(
            "fails ({}): {}",
            outcome.exit,
            brief(&format!("{stderr}\n{stdout}"))
        )
    };
    match stdout.trim() {
        _ if is_accident(outcome) => (FaultStatus::Unknown, failure()),
        _ if !outcome.exit.success() => (FaultStatus::Holds, failure()),
        printed if printed == expected => (FaultStatus::Gone, format!("prints {expected:?}")),
        printed => {
            let start = String::from_iter(printed.chars().take(LONGEST_QUOTE));
            (
                FaultStatus::Holds,
                format!("prints {start:?}, not {expected:?}"),
            )
        }
    }
}
