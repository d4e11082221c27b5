//! `sfnd test`: what `sfn test` does, with each module compiled once and each child only a test.

mod report;
mod run;
mod watch;

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use sfnd_protocol::{Goal, Plan, Target, question};
use sfnd_runner::{History, Stopper, SuiteFile};
use sfnd_testing::{Filter, Tally, git};

use crate::driving::{Driver, DriverArgs};
use crate::output::{Inert, count};
use crate::query::{absolute, query};
use crate::runner::RunnerArgs;
use report::Format;

#[derive(clap::Args)]
pub struct Arguments {
    /// Test files, and directories of *_test.sfn [default: the workspace's default members, else .]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Run only the tests whose names contain this
    #[arg(short = 'k', value_name = "TEXT", allow_hyphen_values = true)]
    name: Option<String>,
    /// Run only the tests with @tag("TAG")
    #[arg(long)]
    tag: Option<String>,
    /// Run only the files that uncommitted changes can reach
    #[arg(long, conflicts_with = "watch")]
    affected: bool,
    /// With --affected: take all that differs from this git revision; `main...` is where HEAD left main
    #[arg(long, value_name = "REV", requires = "affected")]
    since: Option<String>,
    /// Keep running: after each edit, the files that it reaches and those that failed
    #[arg(short, long)]
    watch: bool,
    /// Compile and link, but run nothing
    #[arg(long, conflicts_with_all = ["watch", "verify", "json"])]
    no_run: bool,
    /// Print events as JSON Lines
    #[arg(long)]
    json: bool,
    /// Rewrite the snapshots that tests compare against
    #[arg(long)]
    update_snapshots: bool,
    /// Compile and link the test files again; what they import still comes from the cache
    #[arg(long)]
    no_test_cache: bool,
    #[command(flatten)]
    driver: DriverArgs,
    #[command(flatten)]
    runner: RunnerArgs,
}

/// The files that will run, in the order in which they are reported.
struct Selection {
    files: Vec<SuiteFile>,
    /// The place of each in the plan.
    targets: Vec<usize>,
    history: History,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    arguments.runner.invalidate_reports()?;
    let driver = Driver::open(&arguments.driver, Goal::Test)?;
    match arguments.watch {
        true => watch::run(arguments, &driver),
        false => Ok(once(arguments, &driver, |_| true, drop)?.code),
    }
}

fn once(
    arguments: &Arguments,
    driver: &Driver,
    is_due: impl Fn(&Target) -> bool,
    started: impl Fn(Stopper),
) -> anyhow::Result<run::Ending> {
    let mut ending = run::Ending::default();
    let code = driver.drive(
        &arguments.paths,
        arguments.no_test_cache,
        |plan, toolchain| {
            let affected = arguments
                .affected
                .then(|| affected(arguments, driver, plan))
                .transpose()?;
            let is_affected =
                |target: &Target| affected.as_ref().is_none_or(|it| it.contains(&target.path));
            let due = plan
                .targets
                .iter()
                .enumerate()
                .filter(|(_, it)| is_due(it) && is_affected(it));
            let selection = select(arguments, driver, plan, due.map(|(index, _)| index))?;
            if selection.files.is_empty() {
                return nothing_to_run(arguments, driver, plan);
            }
            ending = run::run(arguments, driver, plan, toolchain, selection, &started)?;
            Ok(ending.code)
        },
    )?;
    Ok(run::Ending { code, ..ending })
}

fn affected(
    arguments: &Arguments,
    driver: &Driver,
    plan: &Plan,
) -> anyhow::Result<HashSet<String>> {
    let mut changes = git::changes_since(arguments.since.as_deref().unwrap_or("HEAD"))?;
    let reports = [&arguments.runner.junit, &arguments.runner.trace];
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
        let (_, why) = super::affected::describe(test, &driver.cwd);
        let name = Inert(driver.cwd.shorten(&test.path));
        writeln!(io::stderr(), "select {name}: {}", Inert(&why))?;
    }
    Ok(tests.into_iter().map(|it| it.path).collect())
}

/// Filters drop the files with no test that matches; shards and `--failed` come after.
fn select(
    arguments: &Arguments,
    driver: &Driver,
    plan: &Plan,
    targets: impl Iterator<Item = usize>,
) -> anyhow::Result<Selection> {
    let (mut files, mut by_path) = (Vec::new(), HashMap::new());
    for index in targets {
        let target = &plan.targets[index];
        if arguments.filter().keeps(target) {
            let name = driver.cwd.shorten(&target.path).to_owned();
            let path = PathBuf::from(&target.path);
            by_path.insert(path.clone(), index);
            files.push(SuiteFile { name, path });
        }
    }
    let command = if arguments.no_run {
        "test --no-run"
    } else {
        "test"
    };
    let history = arguments.runner.select(&mut files, [command])?;
    let targets = files
        .iter()
        .filter_map(|file| by_path.remove(&file.path))
        .collect();
    Ok(Selection {
        files,
        targets,
        history,
    })
}

fn nothing_to_run(arguments: &Arguments, driver: &Driver, plan: &Plan) -> anyhow::Result<ExitCode> {
    let format = arguments.format();
    format.start(0)?;
    format.finish(&Tally::new(plan), plan, false)?;
    let files = count(plan.targets.len(), "test file");
    if plan.targets.is_empty() {
        for group in &plan.groups {
            let path = Inert(driver.cwd.shorten(&group.path));
            format.note(format_args!(
                "[test] no *_test.sfn files found under {path}"
            ))?;
        }
    } else if plan
        .targets
        .iter()
        .all(|it| arguments.filter().rules_out(it))
    {
        writeln!(
            io::stderr(),
            "[test] no tests matched the filter in {files}"
        )?;
        return Ok(ExitCode::FAILURE);
    } else {
        format.note(format_args!("[test] nothing to run among {files}"))?;
    }
    // Reports of an earlier run must not pass for this one's.
    let suite = sfnd_runner::Suite::<()>::start(
        Vec::new(),
        arguments.runner.options()?,
        History::default(),
        arguments.runner.report_files()?,
    )?;
    crate::runner::finish(suite, |_| 0)
}

impl Arguments {
    fn format(&self) -> Format {
        if self.json {
            Format::Json
        } else {
            Format::Text
        }
    }

    fn filter(&self) -> Filter<'_> {
        Filter {
            name: self.name.as_deref().unwrap_or_default(),
            tag: self.tag.as_deref().unwrap_or_default(),
        }
    }
}
