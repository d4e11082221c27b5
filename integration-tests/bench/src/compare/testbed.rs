//! A copy of the workspace, in which both tools run with caches of their own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, ensure};
use tempfile::TempDir;

use super::Arguments;
use super::row::Times;
use crate::measure::{Contender, medians, settle, succeed};
use crate::subject::{Subject, copy_tree, sources};

pub struct Testbed {
    pub workspace: PathBuf,
    pub rounds: usize,
    subject: Subject,
    earlier: Option<Subject>,
    toolchain: PathBuf,
    caches: PathBuf,
    has_stock: bool,
    _temporary: TempDir,
}

impl Testbed {
    pub fn new(arguments: &Arguments) -> anyhow::Result<Self> {
        let find = |path: &Path| {
            (path.canonicalize()).with_context(|| format!("cannot find {}", path.display()))
        };
        let (original, toolchain) = (find(&arguments.workspace)?, find(&arguments.toolchain)?);
        let temporary = TempDir::with_prefix("sfnd-bench-")?;
        if let Some(directory) = &arguments.keep {
            fs::create_dir(directory)
                .with_context(|| format!("cannot create {}", directory.display()))?;
        }
        let root = find(arguments.keep.as_deref().unwrap_or(temporary.path()))?;
        ensure!(
            !root.starts_with(&original),
            "the copy would lie inside the workspace"
        );
        let workspace = root.join("workspace");
        copy_tree(&original, &workspace)?;
        settle();
        Ok(Self {
            subject: Subject::new(&arguments.subject, &workspace)?,
            earlier: (arguments.earlier.as_ref())
                .map(|it| Subject::of(it, &workspace))
                .transpose()?,
            // `sfn` finds its runtime beside itself, so one that the workspace built moves with it.
            toolchain: (toolchain.strip_prefix(&original))
                .map_or_else(|_| toolchain.clone(), |inside| workspace.join(inside)),
            workspace,
            rounds: arguments.rounds,
            caches: root.join("caches"),
            has_stock: !arguments.without_stock,
            _temporary: temporary,
        })
    }

    pub fn ours(&self, arguments: &[&str]) -> Command {
        let mut command = self.sfnd(&self.subject, "ours", arguments);
        command.arg("--require-daemon");
        command
    }

    pub fn ours_without_daemon(&self, arguments: &[&str]) -> Command {
        let mut command = self.sfnd(&self.subject, "ours", arguments);
        command.arg("--no-daemon");
        command
    }

    /// With a lasting scratch directory for tests, which is its best case: it keeps objects there.
    pub fn stock(&self, arguments: &[&str]) -> Option<Command> {
        let mut command = self.prepared(Command::new(&self.toolchain));
        command.args(arguments);
        if arguments.first() == Some(&"test") {
            command.env("SAILFIN_TEST_SCRATCH", self.caches.join("stock-scratch"));
        }
        self.has_stock.then_some(command)
    }

    pub fn earlier(&self, arguments: &[&str]) -> Option<Command> {
        let mut command = self.sfnd(self.earlier.as_ref()?, "earlier", arguments);
        command.arg("--require-daemon");
        Some(command)
    }

    /// The median time of each tool for one command. `change` comes before each run.
    pub fn race(
        &self,
        rounds: usize,
        arguments: &[&str],
        change: &dyn Fn() -> anyhow::Result<()>,
    ) -> anyhow::Result<Times> {
        self.race_some(rounds, arguments, change, true)
    }

    pub fn race_some(
        &self,
        rounds: usize,
        arguments: &[&str],
        change: &dyn Fn() -> anyhow::Result<()>,
        with_stock: bool,
    ) -> anyhow::Result<Times> {
        let run = |command: Option<Command>| match command {
            Some(mut command) => change().and_then(|()| succeed(&mut command)),
            None => Ok(()),
        };
        let contenders: [Contender; 3] = [
            &mut || run(Some(self.ours(arguments))),
            &mut || run(self.earlier(arguments)),
            &mut || run(self.stock(arguments).filter(|_| with_stock)),
        ];
        let [ours, earlier, stock] = medians(rounds, contenders)?;
        Ok(Times {
            ours,
            stock: (self.has_stock && with_stock).then_some(stock),
            earlier: self.earlier.as_ref().map(|_| earlier),
        })
    }

    /// The files at or below `paths`, but for the toolchain's library, which is not ours to edit.
    pub fn own_sources<'a>(
        &self,
        paths: impl Iterator<Item = &'a String>,
    ) -> anyhow::Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        for path in paths {
            files.extend(sources(&self.workspace.join(path))?);
        }
        files.retain(|file| (file.canonicalize()).is_ok_and(|it| it.starts_with(&self.workspace)));
        Ok(files)
    }

    /// The median time of `sfn` alone.
    pub fn time_stock(&self, arguments: &[&str]) -> anyhow::Result<Option<Duration>> {
        let time = |mut stock| Ok(medians(self.rounds, [&mut || succeed(&mut stock)])?[0]);
        self.stock(arguments).map(time).transpose()
    }

    pub fn empty_the_caches(&self) -> anyhow::Result<()> {
        let of_stock = self.workspace.join("build/cache");
        let existing = [&self.caches, &of_stock]
            .into_iter()
            .filter(|it| it.exists());
        Ok(existing.into_iter().try_for_each(fs::remove_dir_all)?)
    }

    /// The programs that a `test` command runs, which are built if need be.
    pub fn programs(&self, arguments: &[&str]) -> anyhow::Result<Vec<PathBuf>> {
        let listed = self.ours(arguments).arg("--no-run").output()?;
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

    /// A test's program with the environment that it expects, and nothing around it.
    pub fn directly(&self, program: &Path, scratch: &Path) -> Command {
        let mut command = self.prepared(Command::new(program));
        command
            .env("SAILFIN_TEST_SCRATCH", scratch)
            .env("SAILFIN_BIN", &self.toolchain)
            .env("SAILFIN_BUILD_JOBS", "1");
        command
    }

    fn sfnd(&self, subject: &Subject, cache: &str, arguments: &[&str]) -> Command {
        let mut command = self.prepared(subject.command(arguments));
        command
            .env("SFND_TOOLCHAIN", &self.toolchain)
            .env("SFND_CACHE_DIR", self.caches.join(cache));
        command
    }

    /// Tests may start `sfn` themselves, so every command gets its settings.
    fn prepared(&self, mut command: Command) -> Command {
        command
            .current_dir(&self.workspace)
            .env("SAILFIN_BUILD_CACHE_DIR", self.caches.join("stock"))
            .envs([("SAILFIN_TOOLCHAIN", "off"), ("SAILFIN_BOOTSTRAP", "off")])
            .stderr(Stdio::null());
        command
    }
}
