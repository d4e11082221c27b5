//! The user's `sfn`, clang and linker: where they are, and what tells one from another.

mod clang;
mod linker;
mod probe;

use std::collections::HashMap;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use semver::Version;
use serde::{Deserialize, Serialize};
use sfnd_cache::{Cache, Digest, Hasher};
use sfnd_protocol::Target;
use sfnd_runner::Job;

use crate::is_library;
use probe::{Evidence, Seen, remembered};

/// The versions of `sfn` whose import context and test protocol we follow.
const TESTED: (u64, u64) = (0, 10);
/// They decide whether a tool starts and finishes, not what it gives. So they are not part of any key.
const INHERITED: [&str; 5] = [
    "PATH",
    "HOME",
    "LD_LIBRARY_PATH",
    "SAILFIN_MEM_LIMIT",
    "SAILFIN_MAX_STRING_CONCAT",
];
/// The switches that change what `sfn emit` accepts or gives.
const SWITCHES: [&str; 3] = [
    "SAILFIN_EFFECT_ENFORCE",
    "SAILFIN_SKIP_TYPECHECK",
    "SAILFIN_SKIP_MODULE_GLOBALS",
];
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
}

pub struct Toolchain {
    pub(crate) sfn: Tool,
    pub(crate) clang: Tool,
    /// For each list of libraries that a runtime asks for.
    linkers: HashMap<Vec<String>, Tool>,
    version: String,
}

pub struct Tool {
    pub label: &'static str,
    /// Covers the files that it runs from, and all that it is given beside an action's arguments.
    pub digest: Digest,
    command: Template,
    environment: Vec<(&'static str, OsString)>,
    files: Vec<Seen>,
}

/// An action's arguments go between `before` and `after`.
#[derive(Default, Serialize, Deserialize)]
struct Template {
    program: PathBuf,
    before: Vec<String>,
    after: Vec<String>,
}

impl Toolchain {
    /// Starts no process and reads no tool unless one has changed since the last time.
    pub fn find(cache: &Cache, sfn: Option<&Path>) -> Result<Self, ToolchainError> {
        let named = env::var_os("SFND_TOOLCHAIN").filter(|it| !it.is_empty());
        let sfn =
            sfn.ok_or_else(|| named.map_or(ToolchainError::NoSfn, ToolchainError::NoSuchSfn))?;
        let clang = which::which("clang")
            .ok()
            .and_then(|it| std::path::absolute(it).ok());
        let clang = clang.ok_or(ToolchainError::NoClang)?;

        let ((version, digest), files) =
            remembered(cache, subject_of(sfn), |it| examine_sfn(it, sfn))?;
        let mut sfn = Tool::new("the compiler", sfn, digest, files);
        sfn.set("SAILFIN_RUNTIME_ROOT", RUNTIME_ROOT.into());
        sfn.set("SAILFIN_NO_LEGACY_PROBE", "1".into());
        sfn.set("SAILFIN_TOOLCHAIN", "off".into());
        for name in SWITCHES {
            if let Some(value) = env::var_os(name).filter(|it| !it.is_empty()) {
                sfn.set(name, value);
            }
        }
        let subject = Hasher::new("clang").add_path(&clang).finish();
        let (digest, files) = remembered(cache, subject, |it| clang::examine(it, &clang))?;
        Ok(Self {
            sfn,
            clang: Tool::new("clang", &clang, digest, files),
            linkers: HashMap::new(),
            version,
        })
    }

    /// Must come before a target is recalled or built.
    pub fn find_linker(&mut self, cache: &Cache, target: &Target) -> Result<(), ToolchainError> {
        let libraries = libraries(target);
        if !is_library(target) && !self.linkers.contains_key(libraries) {
            let linker = linker::find(cache, &self.clang, libraries)?;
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

    /// What to tell the user, if this `sfn` is not one that sfnd has been tested with.
    pub fn untested(&self) -> Option<String> {
        let (major, minor) = TESTED;
        let is_tested = self
            .parsed_version()
            .is_some_and(|it| (it.major, it.minor) == TESTED);
        (!is_tested).then(|| {
            format!(
                "sfnd is tested with sfn {major}.{minor}, and this is {}; if a build fails here but \
                 not with `sfn` itself, update sfnd or set SFND_TOOLCHAIN to an sfn {major}.{minor}",
                self.version
            )
        })
    }

    pub fn is_older_than(&self, pin: &str) -> bool {
        let both = self.parsed_version().zip(Version::parse(pin).ok());
        both.is_some_and(|(version, pin)| version.cmp_precedence(&pin).is_lt())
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

impl Tool {
    fn new(label: &'static str, program: &Path, digest: Digest, files: Vec<Seen>) -> Self {
        Self {
            label,
            digest,
            command: Template {
                program: program.to_owned(),
                ..Template::default()
            },
            environment: Vec::new(),
            files,
        }
    }

    /// Whether what it does is still what its digest stands for.
    pub fn is_intact(&self, cache: &Cache) -> bool {
        self.files.iter().all(|file| file.is_intact(cache))
    }

    fn set(&mut self, name: &'static str, value: OsString) {
        let mut hasher = Hasher::new(name);
        self.digest = hasher
            .add(self.digest)
            .add(value.as_encoded_bytes())
            .finish();
        self.environment.push((name, value));
    }

    pub fn job(&self, arguments: &[String]) -> Job {
        let Template {
            program,
            before,
            after,
        } = &self.command;
        let job = Job {
            clear_environment: true,
            ..Job::new(program, before.iter().chain(arguments).chain(after))
        };
        let variables = inherited().chain(self.environment.iter().cloned());
        variables.fold(job, |job, (name, value)| job.env(name, value))
    }
}

fn inherited() -> impl Iterator<Item = (&'static str, OsString)> {
    INHERITED
        .into_iter()
        .filter_map(|name| Some((name, env::var_os(name)?)))
}

fn libraries(target: &Target) -> &[String] {
    target.runtime.as_ref().map_or(&[], |it| &it.link_libraries)
}

/// Whether this `sfn` is of a later minor version than those that we follow.
pub fn is_newer(cache: &Cache, sfn: &Path) -> bool {
    let examined = remembered(cache, subject_of(sfn), |it| examine_sfn(it, sfn));
    let version = examined
        .ok()
        .and_then(|((version, _), _)| Version::parse(&version).ok());
    version.is_some_and(|it| (it.major, it.minor) > TESTED)
}

/// As `sfn` reads a variable that is a switch.
pub fn is_switched_on(variable: &str) -> bool {
    env::var(variable).is_ok_and(|value| !matches!(value.as_str(), "" | "0" | "false"))
}

fn subject_of(sfn: &Path) -> Digest {
    Hasher::new("sfn").add_path(sfn).finish()
}

fn examine_sfn(evidence: &mut Evidence, sfn: &Path) -> Result<(String, Digest), ToolchainError> {
    let mut hasher = Hasher::new("sfn");
    evidence.add_program(sfn, &mut hasher);
    let said = probe::ask(
        probe::command(sfn)
            .arg("--version")
            .env("SAILFIN_TOOLCHAIN", "off"),
    )?;
    let mut words = said.split_whitespace();
    let version = words.find(|word| word.starts_with(|first: char| first.is_ascii_digit()));
    Ok((
        version.unwrap_or("of no known version").to_owned(),
        hasher.finish(),
    ))
}
