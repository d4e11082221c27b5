//! All that may be asked about the world outside one file.

use sfnd_syntax::Declaration;

/// Opaque, and valid for as long as its [`Program`]. Its value never shows in a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ModuleId(pub u32);

#[derive(Clone, Copy, Debug)]
pub struct Symbol<'a> {
    pub module: ModuleId,
    pub declaration: &'a Declaration,
}

#[derive(Clone, Copy, Debug)]
pub enum Lookup<'a> {
    Found(Symbol<'a>),
    /// Imported, but from nowhere that can be read. The resolver reports it if it is a fault.
    Unresolved,
    Absent,
}

/// The modules around one file. Its answers and the text are the whole key of a cached result.
pub trait Program {
    fn this(&self) -> ModuleId;

    /// What `name` means at the top level of `module`: its own declaration, else its import
    /// (through aliases and re-exports), else an implicit provider's.
    fn lookup(&self, module: ModuleId, name: &str) -> Lookup<'_>;

    /// Whether this file imports `name` from the very module that declares it.
    fn is_imported_directly(&self, _name: &str) -> bool {
        false
    }

    /// Declarations of that name in the modules that this file reaches by imports, in load order.
    /// Inference never asks this.
    fn reachable(&self, name: &str) -> Vec<Symbol<'_>>;

    /// A top-level name of the runtime.
    fn prelude(&self, name: &str) -> Option<&Declaration>;

    /// Without a runtime, prelude names come from a table of our own.
    fn has_runtime(&self) -> bool;
}

/// A file seen by itself: nothing that it does not declare is known.
pub struct Alone;

impl Program for Alone {
    fn this(&self) -> ModuleId {
        ModuleId(0)
    }

    fn lookup(&self, _: ModuleId, _: &str) -> Lookup<'_> {
        Lookup::Unresolved
    }

    fn reachable(&self, _: &str) -> Vec<Symbol<'_>> {
        Vec::new()
    }

    fn prelude(&self, _: &str) -> Option<&Declaration> {
        None
    }

    fn has_runtime(&self) -> bool {
        true
    }
}
