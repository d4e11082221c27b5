//! What tests rest on: the changes that may affect them, and the functions that they should cover.

use serde::{Deserialize, Serialize};

use super::Diagnostic;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Impact {
    pub tests_considered: u32,
    /// Sorted by path.
    pub tests: Vec<ImpactedTest>,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImpactedTest {
    pub path: String,
    /// One path that has changed, or may have, and reaches it.
    pub changed: String,
    pub reason: ImpactReason,
}

/// How the changed path reaches the test.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum ImpactReason {
    /// It is, holds, hid or would be a module of the test's source set.
    Module,
    /// It is or may have been a link, and this module is reached through one.
    Link { module: String },
    /// It is a module or manifest of the test's, and version control does not follow it.
    Untracked,
    /// This module imports something that is missing, perhaps because of it.
    BrokenImport { module: String },
    /// It configures a capsule in the test's source set.
    Manifest,
    /// Every test of the workspace is built with it, or may have been.
    Workspace,
    /// It is in the test's capsule and in no source set.
    Fixture,
    /// It is in no test's source set, and the test reads files or starts processes.
    Data,
    /// The test reads files or starts processes, and one of its strings names it.
    Named,
    /// The test starts processes, and this program is built from it.
    Program { entry: String },
    /// A manifest lists it among the files that the test reads.
    Declared,
    /// The test reaches or reached this declaration, whose code or meaning is not what it was.
    Declaration { module: String, name: String },
    /// This module of the test's source set has or had errors.
    Errors { module: String },
    /// The variables that the test reaches get their values in another order.
    Order,
}

/// What one test file rests on.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    pub path: String,
    /// Its [digest in a plan](super::Target::digest).
    pub sources: [u8; 32],
    /// Of what it can reach in those sources. Only those from one build of sfnd can be compared.
    pub behaviour: [u8; 32],
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ModuleFunctions {
    pub path: String,
    /// The BLAKE3 digest of the file's bytes.
    pub digest: [u8; 32],
    /// In source order.
    pub functions: Vec<DeclaredFunction>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct DeclaredFunction {
    /// As `Struct.method` for a method.
    pub name: String,
    pub line: u32,
}
