//! What the daemon answers. Paths are absolute, with links in directories resolved.

mod code;
mod diagnostic;
mod impact;
mod inspection;
mod plan;

use serde::{Deserialize, Serialize};

pub use code::*;
pub use diagnostic::{Diagnostic, Edit, Location, Position, Severity, Suggestion};
pub use impact::*;
pub use inspection::*;
pub use plan::*;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Answer {
    Resolve(Resolution),
    Interface(Vec<ModuleInterface>),
    Check(CheckReport),
    Why(Explanation),
    Graph(ImportGraph),
    Conflicts(Conflicts),
    Affected(AffectedTests),
    Plan(Plan),
    Editor(Box<crate::editor::EditorAnswer>),
    Impact(Impact),
    Build(BuildPlan),
    Fingerprints(Vec<Fingerprint>),
    Functions(Vec<ModuleFunctions>),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Module {
    pub slug: String,
    pub path: String,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Resolution {
    /// Every module that an entry refers to by index. Only a way to send each one once.
    pub modules: Vec<Module>,
    pub entries: Vec<ResolvedEntry>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ResolvedEntry {
    pub entry: Module,
    /// In link order, without the entry.
    pub modules: Vec<u32>,
    /// One for each name that the entry imports or re-exports, in source order.
    pub bindings: Vec<Binding>,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Binding {
    /// The name as the entry uses it, after any `as`.
    pub name: String,
    pub specifier: String,
    /// `None` for a built-in module's name, or a broken import.
    pub target: Option<BindingTarget>,
}

/// The declaration at the end of all aliases and re-exports.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct BindingTarget {
    pub module: u32,
    pub name: String,
    pub kind: String,
    pub signature: String,
    pub effects: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ModuleInterface {
    pub module: Module,
    pub imports: Vec<Import>,
    pub declarations: Vec<Declaration>,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Import {
    pub specifier: String,
    pub reexport: bool,
    /// Each as written: `name` or `name as alias`.
    pub names: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Declaration {
    /// One of function, extern, struct, enum, interface, alias, global, test, hook and
    /// extern-variable.
    pub kind: String,
    pub name: String,
    pub parameters: Vec<Parameter>,
    pub effects: Vec<String>,
    pub signature: String,
    /// Fields, variants and methods, each as it would be declared.
    pub members: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    pub annotation: Option<String>,
    pub has_default: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckReport {
    pub files_checked: u32,
    pub diagnostics: Vec<Diagnostic>,
    /// A path is missing, or a manifest or the workspace is unusable. Exit code 2.
    pub setup_failed: bool,
    /// The workspaces and projects that were read: where a watcher should listen.
    pub roots: Vec<String>,
}

impl CheckReport {
    /// As an encoded [`Answer`](crate::Answer), with `count` more diagnostics that are encoded already.
    pub fn encode_with(mut self, count: usize, more: &[u8]) -> Vec<u8> {
        fn bytes(value: &impl Serialize) -> Vec<u8> {
            postcard::to_stdvec(value).unwrap_or_default()
        }
        let own = std::mem::take(&mut self.diagnostics);
        let after = bytes(&(self.setup_failed, &self.roots));
        // A list is its length and then its items, and that of an empty one is one byte.
        let mut encoded = bytes(&crate::Answer::Check(self));
        encoded.truncate(encoded.len() - after.len() - 1);
        encoded.extend(bytes(&(own.len() + count)));
        encoded.extend(own.iter().flat_map(bytes));
        [&encoded, more, &after].concat()
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Explanation {
    /// `None` if the module is not in the set.
    pub origin: Option<Origin>,
    /// A shortest chain of imports from the origin to the module, both included.
    pub chain: Vec<Link>,
    /// If the module is not in the set, a slug there that may have been meant.
    pub similar: Option<String>,
    pub diagnostics: Vec<Diagnostic>,
}

/// Why the first module of a chain is there.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Origin {
    Entry,
    Runtime,
    ImplicitProvider,
    /// A package build takes all of its sources.
    Package,
    /// The reachability filter is off.
    Unfiltered,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Link {
    pub module: Module,
    /// The import that leads to the next module, with its line.
    pub import: Option<(u32, Import)>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImportGraph {
    /// Sorted by path.
    pub nodes: Vec<GraphNode>,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct GraphNode {
    pub module: Module,
    pub capsule: Option<String>,
    pub imports: Vec<u32>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Conflicts {
    pub names: Vec<Conflict>,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Conflict {
    pub name: String,
    pub meanings: Vec<Meaning>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Meaning {
    pub module: Module,
    pub signature: String,
    /// Declared by the runtime, so visible without an import.
    pub prelude: bool,
    pub imported_by: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct AffectedTests {
    pub tests_considered: u32,
    /// Sorted by path.
    pub tests: Vec<AffectedTest>,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct AffectedTest {
    pub path: String,
    /// One changed path that reaches it.
    pub changed: String,
}
