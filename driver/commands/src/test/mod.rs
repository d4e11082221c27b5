//! What `sfn test` does, with each module compiled once and each child only a test.

mod coverage;
mod debug;
mod fingerprints;
mod run;
mod watch;

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use sfnd_protocol::{ImpactedTest, Plan, Target, TestCase, question};
use sfnd_runner::{History, Reporter, Stopper, Suite, SuiteFile};
use sfnd_session::{absolute, query};
use sfnd_testing::{Filter, Tally};

use coverage::Measurement;
pub use coverage::{Coverage, ModuleCoverage};
pub use debug::{Debugger, debug};
use sfnd_toolchain::Reuse;
pub use watch::{RunAll, Watch, WatchEvent};

use crate::{Driver, Error, RunnerOptions, suite};

pub struct TestOptions<'a> {
    pub paths: &'a [PathBuf],
    pub filter: Filter<'a>,
    /// Run only what the changes since this revision may affect.
    pub affected_since: Option<&'a str>,
    /// Of those changes, and of the edits that a watch sees.
    pub granularity: sfnd_git::Granularity,
    /// Compile and link, but run nothing.
    pub only_builds: bool,
    /// Count the calls of each function, and write them to this file as LCOV.
    pub coverage: Option<&'a Path>,
    /// Name the tests, but build nothing.
    pub only_lists: bool,
    pub updates_snapshots: bool,
    pub reuse: Reuse,
    pub runner: RunnerOptions,
}

/// Shows the user one run of the tests.
pub trait TestConsole: Sync {
    /// Only if the user asked why.
    fn selected(&self, test: &ImpactedTest) -> io::Result<()>;

    /// One that would run, in place of all that follows.
    fn listed(&self, file: &str, test: &TestCase) -> io::Result<()>;

    /// This many tests are about to run. Gives what will show each file.
    fn started(&self, tests: usize) -> io::Result<Box<dyn Reporter>>;

    fn finished(&self, tally: &Tally, plan: &Plan) -> io::Result<()>;

    /// In place of the two above.
    fn ran_nothing(&self, plan: &Plan, why: NoTests) -> io::Result<()>;

