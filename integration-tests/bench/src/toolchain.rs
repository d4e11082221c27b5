//! `test` and `build` beside stock `sfn`, and beside the least that each could take.
//!
//! Give it a copy of a workspace: both tools write below its `build/`, and `body-edit` changes one
//! file and then puts it back.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, SystemTime};

use anyhow::{Context, ensure};
use clap::ValueEnum;
use tempfile::TempDir;

use crate::measure::{medians, report, succeed};
use crate::subject::{Subject, SubjectArguments, scratch_copy};

/// For what takes milliseconds.
const MANY_ROUNDS: usize = 41;
const SUITE_JOBS: usize = 2;

#[derive(clap::Args)]
pub struct Arguments {
    workspace: PathBuf,
    /// The `sfn` binary
    #[arg(long, env = "SFND_TOOLCHAIN")]
    toolchain: PathBuf,
    /// What to measure; may be repeated
    #[arg(long = "workload", required = true, value_delimiter = ',')]
    workloads: Vec<Workload>,
    /// A test file, relative to the workspace
    #[arg(long)]
    test: Option<String>,
    /// A module that the test file imports
    #[arg(long)]
    edit: Option<PathBuf>,
    /// A capsule's directory
    #[arg(long)]
    package: Option<String>,
    /// Test directories
    #[arg(long, value_delimiter = ',')]
    suite: Vec<String>,
    /// Keep both tools' caches here, so that they are warm the next time
    #[arg(long)]
    caches: Option<PathBuf>,
    /// Measure sfnd and the floor only
    #[arg(long)]
    without_stock: bool,
    #[arg(long, default_value_t = 3)]
    rounds: usize,
    #[command(flatten)]
    subject: SubjectArguments,
}

#[derive(Clone, Copy, ValueEnum)]
enum Workload {
    /// The test file, with everything cached
    Unchanged,
    /// The test file, compiled and linked again
    TestEdit,
    /// The test file, after an edit inside one function of a module
    BodyEdit,
    /// The test file, with empty caches
    Cold,
    /// The package, with everything cached
    Build,
    /// The suite, with everything cached
    Suite,
    /// The suite, after an edit inside one function of a module
    SuiteEdit,
}

struct Bench<'a> {
    arguments: &'a Arguments,
    workspace: PathBuf,
    toolchain: PathBuf,
    caches: PathBuf,
    subject: Subject,
}

/// Puts a file back when it is dropped.
struct Edited {
    path: PathBuf,
    original: String,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let temporary = TempDir::with_prefix("sfnd-bench-")?;
    let caches = arguments.caches.as_deref().unwrap_or(temporary.path());
    let bench = Bench::new(arguments, &arguments.workspace, caches)?;
    let test = || {
        anyhow::Ok(vec![
            "test",
            arguments.test.as_deref().context("give --test")?,
        ])
    };
    let jobs = SUITE_JOBS.to_string();
    let suite = || {
        ensure!(!arguments.suite.is_empty(), "give --suite");
        Ok(Vec::from_iter(
            ["test", "--jobs", &jobs]
                .into_iter()
                .chain(arguments.suite.iter().map(String::as_str)),
        ))
    };
    for workload in &arguments.workloads {
        match workload {
            Workload::Unchanged => bench.unchanged(&test()?)?,
            Workload::TestEdit => {
                let command = [test()?, vec!["--no-test-cache"]].concat();
                bench.compare("test file compiled again", &command, &|| Ok(()))?;
            }
            Workload::BodyEdit => bench.after_edit("test after a body edit", &test()?)?,
            Workload::Cold => bench.cold(&test()?)?,
            Workload::Build => {
                bench.build(arguments.package.as_deref().context("give --package")?)?
            }
            Workload::Suite => bench.suite(&suite()?)?,
            Workload::SuiteEdit => bench.after_edit("suite after a body edit", &suite()?)?,
        }
    }
    Ok(())
}

impl<'a> Bench<'a> {
    fn new(arguments: &'a Arguments, workspace: &Path, caches: &Path) -> anyhow::Result<Self> {
        fs::create_dir_all(caches)?;
        let workspace = workspace.canonicalize()?;
        Ok(Self {
            arguments,
            subject: Subject::new(&arguments.subject, &workspace)?,
            workspace,
            toolchain: arguments.toolchain.canonicalize()?,
            caches: caches.canonicalize()?,
        })
    }

