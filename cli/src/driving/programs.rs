//! The flags and the messages that `build` and `run` share.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use sfnd_protocol::Target;
use sfnd_runner::{History, MAX_WIDTH, PoolOptions, Reporter, Suite, SuiteOptions};
use sfnd_runner::{ReportKind, Retry, Trace, default_width};
use sfnd_toolchain::{Observer, Options, Profile, Programs, Reuse};
use sfnd_toolchain::{memory_budget, objections};

use super::Driver;
use super::activity::Activity;
use crate::diagnostics::print_excerpts;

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

impl CacheArgs {
    pub fn options(&self) -> Options {
        let stores = !self.no_cache;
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

    /// Call this before anything that can fail.
    pub fn invalidate_trace(&self) -> io::Result<()> {
        (self.trace.as_deref()).map_or(Ok(()), |it| ReportKind::Trace.invalidate(it))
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
            retry: Retry::Never,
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
        Ok(objections(target).next().is_some())
    }

    /// Builds those that were not found, and shows each failure. Gives the exit code of the first.
    pub fn complete(
        &self,
        programs: &mut Programs,
        arguments: &CacheArgs,
    ) -> anyhow::Result<Option<ExitCode>> {
        if !programs.needs_build() {
            return Ok(None);
        }
        let mut suite = arguments.suite(!self.explains())?;
        let failures = programs.build(&mut suite);
        let interrupt = suite.finish()?.interrupt.map(|signal| 128 + signal as u8);
        let mut shown = Vec::new();
        for failure in &failures {
            let text = self.describe(failure);
            if !shown.contains(&text) {
                io::stderr().write_all(text.as_bytes())?;
                print_excerpts(&failure.hints, &self.cwd)?;
                shown.push(text);
            }
        }
        let code = interrupt.or(failures.first().map(|it| it.exit_code()));
        Ok(code.map(ExitCode::from))
    }
}
