//! A whole suite, two files at a time. Each row is one run, since one takes minutes.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Context;
use tempfile::TempDir;

use super::row::Times;
use super::{Row, Targets, Testbed};

const JOBS: u32 = 2;

pub fn measure(
    testbed: &Testbed,
    targets: &Targets,
    record: &mut dyn FnMut(Row),
) -> anyhow::Result<()> {
    let jobs = JOBS.to_string();
    let paths = targets.suite.iter().map(String::as_str);
    let arguments = Vec::from_iter(["test", "--jobs", &jobs].into_iter().chain(paths));
    let race = |change: &dyn Fn() -> anyhow::Result<()>| {
        let run = |command| change().and_then(|()| time(command));
        let ours = run(testbed.ours(&arguments))?;
        anyhow::Ok(Times {
            ours,
            earlier: testbed.earlier(&arguments).map(run).transpose()?,
            stock: testbed.stock(&arguments).map(run).transpose()?,
        })
    };

    testbed.empty_the_caches()?;
    let cold = race(&|| Ok(()))?;
    let programs = testbed.programs(&arguments)?;
    let name = |state| format!("suite of {} files, {state}", programs.len());
    record(Row::new(name("cold"), cold));

    let floor = perfectly_packed(testbed, &programs)?;
    let above = |row: Row| row.above("its programs, run directly", floor);
    record(above(Row::new(name("unchanged"), race(&|| Ok(()))?)));

    let edit = targets.edit(testbed, targets.test(testbed)?.paths())?;
    let times = race(&|| edit.make())?;
    record(above(Row::new(name("after a body edit"), times)));
    Ok(())
}

/// Runs the programs, and gives the time that the best order of them could not beat.
fn perfectly_packed(testbed: &Testbed, programs: &[PathBuf]) -> anyhow::Result<Duration> {
    let queue = Mutex::new(programs.iter());
    let run = |program: &PathBuf| {
        let scratch = TempDir::with_prefix("sfnd-bench-")?;
        time(testbed.directly(program, scratch.path()))
    };
    let work = || Vec::from_iter(std::iter::from_fn(|| queue.lock().ok()?.next()).map(run));
    let times = thread::scope(|scope| {
        let workers = Vec::from_iter((0..JOBS).map(|_| scope.spawn(work)));
        let times = workers.into_iter().map(|it| it.join().expect("a worker"));
        times.flatten().collect::<anyhow::Result<Vec<_>>>()
    })?;
    let longest = times.iter().max().context("the suite is empty")?;
    Ok(*longest.max(&(times.iter().sum::<Duration>() / JOBS)))
}

/// One failing test should not cost an hour's measurement, so it is only reported.
fn time(mut command: Command) -> anyhow::Result<Duration> {
    let began = Instant::now();
    let status = command.stdout(Stdio::null()).status()?;
    let time = began.elapsed();
    if !status.success() {
        eprintln!(
            "warning: {} ended with {status}",
            command.get_program().display()
        );
    }
    Ok(time)
}