    fn ours(&self, arguments: &[&str]) -> Command {
        let mut command = self.subject.command(arguments);
        command.arg("--require-daemon").stderr(Stdio::null());
        command
            .env("SFND_TOOLCHAIN", &self.toolchain)
            .env("SFND_CACHE_DIR", &self.caches);
        // Tests may start `sfn` themselves.
        self.for_stock(&mut command);
        command
    }

    /// With a lasting scratch directory, which is its best case: it then keeps its objects.
    fn stock(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.toolchain);
        command.args(arguments).stderr(Stdio::null());
        self.for_stock(&mut command);
        command.envs(
            (arguments[0] == "test")
                .then(|| ("SAILFIN_TEST_SCRATCH", self.caches.join("stock-scratch"))),
        );
        command
    }

    fn for_stock(&self, command: &mut Command) {
        command
            .current_dir(&self.workspace)
            .env("SAILFIN_BUILD_CACHE_DIR", self.caches.join("stock"));
        command.envs([("SAILFIN_TOOLCHAIN", "off"), ("SAILFIN_BOOTSTRAP", "off")]);
    }

    /// Stock's time, unless it was left out.
    fn time_stock(&self, command: &[&str]) -> anyhow::Result<Option<Duration>> {
        if self.arguments.without_stock {
            return Ok(None);
        }
        let mut stock = || succeed(&mut self.stock(command));
        stock()?;
        Ok(Some(medians(self.arguments.rounds, [&mut stock])?[0]))
    }

    /// Both are warmed first, and `change` is made before each run.
    fn compare(
        &self,
        name: &str,
        command: &[&str],
        change: &dyn Fn() -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let has_stock = !self.arguments.without_stock;
        let mut ours = || change().and_then(|()| succeed(&mut self.ours(command)));
        let mut stock = || match has_stock {
            true => change().and_then(|()| succeed(&mut self.stock(command))),
            false => Ok(()),
        };
        medians(1, [&mut ours, &mut stock])?;
        let [ours, stock] = medians(self.arguments.rounds, [&mut ours, &mut stock])?;
        show(name, ours, has_stock.then_some(stock), None);
        Ok(())
    }

    fn unchanged(&self, command: &[&str]) -> anyhow::Result<()> {
        let programs = self.programs(command)?;
        let mut ours = || succeed(&mut self.ours(command));
        let [ours, floor] = medians(
            MANY_ROUNDS,
            [&mut ours, &mut || self.run_directly(&programs[0])],
        )?;
        show(
            "unchanged test",
            ours,
            self.time_stock(command)?,
            Some(("its program alone", floor)),
        );
        Ok(())
    }

    fn after_edit(&self, name: &str, command: &[&str]) -> anyhow::Result<()> {
        let path = self
            .workspace
            .join(self.arguments.edit.as_ref().context("give --edit")?);
        let original = fs::read_to_string(&path)?;
        let edited = Edited { path, original };
        self.compare(name, command, &|| edited.change())
    }

    fn cold(&self, command: &[&str]) -> anyhow::Result<()> {
        let directory = TempDir::with_prefix("sfnd-bench-")?;
        let copy = scratch_copy(&self.workspace)?;
        // Stock keeps a cache there.
        let _ = fs::remove_dir_all(copy.path().join("build"));
        let cold = Self::new(self.arguments, copy.path(), directory.path())?;
        let [ours] = medians(1, [&mut || succeed(&mut cold.ours(command))])?;
        let stock = (!self.arguments.without_stock)
            .then(|| medians(1, [&mut || succeed(&mut cold.stock(command))]));
        show(
            "cold test",
            ours,
            stock.transpose()?.map(|[time]| time),
            None,
        );
        Ok(())
    }

    fn build(&self, package: &str) -> anyhow::Result<()> {
        let mut ours =
            || succeed(&mut self.ours(&["build", "-p", package, "-o", "build/bench/ours"]));
        ours()?;
        let ninja = self.ninja_graph(package)?;
        let no_op = || succeed(Command::new("ninja").arg("-C").arg(ninja.path()));
        let has_ninja = no_op().is_ok();
        let [ours, floor] = medians(
            MANY_ROUNDS,
            [&mut ours, &mut || if has_ninja { no_op() } else { Ok(()) }],
        )?;
        let stock = self.time_stock(&["build", "-p", package, "-o", "build/bench/stock"])?;
        show(
            "unchanged build",
            ours,
            stock,
            has_ninja.then_some(("ninja with nothing to do", floor)),
        );
        Ok(())
    }

    /// Three steps for each module and one link. It has none of the edges between modules, nor the
    /// runtime, which can only make ninja quicker.
    fn ninja_graph(&self, package: &str) -> anyhow::Result<TempDir> {
        let resolved = self
            .ours(&["resolve", "--for", "build", "--json", package])
            .output()?;
        let resolved: serde_json::Value = serde_json::from_slice(&resolved.stdout)?;
        let modules = resolved["modules"]
            .as_array()
            .context("the package has no modules")?;
        let (mut graph, mut link) = (
            "rule make\n  command = touch $out\n".to_owned(),
            "build program: make".to_owned(),
        );
        for (index, path) in modules
            .iter()
            .filter_map(|it| it["path"].as_str())
            .enumerate()
        {
            let source = self
                .workspace
                .join(path)
                .to_string_lossy()
                .replace('$', "$$")
                .replace(' ', "$ ")
                .replace(':', "$:");
            graph += &format!(
                "build {index}.asm: make {source}\nbuild {index}.ll: make {source} {index}.asm\nbuild {index}.o: make {index}.ll\n"
            );
            link += &format!(" {index}.o");
        }
        let directory = TempDir::with_prefix("sfnd-bench-")?;
        fs::write(directory.path().join("build.ninja"), graph + &link + "\n")?;
        Ok(directory)
    }

    fn suite(&self, command: &[&str]) -> anyhow::Result<()> {
        let programs = self.programs(command)?;
        let mut directly = || {
            let queue = Mutex::new(programs.iter());
            let next = || queue.lock().ok()?.next();
            let work =
                || std::iter::from_fn(next).try_for_each(|program| self.run_directly(program));
            thread::scope(|scope| {
                let workers = [(); SUITE_JOBS].map(|()| scope.spawn(work));
                workers
                    .into_iter()
                    .try_for_each(|it| it.join().ok().context("a worker panicked")?)
            })
        };
        let mut ours = || succeed(&mut self.ours(command));
        let [ours, floor] = medians(self.arguments.rounds, [&mut ours, &mut directly])?;
        show(
            "unchanged suite",
            ours,
            self.time_stock(command)?,
            Some(("its programs alone", floor)),
        );
        Ok(())
    }

    /// Builds them.
    fn programs(&self, command: &[&str]) -> anyhow::Result<Vec<PathBuf>> {
        let listed = self.ours(command).arg("--no-run").output()?;
        let lines = String::from_utf8_lossy(&listed.stdout);
        let paths = lines
            .lines()
            .filter_map(|line| line.strip_prefix("[test] BUILT: ")?.rsplit_once(" at "));
        let programs = Vec::from_iter(paths.map(|(_, path)| PathBuf::from(path)));
        ensure!(
            listed.status.success() && !programs.is_empty(),
            "the tests cannot be built"
        );
        Ok(programs)
    }

    fn run_directly(&self, program: &Path) -> anyhow::Result<()> {
        let scratch = TempDir::with_prefix("sfnd-bench-")?;
        let mut command = Command::new(program);
        self.for_stock(&mut command);
        command
            .env("SAILFIN_TEST_SCRATCH", scratch.path())
            .env("SAILFIN_BIN", &self.toolchain);
        succeed(command.env("SAILFIN_BUILD_JOBS", "1").stderr(Stdio::null()))
    }
}

impl Edited {
    /// Starts the first function with a variable whose value has not been compiled before.
    fn change(&self) -> anyhow::Result<()> {
        let header = self
            .original
            .split_inclusive('\n')
            .find(|it| it.starts_with("fn ") && it.ends_with("{\n"));
        let header = header.context("no function in the file starts a line")?;
        let value = SystemTime::UNIX_EPOCH.elapsed()?.as_micros();
        let edited = format!("{header}    let edited_by_the_benchmark: int = {value};\n");
        Ok(fs::write(
            &self.path,
            self.original.replacen(header, &edited, 1),
        )?)
    }
}

impl Drop for Edited {
    fn drop(&mut self) {
        if let Err(error) = fs::write(&self.path, &self.original) {
            eprintln!("cannot put {} back: {error}", self.path.display());
        }
    }
}

/// Each ratio is to sfnd's time.
fn show(name: &str, ours: Duration, stock: Option<Duration>, floor: Option<(&str, Duration)>) {
    report(&format!("{name}: sfnd"), ours, ours);
    for (other, time) in stock
        .map(|time| ("stock sfn", time))
        .into_iter()
        .chain(floor)
    {
        report(&format!("  {other}"), time, ours);
    }
}
