//! Why a command could not do its work. A failed test or build is no error, but an exit code.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}; set SFND_TOOLCHAIN to such a one, or pass --skip-toolchain-check")]
    UnmetRequirement(String),
    #[error(
        "there is no Sailfin runtime beside `sfn`; set SFND_TOOLCHAIN to the binary in its \
         installation, or SAILFIN_RUNTIME_ROOT to the directory of prelude.sfn"
    )]
    NoRuntime,
    #[error(
        "{server}'s URL must be grpcs://HOST[:PORT][/INSTANCE], or the same with grpc://; \
         credentials go in {headers}"
    )]
    RemoteUrl {
        server: &'static str,
        headers: &'static str,
    },
    #[error("a remote server's timeout must be between 1ms and 1h")]
    RemoteTimeout,
    #[error("each platform property must be NAME=VALUE")]
    RemoteProperty,

    #[error("sfnd builds only on Linux, so there is nothing to probe here")]
    NothingToProbe,
    #[error("`sfn` cannot be probed, as {0}")]
    Probe(sfnd_toolchain::probes::ProbeError),

    #[error("there is no capsule or workspace here; name a .sfn file, or a capsule with -p")]
    NothingToBuild,
    #[error("-o {0:?} would overwrite a source; name the program instead")]
    OutputIsSource(PathBuf),
    #[error("-o names one file, but there are {0} members to build; choose one with -p")]
    OneOutputForMany(usize),
    #[error("a runtime is built as part of each program; build a binary instead")]
    RuntimeAlone,
    #[error("`kind = {0:?}` is unknown; write \"binary\" or \"library\"")]
    UnknownKind(String),
    #[error("nothing to run, as this directory is no capsule; give the path of a source file")]
    NothingToRun,
    #[error("this capsule is of kind {0:?}, and only a binary can run")]
    NotABinary(String),
    #[error("the program was removed as it was built")]
    ProgramRemoved,
    #[error("--debug needs {0} on the PATH")]
    NoDebugger(&'static str),
    #[error("--debug takes one test, but {count} are selected{}; choose it with a file and -k", among(.named))]
    NotOneTest { count: usize, named: Vec<String> },

    #[error("--verify compares a serial run with a concurrent one; give --jobs 2 or more")]
    VerifyAlone,
    #[error("the working directory is unusable")]
    WorkingDirectory(#[source] io::Error),
    #[error("no earlier run is recorded for this directory; run once without --failed")]
    NoHistory,
    #[error("no files to run; name files or directories before `--`")]
    NoPaths,
    #[error("no files to run: there are none{} in {paths:?}", if *.has_globs { " that match --glob" } else { "" })]
    NoFiles {
        paths: Vec<PathBuf>,
        has_globs: bool,
    },
    #[error("no command to run; put one after `--`, as in: sfnd each tests -- sh {{}}")]
    NoCommand,
    #[error("command not found: {0:?}; {1}")]
    CommandNotFound(OsString, &'static str),
    #[error(
        "the shell would read the name {0:?} as code; pass it as an argument instead: \
         sh -c '... \"$1\"' sh {{}}"
    )]
    NameAsCode(PathBuf),

    #[error(
        "{0:?} is not an LCOV file, so --lcov will not overwrite it; name the report's own file"
    )]
    NotLcov(PathBuf),
    #[error("cannot write the coverage to {0:?}; name another file with --lcov")]
    LcovUnwritable(PathBuf, #[source] io::Error),
    #[error("cannot keep the counts of calls in the temporary directory; set TMPDIR")]
    Counts(#[source] io::Error),

    #[error(transparent)]
    Session(#[from] sfnd_session::Error),
    #[error(transparent)]
    Toolchain(#[from] sfnd_toolchain::ToolchainError),
    #[error(transparent)]
    Build(#[from] sfnd_toolchain::BuildError),
    #[error(transparent)]
    Test(#[from] sfnd_testing::TestError),
    #[error(transparent)]
    Git(#[from] sfnd_git::GitError),
    #[error(transparent)]
    Pool(#[from] sfnd_runner::PoolError),
    #[error(transparent)]
    Shard(#[from] sfnd_runner::ShardError),
    #[error(transparent)]
    Discovery(#[from] sfnd_runner::DiscoveryError),
    #[error(transparent)]
    Io(#[from] io::Error),
}

fn among(names: &[String]) -> String {
    let names = names.iter().map(|it| format!("{it:?}"));
    match Vec::from_iter(names).join(", ") {
        none if none.is_empty() => none,
        names => format!(", such as {names}"),
    }
}

impl Error {
    /// The reader of the command's output has gone.
    pub fn is_closed_pipe(&self) -> bool {
        matches!(self, Self::Io(error) if error.kind() == io::ErrorKind::BrokenPipe)
    }
}
