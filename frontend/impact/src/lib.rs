//! The declarations that a program can reach, and whether an edit changed any of them.
//!
//! A [`ScannedModule`] is a module cut into [`Part`]s, a [`PartGraph`] joins them, and a program's
//! [`Footprint`] is the parts that it reaches. An edit is judged by comparing the footprints from
//! before and after it. So no rule says what an added, removed or renamed declaration does: a part's
//! digest holds what each of its names means, and differs when that does.
//!
//! An [`AccessGraph`] says which tests depend on more than their sources.
//!
//! Invariants:
//! - Programs with equal footprints behave alike, provided that `sfn` builds what `check` passes.
//! - **No union.** A footprint depends only on its own entry's source set.
//! - Comments and layout count only where they move an `assert` or allow a finding.
//! - Doubt errs towards reaching: a mention counts as a call, and a module with an error counts
//!   whole, byte for byte.

mod access;
mod access_graph;
mod footprint;
mod functions;
mod graph;
mod initialisers;
mod scan;
mod words;

use sfnd_references::Symbol;
use sfnd_resolve::{Digest, NodeId};
use sfnd_syntax::Name;

pub use access::Access;
pub use access_graph::AccessGraph;
pub use footprint::{Difference, Extent, Footprint};
pub use functions::{Function, functions};
pub use graph::PartGraph;
pub use scan::ScannedModule;

/// The least that a program can reach: a declaration, a method, or a fact about a whole module.
#[derive(Debug)]
pub struct Part {
    pub module: NodeId,
    pub kind: PartKind,
    /// As `Struct.method` for a method, and empty for a fact about a module.
    pub name: Name,
    /// Of its module's path, its tokens, the meanings of its names and the places of its asserts.
    digest: Digest,
    uses: Vec<Use>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum PartKind {
    /// Or a test or a hook.
    Function,
    /// It only declares a symbol.
    Extern,
    /// Without a struct's methods.
    Type,
    Method {
        owner: Name,
        name: Name,
    },
    Variable(Initialiser),
    /// The declarations that change how all of its module is compiled, named or not.
    Context,
    /// What its module does to a program that calls none of it.
    Linkage,
    /// The bytes of a module that has errors.
    Errors,
    /// A call of this method which `sfn` cannot build if two structs have it.
    UncertainCall(Name),
    /// Every token of its module.
    Whole,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Initialiser {
    /// It is in place before the program starts.
    Literal,
    /// It runs at the start, and does nothing but give a value.
    Pure,
    /// It may act or fail, whether or not the variable is used.
    Effectful,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
enum Use {
    Declaration(Symbol),
    Method(Symbol, Name),
    /// That of each struct which the program reaches, as through an interface.
    MethodOfReachedTypes(Name),
    /// That of each struct in the source set, as `sfn` may take any.
    MethodOfAnyType(Name),
    /// Whatever the linker finds by this name. `f__` stands for each module's symbol for `f`.
    LinkedSymbol(Name),
    /// The part of the runtime that serves this effect.
    Effect(Name),
    /// The runtime's registry, which holds every type that is linked.
    TypeRegistry,
}
