//! What a client asks. All that an answer depends on, apart from files, travels here.
//!
//! Paths are absolute UTF-8 strings. How they are spelt does not change the answer.

use serde::{Deserialize, Serialize};

use crate::{Question, paths};

/// The wire carries a [`Question`]. With one from [`question`](crate::question) in its place, the
/// type of the answer is known.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Query<Q = Question> {
    pub environment: Environment,
    /// Texts that stand in for files, for this query only.
    #[serde(deserialize_with = "paths::bounded")]
    pub unsaved: Vec<UnsavedFile>,
    pub question: Q,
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

/// What version control knows of the state against which changes were listed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Baseline {
    /// The directories below which every change was listed, but for those in `ignored`.
    #[serde(deserialize_with = "paths::many")]
    pub tracked: Vec<String>,
    #[serde(deserialize_with = "paths::many")]
    pub ignored: Vec<String>,
    /// The earlier texts of changed `capsule.toml` files. That of a new one is empty.
    #[serde(deserialize_with = "paths::bounded")]
    pub manifests: Vec<UnsavedFile>,
    /// A changed source that is not here counts whole.
    #[serde(deserialize_with = "paths::bounded")]
    pub sources: Vec<EarlierSource>,
}

/// What a changed source was. One that was a link has no such entry.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct EarlierSource {
    #[serde(deserialize_with = "paths::one")]
    pub path: String,
    /// `None` if it is new.
    pub text: Option<String>,
}
