//! What `test`, `build` and `run` share: from a plan and a toolchain to programs.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use sfnd_cache::Cache;
use sfnd_protocol::{BuildPlan, Diagnostic, Goal, Target, question};
use sfnd_relay::Relay;
use sfnd_runner::{Action, Reporter};
use sfnd_session::{Session, Warn, WorkingDirectory, absolute, all_absolute, query, settings, sfn};
use sfnd_toolchain::{
    Failure, Lowering, Observer, Options, Reuse, Setup, Toolchain, is_switched_on,
};

use crate::toolchain::Obstacle;
use crate::warnings::PendingWarnings;
use crate::{CLOSED_PIPE, Error, RemoteOptions, sfn_settings};

/// How often a plan is made again because a file changed before it could be read.
const MOST_PLANS: usize = 8;

/// Shows the user what a driver meets on its way.
pub trait Console: Sync {
    fn diagnostics(&self, diagnostics: &[Diagnostic]) -> io::Result<()>;

    fn note(&self, text: &str) -> io::Result<()>;

    /// Only if the user asked why each action runs.
    fn action_started(&self, action: &Action, why: &str);

    /// Those of one file that has changed.
    fn warnings_in_brief(&self, warnings: &[Diagnostic]);

    /// What a tool said of work that succeeded.
    fn tool_warned(&self, text: &str);

    /// As it will be shown, and kept in reports.
    fn describe(&self, failure: &Failure) -> String;

    /// With their excerpts, as plain text for a report.
    fn quote(&self, diagnostics: &[Diagnostic]) -> String;

    /// What [`Self::describe`] gave, and the findings that may explain it.
    fn failed(&self, description: &str, hints: &[Diagnostic]) -> io::Result<()>;

    /// Shows that a build is at work.
    fn activity(&self) -> Box<dyn Reporter>;
}

pub struct DriverOptions {
    pub explains: bool,
    pub skips_toolchain_check: bool,
    pub lowers_whole_modules: bool,
    /// The codes of findings that stop nothing and are not shown.
    pub allowed: Vec<&'static str>,
    pub remote: RemoteOptions,
    pub console: Box<dyn Console>,
    pub warn: Warn,
}

/// Dropping it holds the cache to its budget.
pub struct Driver {
    pub(crate) session: Session,
    pub(crate) cache: Cache,
    remote: Option<Arc<Relay>>,
    pub(crate) cwd: WorkingDirectory,
    pub(crate) console: Box<dyn Console>,
    pub(crate) warn: Warn,
    pub(crate) goal: Goal,
    explains: bool,
    pub(crate) checks_pins: bool,
    lowers_whole_modules: bool,
    allowed: Vec<&'static str>,
    warnings: PendingWarnings,
    /// In this run. Many targets can share a module, and so its warnings.
    shown_warnings: Mutex<HashSet<String>>,
}

impl Driver {
    pub fn open(session: Session, options: DriverOptions, goal: Goal) -> Result<Self, Error> {
        let skips = options.skips_toolchain_check || is_switched_on("SAILFIN_SKIP_TOOLCHAIN_CHECK");
        let mut cache = build_cache()?;
        let remote = options.remote.relay(&cache, options.warn)?.map(Arc::new);
        if let Some(relay) = remote.clone() {
            cache = cache.with_listener(move |key, origin| relay.offer(key, origin));
        }
        Ok(Self {
            session,
            cache,
            remote,
            console: options.console,
            warn: options.warn,
            cwd: WorkingDirectory::current(),
            goal,
            explains: options.explains || is_switched_on("SAILFIN_CACHE_TRACE"),
            checks_pins: !skips && !sfn_settings::is_off("SAILFIN_TOOLCHAIN"),
            lowers_whole_modules: options.lowers_whole_modules,
            allowed: options.allowed,
            warnings: PendingWarnings::default(),
            shown_warnings: Mutex::default(),
        })
    }

    /// That of work which is about to be done.
    pub(crate) fn plan(
        &self,
        paths: &[PathBuf],
        with_modules: bool,
    ) -> Result<(BuildPlan, Option<PathBuf>), Error> {
        let (mut plan, sfn) = self.ask_for_plan(paths, with_modules)?;
        self.warnings.expect(&mut plan);
        Ok((plan, sfn))
    }

    pub(crate) fn ask_for_plan(
        &self,
        paths: &[PathBuf],
        with_modules: bool,
    ) -> Result<(BuildPlan, Option<PathBuf>), Error> {
        let (goal, near, paths) = (self.goal, absolute(Path::new("."))?, all_absolute(paths)?);
        let mut query = query(question::Build {
            goal,
            near,
            paths,
            with_code: with_modules,
            sfn_version: None,
        })?;
        let sfn = query.environment.toolchain.as_ref().map(PathBuf::from);
        query.question.sfn_version =
            (sfn.as_ref()).and_then(|it| sfnd_toolchain::version_of(&self.cache, it));
        let mut plan = self.session.ask(&query)?;
        let is_reported = |it: &Diagnostic| !self.allowed.contains(&it.code.as_str());
        plan.plan
            .targets
            .iter_mut()
            .for_each(|it| it.refused.retain(is_reported));
        plan.warnings.retain(is_reported);
        if self.allowed.contains(&sfnd_toolchain::DROPPED_CODE) {
            sfnd_toolchain::forgo_traces(&mut plan);
        }
        if self.allowed.contains(&sfnd_toolchain::DROPPED_ASSERT_CODE) {
            sfnd_toolchain::waive_asserts(&mut plan);
        }
        Ok((plan, sfn))
    }

