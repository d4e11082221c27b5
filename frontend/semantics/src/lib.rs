//! What each name in a file refers to, and each expression's type.
//!
//! [`Semantics::of`] infers a file once. Rules, the build's plan and editors only read the result.
//! The [`Model`] inside it answers for declarations, of this file and of others.
//!
//! Invariants:
//! - No I/O and no paths. A result is a function of the tree and of the answers of the [`Program`],
//!   which is asked only about what the file mentions.
//! - It knows no diagnostic, no severity and none of `sfn`'s faults.
//! - A declared type is its module and its name, never its name alone.
//! - What is not proven is [`Ty::Unknown`] or [`Resolution::Unknown`].
//! - A body is inferred from declarations alone, and never from another function's body.
//! - Time is linear in the tree, and the stack in its height, which the parser bounds.

pub mod builtins;
mod id;
mod infer;
mod memory;
mod model;
mod program;
mod result;
mod scope;
mod ty;
pub mod visit;

pub use id::{DeclarationId, DefinitionId};
pub use memory::MemoryProgram;
pub use model::{Arena, Declared, Flawed, Global, Home, Member, MemberKind, Model, Origin};
pub use program::{Alone, Lookup, ModuleId, Program, Symbol};
pub use result::{Body, Local, LocalId, LocalKind, Occurrence, Resolution, Semantics};
pub use scope::Scope;
pub use ty::{Callable, Fit, FloatWidth, IntWidth, Nominal, Parameter, Ty, Uniqueness};
