//! `sfnd test`: what `sfn test` does, with each module compiled once and each child only a test.

mod console;
mod coverage;
mod report;

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::thread;

use sfnd_commands::test::{Debugger, TestOptions, Watch, WatchEvent, debug, test};
use sfnd_protocol::Goal;
use sfnd_session::ChangeWatcher;
use sfnd_testing::Filter;
use sfnd_toolchain::Reuse;

use crate::driving::DriverArgs;
use crate::impact::GranularityArgs;
use crate::output::{BAD, DIM, WorkingDirectory, warn};
use crate::runner::{RunnerArgs, Slowest};
use crate::screen;
use console::TestOutput;
use report::Format;

const DEFAULT_LCOV: &str = "build/coverage/lcov.info";
const DEFAULT_SLOWEST: usize = 5;
const JOBS_HELP: &str =
    "How many processes run at once [default: SAILFIN_TEST_JOBS, else the CPUs available]";
const TIMEOUT_HELP: &str = "Kill a file that runs for longer: seconds, or a time such as 500ms or \
    2m (0 for none) [default: SAILFIN_TEST_TIMEOUT, else 900]";

#[derive(clap::Args)]
#[command(
    group(clap::ArgGroup::new("selecting").args(["affected", "watch"])),
    mut_arg("by_module", |it| it.requires("selecting")),
    mut_arg("jobs", |it| it.help(JOBS_HELP)),
    mut_arg("timeout", |it| it.help(TIMEOUT_HELP))
)]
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
    /// List the functions that no test ran, and write LCOV
    #[arg(long, conflicts_with_all = ["watch", "no_run"])]
    coverage: bool,
    /// With --coverage: where to write it [default: build/coverage/lcov.info]
    #[arg(long, value_name = "FILE", requires = "coverage")]
    lcov: Option<PathBuf>,
    /// Name the tests that would run, and build nothing
    #[arg(long, conflicts_with_all = ["watch", "verify", "no_run", "coverage", "junit", "trace"])]
    list: bool,
    /// Start a debugger on the one test that is selected [default: gdb, else lldb]
    #[arg(
        long, value_name = "DEBUGGER", require_equals = true, value_parser = ["gdb", "lldb"],
        conflicts_with_all = ["watch", "verify", "no_run", "list", "json", "affected", "coverage", "junit", "trace"]
    )]
    debug: Option<Option<String>>,
    /// Print events as JSON Lines
    #[arg(long)]
    json: bool,
    /// Rewrite the snapshots that tests compare against
    #[arg(long)]
    update_snapshots: bool,
    /// Compile and link the test files again; what they import still comes from the cache
    #[arg(long)]
    no_test_cache: bool,
    /// Run every action again, and keep the results
    #[arg(long, conflicts_with = "watch")]
    clean: bool,
    #[command(flatten)]
    granularity: GranularityArgs,
    #[command(flatten)]
    driver: DriverArgs,
    #[command(flatten)]
    runner: RunnerArgs,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let options = TestOptions {
        runner: arguments.runner.begin()?,
        paths: &arguments.paths,
        filter: Filter {
            name: arguments.name.as_deref().unwrap_or_default(),
            tag: arguments.tag.as_deref().unwrap_or_default(),
        },
        affected_since: (arguments.affected).then(|| arguments.since.as_deref().unwrap_or("HEAD")),
        granularity: arguments.granularity.get(),
        only_builds: arguments.no_run,
        coverage: (arguments.coverage)
            .then(|| arguments.lcov.as_deref().unwrap_or(Path::new(DEFAULT_LCOV))),
        only_lists: arguments.list,
        updates_snapshots: arguments.update_snapshots,
        reuse: match (arguments.clean, arguments.no_test_cache) {
            (true, _) => Reuse::None,
            (false, true) => Reuse::Dependencies,
            (false, false) => Reuse::All,
        },
    };
    let driver = arguments.driver.open(Goal::Test)?;
    if let Some(named) = &arguments.debug {
        let wanted = named.as_deref().map(|name| match name {
            "lldb" => Debugger::Lldb,
            _ => Debugger::Gdb,
        });
        return Ok(debug(&driver, &options, wanted)?.into());
    }
    let is_one_file =
        matches!(&arguments.paths[..], [path] if path.extension() == Some("sfn".as_ref()));
    let output = TestOutput {
        format: if arguments.json {
            Format::Json
        } else {
            Format::Text
        },
        slowest: (arguments.runner.slowest)
            .map_or(Slowest::IfOfUse(DEFAULT_SLOWEST), Slowest::Always),
        is_for_programs: arguments.json || arguments.no_run || !io::stdout().is_terminal(),
        has_bar: !driver.explains(),
        only_builds: arguments.no_run,
        has_banners: !is_one_file && !arguments.no_run,
        cwd: WorkingDirectory::current(),
    };
    match arguments.watch {
        true => keep_testing(&Watch::new(&driver, &options, &output)),
        false => Ok(test(&driver, &options, &output)?.into()),
    }
}

fn keep_testing(watch: &Watch) -> anyhow::Result<ExitCode> {
    let watcher = ChangeWatcher::new(warn);
    let mut keys = "Ctrl-C ends";
    if io::stdin().is_terminal() && screen::has_screen() {
        let run_all = watch.run_all(&watcher);
        let listen = move || {
            io::stdin()
                .lines()
                .map_while(Result::ok)
                .for_each(|_| run_all.request())
        };
        thread::Builder::new().spawn(listen)?;
        keys = "Enter runs every file, Ctrl-C ends";
    }
    let code = watch.run(watcher, |event| match event {
        WatchEvent::RunBegins => screen::clear_screen(),
        WatchEvent::RunNotSetUp(error) => {
            let causes = Vec::from_iter(anyhow::Chain::new(error).map(|it| it.to_string()));
            writeln!(
                anstream::stderr(),
                "{BAD}error{BAD:#}: {}",
                causes.join(": ")
            )
        }
        WatchEvent::Waiting => writeln!(
            anstream::stderr(),
            "{DIM}watching for changes; {keys}{DIM:#}"
        ),
    })?;
    Ok(code.into())
}
