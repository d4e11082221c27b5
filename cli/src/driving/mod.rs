//! What `test`, `build` and `run` share: from a plan and a toolchain to programs.

mod activity;
mod handover;
mod programs;
mod remote;

use std::collections::HashSet;
use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Mutex;

use anyhow::bail;
use serde_json::value::RawValue;
use sfnd_cache::Cache;
use sfnd_protocol::{Diagnostic, Goal, Plan, Target, question};
use sfnd_runner::Action;
use sfnd_toolchain::{
    BuildError, Failure, Observer, Options, Reuse, Setup, Toolchain, is_switched_on,
};

pub use handover::become_program;
pub use programs::CacheArgs;
pub use remote::KEPT_FROM_TESTS;

use crate::diagnostics::print_excerpts;
use crate::output::{CAUTION, DIM, Inert, WorkingDirectory};
use crate::query::{absolute, all_absolute, query};
use crate::runner::CLOSED_PIPE;
use crate::session::{DaemonArgs, Session};
use crate::{settings, shim};

/// How often a plan is made again because a file changed before it could be read.
const MOST_PLANS: usize = 8;

#[derive(clap::Args)]
pub struct DriverArgs {
    /// Say why each action runs
    #[arg(long, alias = "cache-trace")]
    pub explain: bool,
    /// Go on even if the manifests ask for a later `sfn`
    #[arg(long)]
    skip_toolchain_check: bool,
    #[command(flatten)]
    remote: remote::RemoteArgs,
    #[command(flatten)]
    daemon: DaemonArgs,
}

/// Dropping it holds the cache to its budget.
pub struct Driver {
    pub session: Session,
    pub cache: Cache,
    pub cwd: WorkingDirectory,
    goal: Goal,
    explains: bool,
    checks_pins: bool,
    /// In this run. Many targets can share a module, and so its warnings.
    shown_warnings: Mutex<HashSet<String>>,
}

impl Driver {
    pub fn open(arguments: &DriverArgs, goal: Goal) -> anyhow::Result<Self> {
        let skips =
            arguments.skip_toolchain_check || is_switched_on("SAILFIN_SKIP_TOOLCHAIN_CHECK");
        Ok(Self {
            session: Session::open(&arguments.daemon)?,
            cache: arguments.remote.attach(settings::build_cache()?)?,
            cwd: WorkingDirectory::current(),
            goal,
            explains: arguments.explain || is_switched_on("SAILFIN_CACHE_TRACE"),
            checks_pins: !skips && !handover::is_off("SAILFIN_TOOLCHAIN"),
            shown_warnings: Mutex::default(),
        })
    }

    pub fn plan(
        &self,
        paths: &[PathBuf],
        with_modules: bool,
    ) -> anyhow::Result<(Plan, Option<PathBuf>)> {
        let query = query(question::Plan {
            goal: self.goal,
            near: absolute(Path::new("."))?,
            paths: all_absolute(paths)?,
            with_modules,
        })?;
        let plan = self.session.ask(&query)?;
        Ok((plan, query.environment.toolchain.map(PathBuf::from)))
    }

    /// Tries `work` on a plan without modules, which is all that an unchanged target needs. It is
    /// called again if it [wants a new plan](BuildError::wants_new_plan).
    pub fn drive(
        &self,
        paths: &[PathBuf],
        mut with_modules: bool,
        mut work: impl FnMut(&Plan, &Toolchain) -> anyhow::Result<ExitCode>,
    ) -> anyhow::Result<ExitCode> {
        if let Some(reason) = handover::needed_by_environment() {
            return self.hand_over(reason);
        }
        if let Ok(mut shown) = self.shown_warnings.lock() {
            shown.clear();
        }
        let mut plans = 0;
        loop {
            plans += 1;
            let (plan, sfn) = self.plan(paths, with_modules)?;
            let is_unusable = plan.diagnostics.iter().any(Diagnostic::is_error);
            if plans == 1 || is_unusable {
                print_excerpts(&plan.diagnostics, &self.cwd)?;
            }
            if is_unusable {
                return Ok(ExitCode::from(if self.goal == Goal::Test { 2 } else { 1 }));
            }
            let mut runtimes = plan.targets.iter().flat_map(|target| &target.runtime);
            if runtimes.any(|runtime| runtime.has_foreign_sources) {
                return self.hand_over("a runtime with sources in C or LLVM IR");
            }
            let toolchain = match self.toolchain(&plan, sfn.as_deref()) {
                // `sfn` may know better: it fetches the version that a manifest pins, for one.
                Err(_) if shim::is_active() && sfn.is_some() => {
                    return self.hand_over("a set-up that `sfnd` cannot build with");
                }
                toolchain => toolchain?,
            };
            if self.goal == Goal::Build && handover::needs_seed(&plan, &toolchain) {
                return self.hand_over("building the compiler with the seed of bootstrap.toml");
            }
            if plans == 1 {
                let skipped = plan.targets.iter().filter(|_| !self.checks_pins);
                let unmet = skipped.flat_map(|it| self.unmet(&toolchain, it)).take(1);
                (toolchain
                    .warnings()
                    .chain(unmet)
                    .chain(handover::ignored_settings()))
                .for_each(warn);
            }
            match work(&plan, &toolchain) {
                Err(error)
                    if plans < MOST_PLANS
                        && error.downcast_ref().is_some_and(BuildError::wants_new_plan) =>
                {
                    with_modules = true;
                }
                // Work that its reader cut short must not look like work that succeeded.
                Err(error) if crate::is_closed_pipe(&error) => return Ok(CLOSED_PIPE.into()),
                result => return result,
            }
        }
    }

