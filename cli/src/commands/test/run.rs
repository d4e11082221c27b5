//! Joins the flags, the reporters and one run of the tests.

use std::collections::HashSet;
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;

use sfnd_protocol::Plan;
use sfnd_runner::{Reporter, Stopper, Suite};
use sfnd_testing::{Children, Run, SetByFlags, suite_options};
use sfnd_toolchain::{Options, Profile, Reuse, Toolchain};

use super::report::FilePrinter;
use super::{Arguments, Selection};
use crate::driving::{Driver, KEPT_FROM_TESTS};
use crate::runner::{self, Slowest, Terminal};

const DEFAULT_SLOWEST: usize = 5;

#[derive(Default)]
pub struct Ending {
    pub code: ExitCode,
    pub passed: HashSet<String>,
    /// Those that were kept only because their files failed.
    pub failures_scratches: Vec<PathBuf>,
    /// By a signal, or by a reader that went away.
    pub is_cut_short: bool,
}

pub fn run(
    arguments: &Arguments,
    driver: &Driver,
    plan: &Plan,
    toolchain: &Toolchain,
    Selection {
        files,
        targets,
        history,
    }: Selection,
    started: impl Fn(Stopper),
) -> anyhow::Result<Ending> {
    let given = SetByFlags {
        width: arguments.runner.jobs.is_some(),
        timeout: arguments.runner.timeout.is_some(),
    };
    let options = suite_options(arguments.runner.options()?, given)?;
    let children = (!arguments.no_run).then(|| children(arguments, driver, toolchain, files.len()));
    let wanted = Vec::from_iter(targets.into_iter().zip(history.estimates(&files).0));
    let setup = driver.setup(plan, toolchain, build_options(arguments));
    let mut run = Run::prepare(setup, &wanted, arguments.filter(), children.transpose()?)?;

    let reporters = reporters(arguments, driver)?;
    arguments.format().start(run.tests())?;
    let mut suite = Suite::start(files, options, history, reporters)?;
    started(suite.pool().stopper());
    run.drive(&mut suite)?;
    if let damaged @ [_, ..] = &run.damaged()[..] {
        run.rebuild(&mut suite, &driver.plan(damaged, true)?.0)?;
    }
    let mut is_cut_short = true;
    let code = runner::finish(suite, |summary| {
        is_cut_short = summary.interrupt.is_some();
        sfnd_testing::exit_code(summary)
    })?;

    let tally = run.finish();
    let is_one_file =
        matches!(&arguments.paths[..], [path] if path.extension() == Some("sfn".as_ref()));
    match (arguments.format()).finish(&tally, plan, !is_one_file && !arguments.no_run) {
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

fn build_options(arguments: &Arguments) -> Options {
    Options {
        profile: Profile::Test,
        reuse: match arguments.no_test_cache {
            true => Reuse::Dependencies,
            false => Reuse::All,
        },
        stores: true,
    }
}

fn children(
    arguments: &Arguments,
    driver: &Driver,
    toolchain: &Toolchain,
    files: usize,
) -> anyhow::Result<Children> {
    let mut variables = Vec::from(KEPT_FROM_TESTS.map(|name| (name, None)));
    let ours = driver.variables_for_children();
    variables.extend(ours.map(|(name, value)| (name, Some(value.into()))));
    Ok(Children::new(
        toolchain,
        files,
        arguments.update_snapshots,
        variables,
    )?)
}

fn reporters(arguments: &Arguments, driver: &Driver) -> io::Result<Vec<Box<dyn Reporter>>> {
    let slowest =
        (arguments.runner.slowest).map_or(Slowest::IfOfUse(DEFAULT_SLOWEST), Slowest::Always);
    let mut printer = FilePrinter::new(arguments.format());
    let is_for_programs = arguments.json || arguments.no_run || !io::stdout().is_terminal();
    let terminal = Terminal::new(true, slowest)
        .printing_with(
            move |name, receipt| printer.print(name, receipt),
            is_for_programs,
        )
        .with_bar(!driver.explains());
    let mut reporters = arguments.runner.report_files()?;
    reporters.push(Box::new(terminal));
    Ok(reporters)
}
