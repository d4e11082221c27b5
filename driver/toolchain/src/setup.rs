//! What every build starts from, and how it can fail as a whole.

use std::io;
use std::path::PathBuf;

use sfnd_cache::{Blob, BuildDir, Cache, Digest, Hasher};
use sfnd_protocol::{Diagnostic, Plan, Target};
use sfnd_runner::{Action, machine_memory};

use crate::{Failure, Toolchain, harness};

/// Part of each target's key, which stands for all of its actions' keys. Raise it when the same
/// plan would get other actions.
const EDITION: &str = concat!("target 3 of ", env!("CARGO_PKG_VERSION"));

#[derive(Clone, Copy)]
pub struct Setup<'a> {
    pub plan: &'a Plan,
    pub toolchain: &'a Toolchain,
    pub cache: &'a Cache,
    pub options: Options,
    pub observer: &'a dyn Observer,
}

#[derive(Debug, Clone, Copy)]
pub struct Options {
    pub profile: Profile,
    pub reuse: Reuse,
    /// Put results in the cache.
    pub stores: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Profile {
    /// Unoptimised, and linked with the harness.
    Test,
    Release,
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
    /// Whole lines, mostly from a tool that succeeded.
    fn warned(&self, warning: &str);
    fn describe(&self, failure: &Failure) -> String;
    /// The errors that `check` finds in a module that `sfn` has turned down.
    fn diagnose(&self, path: &str) -> Vec<Diagnostic>;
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
    /// A target's program, if nothing that it is made from has changed. This reads one record.
    pub fn recall(&self, target: &Target) -> Option<Blob> {
        if self.options.reuse != Reuse::All {
            return None;
        }
        self.cache.lookup(self.key(target))?.first().copied()
    }

    pub fn open_build_dir(&self) -> Result<BuildDir<'a>, BuildError> {
        BuildDir::open(self.cache)
            .map_err(|error| BuildError::NoBuildDir(self.cache.root().to_owned(), error))
    }

    pub(crate) fn key(&self, target: &Target) -> Digest {
        let Toolchain { sfn, clang, .. } = self.toolchain;
        let mut key = Hasher::new(EDITION);
        key.add(target.digest).add(sfn.digest).add(clang.digest);
        if let Some(linker) = self.toolchain.linker(target) {
            key.add(linker.digest);
        }
        if self.options.profile == Profile::Test {
            key.add(harness::MAIN);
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

/// What the compilers that run at once may need between them.
pub fn memory_budget() -> Option<u64> {
    machine_memory().map(|bytes| bytes / 5 * 4)
}
