//! Optimised programs and libraries, for `build` and `run`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use sfnd_cache::{Blob, Workshop};
use sfnd_protocol::{Diagnostic, Plan, Target};
use sfnd_runner::{Event, History, MAX_WIDTH, PoolOptions, Reporter, Step, Suite, SuiteOptions};
use sfnd_runner::{Task, Trace, default_width};
use sfnd_toolchain::{Build, Options, Profile, Progress, Reuse, Toolchain};

use super::{Driver, NeedsModules, is_set, memory_budget};
use crate::diagnostics::print_excerpts;
use crate::output::Inert;

#[derive(clap::Args)]
pub struct CacheArgs {
    /// Neither read nor write the cache
    #[arg(long)]
    no_cache: bool,
    /// Run every action again, and keep the results
    #[arg(long)]
    clean: bool,
    /// How many processes run at once [default: SAILFIN_BUILD_JOBS, else the CPUs available]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=MAX_WIDTH as i64))]
    jobs: Option<u16>,
    /// Write a timeline in Chrome's trace format
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
}

/// What came of building some targets.
pub struct Programs<'p> {
    pub build: Build<'p>,
    /// For each target of the plan that was wanted and could be built.
    pub built: Vec<Option<Blob>>,
    /// That of the first failure.
    pub failure: Option<ExitCode>,
}

impl CacheArgs {
    pub fn options(&self) -> Options {
        let stores = !self.no_cache && !is_set("SAILFIN_NO_CACHE");
        Options {
            profile: Profile::Release,
            reuse: if stores && !self.clean {
                Reuse::All
            } else {
                Reuse::None
            },
            stores,
        }
    }

    /// The trace of a build that had nothing to do is empty, not the last one's.
    pub fn wants_trace(&self) -> bool {
        self.trace.is_some()
    }

    fn suite<A: Clone>(&self, shows_activity: bool) -> anyhow::Result<Suite<A>> {
        let inherited = std::env::var("SAILFIN_BUILD_JOBS")
            .ok()
            .and_then(|it| it.parse().ok());
        let options = SuiteOptions {
            pool: PoolOptions {
                width: self
                    .jobs
                    .or(inherited)
                    .map_or_else(default_width, usize::from),
                memory_budget: memory_budget(),
            },
            timeout: None,
            retry: false,
            fail_fast: false,
            verify: None,
        };
        let mut reporters: Vec<Box<dyn Reporter>> = Vec::new();
        if let Some(path) = &self.trace {
            reporters.push(Box::new(Trace::create(path)?));
        }
        if shows_activity {
            reporters.push(Box::new(Activity::default()));
        }
        Ok(Suite::start(
            Vec::new(),
            options,
            History::default(),
            reporters,
        )?)
    }
}

impl Driver {
    /// Shows why, if the target must not be built at all.
    pub fn refuses(&self, target: &Target) -> io::Result<bool> {
        print_excerpts(&target.unresolved, &self.cwd)?;
        print_excerpts(&target.refused, &self.cwd)?;
        Ok(target
            .unresolved
            .iter()
            .chain(&target.refused)
            .any(Diagnostic::is_error))
    }

    /// Failures are shown here.
    pub fn build_programs<'p>(
        &self,
        plan: &'p Plan,
        wanted: &[usize],
        toolchain: &'p Toolchain,
        arguments: &CacheArgs,
        workshop: &mut Workshop,
    ) -> anyhow::Result<Programs<'p>> {
        anyhow::ensure!(!plan.modules.is_empty(), NeedsModules);
        let wanted = Vec::from_iter(wanted.iter().map(|target| (*target, Duration::ZERO)));
        let mut build = Build::new(plan, &wanted, toolchain, arguments.options())?;
        let mut suite = arguments.suite(!self.explains())?;
        let mut built = vec![None; plan.targets.len()];
        let mut failures = Vec::new();
        loop {
            for progress in build.advance(workshop, &mut suite) {
                match progress {
                    Progress::Started { action, why } => self.explain(&action, &why),
                    Progress::Warned(warning) => self.pass_on(&warning),
                    Progress::Built(target, blob, _) => built[target] = Some(blob),
                    Progress::Failed(target, failure) => failures.push((target, failure)),
                }
            }
            match suite.next_step() {
                Some(Step::Action(id, outcome)) => build.finish(id, &outcome, workshop),
                _ => break,
            }
        }
        let interrupt = suite.finish()?.interrupt.map(|signal| 128 + signal);

        failures.sort_by_key(|(target, _)| *target);
        let mut shown = Vec::new();
        for (_, failure) in &failures {
            let text = self.describe(failure);
            if !shown.contains(&text) {
                io::stderr().write_all(text.as_bytes())?;
                print_excerpts(&failure.hints, &self.cwd)?;
                shown.push(text);
            }
        }
        let code = failures
            .first()
            .map(|(_, it)| it.code.filter(|_| it.is_link()).unwrap_or(1));
        let failure = interrupt.or(code).map(|code| ExitCode::from(code as u8));
        Ok(Programs {
            build,
            built,
            failure,
        })
    }

    pub fn workshop(&self) -> anyhow::Result<Workshop<'_>> {
        let root: &Path = self.cache.root();
        Workshop::open(&self.cache).map_err(|error| {
            anyhow::anyhow!(
                "cannot build in {} or in TMPDIR: {error}; set SFND_HOME",
                root.display()
            )
        })
    }
}

/// On a terminal, what runs now. How much is left depends on what those actions give.
#[derive(Default)]
struct Activity {
    bar: Option<ProgressBar>,
    running: Vec<Task>,
}

impl Reporter for Activity {
    fn report(&mut self, _: &sfnd_runner::Plan, event: &Event) -> io::Result<()> {
        let bar = self.bar.get_or_insert_with(|| {
            let style =
                ProgressStyle::with_template("{spinner} {pos} done in {elapsed}  {wide_msg:.dim}");
            let style = style.unwrap_or_else(|_| ProgressStyle::default_spinner());
            ProgressBar::new_spinner()
                .with_style(style)
                .with_finish(ProgressFinish::AndClear)
        });
        match event {
            _ if bar.is_hidden() => return Ok(()),
            Event::Started => bar.enable_steady_tick(Duration::from_millis(200)),
            Event::JobStarted(task) => self.running.push(task.clone()),
            Event::JobFinished(task, _) => {
                self.running.retain(|running| running != task);
                bar.inc(1);
            }
            _ => {}
        }
        let names = self.running.iter().take(4).filter_map(|task| match task {
            Task::Action(action) => Some(format!("{} {}", action.category, Inert(&action.name))),
            _ => None,
        });
        bar.set_message(Vec::from_iter(names).join(", "));
        Ok(())
    }
}
