//! Manifests, source sets and name binding for Sailfin.
//!
//! A [`Resolver`] follows the imports of some entries and leaves a [`Graph`], which answers for
//! each entry what its source set is and what each of its names means.
//!
//! Invariants:
//! - **No union.** Entries share a graph only to share work. What the graph says of one entry is
//!   what a graph of that entry alone would say.
//! - All that is read is read through [`Files`], failed look-ups included. There is no working
//!   directory.
//! - A graph that was [revised](Resolver::revise) says of each entry what a new one would.
//! - A fault is a value. It spoils the entries that reach it, and no others.

mod aliases;
mod binding;
mod build_settings;
mod capsule;
mod conflicts;
mod dependencies;
mod discovery;
mod fault;
mod files;
mod graph;
mod host_target;
mod import_faults;
mod indexes;
mod language;
mod manifest;
mod manifest_keys;
mod manifest_warnings;
mod memory;
pub mod path;
mod prelude;
mod project;
mod reach;
mod resolver;
mod settings;
mod slugs;
mod source;
mod source_set;
mod text;
mod why;
mod workspace;

pub use binding::{Meaning, Symbol};
pub use capsule::Capsule;
pub use conflicts::{Conflicts, Namesake};
pub use discovery::{Discovered, Wanted, discover, is_test_file};
pub use fault::Fault;
pub use files::{DirectoryEntry, EntryKind, FileError, Files, Kind};
pub use graph::{
    BrokenImport, DetachedGraph, Edge, Entry, EntryId, Graph, ModuleGraph, Node, NodeId, Root,
    Scope, ScopeId,
};
pub use import_faults::{ImportFault, ImportFaultKind};
pub use language::{CHANNELS, Dialect, version};
pub use manifest::{
    CAPSULE_LOCK, CAPSULE_MANIFEST, Envelope, Manifest, WORKSPACE_LOCK, WORKSPACE_MANIFEST,
};
pub use memory::MemoryFiles;
pub use path::AbsolutePath;
pub use prelude::Prelude;
pub use project::Project;
pub use reach::Reach;
pub use resolver::{FileChanges, Purpose, Resolver, Revision, Setup};
pub use settings::{PathPattern, Settings, TestInputs};
pub use sfnd_fingerprint::{Digest, Identity};
pub use slugs::Slug;
pub use source::Source;
pub use source_set::SourceSet;
pub use text::decode;
pub use why::{ImportChain, NotReached, Origin, SoughtModule};
pub use workspace::{Runtime, Workspace, installed_roots};

/// Where `sfn` keeps the capsules that it has fetched, below the home directory.
pub const CAPSULE_CACHE: &str = ".sfn/cache/capsules";
