//! What every build starts from, and how it can fail as a whole.

use std::io;
use std::path::PathBuf;

use sfnd_cache::{Blob, BuildDir, Cache, Digest, Hasher};
use sfnd_protocol::{BuildPlan, Diagnostic, Target};
use sfnd_relay::Relay;
use sfnd_runner::{
    Action, History, PoolError, PoolOptions, Reporter, Retry, Suite, SuiteOptions, machine_memory,
};

use crate::tools::Tool;
use crate::warning::Warning;
use crate::{EDITION, Failure, Toolchain};

#[derive(Clone, Copy)]
pub struct Setup<'a> {
    pub plan: &'a BuildPlan,
    pub toolchain: &'a Toolchain,
    pub cache: &'a Cache,
    /// The way to a remote cache, an executor or both.
    pub remote: Option<&'a Relay>,
    pub options: Options,
    pub observer: &'a dyn Observer,
}

#[derive(Debug, Clone, Copy)]
pub struct Options {
    pub profile: Profile,
    pub lowering: Lowering,
    pub reuse: Reuse,
    /// Make programs that can tell the values of a failed assert, and where they crashed.
    pub reports_failures: bool,
    /// Put results in the cache.
    pub stores: bool,
    /// For [coverage](crate::coverage).
    pub counts_calls: bool,
    /// Each module's IR is wanted for itself, and not only for its object.
    pub needs_ir: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Profile {
    /// Unoptimised, and linked with the harness.
    Test,
    Release,
}

/// How much of each module `sfn` is shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lowering {
    /// The definitions that a target reaches, a few at a time.
    Reached,
    /// All of them, a few at a time.
    Everything,
    /// Each module at once, as `sfn` itself would have it.
    Whole,
}

/// Which results may be taken from the cache.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reuse {
    All,
    /// All but those of the test files themselves.
    Dependencies,
    None,
}

/// Puts what a build does into words for its user.
pub trait Observer {
    fn started(&self, action: &Action, why: &str);
    /// The cache does not have this module as it is now.
    fn missed(&self, slug: &str);
    /// Whole lines, mostly from a tool that succeeded, now or when its result was cached. The same
    /// warning may come once for each target.
    fn warned(&self, warning: &str);
    fn describe(&self, failure: &Failure) -> String;
    /// With their excerpts, as plain text.
    fn quote(&self, diagnostics: &[Diagnostic]) -> String;
    /// A path as it is shown.
    fn shorten(&self, path: &str) -> String;
    /// The plan of one target with its modules, for a program that came from the cache and failed.
    fn plan_of(&self, target: &Target) -> Option<BuildPlan>;
    /// The errors that `check` finds in a module that `sfn` has turned down.
    fn diagnose(&self, path: &str) -> Vec<Diagnostic>;
}

/// For a build that no user is watching.
pub struct Silent;

impl Observer for Silent {
    fn started(&self, _: &Action, _: &str) {}

    fn missed(&self, _: &str) {}

    fn warned(&self, _: &str) {}

    fn describe(&self, failure: &Failure) -> String {
        failure.message.clone()
    }

    fn quote(&self, _: &[Diagnostic]) -> String {
        String::new()
    }

    fn shorten(&self, path: &str) -> String {
        path.to_owned()
    }

    fn plan_of(&self, _: &Target) -> Option<BuildPlan> {
        None
    }

    fn diagnose(&self, _: &str) -> Vec<Diagnostic> {
        Vec::new()
    }
}

