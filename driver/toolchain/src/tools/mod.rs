//! The user's `sfn`, clang and linker: where they are, and what tells one from another.

mod clang;
mod command;
mod evidence;
mod inspect;
mod launch;
mod link_inputs;
mod linker;
mod portable;
mod program;
mod sfn;
mod tool;
mod wrapper;

use std::collections::{BTreeSet, HashMap};
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use semver::Version;
use sfnd_cache::Cache;
use sfnd_protocol::Target;

use crate::is_library;
use crate::probes::Findings;
pub use command::{ToolCommand, inherited};
pub use evidence::Evidence;
pub use portable::Portable;
pub use tool::Tool;

/// The one `sfn` that all our tests are run with. Any other is [probed](crate::probes).
const TESTED: Version = Version::new(0, 10, 4);
/// In a sandbox, the directory that stands in for the runtime.
pub const RUNTIME_ROOT: &str = "runtime";

#[derive(Debug, thiserror::Error)]
pub enum ToolchainError {
    #[error("cannot find `sfn`; put it on the PATH, or set SFND_TOOLCHAIN to the binary")]
    NoSfn,
    #[error("SFND_TOOLCHAIN is {0:?}, which is no program; set it to the `sfn` binary")]
    NoSuchSfn(OsString),
    #[error(
        "cannot find `clang`, which compiles what `sfn` emits; install it, or put it on the PATH"
    )]
    NoClang,
    #[error(
        "cannot find a linker ({0}); install lld, or set SAILFIN_LINKER to one that clang can use"
    )]
    NoLinker(String),
    #[error("{} does not work: {complaint}; repair it, or choose another", program.display())]
    Broken { program: PathBuf, complaint: String },
    #[error("cannot make a temporary directory: {0}; set TMPDIR")]
    NoRoom(String),
}

pub struct Toolchain {
    pub(crate) sfn: Tool,
    pub(crate) clang: Tool,
    /// For each list of libraries that a runtime asks for.
    linkers: HashMap<Vec<String>, Tool>,
    /// What the user has asked for, as `SAILFIN_LINKER` names one.
    pub(crate) linker_name: Option<String>,
    version: String,
    /// Empty until it has been probed.
    pub(crate) findings: Findings,
}

impl Toolchain {
    /// Starts no process and reads no tool unless one has changed since the last time, or is a wrapper.
    pub fn find(cache: &Cache, sfn: Option<&Path>) -> Result<Self, ToolchainError> {
        let named = env::var_os("SFND_TOOLCHAIN").filter(|it| !it.is_empty());
        let sfn =
            sfn.ok_or_else(|| named.map_or(ToolchainError::NoSfn, ToolchainError::NoSuchSfn))?;
        let clang = which::which("clang")
            .ok()
            .and_then(|it| std::path::absolute(it).ok());
        let clang = clang.ok_or(ToolchainError::NoClang)?;

        let (sfn, version) = sfn::find(cache, sfn)?;
        Ok(Self {
            sfn,
            clang: clang::find(cache, &clang)?,
            linkers: HashMap::new(),
            linker_name: env::var("SAILFIN_LINKER").ok().filter(|it| !it.is_empty()),
            version,
            findings: Findings::default(),
        })
    }

    /// For when `SAILFIN_LINKER` names none. It must come before any linker is found.
    pub fn prefer_linker(&mut self, name: &str) {
        self.linker_name.get_or_insert_with(|| name.to_owned());
    }

    /// Must come before a target is recalled or built.
    pub fn find_linker(&mut self, cache: &Cache, target: &Target) -> Result<(), ToolchainError> {
        let libraries = libraries(target);
        if !is_library(target) && !self.linkers.contains_key(libraries) {
            let name = self.linker_name.as_deref();
            let linker = linker::find(cache, &self.clang, name, libraries)?;
            self.linkers.insert(libraries.to_vec(), linker);
        }
        Ok(())
    }

    pub fn sfn(&self) -> &Path {
        &self.sfn.command.program
    }

    pub fn version(&self) -> &str {
        &self.version
    }

    /// A build from a checkout, such as `0.10.4+dev.abc`, may be of any later commit.
    pub fn is_tested(&self) -> bool {
        self.parsed_version() == Some(TESTED)
    }

    /// Whether it may act on settings that the tested one does not have.
    pub fn is_later(&self) -> bool {
        (self.parsed_version()).is_none_or(|it| it.cmp_precedence(&TESTED).is_gt())
    }

    /// What its user should know before a build.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let tools = [&self.sfn, &self.clang]
            .into_iter()
            .chain(self.linkers.values());
        let unknown = tools
            .filter(|it| !it.is_identified())
            .map(|it| &it.command.program);
        BTreeSet::from_iter(unknown).into_iter().map(|program| {
            format!(
                "the results of {} are not cached, as the program that this script runs cannot be \
                 told; use that program itself, or end the script with `exec PROGRAM \"$@\"`",
                program.display()
            )
        })
    }

    pub(crate) fn tools_of(&self, target: &Target) -> impl Iterator<Item = &Tool> {
        [&self.sfn, &self.clang]
            .into_iter()
            .chain(self.linker(target))
    }

    pub(crate) fn linker(&self, target: &Target) -> Option<&Tool> {
        self.linkers
            .get(libraries(target))
            .filter(|_| !is_library(target))
    }

    fn parsed_version(&self) -> Option<Version> {
        Version::parse(&self.version).ok()
    }
}

fn libraries(target: &Target) -> &[String] {
    target.runtime.as_ref().map_or(&[], |it| &it.link_libraries)
}

/// Whether this `sfn` is of a later minor version than the one that we have run.
pub fn is_newer(cache: &Cache, sfn: &Path) -> bool {
    let version = version_of(cache, sfn).and_then(|it| Version::parse(&it).ok());
    version.is_some_and(|it| (it.major, it.minor) > (TESTED.major, TESTED.minor))
}

/// As this `sfn` gives it.
pub fn version_of(cache: &Cache, sfn: &Path) -> Option<String> {
    Some(sfn::find(cache, sfn).ok()?.1)
}

/// As `sfn` reads a variable that is a switch.
pub fn is_switched_on(variable: &str) -> bool {
    env::var(variable).is_ok_and(|value| !matches!(value.as_str(), "" | "0" | "false"))
}
