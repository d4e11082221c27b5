//! What a driver needs in order to build programs or tests. The daemon runs none of it.

use serde::{Deserialize, Serialize};

use super::Diagnostic;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    /// The paths that were named, or the default members that stood in for them.
    pub groups: Vec<Group>,
    /// By group, and by path within one. Each file once.
    pub targets: Vec<Target>,
    /// Empty unless asked for, as is `preludes`. Only a way to send each module once.
    pub modules: Vec<PlannedModule>,
    /// For each runtime, the sorted names that any module may use without an import.
    pub preludes: Vec<Vec<String>>,
    /// Paths that lead nowhere, and what is wrong with manifests and workspaces.
    pub diagnostics: Vec<Diagnostic>,
    /// Where a watcher should listen.
    pub roots: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Group {
    pub path: String,
    /// The name of the capsule, if this is a default member.
    pub member: Option<String>,
}

/// One program, library or test file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Target {
    pub path: String,
    pub group: u32,
    /// Covers every module's bytes, slug and imports, their order, the prelude and the code that
    /// plans. It holds no path, so it is the same in every checkout.
    pub digest: [u8; 32],
    /// Present if a capsule's directory was named.
    pub package: Option<Package>,
    /// The oldest `sfn` that its manifests accept.
    pub pin: Option<String>,
    /// `None` if there is no runtime to link with.
    pub runtime: Option<RuntimeNeeds>,
    pub tests: TestFile,
    /// Why its source set cannot be built.
    pub unresolved: Vec<Diagnostic>,
    /// Effects that it may not have. The compiler does not look for these.
    pub refused: Vec<Diagnostic>,
    /// `None` unless modules were asked for.
    pub program: Option<Program>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Package {
    pub name: Option<String>,
    pub version: String,
    pub kind: String,
    /// As the manifest spells it.
    pub entry: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RuntimeNeeds {
    /// Those of the target's own capsule, and then the runtime's.
    pub link_libraries: Vec<String>,
    /// It also lists sources in C or LLVM IR.
    pub has_foreign_sources: bool,
}

/// Empty unless the goal is to test.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestFile {
    /// In source order.
    pub cases: Vec<TestCase>,
    /// It defines `main`, which is run only if it has no tests.
    pub has_main: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestCase {
    pub name: String,
    pub line: u32,
    pub effects: Vec<String>,
    pub tags: Vec<String>,
}

/// Indices into [`Plan::modules`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Program {
    pub entry: u32,
    /// In link order, without the entry and the runtime.
    pub modules: Vec<u32>,
    pub runtime: Vec<u32>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlannedModule {
    pub slug: String,
    pub path: String,
    pub capsule: Option<String>,
    /// The BLAKE3 digest of the file's bytes.
    pub digest: [u8; 32],
    /// An index into [`Plan::preludes`].
    pub prelude: u32,
    /// Those that lead to a module, in source order.
    pub imports: Vec<PlannedImport>,
    /// The entry modules of the implicit providers that it sees.
    pub providers: Vec<u32>,
    pub bindings: Vec<PlannedBinding>,
    /// Its functions that share a name with one of the compiler's built-ins.
    pub namesakes: Vec<String>,
    /// Imports that lead nowhere. They stop nothing, but may explain a failure.
    pub broken_imports: Vec<Diagnostic>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlannedImport {
    pub specifier: String,
    pub reexport: bool,
    pub module: u32,
}

/// A name that a module imports or passes on, and the declaration that it stands for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlannedBinding {
    pub local: String,
    /// The name that it has in `module`.
    pub declared: String,
    pub module: u32,
    /// It is written `import { declared as local }`, so no barrel renames it.
    pub is_import_alias: bool,
}
