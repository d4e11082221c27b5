//! All that the checker may ask about the world outside one file.

use sfnd_syntax::{Declaration, Name};

/// Opaque, and valid for one call of [`check`](crate::check). Its value never shows in a result.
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

/// The modules around the file being checked. Its answers, with the text and the [`Settings`],
/// are the whole key of a cached result.
pub trait Program {
    fn this(&self) -> ModuleId;

    /// What `name` means at the top level of `module`: its own declaration, else its import
    /// (through aliases and re-exports), else an implicit provider's.
    fn lookup(&self, module: ModuleId, name: &str) -> Lookup<'_>;

    /// Declarations of that name in the modules that this file reaches by imports, in load order.
    /// Asked only on the way to a finding.
    fn reachable(&self, name: &str) -> Vec<Symbol<'_>>;

    /// A top-level name of the runtime.
    fn prelude(&self, name: &str) -> Option<&Declaration>;

    /// Without a runtime, prelude names come from a table of our own.
    fn has_runtime(&self) -> bool;
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Settings {
    /// `[capabilities] required` of the file's capsule. An empty list allows every effect.
    pub capabilities: Vec<Name>,
    pub allow_bare_assert: bool,
    /// `SAILFIN_EFFECT_ENFORCE=warning`. Under `check`, no other value changes anything.
    pub effects_are_warnings: bool,
}

/// A file seen by itself: nothing that it does not declare is known.
pub(crate) struct Alone;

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