/// One target's [`Failure`] is not among these: the others go on.
#[derive(Debug, thiserror::Error)]
pub enum BuildError {
    #[error("the daemon's plan has no modules; run `sfnd restart`")]
    NeedsModules,
    #[error("{0} changed while it was being built; run the command again")]
    SourceChanged(String),
    #[error("cannot build in {} or in TMPDIR: {}; set SFND_HOME", .0.display(), .1)]
    NoBuildDir(PathBuf, io::Error),
    #[error(transparent)]
    NoPool(#[from] PoolError),
    #[error("cannot write {}", .0.display())]
    Unwritable(PathBuf, #[source] io::Error),
}

impl BuildError {
    /// Whether a new plan, with its modules, would mend it. These arise before any work is done.
    pub fn wants_new_plan(&self) -> bool {
        matches!(self, Self::NeedsModules | Self::SourceChanged(_))
    }
}

impl<'a> Setup<'a> {
    /// A target's program, if nothing that it is made from has changed. This reads one record, and
    /// repeats the warnings that building it gave.
    pub fn recall(&self, target: &Target) -> Option<Blob> {
        // A command that fills a remote cache goes through the steps, to offer it each one's result.
        if self.options.reuse != Reuse::All || self.remote.is_some_and(Relay::writes) {
            return None;
        }
        self.recorded(target)
    }

    pub(crate) fn recorded(&self, target: &Target) -> Option<Blob> {
        let blobs = self.cache.lookup(self.key(target))?;
        if let Some(warnings) = blobs.get(1) {
            for warning in
                postcard::from_bytes::<Vec<Warning>>(&self.cache.read(*warnings)?).ok()?
            {
                self.observer.warned(&warning.text(target));
            }
        }
        blobs.first().copied()
    }

    /// Keeps what [`Self::recall`] gives, if that can be done.
    pub(crate) fn record(
        &self,
        target: &Target,
        program: (Blob, PathBuf),
        warnings: &[Warning],
        build_dir: &mut BuildDir,
    ) -> Option<()> {
        let mut outputs = vec![program];
        if !warnings.is_empty() {
            outputs.push(build_dir.add(&postcard::to_stdvec(warnings).ok()?).ok()?);
        }
        let (key, mut tools) = (self.key(target), self.toolchain.tools_of(target));
        // What is stored anew is uploaded anew.
        let is_recorded = self.options.reuse == Reuse::All
            && (self.cache.lookup(key))
                .is_some_and(|it| it.iter().eq(outputs.iter().map(|it| &it.0)));
        (self.options.stores && !is_recorded && tools.all(Tool::is_identified))
            .then(|| self.cache.store(key, &outputs))
    }

    pub fn open_build_dir(&self) -> Result<BuildDir<'a>, BuildError> {
        BuildDir::open(self.cache)
            .map_err(|error| BuildError::NoBuildDir(self.cache.root().to_owned(), error))
    }

    /// Stands for the keys of all of the target's actions.
    pub(crate) fn key(&self, target: &Target) -> Digest {
        let mut key = Hasher::new(EDITION);
        key.add(target.digest);
        key.add([self.options.profile as u8, self.options.lowering as u8]);
        key.add([u8::from(self.options.reports_failures)]);
        key.add(self.toolchain.findings.changes_to_programs());
        if self.options.counts_calls {
            key.add("counts calls");
        }
        for tool in self.toolchain.tools_of(target) {
            key.add(tool.digest);
        }
        key.finish()
    }
}

pub fn is_library(target: &Target) -> bool {
    (target.package.as_ref()).is_some_and(|it| it.kind == "library")
}

/// Why a target must not be built at all.
pub fn objections(target: &Target) -> impl Iterator<Item = &Diagnostic> {
    target.unresolved.iter().chain(&target.refused)
}

/// One that runs a build's actions, and has no files.
pub fn action_suite<A: Clone>(
    width: usize,
    reporters: Vec<Box<dyn Reporter>>,
) -> Result<Suite<A>, PoolError> {
    let options = SuiteOptions {
        pool: PoolOptions {
            width,
            memory_budget: memory_budget(),
        },
        timeout: None,
        retry: Retry::Never,
        fail_fast: false,
        verify: None,
    };
    Suite::start(Vec::new(), options, History::default(), reporters)
}

/// What the compilers that run at once may need between them.
pub fn memory_budget() -> Option<u64> {
    machine_memory().map(|bytes| bytes / 5 * 4)
}