    /// Tries `work` on a plan without modules, which is all that an unchanged target needs. It is
    /// called again if it [wants a new plan](sfnd_toolchain::BuildError::wants_new_plan).
    pub(crate) fn drive(
        &self,
        paths: &[PathBuf],
        mut with_modules: bool,
        mut work: impl FnMut(&BuildPlan, &Toolchain) -> Result<u8, Error>,
    ) -> Result<u8, Error> {
        if let Some(reason) = sfn_settings::needed_by_environment() {
            return self.hand_over(reason);
        }
        if let Ok(mut shown) = self.shown_warnings.lock() {
            shown.clear();
        }
        let (mut plans, mut earlier) = (0, None);
        loop {
            plans += 1;
            let (plan, sfn) = self.plan(paths, with_modules)?;
            let is_unusable = plan.diagnostics.iter().any(Diagnostic::is_error);
            if plans == 1 || is_unusable {
                self.console.diagnostics(&plan.diagnostics)?;
            }
            if is_unusable {
                return Ok(if self.goal == Goal::Test { 2 } else { 1 });
            }
            if let Some(unknown) = plan.unknown_keys.first() {
                let (key, path) = (&unknown.key, self.cwd.shorten(&unknown.path));
                let task = format!("`{key}` in {path}");
                return self.hand_over(&task.replace(char::is_control, "\u{fffd}"));
            }
            let toolchain = match earlier.take() {
                Some(mut toolchain) => self.admit(&plan, &mut toolchain).map(|()| toolchain),
                None => self.toolchain_for(&plan, sfn.as_deref()),
            };
            let toolchain = match toolchain {
                Ok(toolchain) => toolchain,
                Err(Obstacle::LeftToSfn(note)) => return self.hand_over_saying(&note),
                Err(Obstacle::Interrupted(signal)) => return Ok(128 + signal as u8),
                Err(Obstacle::Error(_)) if sfn::is_shim_active() && sfn.is_some() => {
                    return self.hand_over("a set-up that `sfnd` cannot build with");
                }
                Err(Obstacle::Error(error)) => return Err(error),
            };
            match work(&plan, &toolchain) {
                Err(Error::Build(error)) if plans < MOST_PLANS && error.wants_new_plan() => {
                    (with_modules, earlier) = (true, Some(toolchain));
                }
                // Work that its reader cut short must not look like work that succeeded.
                Err(error) if error.is_closed_pipe() => return Ok(CLOSED_PIPE),
                result => return result,
            }
        }
    }

    /// Dropping does this, but a command that becomes another program drops nothing.
    pub(crate) fn close_cache(&self) {
        if let Some(relay) = &self.remote {
            relay.close();
        }
        self.cache.close();
        if let Some(fault) = self.cache.write_fault() {
            let root = self.cache.root().display();
            (self.warn)(&format!(
                "results were not kept, as {root} cannot be written: {fault}"
            ));
        }
    }

    pub fn explains(&self) -> bool {
        self.explains
    }

    pub(crate) fn setup<'a>(
        &'a self,
        plan: &'a BuildPlan,
        toolchain: &'a Toolchain,
        mut options: Options,
    ) -> Setup<'a> {
        if is_switched_on("SAILFIN_NO_CACHE") {
            (options.reuse, options.stores) = (Reuse::None, false);
        }
        options.lowering = match self.lowers_whole_modules {
            true => Lowering::Whole,
            false => toolchain.findings().lowering(options.lowering),
        };
        Setup {
            plan,
            toolchain,
            cache: &self.cache,
            remote: self.remote.as_deref(),
            options,
            observer: self,
        }
    }

    /// What a program needs in order to ask the daemon that served this command.
    pub(crate) fn variables_for_children(&self) -> Option<(&'static str, PathBuf)> {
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
            self.console.action_started(action, why);
        }
    }

    fn missed(&self, slug: &str) {
        if let Some(warnings) = self.warnings.take(slug) {
            self.console.warnings_in_brief(&warnings);
        }
    }

    fn warned(&self, warning: &str) {
        if (self.shown_warnings.lock()).is_ok_and(|mut it| it.insert(warning.to_owned())) {
            self.console.tool_warned(warning);
        }
    }

    fn describe(&self, failure: &Failure) -> String {
        self.console.describe(failure)
    }

    fn quote(&self, diagnostics: &[Diagnostic]) -> String {
        self.console.quote(diagnostics)
    }

    fn shorten(&self, path: &str) -> String {
        self.cwd.shorten(path).to_owned()
    }

    fn plan_of(&self, target: &Target) -> Option<BuildPlan> {
        let planned = self.ask_for_plan(&[PathBuf::from(&target.path)], true);
        planned.ok().map(|it| it.0)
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
        self.close_cache();
    }
}

/// Where `test`, `build` and `run` keep their results.
pub fn build_cache() -> Result<Cache, Error> {
    let (budget, directory) = (settings::cache_budget()?, settings::cache_directory()?);
    Ok(Cache::new(directory.join("sfnd-builds"), budget))
}

/// Whether the real `sfn` may report what the one that we have run does not.
pub fn is_sfn_newer(real: Option<&str>) -> Result<bool, Error> {
    let cache = build_cache()?;
    Ok(real.is_some_and(|real| sfnd_toolchain::is_newer(&cache, Path::new(real))))
}
