//! The steps that `build` and `run` share.

use std::io;
use std::path::PathBuf;

use sfnd_protocol::Target;
use sfnd_runner::{MAX_WIDTH, Reporter, Suite, Trace, default_width};
use sfnd_session::sfn_config::SfnConfig;
use sfnd_toolchain::{Lowering, Options, Profile, Programs, Reuse};
use sfnd_toolchain::{action_suite, objections};

use crate::{Driver, Error};

pub struct ProgramOptions {
    /// Neither read nor write the cache.
    pub no_cache: bool,
    /// Run every action again, and keep the results.
    pub clean: bool,
    pub jobs: Option<u16>,
    pub trace: Option<PathBuf>,
}

impl ProgramOptions {
    pub(crate) fn options(&self, lowering: Lowering) -> Options {
        let stores = !self.no_cache;
        Options {
            profile: Profile::Release,
            lowering,
            reuse: if stores && !self.clean {
                Reuse::All
            } else {
                Reuse::None
            },
            reports_failures: false,
            stores,
            counts_calls: false,
            needs_ir: false,
        }
    }

    /// The trace of a build that had nothing to do is empty, not the last one's.
    pub(crate) fn wants_trace(&self) -> bool {
        self.trace.is_some()
    }

    fn suite<A: Clone>(&self, activity: Option<Box<dyn Reporter>>) -> Result<Suite<A>, Error> {
        let mut reporters: Vec<Box<dyn Reporter>> = Vec::new();
        if let Some(path) = &self.trace {
            reporters.push(Box::new(Trace::create(path)?));
        }
        reporters.extend(activity);
        Ok(action_suite(build_width(self.jobs), reporters)?)
    }
}

/// How many compilers run at once.
pub(crate) fn build_width(flag: Option<u16>) -> usize {
    let variable = || std::env::var("SAILFIN_BUILD_JOBS").ok()?.parse().ok();
    let given = flag.or_else(variable).map(usize::from);
    (given.or_else(|| SfnConfig::read().jobs)).map_or_else(default_width, |it| it.min(MAX_WIDTH))
}

impl Driver {
    /// Shows why, if the target must not be built at all.
    pub(crate) fn refuses(&self, target: &Target) -> io::Result<bool> {
        self.console.diagnostics(&target.unresolved)?;
        self.console.diagnostics(&target.refused)?;
        Ok(objections(target).next().is_some())
    }

    /// Builds those that were not found, and shows each failure. Gives the exit code of the first.
    pub(crate) fn complete(
        &self,
        programs: &mut Programs,
        options: &ProgramOptions,
    ) -> Result<Option<u8>, Error> {
        if !programs.needs_build() {
            return Ok(None);
        }
        let mut suite = options.suite((!self.explains()).then(|| self.console.activity()))?;
        let failures = programs.build(&mut suite);
        let summary = suite.finish()?;
        let interrupt = summary.interrupt.map(|signal| 128 + signal as u8);
        if let Some(placement) = summary.placement {
            self.console.note(&placement.to_string())?;
        }
        let mut shown = Vec::new();
        for failure in &failures {
            let text = self.console.describe(failure);
            if !shown.contains(&text) {
                self.console.failed(&text, &failure.hints)?;
                shown.push(text);
            }
        }
        Ok(interrupt.or(failures.first().map(|it| it.exit_code())))
    }
}