    /// Last, if it was asked for.
    fn covered(&self, coverage: &Coverage, lcov: &Path) -> io::Result<()>;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NoTests {
    NoFiles,
    /// It is the only one that fails the command.
    NoneMatchesFilter,
    /// None is affected, due or in this shard.
    NoneSelected,
}

/// The files that will run, in the order in which they are reported.
struct Selection {
    files: Vec<SuiteFile>,
    /// The place of each in the plan.
    targets: Vec<usize>,
    history: History,
    /// What has their programs keep their counts of calls.
    variable: Option<(&'static str, OsString)>,
}

/// Runs the tests once, and gives the exit code.
pub fn test(
    driver: &Driver,
    options: &TestOptions,
    console: &dyn TestConsole,
) -> Result<u8, Error> {
    Ok(once(options, driver, console, |_| true, drop)?.code)
}

fn once(
    options: &TestOptions,
    driver: &Driver,
    console: &dyn TestConsole,
    is_due: impl Fn(&Target) -> bool,
    started: impl Fn(Stopper),
) -> Result<run::Ending, Error> {
    let mut ending = run::Ending::default();
    options.coverage.map_or(Ok(()), coverage::invalidate)?;
    let code = driver.drive(
        options.paths,
        options.reuse != Reuse::All || options.coverage.is_some(),
        |plan, toolchain| {
            let affected = options
                .affected_since
                .map(|since| affected(options, driver, console, plan, since))
                .transpose()?;
            let is_affected =
                |target: &Target| affected.as_ref().is_none_or(|it| it.contains(&target.path));
            let due = plan
                .targets
                .iter()
                .enumerate()
                .filter(|(_, it)| is_due(it) && is_affected(it));
            let mut selection = select(options, driver, plan, due.map(|(index, _)| index))?;
            let measurement = options
                .coverage
                .map(|_| Measurement::begin(driver, plan))
                .transpose()?;
            selection.variable = measurement.as_ref().map(|it| it.directory.variable());
            if options.only_lists {
                return list(options, console, plan, &selection);
            }
            if selection.files.is_empty() {
                ending.code = nothing_to_run(options, console, plan)?;
            } else {
                ending = run::run(
                    options, driver, console, plan, toolchain, selection, &started,
                )?;
            }
            if let Some((measurement, lcov)) = measurement.zip(options.coverage)
                && !ending.is_cut_short
            {
                let coverage = measurement.finish()?;
                coverage.save(lcov)?;
                match console.covered(&coverage, lcov) {
                    // A reader that has gone must not hide a failure.
                    Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {}
                    printed => printed?,
                }
            }
            Ok(ending.code)
        },
    )?;
    Ok(run::Ending { code, ..ending })
}

fn affected(
    options: &TestOptions,
    driver: &Driver,
    console: &dyn TestConsole,
    plan: &Plan,
    since: &str,
) -> Result<HashSet<String>, Error> {
    let mut changes = sfnd_git::changes_since(since, options.granularity)?;
    let reports = [
        options.runner.junit.as_deref(),
        options.runner.trace.as_deref(),
        options.coverage,
    ];
    for report in reports.into_iter().flatten().flat_map(dunce::canonicalize) {
        changes.paths.retain(|it| Path::new(it) != report);
    }
    let question = question::Impact {
        near: absolute(Path::new("."))?,
        within: plan.groups.iter().map(|group| group.path.clone()).collect(),
        changed: changes.paths,
        baseline: Some(changes.baseline.into()),
    };
    let tests = driver.session.ask(&query(question)?)?.tests;
    for test in tests.iter().filter(|_| driver.explains()) {
        console.selected(test)?;
    }
    Ok(tests.into_iter().map(|it| it.path).collect())
}

/// Filters drop the files with no test that matches; shards and `--failed` come after.
fn select(
    options: &TestOptions,
    driver: &Driver,
    plan: &Plan,
    targets: impl Iterator<Item = usize>,
) -> Result<Selection, Error> {
    let (mut files, mut by_path) = (Vec::new(), HashMap::new());
    for index in targets {
        let target = &plan.targets[index];
        if options.filter.keeps(target) {
            let name = driver.cwd.shorten(&target.path).to_owned();
            let path = PathBuf::from(&target.path);
            by_path.insert(path.clone(), index);
            files.push(SuiteFile { name, path });
        }
    }
    let command = if options.only_builds {
        "test --no-run"
    } else {
        "test"
    };
    let history = options
        .runner
        .select(&mut files, [command], |it| driver.console.note(it))?;
    let targets = files
        .iter()
        .filter_map(|file| by_path.remove(&file.path))
        .collect();
    Ok(Selection {
        files,
        targets,
        history,
        variable: None,
    })
}

/// A filter that matches nothing fails, as it does in a run.
fn list(
    options: &TestOptions,
    console: &dyn TestConsole,
    plan: &Plan,
    selection: &Selection,
) -> Result<u8, Error> {
    for (file, target) in selection.files.iter().zip(&selection.targets) {
        let target = &plan.targets[*target];
        for case in options.filter.cases(target) {
            console.listed(&file.name, &target.tests.cases[case])?;
        }
    }
    let is_ruled_out = |it| options.filter.rules_out(it);
    Ok(u8::from(
        !plan.targets.is_empty() && plan.targets.iter().all(is_ruled_out),
    ))
}

fn nothing_to_run(
    options: &TestOptions,
    console: &dyn TestConsole,
    plan: &Plan,
) -> Result<u8, Error> {
    let why = match &plan.targets[..] {
        [] => NoTests::NoFiles,
        all if all.iter().all(|it| options.filter.rules_out(it)) => NoTests::NoneMatchesFilter,
        _ => NoTests::NoneSelected,
    };
    console.ran_nothing(plan, why)?;
    if why == NoTests::NoneMatchesFilter {
        return Ok(1);
    }
    // The reports must say that the run ended, and that nothing ran.
    let (runner, history) = (&options.runner, History::default());
    let empty = Suite::<()>::start(
        Vec::new(),
        runner.options()?,
        history,
        runner.report_files()?,
    )?;
    suite::finish(empty, |_| 0)
}
