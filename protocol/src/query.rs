//! What a client asks. All that an answer depends on, apart from files, travels here.
//!
//! Paths are absolute UTF-8 strings. How they are spelt does not change the answer.

use serde::{Deserialize, Serialize};

use crate::paths;

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Query {
    pub environment: Environment,
    /// Texts that stand in for files, for this query only.
    #[serde(deserialize_with = "paths::bounded")]
    pub unsaved: Vec<UnsavedFile>,
    pub question: Question,
}

/// The part of the client's environment that Sailfin's rules read.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Environment {
    /// The user's home, which holds the capsule cache.
    #[serde(deserialize_with = "paths::optional")]
    pub home: Option<String>,
    /// `SAILFIN_RUNTIME_ROOT`.
    #[serde(deserialize_with = "paths::optional")]
    pub runtime_root: Option<String>,
    /// The `sfn` binary, links resolved. It is never run: its runtime and library lie beside it.
    #[serde(deserialize_with = "paths::optional")]
    pub toolchain: Option<String>,
    /// `SAILFIN_CAPSULE_FILTER=off`: keep the modules of a dependency that nothing imports.
    pub keep_unreachable: bool,
    /// `SAILFIN_RUNTIME_SOURCE_GATES=off`: a build takes the whole runtime.
    pub full_runtime: bool,
    /// `SAILFIN_EFFECT_ENFORCE`.
    pub effect_enforcement: EffectEnforcement,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum EffectEnforcement {
    #[default]
    Error,
    Warning,
    Off,
}

/// The file need not exist, but its directory must.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct UnsavedFile {
    #[serde(deserialize_with = "paths::one")]
    pub path: String,
    pub text: String,
}

/// Each question gets the [`Answer`](crate::Answer) variant of the same name.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Question {
    /// Each entry's own source set. A directory stands for its sources, its tests or its package.
    Resolve {
        purpose: Purpose,
        #[serde(deserialize_with = "paths::many")]
        entries: Vec<String>,
    },
    /// Each file's declarations, without bodies.
    Interface {
        #[serde(deserialize_with = "paths::many")]
        files: Vec<String>,
    },
    /// Findings in the files at or below these paths, and errors in what they import.
    Check {
        #[serde(deserialize_with = "paths::many")]
        paths: Vec<String>,
        allow_bare_assert: bool,
    },
    /// How a module, named by its slug or else by its path, comes to be in an entry's source set.
    Why {
        purpose: Purpose,
        #[serde(deserialize_with = "paths::one")]
        entry: String,
        slug: String,
        #[serde(deserialize_with = "paths::one")]
        path: String,
    },
    /// The imports of the files at or below these paths, followed to the end.
    Graph {
        #[serde(deserialize_with = "paths::many")]
        paths: Vec<String>,
    },
    /// Names with more than one meaning among what the files at or below these paths import.
    Conflicts {
        #[serde(deserialize_with = "paths::many")]
        paths: Vec<String>,
    },
    /// Which tests at or below `within` the `changed` paths reach. Those need not exist. If `within`
    /// is empty, it is the workspaces or projects that hold `near` and the changed paths.
    Affected {
        #[serde(deserialize_with = "paths::one")]
        near: String,
        #[serde(deserialize_with = "paths::many")]
        within: Vec<String>,
        #[serde(deserialize_with = "paths::many")]
        changed: Vec<String>,
    },
    /// What to build for these paths or, with none, for the directory `near`. Without its modules a
    /// plan is small, and still tells whether anything has changed.
    Plan {
        goal: Goal,
        #[serde(deserialize_with = "paths::one")]
        near: String,
        #[serde(deserialize_with = "paths::many")]
        paths: Vec<String>,
        with_modules: bool,
    },
}

/// The command that a plan is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Goal {
    Test,
    Build,
    Run,
}

/// The command that a source set is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Purpose {
    Check,
    Test,
    Build,
}
