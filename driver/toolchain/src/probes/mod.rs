//! Builds a tiny project with an `sfn` that we have not run, to learn which of our
//! [assumptions](Assumption) hold for it.
//!
//! Key of the note that keeps the findings: `sfn` and where it is, clang, the choice of a linker, the
//! variables of the tools, the runtime that is named, and the editions of this crate and of the
//! planner. It holds while the files of the runtime and of the linker do.
//!
//! Commands that find no note each probe in a directory of their own, and write the same one. A probe
//! that was disturbed writes none.

mod findings;
mod reading;
mod running;
mod sample;

use std::path::{Path, PathBuf};

use sfnd_cache::{BuildDir, Cache, Hasher};
use sfnd_protocol::{BuildPlan, Diagnostic};
use sfnd_runner::Suite;

pub use findings::{Assumption, Findings};

use crate::tools::{Evidence, inherited};
use crate::{ActionId, BuildError, Failure, Lowering, Options, Profile, Reuse, Setup, Silent};
use crate::{Toolchain, ToolchainError, action_suite};
use sample::Units;

/// Of what a tool said.
const LONGEST_REASON: usize = 200;

/// Gives the plan of some test files.
pub trait Planner {
    /// Stands for all that decides a plan, but for files.
    fn identity(&self) -> String;
    fn plan(&self, near: &Path, paths: &[PathBuf]) -> Result<BuildPlan, String>;
}

/// Why nothing was learnt.
#[derive(Debug, thiserror::Error)]
pub enum ProbeError {
    #[error("it was interrupted by signal {0}")]
    Interrupted(i32),
    #[error("there is no runtime beside it")]
    NoRuntime,
    #[error("{0}")]
    NoPlan(String),
    #[error(transparent)]
    Toolchain(#[from] ToolchainError),
    #[error(transparent)]
    Build(#[from] BuildError),
}

struct Probing<'a> {
    plan: &'a BuildPlan,
    units: Units,
    /// Each finding takes effect at once, for the probes that follow.
    toolchain: &'a mut Toolchain,
    cache: &'a Cache,
    suite: Suite<ActionId>,
    was_disturbed: bool,
}

impl Toolchain {
    pub fn findings(&self) -> &Findings {
        &self.findings
    }

    /// Whether an earlier command has probed it. This reads one note.
    pub fn recall_findings(&mut self, cache: &Cache, planner: &dyn Planner) -> bool {
        let recalled = self.evidence(cache, planner).recall();
        let recalled = recalled.filter(|_| self.sfn.is_identified() && self.clang.is_identified());
        recalled.map(|it| self.findings = it.0).is_some()
    }

    /// Runs at most `width` processes at once.
    pub fn probe(
        &mut self,
        cache: &Cache,
        planner: &dyn Planner,
        width: usize,
    ) -> Result<(), ProbeError> {
        let unusable = |error| BuildError::NoBuildDir(cache.root().to_owned(), error);
        let directory = BuildDir::open(cache).map_err(unusable)?;
        let root = directory.path().canonicalize().map_err(unusable)?;
        let paths = sample::write(&root).map_err(unusable)?;
        let plan = planner.plan(&root, &paths).map_err(ProbeError::NoPlan)?;
        let units = check(&plan)?;
        let target = &plan.targets[sample::CASES];
        self.find_linker(cache, target)?;

        let mut evidence = self.evidence(cache, planner);
        for module in plan
            .modules
            .iter()
            .filter(|it| !Path::new(&it.path).starts_with(&root))
        {
            evidence.watch(Path::new(&module.path));
            if module.slug == "runtime/prelude" {
                evidence.watch(&Path::new(&module.path).with_file_name("capsule.toml"));
            }
        }
        let linker = self.linker(target).into_iter();
        (linker.flat_map(|it| it.paths())).for_each(|it| evidence.watch(it));

        self.findings = Findings::default();
        let mut probing = Probing {
            plan: &plan,
            units,
            toolchain: self,
            cache,
            suite: action_suite(width, Vec::new()).map_err(BuildError::from)?,
            was_disturbed: false,
        };
        if probing.read_outputs()? {
            probing.run_programs()?;
        }
        probing.go_on()?;
        let is_settled = !probing.was_disturbed
            && (self.tools_of(target)).all(|it| it.is_identified() && it.is_intact(cache));
        if is_settled {
            evidence.keep(&self.findings);
        }
        Ok(())
    }

    fn evidence<'c>(&self, cache: &'c Cache, planner: &dyn Planner) -> Evidence<'c> {
        let mut subject = Hasher::new("probes");
        subject.add(self.sfn.digest).add_path(self.sfn());
        subject.add(self.clang.digest).add(planner.identity());
        subject.add(self.linker_name.as_deref().unwrap_or_default());
        // These two differ from shell to shell, and only say where tools are, which the digests cover.
        for (name, value) in inherited().filter(|it| it.0 != "PATH" && it.0 != "HOME") {
            subject.add(name).add(value.as_encoded_bytes());
        }
        Evidence::about(cache, subject.finish(), &[])
    }
}

fn check(plan: &BuildPlan) -> Result<Units, ProbeError> {
    let objections = plan.targets.iter().flat_map(|it| &it.unresolved);
    let mut errors =
        (plan.diagnostics.iter().chain(objections)).filter(|it| Diagnostic::is_error(it));
    if let Some(error) = errors.next() {
        return Err(ProbeError::NoPlan(error.message.clone()));
    }
    if plan.targets.iter().any(|it| it.runtime.is_none()) {
        return Err(ProbeError::NoRuntime);
    }
    Units::of(plan).ok_or_else(|| ProbeError::NoPlan("the probe's files are gone".to_owned()))
}

impl Probing<'_> {
    /// Gives whether it holds.
    fn find(&mut self, assumption: Assumption, result: Result<(), String>) -> bool {
        self.toolchain.findings.set(assumption, result)
    }

    fn go_on(&self) -> Result<(), ProbeError> {
        let signal = self.suite.pool().interrupt();
        signal.map_or(Ok(()), |it| Err(ProbeError::Interrupted(it)))
    }

    /// With `Reuse::All`, what it makes of the runtime serves the user's own tests too.
    fn setup(&mut self, lowering: Lowering, reuse: Reuse) -> (Setup<'_>, &mut Suite<ActionId>) {
        let setup = Setup {
            plan: self.plan,
            toolchain: self.toolchain,
            cache: self.cache,
            remote: None,
            options: Options {
                profile: Profile::Test,
                lowering,
                reuse,
                reports_failures: true,
                stores: reuse == Reuse::All,
                counts_calls: false,
                needs_ir: false,
            },
            observer: &Silent,
        };
        (setup, &mut self.suite)
    }
}

fn reason(failure: &Failure) -> String {
    let said = match failure.hints.iter().find(|it| it.producer == "audit") {
        Some(finding) => finding.message.clone(),
        None => brief(&failure.message),
    };
    let file = Path::new(&failure.path).file_name().unwrap_or_default();
    format!("cannot {} {}: {said}", failure.verb(), file.display())
}

/// The line that says most of what a process printed.
pub fn brief(said: &str) -> String {
    let mut lines = said.lines().map(str::trim).filter(|it| !it.is_empty());
    let line = (lines.clone().find(|it| it.contains("error"))).or_else(|| lines.next());
    line.unwrap_or("nothing")
        .chars()
        .take(LONGEST_REASON)
        .collect()
}