    fn toolchain(&self, plan: &Plan, sfn: Option<&Path>) -> anyhow::Result<Toolchain> {
        let mut toolchain = Toolchain::find(&self.cache, sfn)?;
        for target in &plan.targets {
            if let Some(unmet) = self.unmet(&toolchain, target).filter(|_| self.checks_pins) {
                bail!("{unmet}; set SFND_TOOLCHAIN to such a one, or pass --skip-toolchain-check");
            }
            if target.runtime.is_none() {
                bail!(
                    "there is no Sailfin runtime beside `sfn`; set SFND_TOOLCHAIN to the binary in \
                     its installation, or SAILFIN_RUNTIME_ROOT to the directory of prelude.sfn"
                );
            }
            toolchain.find_linker(&self.cache, target)?;
        }
        Ok(toolchain)
    }

    fn unmet(&self, toolchain: &Toolchain, target: &Target) -> Option<String> {
        let wanted = toolchain.unmet_requirement(target)?;
        let path = Inert(self.cwd.shorten(&target.path));
        Some(format!(
            "{path} needs {wanted}, and this is {}",
            toolchain.version()
        ))
    }

    pub fn explains(&self) -> bool {
        self.explains
    }

    pub fn setup<'a>(
        &'a self,
        plan: &'a Plan,
        toolchain: &'a Toolchain,
        mut options: Options,
    ) -> Setup<'a> {
        if is_switched_on("SAILFIN_NO_CACHE") {
            (options.reuse, options.stores) = (Reuse::None, false);
        }
        Setup {
            plan,
            toolchain,
            cache: &self.cache,
            options,
            observer: self,
        }
    }

    /// A tool's lines, made safe for a terminal.
    fn quote(&self, text: &str) -> String {
        let quote = |line: &str| {
            let line = match line.split_once("--> ") {
                Some((margin, place)) => format!("{margin}--> {}", self.cwd.shorten(place)),
                None => line.to_owned(),
            };
            format!("{}\n", Inert(&line.replace('\t', "    ")))
        };
        text.trim_end().lines().map(quote).collect()
    }

    /// What a program needs in order to ask the daemon that served this command.
    pub fn variables_for_children(&self) -> Option<(&'static str, PathBuf)> {
        let endpoint = self.session.endpoint()?;
        Some((
            sfnd_protocol::Endpoint::VARIABLE,
            endpoint.path().to_owned(),
        ))
    }
}

impl Observer for Driver {
    fn started(&self, action: &Action, why: &str) {
        if self.explains {
            let (name, why) = (Inert(&action.name), Inert(why));
            let line = format!("{} {name}{DIM}: {why}{DIM:#}\n", action.category);
            let _ = anstream::stderr().write_all(line.as_bytes());
        }
    }

    fn warned(&self, warning: &str) {
        if (self.shown_warnings.lock()).is_ok_and(|mut it| it.insert(warning.to_owned())) {
            let _ = io::stderr().write_all(self.quote(warning).as_bytes());
        }
    }

    /// A heading of ours, then the tool's own words.
    fn describe(&self, failure: &Failure) -> String {
        let (verb, path) = (failure.verb(), Inert(self.cwd.shorten(&failure.path)));
        format!(
            "error: cannot {verb} {path}\n{}",
            self.quote(&failure.message)
        )
    }

    fn diagnose(&self, path: &str) -> Vec<Diagnostic> {
        let question = question::Check {
            paths: vec![path.to_owned()],
            allow_bare_assert: true,
        };
        match query(question).and_then(|it| self.session.ask(&it)) {
            Ok(report) => report
                .diagnostics
                .into_iter()
                .filter(Diagnostic::is_error)
                .collect(),
            Err(_) => Vec::new(),
        }
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        self.cache.close();
        if let Some(fault) = self.cache.write_fault() {
            let root = self.cache.root().display();
            warn(format_args!(
                "results were not kept, as {root} cannot be written: {fault}"
            ));
        }
    }
}

pub fn warn(message: impl Display) {
    let message = message.to_string();
    let _ = writeln!(
        anstream::stderr(),
        "{CAUTION}warning{CAUTION:#}: {}",
        Inert(&message)
    );
}

/// A number with four decimals, rounded down so that 1.0000 means that nothing was missed.
pub fn hit_rate(hits: usize, misses: usize) -> Box<RawValue> {
    let rate = (hits * 10_000).checked_div(hits + misses).unwrap_or(0);
    RawValue::from_string(format!("{}.{:04}", rate / 10_000, rate % 10_000)).unwrap_or_default()
}
