//! The helper is sent [`Settings`], and then [`Order`]s. It sends [`Reply`]s, in any order.

use std::ffi::OsString;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use sfnd_cache::{Digest, Need, Origin};

/// In an action's input root, the directory of its tool.
pub const TOOL_DIRECTORY: &str = ".tool";
/// A command's end waits for uploads for this many times the patience.
pub const PATIENCES_AT_END: u32 = 6;

#[derive(Clone, Serialize, Deserialize)]
pub struct Settings {
    /// The local cache, into which the helper fetches and from which it uploads.
    pub root: OsString,
    pub budget: u64,
    /// How long a server may stay silent.
    pub patience: Duration,
    pub cache: Option<CacheSettings>,
    pub executor: Option<ExecutorSettings>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct CacheSettings {
    pub url: String,
    pub writes: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ExecutorSettings {
    pub url: String,
    /// The platform's, by name and value.
    pub properties: Vec<(String, String)>,
    /// How many actions it is sent at once.
    pub width: usize,
    /// How long it may go without finishing any.
    pub timeout: Duration,
}

#[derive(Serialize, Deserialize)]
pub enum Order {
    LookUp(Query),
    Offer(Digest, Origin),
    Execute(Ticket, Execution),
    /// No report follows.
    Cancel(Ticket),
    /// Drops every look-up and execution, and with `uploads` those too.
    CancelAll {
        uploads: bool,
    },
    /// Finish the uploads, and exit. A closed pipe means to exit at once.
    End,
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    News(News),
    Warning(String),
}

#[derive(Serialize, Deserialize)]
pub enum News {
    /// The local cache now has what was asked for.
    Hit(Query),
    Miss(Query),
    /// The cache has been given up on, and will answer nothing more.
    CacheLost,
    Executed(Ticket, Report),
    HelperLost,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Query {
    pub key: Digest,
    pub need: Need,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Ticket(pub(crate) u64);

/// A process that reads nothing but its tool and its inputs, and writes one file.
#[derive(Serialize, Deserialize)]
pub struct Execution {
    pub tool: ToolFiles,
    /// From the program on, which is a path in the input root.
    pub arguments: Vec<String>,
    pub environment: Vec<(String, String)>,
    pub inputs: Vec<InputFile>,
    /// The path of that file in the input root.
    pub output: String,
    /// A directory of this machine, which the helper makes and puts it in.
    pub destination: OsString,
    pub accepts_cached: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ToolFiles {
    /// The same for the same files.
    pub digest: Digest,
    /// Each by its path below [`TOOL_DIRECTORY`], and on this machine.
    pub files: Vec<(String, OsString)>,
}

#[derive(Serialize, Deserialize)]
pub struct InputFile {
    pub path: String,
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
pub struct Report {
    pub outcome: Result<Success, Failure>,
    pub timing: Timing,
}

#[derive(Serialize, Deserialize)]
pub struct Success {
    pub printed: String,
    /// The executor had the result already.
    pub was_cached: bool,
    pub worker: String,
}

/// Each holds words for the user, without any credential.
#[derive(Serialize, Deserialize)]
pub enum Failure {
    /// The tool failed, as it may anywhere.
    Tool(String),
    /// The executor failed with this action.
    Action(String),
    /// It would with any.
    Executor(String),
}

/// One after another.
#[derive(Default, Serialize, Deserialize)]
pub struct Timing {
    pub upload: Duration,
    pub queue: Duration,
    pub execution: Duration,
    pub download: Duration,
}
