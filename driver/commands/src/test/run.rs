//! Joins the options, the reporters and one run of the tests.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

use sfnd_protocol::BuildPlan;
use sfnd_runner::{Stopper, Suite};
use sfnd_testing::{Children, Run, SetByFlags, suite_options};
use sfnd_toolchain::{Options, Profile, Toolchain};

use super::{Selection, TestConsole, TestOptions};
use crate::{CACHE_VARIABLE, Driver, EXECUTOR_VARIABLE, Error, suite};

#[derive(Default)]
pub struct Ending {
    pub code: u8,
    pub passed: HashSet<String>,
    /// Those that were kept only because their files failed.
    pub failures_scratches: Vec<PathBuf>,
    /// By a signal, or by a reader that went away.
    pub is_cut_short: bool,
}

pub(super) fn run(
    options: &TestOptions,
    driver: &Driver,
    console: &dyn TestConsole,
    plan: &BuildPlan,
    toolchain: &Toolchain,
    Selection {
        files,
        targets,
        history,
        variable,
    }: Selection,
    started: impl Fn(Stopper),
) -> Result<Ending, Error> {
    let given = SetByFlags {
        width: options.runner.jobs.is_some(),
        timeout: options.runner.timeout.is_some(),
    };
    let for_suite = suite_options(options.runner.options()?, given)?;
    let children =
        (!options.only_builds).then(|| children(options, driver, toolchain, files.len(), variable));
    let wanted = Vec::from_iter(targets.into_iter().zip(history.estimates(&files).0));
    let setup = driver.setup(plan, toolchain, build_options(options));
    let mut run = Run::prepare(setup, &wanted, options.filter, children.transpose()?)?;

    let mut reporters = options.runner.report_files()?;
    reporters.push(console.started(run.tests())?);
    let mut suite = Suite::start(files, for_suite, history, reporters)?;
    started(suite.pool().stopper());
    run.drive(&mut suite)?;
    if let damaged @ [_, ..] = &run.damaged()[..] {
        run.rebuild(&mut suite, &driver.plan(damaged, true)?.0)?;
    }
    let mut is_cut_short = true;
    let code = suite::finish(suite, |summary| {
        is_cut_short = summary.interrupt.is_some();
        run.tally().exit_code(summary)
    })?;

    let tally = run.finish();
    match console.finished(&tally, plan) {
        // A reader that has gone must not turn a failure into a success.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {}
        printed => printed?,
    }
    Ok(Ending {
        code,
        passed: tally.passed_paths,
        failures_scratches: tally.failures_scratches,
        is_cut_short,
    })
}

pub(super) fn build_options(options: &TestOptions) -> Options {
    Options {
        profile: Profile::Test,
        lowering: sfnd_toolchain::Lowering::Reached,
        reuse: options.reuse,
        reports_failures: true,
        stores: true,
        counts_calls: options.coverage.is_some(),
        needs_ir: false,
    }
}

pub(super) fn children(
    options: &TestOptions,
    driver: &Driver,
    toolchain: &Toolchain,
    files: usize,
    variable: Option<(&str, OsString)>,
) -> Result<Children, Error> {
    // A test is not led to the servers that everyone trusts.
    let mut variables = vec![(CACHE_VARIABLE, None), (EXECUTOR_VARIABLE, None)];
    let ours = driver.variables_for_children();
    variables.extend(ours.map(|(name, value)| (name, Some(value.into()))));
    variables.extend(variable.map(|(name, value)| (name, Some(value))));
    Ok(Children::new(
        toolchain,
        files,
        options.updates_snapshots,
        variables,
    )?)
}
